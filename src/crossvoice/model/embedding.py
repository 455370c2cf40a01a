"""A corpus as vectors, for other tools or to be scored later."""

from dataclasses import replace

from crossvoice.arrays import Floats
from crossvoice.corpus.recording import Corpus, Recording
from crossvoice.corpus.vectors import ORIGIN_LABEL, StoredVector
from crossvoice.frontend.extraction import extract
from crossvoice.runtime.failures import attempted, report_unusable
from crossvoice.systems.embedding.embedders import Embedder


def embed_corpus(corpus: Corpus, embedder: Embedder, *, skip_unusable: bool = False) -> Corpus:
    """The corpus with a vector [dimensions] in place of each recording's audio, labelled with `seconds` and `embedder`.

    Unusable recordings raise one `CrossvoiceError` that names them, unless `skip_unusable` leaves them out.

    >>> cv.embed_corpus(enroll, cv.embedder_of(model)).recordings[0].source.vector.ndim
    1
    """

    def embedded(recording: Recording) -> tuple[Floats, float]:
        (observation,) = extract(recording.source, [embedder.front_end])
        return embedder.embed([observation])[0], observation.seconds

    def stored(recording: Recording, vector: Floats, seconds: float) -> Recording:
        labels = {**recording.labels, "seconds": str(seconds), ORIGIN_LABEL: embedder.origin}
        return replace(recording, source=StoredVector(recording.source.name, vector, seconds), labels=labels)

    done, failures = attempted(embedded, corpus.recordings, "Embedding")
    report_unusable(failures, skip=skip_unusable, finished=len(done))
    return Corpus(corpus.name, tuple(stored(corpus.recordings[i], *result) for i, result in done.items()))
