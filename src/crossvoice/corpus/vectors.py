"""Vectors in place of audio: Kaldi archives and NumPy files."""

import hashlib
import math
import struct
import tokenize
import zipfile
import zlib
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from crossvoice.arrays import Floats
from crossvoice.audio.signal import Audio, Source
from crossvoice.corpus.archive import read_archive, read_script
from crossvoice.corpus.limits import check_size
from crossvoice.corpus.read import read_corpus
from crossvoice.corpus.recording import Corpus, NoAudio, Recording
from crossvoice.corpus.table import write_corpus_table
from crossvoice.corpus.text import Paths, as_paths, parse_number, some_of
from crossvoice.errors import AudioError, CrossvoiceError
from crossvoice.runtime.outputs import check_outputs, writing

WRITTEN_SUFFIXES = (".ark", ".npz")
ORIGIN_LABEL = "embedder"

# What kaldiio, NumPy and zipfile raise on bytes that they do not expect.
_MALFORMED = (
    *(AssertionError, EOFError, IndexError, MemoryError, OverflowError, RuntimeError, SyntaxError, TypeError),
    *(ValueError, struct.error, tokenize.TokenError, zipfile.BadZipFile, zlib.error),
)


@dataclass(frozen=True, eq=False)
class StoredVector:
    """A precomputed embedding, as the source of a recording that has no audio."""

    name: str
    vector: Floats  # float32 [dimensions]
    seconds: float | None  # of speech

    def read(self) -> Audio:
        """Raise an `AudioError`, as there is no audio."""
        raise AudioError(f"{self.name} is a vector, and this system needs audio. Give the audio instead.")

    def fingerprint(self) -> str:
        """The SHA-256 of the vector."""
        return hashlib.sha256(self.vector.tobytes()).hexdigest()


def read_corpus_with_vectors(path: Path | str, vector_files: Paths = ()) -> Corpus:
    """The corpus at `path`, with vectors from these files in place of its audio if any are given.

    `path` may itself be a file of vectors. Its labels are then in the table beside it, if there is one.
    """
    path = Path(path)
    if path.suffix in WRITTEN_SUFFIXES or (path.suffix == ".scp" and path.name != "wav.scp"):
        vectors = read_vectors([path])
        if labels_beside(path).exists():
            return with_vectors(read_corpus(labels_beside(path), audio=False), vectors)
        return with_vectors(Corpus(str(path), tuple(Recording(id, NoAudio(id)) for id in vectors)), vectors)
    if vector_files:
        return with_vectors(read_corpus(path, audio=False), read_vectors(vector_files))
    return read_corpus(path)


def with_vectors(corpus: Corpus, vectors: Mapping[str, Floats]) -> Corpus:
    """The corpus with each id's vector [dimensions] in place of its audio, to train `neural` on or to score.

    A `seconds` label gives the length of speech. Raises `CrossvoiceError` for a missing, zero or non-finite vector.

    >>> cv.with_vectors(test, {recording.id: np.ones(8) for recording in test}).recordings[0].source.vector.shape
    (8,)
    """
    if missing := [recording.id for recording in corpus if recording.id not in vectors]:
        raise CrossvoiceError(f"There is no vector for {some_of(missing)} of {corpus.name}. Embed these too.")

    def stored(recording: Recording) -> Recording:
        name, vector = f"{recording.id!r} of {corpus.name}", np.asarray(vectors[recording.id], np.float32)
        seconds = parse_number(recording.labels["seconds"]) if "seconds" in recording.labels else None
        if vector.ndim != 1 or not 0 < float(np.abs(vector).sum(dtype=float)) < math.inf:
            raise CrossvoiceError(
                f"The vector of {name} is not one row of finite numbers, or is all zero. Embed it again."
            )
        if seconds is not None and not 0 < seconds < math.inf:
            raise CrossvoiceError(f"{name} has {seconds} `seconds`. Give a length above 0.")
        return replace(recording, source=StoredVector(name, vector, seconds))

    return Corpus(corpus.name, tuple(map(stored, corpus)))


def stored_vectors(sources: Iterable[Source]) -> list[StoredVector]:
    """The sources if all are stored vectors, and otherwise none."""
    given = list(sources)
    vectors = [source for source in given if isinstance(source, StoredVector)]
    return vectors if len(vectors) == len(given) else []


def origin_of(corpus: Corpus) -> str | None:
    """What made the corpus's stored vectors: empty if it does not say, and None if the corpus has audio."""
    stored = (recording for recording in corpus if isinstance(recording.source, StoredVector))
    origins = {recording.labels.get(ORIGIN_LABEL, "") for recording in stored}
    if len(origins) > 1:
        raise CrossvoiceError(f"{corpus.name} mixes vectors of different embedders. Embed it all with one.")
    return origins.pop() if origins else None


