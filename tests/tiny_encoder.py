"""A small ONNX speaker encoder: a random layer over the filter bank, averaged over time."""

import numpy as np
import onnx
from onnx import TensorProto, helper, numpy_helper


def weights(seed=0, bands=80):
    return np.random.default_rng(seed).normal(size=(bands, 48)).astype(np.float32) / 9


def write_encoder(path, *, seed=0, input_name="feature", frames="T", bands=80, **metadata):
    graph = helper.make_graph(
        [
            helper.make_node("MatMul", [input_name, "weights"], ["mixed"]),
            helper.make_node("Abs", ["mixed"], ["sizes"]),
            helper.make_node("ReduceMean", ["sizes"], ["embedding"], axes=[1], keepdims=0),
        ],
        "tiny",
        [helper.make_tensor_value_info(input_name, TensorProto.FLOAT, ["N", frames, bands])],
        [helper.make_tensor_value_info("embedding", TensorProto.FLOAT, ["N", 48])],
        [numpy_helper.from_array(weights(seed, bands), "weights")],
    )
    model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", 13)], ir_version=8)
    helper.set_model_props(model, metadata)
    onnx.save(model, path)
    return str(path)
