"""The recordings of a case as a report presents them: named, hashed and pictured."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from matplotlib.figure import Figure

from crossvoice.audio.file import AudioBytes, AudioFile, FileDescription
from crossvoice.audio.signal import Source
from crossvoice.errors import AudioError
from crossvoice.report.plain import printable
from crossvoice.report.timeline import Timeline
from crossvoice.verification.clips import ProbedClip
from crossvoice.verification.comparison import Case

_CLOSE_UP_SHARE = 0.5  # a selection that spans less of its file gets a picture of its own


@dataclass(frozen=True)
class Exhibit:
    """One recording in a report. Its times are those of its file."""

    role: str
    name: str
    clip: ProbedClip
    fingerprint: str
    file: FileDescription | None  # None if it was given as samples
    side: int | None
    selected: str | None  # the time ranges that were chosen
    stretches: str  # within which its speech lies
    pictures: dict[str, Figure]  # by caption


def exhibits(case: Case) -> list[Exhibit]:
    """The known recordings and then the questioned one. Raises `AudioError` if one has changed since `examine`."""
    roles, names = ["Known"] * len(case.known) + ["Questioned"], short_names([clip.source for clip in case.clips])
    return [_exhibit(*parts) for parts in zip(roles, names, case.clips, case.fingerprints, strict=True)]


def short_names(sources: Sequence[Source]) -> list[str]:
    """Names with only the folders that tell them apart: a report travels, and its author's paths are private."""
    paths = [source.path if isinstance(source, AudioFile) else Path(source.name) for source in sources]

    def name(path: Path) -> Path:
        others = [other.parts for other in paths if other != path]
        tails = (path.parts[-depth:] for depth in range(1, len(path.parts)))
        return Path(*next((tail for tail in tails if all(other[-len(tail) :] != tail for other in others)), path.parts))

    selections = [source.selection if isinstance(source, AudioFile | AudioBytes) else "" for source in sources]
    return [f"{name(path)}{selection}" for path, selection in zip(paths, selections, strict=True)]


def _exhibit(role: str, name: str, clip: ProbedClip, fingerprint: str) -> Exhibit:
    source = clip.source
    if source.fingerprint() != fingerprint:
        raise AudioError(f"{source.name} has changed since it was compared. Compare it again for the report.")
    audio, file, side, spans = source.read(), None, None, None
    if isinstance(source, AudioFile | AudioBytes):
        file, side, spans = source.describe(), source.selection.side, source.selection.spans
    timeline = Timeline.of(audio, clip.spans, spans or (), file.seconds if file else audio.seconds)
    pictures = {"The whole recording.": timeline.plot(0, timeline.seconds)}
    start, end = timeline.ranges[0, 0], timeline.ranges[-1, 1]
    if end - start < _CLOSE_UP_SHARE * timeline.seconds:
        pictures["The selected part, enlarged."] = timeline.plot(start, end)
    selected = timeline.in_words(timeline.ranges) if spans else None
    stretches = timeline.in_words(timeline.stretches())
    return Exhibit(role, printable(name), clip, fingerprint, file, side, selected, stretches, pictures)
