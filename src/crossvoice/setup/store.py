"""The user's folder of models and encoders. Each file is named by its content, so none is ever replaced by another."""

import hashlib
from pathlib import Path

from crossvoice.formats.default import BUILT_IN_NAME, models_folder, write_default
from crossvoice.formats.model import load_model, model_of, model_to_bytes
from crossvoice.frontend.encoder import BUILT_IN_ENCODER
from crossvoice.model.model import Model
from crossvoice.runtime.download import download
from crossvoice.runtime.files import replacing
from crossvoice.runtime.hub import locate, pinned_download, read_file
from crossvoice.systems.embedding.neural import NeuralSettings

_REMEDY = "Or give an ONNX file with `encoder=`."


def set_default_model(model: Model | Path | str) -> Model:
    """Keep a copy of a model, and use it from now on wherever no model is named. `"built-in"` goes back to that one.

    Earlier defaults stay in their folder, and each gallery keeps its own model. Returns the new default. Raises
    `CrossvoiceError` if the model is not calibrated.

    >>> cv.set_default_model("built-in").identity.built_in
    True
    """
    if not isinstance(model, Model) and str(model) == BUILT_IN_NAME:
        write_default(BUILT_IN_NAME)
    else:
        model = model_of(model)
        _ = model.required_calibrator
        write_default(_keep(model_to_bytes(model), "model", ".safetensors").name)
    return load_model()


def kept_encoder(name: str) -> str:
    """The path of a copy of an encoder, which a model will still find when the original has been moved."""
    if name == BUILT_IN_ENCODER:
        return name
    location = locate(name)
    if published := pinned_download(location):
        download(published, path := _path(published.sha256, "encoder", ".onnx"), remedy=_REMEDY)
        return str(path)
    NeuralSettings(encoder=name).open_encoder()  # so that a wrong file is refused under its own name, and is not kept
    return str(_keep(read_file(location, remedy=_REMEDY), "encoder", ".onnx"))


def _keep(content: bytes, kind: str, suffix: str) -> Path:
    """The file is not entered in the ledger of outputs, so no other command replaces it unasked."""
    path = _path(hashlib.sha256(content).hexdigest(), kind, suffix)
    with replacing(path) as partial:
        partial.write_bytes(content)
    return path


def _path(sha256: str, kind: str, suffix: str) -> Path:
    return models_folder() / f"{kind}-{sha256[:16]}{suffix}"
