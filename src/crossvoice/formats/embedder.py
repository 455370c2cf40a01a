"""The embedder that a model file or an encoder file holds."""

from crossvoice.errors import CrossvoiceError
from crossvoice.formats.model import ModelOrPath, model_of
from crossvoice.frontend.encoder import BUILT_IN_ENCODER
from crossvoice.systems.embedding.embedders import Embedder, MeanPooling
from crossvoice.systems.embedding.neural import NeuralSettings


def embedder_of(model: ModelOrPath = None, encoder: str | None = None) -> Embedder:
    """A bare encoder if one is named, or else the embedder of a model, by default the built-in one."""
    if encoder == BUILT_IN_ENCODER:
        model = None
    elif encoder is not None:
        return MeanPooling(NeuralSettings(encoder=encoder).open_encoder())
    loaded = model_of(model)
    if loaded.embedder is None:
        raise CrossvoiceError(
            f"{loaded.name} does not make one vector of a recording. Give an ivector or neural model."
        )
    return loaded.embedder
