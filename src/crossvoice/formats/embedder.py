"""The embedder that a model file or an encoder file holds."""

from pathlib import Path

from crossvoice.errors import CrossvoiceError
from crossvoice.formats.default import BUILT_IN_NAME
from crossvoice.formats.model import ModelOrPath, model_of
from crossvoice.frontend.encoder import BUILT_IN_ENCODER
from crossvoice.systems.embedding.custom import CustomEncoder, EncoderFunction
from crossvoice.systems.embedding.embedders import Embedder, MeanPooling
from crossvoice.systems.embedding.neural import NeuralSettings


def embedder_of(model: ModelOrPath = None, encoder: EncoderFunction | Path | str | None = None) -> Embedder:
    """The embedder of an `encoder`, or else of `model`, or else of your default model.

    `encoder` is `"built-in"`, an ONNX file or your own function. Raises `CrossvoiceError` if the model is not one
    `ivector` or `neural` system, or the encoder is unusable.

    >>> embedder = cv.embedder_of(model)
    """
    if callable(encoder):
        return MeanPooling(CustomEncoder.of(encoder, NeuralSettings().window_seconds))
    if encoder == BUILT_IN_ENCODER:
        model = BUILT_IN_NAME
    elif encoder is not None:
        return MeanPooling(NeuralSettings(encoder=str(encoder)).open_encoder())
    loaded = model_of(model)
    if loaded.embedder is None:
        raise CrossvoiceError(
            f"{loaded.name} does not make one vector of a recording. Give an ivector or neural model."
        )
    return loaded.embedder
