"""A trained network in the two forms that crossvoice runs: an ONNX file, and arrays for a model to carry."""

import hashlib
import io
import warnings
from pathlib import Path
from typing import Any

import numpy as np
import onnx
import torch
from torch import nn
from torch.nn.utils.fusion import fuse_conv_bn_eval

from crossvoice.frontend.encoder import BUILT_IN_ENCODER, CarriedEncoder
from crossvoice.frontend.network import Network
from crossvoice.runtime import layers as carried
from crossvoice.runtime.outputs import writing
from crossvoice.runtime.packing import pack
from training.encoder import JoinedEncoder
from training.network import Bottleneck, Convolution, Residual
from training.speech import BANDS, FAMILY, RATE


def write_onnx(encoder: JoinedEncoder, path: Path) -> None:
    """Write a graph that takes any number of frames, and that names its filter bank for `--encoder`."""
    graph = io.BytesIO()
    with warnings.catch_warnings(action="ignore", category=DeprecationWarning):  # the newer exporter needs a compiler
        torch.onnx.export(
            encoder,
            (torch.zeros(2, 100, BANDS),),
            graph,  # type: ignore[arg-type]
            dynamo=False,
            opset_version=17,
            input_names=["feature"],
            output_names=["embedding"],
            dynamic_axes={"feature": {0: "batch", 1: "frames"}, "embedding": {0: "batch"}},
        )
    model = onnx.load_from_string(graph.getvalue())
    onnx.helper.set_model_props(model, {"framework": FAMILY, "sample_rate": str(RATE)})
    with writing("encoder", path, overwrite=False) as partial:
        partial.write_bytes(model.SerializeToString())


def carried_encoder(encoder: JoinedEncoder, window_seconds: float) -> CarriedEncoder:
    network = encoder.network
    arrays = Network(
        planes=tuple(residual(layer) if isinstance(layer, Residual) else folded(layer) for layer in network.planes),
        blocks=tuple(residual(block) for block in network.blocks if isinstance(block, Residual)),
        gather=folded(network.gather),
        attention=_bottleneck(network.attention),
        timbre=folded(network.timbre),
        embedding=folded(network.embedding),
        whitening=convolution(encoder.whitening),
        spectrum_share=encoder.spectrum_share,
    )
    digest = hashlib.sha256(pack(arrays)).hexdigest()
    return CarriedEncoder(BUILT_IN_ENCODER, digest, FAMILY, RATE, BANDS, window_seconds, arrays)


def residual(block: Residual) -> carried.Residual:
    gate = _bottleneck(block.gate) if block.gate else None
    return carried.Residual(folded(block.first), folded(block.second), gate)


def _bottleneck(layers: Bottleneck) -> carried.Bottleneck:
    return carried.Bottleneck(convolution(layers.narrow), convolution(layers.wide))


def folded(layer: nn.Module) -> carried.Convolution:
    assert isinstance(layer, Convolution)
    return convolution(fuse_conv_bn_eval(layer.convolution, layer.normalisation))


def convolution(layer: Any) -> carried.Convolution:
    kernel = np.ascontiguousarray(layer.weight.detach().permute(2, 3, 1, 0).numpy(), np.float16)
    return carried.Convolution(kernel, layer.bias.detach().numpy(), layer.stride, layer.padding, layer.dilation)
