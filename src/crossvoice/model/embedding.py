"""A corpus as vectors, for other tools or to be scored later."""

from dataclasses import replace

from crossvoice.arrays import Floats
from crossvoice.corpus.recording import Corpus, Recording
from crossvoice.corpus.vectors import ORIGIN_LABEL, StoredVector
from crossvoice.errors import CrossvoiceError
from crossvoice.features.encoder import BUILT_IN_ENCODER
from crossvoice.model.file import ModelOrPath, model_of
from crossvoice.runtime.failures import attempted, report_unusable
from crossvoice.systems.embedding.embedders import Embedder, WindowMean
from crossvoice.systems.embedding.neural import NeuralSettings
from crossvoice.systems.front_ends import observe


def embedder_of(model: ModelOrPath = None, encoder: str | None = None) -> Embedder:
    """A bare encoder if one is named, or else the embedder of a model, by default the built-in one."""
    if encoder == BUILT_IN_ENCODER:
        model = None
    elif encoder is not None:
        return WindowMean(NeuralSettings(encoder=encoder).open_encoder())
    loaded = model_of(model)
    if loaded.embedder is None:
        raise CrossvoiceError(
            f"{loaded.name} does not make one vector of a recording. Give an ivector or neural model."
        )
    return loaded.embedder


def embed_corpus(corpus: Corpus, embedder: Embedder, *, skip_unusable: bool = False) -> Corpus:
    """The corpus with a `StoredVector` for each source, and labels for its seconds of speech and its origin."""

    def embedded(recording: Recording) -> tuple[Floats, float | None]:
        observation = observe(recording, embedder.front_end)
        return embedder.embed([observation])[0], observation.seconds

    def stored(recording: Recording, vector: Floats, seconds: float | None) -> Recording:
        labels = {**recording.labels, "seconds": f"{seconds or ''}", ORIGIN_LABEL: embedder.origin}
        return replace(recording, source=StoredVector(recording.source.name, vector, seconds), labels=labels)

    done, failures = attempted(embedded, corpus.recordings, "Embedding")
    report_unusable(failures, skip=skip_unusable, finished=len(done))
    return Corpus(corpus.name, tuple(stored(corpus.recordings[i], *each) for i, each in done.items()))
