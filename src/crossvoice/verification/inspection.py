"""A recording explained: its format, its sides, and the speech that a model finds in it."""

from dataclasses import dataclass, replace
from pathlib import Path

from crossvoice.audio.file import AudioFile, FileDescription
from crossvoice.errors import AudioError
from crossvoice.formats.model import ModelOrPath, model_of
from crossvoice.model.identity import ModelIdentity
from crossvoice.model.model import Model
from crossvoice.verification.clips import probe_clips


@dataclass(frozen=True)
class Finding:
    """What is found in a file as given, or in one of its sides.

    >>> cv.inspect_recording("ana-1.opus#0-0.2").findings[0].refusal is None
    False
    """

    name: str
    refusal: str | None = None  # why it cannot be used; the fields below are then empty
    bandwidth: str | None = None  # narrow or wide
    seconds: float | None = None  # of speech
    speech: tuple[tuple[float, float], ...] = ()  # start and end of each stretch, in seconds within the selection
    condition: str | None = None
    condition_probability: float | None = None
    warnings: tuple[str, ...] = ()


@dataclass(frozen=True)
class Inspection:
    """A file's format, codec, rate, channels, length and hash, and what is found in it.

    >>> cv.inspect_recording("ana-1.opus").file.channels
    1
    """

    file: FileDescription
    findings: tuple[Finding, ...]  # the file as given, then each side if it has several and none was chosen
    model: ModelIdentity  # that found the speech and the conditions


def inspect_recording(path: Path | str, *, model: ModelOrPath = None) -> Inspection:
    """Describe an audio file, and the speech and condition that `model`, or your default model, finds in it.

    Raises `AudioError` if the file cannot be opened. Any other refusal is part of the result.

    >>> cv.inspect_recording("ana-1.opus").findings[0].bandwidth
    'wide'
    """
    file, loaded = AudioFile.parse(str(path)), model_of(model)
    description = file.describe()
    numbers = range(1, description.channels + 1) if description.channels > 1 and file.side is None else ()
    selections = [file, *(replace(file, side=side) for side in numbers)]
    return Inspection(description, tuple(_finding(loaded, selection) for selection in selections), loaded.identity)


def _finding(model: Model, file: AudioFile) -> Finding:
    try:
        (clip,) = probe_clips(model, [file])
    except AudioError as error:
        return Finding(file.name, refusal=str(error))
    return Finding(
        file.name,
        bandwidth="narrow" if clip.probe.narrow_band else "wide",
        seconds=clip.seconds,
        speech=tuple((start, end) for start, end in clip.spans.round(2).tolist()),
        condition=clip.condition,
        condition_probability=float(clip.probe.conditions.max()),
        warnings=tuple(clip.warnings),
    )
