"""A corpus as vectors, for other tools or to be scored later."""

from dataclasses import replace

from crossvoice.arrays import Floats
from crossvoice.corpus.recording import Corpus, Recording
from crossvoice.corpus.vectors import ORIGIN_LABEL, StoredVector
from crossvoice.frontend.extraction import extract
from crossvoice.runtime.failures import attempted, report_unusable
from crossvoice.systems.embedding.embedders import Embedder


def embed_corpus(corpus: Corpus, embedder: Embedder, *, skip_unusable: bool = False) -> Corpus:
    """The corpus with a `StoredVector` for each source, and labels for its seconds of speech and its origin."""

    def embedded(recording: Recording) -> tuple[Floats, float]:
        (observation,) = extract(recording.source, [embedder.front_end])
        return embedder.embed([observation])[0], observation.seconds

    def stored(recording: Recording, vector: Floats, seconds: float) -> Recording:
        labels = {**recording.labels, "seconds": str(seconds), ORIGIN_LABEL: embedder.origin}
        return replace(recording, source=StoredVector(recording.source.name, vector, seconds), labels=labels)

    done, failures = attempted(embedded, corpus.recordings, "Embedding")
    report_unusable(failures, skip=skip_unusable, finished=len(done))
    return Corpus(corpus.name, tuple(stored(corpus.recordings[i], *each) for i, each in done.items()))