def read_vectors(paths: Paths) -> dict[str, Floats]:
    """Vectors [dimensions] by id, from one or more Kaldi archives (`.ark`, `.scp`) or NumPy files (`.npz`).

    Raises `CrossvoiceError` if a file is damaged, sizes differ, or an id has two different vectors.

    >>> np.savez("xvectors.npz", ids=["a", "b"], vectors=np.ones((2, 8)))
    >>> cv.read_vectors("xvectors.npz")["a"].shape
    (8,)
    """
    vectors: dict[str, Floats] = {}
    for path in (paths := as_paths(paths)):
        try:
            check_size(path, path.stat().st_size)
            for id, stored in {".npz": _from_numpy, ".scp": read_script}.get(path.suffix, read_archive)(path):
                with np.errstate(over="ignore", invalid="ignore"):  # what is not finite is refused by name later
                    vector = np.asarray(stored).astype(np.float32, casting="same_kind", copy=False).squeeze()
                if vectors.setdefault(id, vector) is not vector and not np.array_equal(vectors[id], vector):
                    raise CrossvoiceError(f"{path} has a second, different vector for {id!r}. Give each its own id.")
        except OSError as error:
            raise CrossvoiceError(
                f"Cannot read {error.filename or path}: {error.strerror or error}. Check the path."
            ) from error
        except _MALFORMED as error:
            raise CrossvoiceError(
                f"{path} is cut short, or holds something other than vectors of numbers. Write it again."
            ) from error
    if len(shapes := {vector.shape for vector in vectors.values()}) != 1:
        found = f"vectors of the shapes {some_of(sorted(map(str, shapes)))}" if shapes else "no vectors"
        raise CrossvoiceError(f"Found {found} in {some_of(list(map(str, paths)))}. Give vectors from one encoder.")
    return vectors


def write_vectors(path: Path | str, corpus: Corpus, *, overwrite: bool = False) -> None:
    """Write a corpus of stored vectors as `.ark` or `.npz`, and its labels as a table at `path` + `.csv`.

    Only their owner can read the files. Raises `CrossvoiceError` for another suffix.

    >>> cv.write_vectors("enroll.npz", cv.embed_corpus(enroll, cv.embedder_of(model)))
    """
    path = Path(path)
    sources = {recording.id: recording.source for recording in corpus}
    vectors = {id: source.vector for id, source in sources.items() if isinstance(source, StoredVector)}
    check_vector_file(path, corpus)
    check_outputs("vectors", [path, labels_beside(path)], overwrite=overwrite)
    with writing("vectors", path, overwrite=overwrite) as partial, partial.open("wb") as file:
        if path.suffix == ".npz":
            np.savez(file, ids=np.array(list(vectors)), vectors=np.array(list(vectors.values())))
        else:
            import kaldiio

            kaldiio.save_ark(file, vectors)
        labelled = tuple(replace(recording, source=NoAudio(recording.id)) for recording in corpus)
        write_corpus_table(labels_beside(path), Corpus(corpus.name, labelled), overwrite=overwrite, kind="vectors")


def check_vector_file(path: Path, corpus: Corpus) -> None:
    """Refuse a file that could not hold this corpus's vectors."""
    if path.suffix not in WRITTEN_SUFFIXES:
        raise CrossvoiceError(f"Cannot write {path}. Give a name that ends in .ark or .npz.")
    if path.suffix == ".ark" and (spaced := [recording.id for recording in corpus if len(recording.id.split()) > 1]):
        raise CrossvoiceError(f"A Kaldi archive cannot hold ids with spaces, as in {some_of(spaced)}. Write .npz.")


def labels_beside(path: Path) -> Path:
    """The path of the table that holds the labels for a file of vectors."""
    return path.with_name(f"{path.name}.csv")


def _from_numpy(path: Path) -> Iterator[tuple[str, Floats]]:
    """Either the two arrays `ids` and `vectors`, or one array for each id."""
    with zipfile.ZipFile(path) as packed:
        check_size(path, path.stat().st_size, sum(member.file_size for member in packed.infolist()))
    with path.open("rb") as file, np.lib.npyio.NpzFile(file, allow_pickle=False) as arrays:
        if set(arrays) != {"ids", "vectors"}:
            yield from arrays.items()
            return
        ids, vectors = np.asarray(arrays["ids"]), np.asarray(arrays["vectors"])
        if ids.ndim != 1 or not vectors.nbytes or len(ids) != len(vectors):
            raise ValueError("there is not one vector for each id")
        yield from zip(ids.astype(str).tolist(), vectors, strict=True)
