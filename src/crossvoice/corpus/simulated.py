"""A corpus heard through simulated channels, on demand or written out as files."""

import hashlib
import re
from collections.abc import Iterable
from dataclasses import dataclass, replace
from pathlib import Path

import soundfile

from crossvoice.audio.file import AudioFile
from crossvoice.audio.simulation.channels import CHANNELS
from crossvoice.audio.simulation.source import Simulated
from crossvoice.corpus.aliases import is_audio_name
from crossvoice.corpus.read import read_audio_or_corpus, write_corpus_table
from crossvoice.corpus.recording import Corpus, Recording
from crossvoice.errors import AudioError, CrossvoiceError
from crossvoice.runtime.files import check_writable, replacing
from crossvoice.runtime.parallel import parallel_map
from crossvoice.runtime.progress import note

_TABLE_START = rb'[^\n]*,"?simulated"?[,\n]'  # a header with the column that `_rendition` adds


@dataclass(frozen=True)
class SimulatedFiles:
    """What `write_simulated` left on disk."""

    files: tuple[Path, ...]
    table: Path | None  # None when one named file was asked for
    failures: tuple[str, ...]  # one message for each recording that could not be read


def simulated(corpus: Corpus, channels: Iterable[str] = CHANNELS, *, copies: int = 1, seed: int = 0) -> Corpus:
    """Each recording `copies` times in each channel. Nothing is rendered until it is read."""
    chosen = tuple(dict.fromkeys(channels))
    if copies < 1 or not chosen:
        raise CrossvoiceError(f"Nothing to simulate for {corpus.name}. Ask for at least one channel and copy.")
    recordings = (
        _rendition(recording, channel, copy, seed)
        for recording in corpus
        for channel in chosen
        for copy in range(copies)
    )
    return Corpus(f"{corpus.name} (simulated)", tuple(recordings))


def write_simulated(
    source: Path | str, out: Path, channels: Iterable[str] = CHANNELS, *, copies: int = 1, seed: int = 0
) -> SimulatedFiles:
    """Render an audio file or a corpus into the folder `out`, or into one file if `out` names one."""
    originals = read_audio_or_corpus(source)
    renditions = simulated(originals, channels, copies=copies, seed=seed)
    paths, table = _destinations(renditions, out)
    _protect_inputs(Path(source), originals, [*paths, table or out])
    if table:
        check_writable(table, like=_TABLE_START)

    outcomes = list(parallel_map(_write, list(zip(renditions, paths, strict=True)), "Simulating"))
    written = {path: each for path, each in zip(paths, outcomes, strict=True) if isinstance(each, Recording)}
    failures = tuple(dict.fromkeys(each for each in outcomes if isinstance(each, str)))
    if not written:
        raise CrossvoiceError("\n".join(failures))
    for failure in failures:
        note(failure)
    if table:
        write_corpus_table(table, Corpus(str(table), tuple(written.values())))
    return SimulatedFiles(tuple(written), table, failures)


def _rendition(original: Recording, channel: str, copy: int, seed: int) -> Recording:
    labels = {
        "take": original.id,
        **original.labels,
        "source_condition": original.labels.get("condition", ""),
        "condition": channel,
        "simulated": "yes",
    }
    # Copies count in the high bits, so that the second copy of one seed is not the first of the next.
    source = Simulated(original.source, channel, seed + (copy << 64))
    suffix = f"{channel}-{copy + 1}" if copy else channel
    return replace(original, id=f"{original.id}-{suffix}", source=source, labels=labels)


def _destinations(renditions: Corpus, out: Path) -> tuple[list[Path], Path | None]:
    """The path of each rendition, and of their table."""
    if not is_audio_name(out.name):
        return [out / _file_name(each.id) for each in renditions], out / "corpus.csv"
    if out.suffix.lower() not in (".wav", ".flac"):
        raise CrossvoiceError(f"Cannot write {out} in that format. End its name in .wav or .flac.")
    if len(renditions) != 1:
        raise CrossvoiceError(
            f"{out} cannot hold {len(renditions)} recordings. Name a folder, or one file and one --channel."
        )
    return [out], None


def _file_name(id: str) -> str:
    """An id may hold anything. One that no file system is sure to keep apart gets a hash."""
    plain = re.sub(r"[^a-z0-9_-]+", "_", id.lower())[-120:]
    return f"{id}.flac" if plain == id else f"{plain}.{hashlib.sha256(id.encode()).hexdigest()[:12]}.flac"


def _protect_inputs(source: Path, originals: Corpus, outputs: list[Path]) -> None:
    audio = {each.source.path.resolve() for each in originals if isinstance(each.source, AudioFile)}
    given = source.resolve()
    for output in outputs:
        # A file written inside a corpus folder would be read as real speech the next time.
        if (target := output.resolve()) in audio or target.is_relative_to(given):
            raise CrossvoiceError(f"Writing {output} would change the input {source}. Choose another --out.")


def _write(job: tuple[Recording, Path]) -> Recording | str:
    """The recording as it now stands on disk, or else why it could not be read."""
    rendition, path = job
    try:
        audio = rendition.source.read()
    except AudioError as error:
        return str(error)
    # Opened here so that a failure is an OSError, which `replacing` explains.
    with replacing(path, durable=False) as partial, partial.open("wb") as file:
        soundfile.write(file, audio.samples, audio.rate, "PCM_16")
    return replace(rendition, source=AudioFile(path))
