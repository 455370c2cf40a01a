"""A recording explained: its format, its sides, and what a model hears in it."""

from dataclasses import dataclass, replace
from pathlib import Path

from crossvoice.audio.file import AudioFile, FileDescription
from crossvoice.errors import AudioError
from crossvoice.formats.model import ModelOrPath, model_of
from crossvoice.model.model import Model
from crossvoice.verification.clips import probe_clips


@dataclass(frozen=True)
class Finding:
    """What is heard in a file as given, or in one of its sides."""

    name: str
    refusal: str | None = None  # why it cannot be used; the fields below are then empty
    bandwidth: str | None = None
    seconds: float | None = None  # of speech
    speech: tuple[tuple[float, float], ...] = ()  # start and end of each stretch, within the selection
    condition: str | None = None
    condition_probability: float | None = None
    warnings: tuple[str, ...] = ()


@dataclass(frozen=True)
class Inspection:
    file: FileDescription
    findings: tuple[Finding, ...]  # the file as given, then each side if it has several and none was chosen


def inspect_recording(path: Path | str, *, model: ModelOrPath = None) -> Inspection:
    file, loaded = AudioFile.parse(str(path)), model_of(model)
    description = file.describe()
    numbers = range(1, description.channels + 1) if description.channels > 1 and file.side is None else ()
    selections = [file, *(replace(file, side=side) for side in numbers)]
    return Inspection(description, tuple(_finding(loaded, each) for each in selections))


def _finding(model: Model, file: AudioFile) -> Finding:
    try:
        (heard,) = probe_clips(model, [file])
    except AudioError as error:
        return Finding(file.name, refusal=str(error))
    return Finding(
        file.name,
        bandwidth="narrow" if heard.probe.narrow_band else "wide",
        seconds=heard.seconds,
        speech=tuple((start, end) for start, end in heard.spans.round(2).tolist()),
        condition=heard.condition,
        condition_probability=float(heard.probe.conditions.max()),
        warnings=tuple(heard.warnings),
    )
