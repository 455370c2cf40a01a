"""A corpus passed through simulated channels, on demand or written out as files."""

import hashlib
import re
from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import soundfile

from crossvoice.audio.file import AudioFile
from crossvoice.audio.simulation.channels import CHANNELS
from crossvoice.audio.simulation.source import Simulated
from crossvoice.corpus.aliases import is_audio_name
from crossvoice.corpus.inputs import files_of
from crossvoice.corpus.read import read_audio_or_corpus
from crossvoice.corpus.recording import Corpus, Recording
from crossvoice.corpus.table import write_corpus_table
from crossvoice.errors import AudioError, CrossvoiceError
from crossvoice.runtime.failures import attempt
from crossvoice.runtime.files import real_path
from crossvoice.runtime.outputs import check_outputs, writing
from crossvoice.runtime.parallel import parallel_map
from crossvoice.runtime.progress import note


@dataclass(frozen=True)
class SimulatedFiles:
    """What `write_simulated` left on disk."""

    files: tuple[Path, ...]
    table: Path | None  # None when one named file was asked for
    failures: tuple[str, ...]  # one message for each recording that could not be read


def simulated(corpus: Corpus, channels: Iterable[str] = CHANNELS, *, copies: int = 1, seed: int = 0) -> Corpus:
    """The corpus with each recording `copies` times in each of the named `channels`, by default in all.

    The channel becomes the recording's condition, and `seed` fixes its random devices and rooms. Nothing is rendered
    until it is read. Raises `CrossvoiceError` for an unknown channel, or if no copy is asked for.

    >>> len(cv.simulated(test, ["mic", "landline"], copies=2)) == 4 * len(test)
    True
    """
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
    source: Path | str,
    out: Path | str,
    channels: Iterable[str] = CHANNELS,
    *,
    copies: int = 1,
    seed: int = 0,
    overwrite: bool = False,
) -> SimulatedFiles:
    """Render an audio file or a corpus into the folder `out`, or into one file if `out` names one."""
    originals = read_audio_or_corpus(source)
    renditions = simulated(originals, channels, copies=copies, seed=seed)
    paths, table = _destinations(renditions, Path(out))
    if Path(source).is_dir() and real_path(Path(out)).is_relative_to(real_path(Path(source))):
        raise CrossvoiceError(f"{out} is inside {source}, where it would be read as real speech. Write elsewhere.")
    outputs = [*paths, table] if table else paths
    check_outputs("simulation", outputs, files_of(originals), overwrite=overwrite)

    jobs = list(zip(renditions, paths, strict=True))
    outcomes = list(parallel_map(partial(attempt, partial(_write, overwrite=overwrite)), jobs, "Simulating"))
    written = {path: outcome for path, outcome in zip(paths, outcomes, strict=True) if isinstance(outcome, Recording)}
    failures = tuple(dict.fromkeys(str(outcome) for outcome in outcomes if isinstance(outcome, AudioError)))
    if not written:
        raise CrossvoiceError("\n".join(failures))
    for failure in failures:
        note(failure)
    if table:
        write_corpus_table(table, Corpus(str(table), tuple(written.values())), overwrite=overwrite, kind="simulation")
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
        return [out / _file_name(rendition.id) for rendition in renditions], out / "corpus.csv"
    if out.suffix.lower() not in (".wav", ".flac"):
        raise CrossvoiceError(f"Cannot write {out} in that format. End its name in .wav or .flac.")
    if len(renditions) != 1:
        raise CrossvoiceError(
            f"{out} cannot hold {len(renditions)} recordings. Name a folder, or ask for one channel and copy."
        )
    return [out], None


def _file_name(id: str) -> str:
    """An id may hold anything. One that no file system is sure to keep apart gets a hash."""
    plain = re.sub(r"[^a-z0-9_-]+", "_", id.lower())[-120:]
    return f"{id}.flac" if plain == id else f"{plain}.{hashlib.sha256(id.encode()).hexdigest()[:12]}.flac"


def _write(job: tuple[Recording, Path], *, overwrite: bool) -> Recording:
    """Render a recording into a file, and return it with that file as its source."""
    rendition, path = job
    audio = rendition.source.read()
    # Opened here so that a failure is an OSError, which `writing` explains.
    with writing("simulation", path, overwrite=overwrite, durable=False) as whole, whole.open("wb") as file:
        soundfile.write(file, audio.samples, audio.rate, "PCM_16")
    return replace(rendition, source=AudioFile(path))
