"""A corpus as Lhotse manifests: cuts, or recordings with their supervisions."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any, TypeVar

import msgspec

from crossvoice.audio.file import AudioFile
from crossvoice.corpus.command import audio_of_command, find_file
from crossvoice.corpus.json_items import JSON_SUFFIX, json_items
from crossvoice.corpus.recording import NoAudio, Recording
from crossvoice.corpus.text import Line, some_of
from crossvoice.errors import CrossvoiceError

T = TypeVar("T")

_ROUNDING_SECONDS = 1e-3
_WORDLESS_SECONDS = 0.1  # so little may be cut off a supervision without losing a word


class _Source(msgspec.Struct, frozen=True):
    type: str
    channels: list[int]
    source: str


class _Recording(msgspec.Struct, frozen=True):
    id: str
    sources: list[_Source]
    duration: float
    transforms: list[dict[str, Any]] | None = None


class _Supervision(msgspec.Struct, frozen=True):
    id: str
    recording_id: str
    start: float
    duration: float
    channel: int | list[int] = 0
    text: str | None = None
    language: str | None = None
    speaker: str | int | None = None
    gender: str | None = None
    custom: dict[str, Any] | None = None


class _Cut(msgspec.Struct, frozen=True):
    id: str
    start: float
    duration: float
    channel: int | list[int]
    supervisions: list[_Supervision] = []
    recording: _Recording | None = None
    custom: dict[str, Any] | None = None


def is_manifest(path: Path) -> bool:
    """Whether a file is named as Lhotse's manifests are."""
    return bool(JSON_SUFFIX.search(path.name)) and not path.name.startswith(".")


def manifest_in(folder: Path) -> Path | None:
    """The one set of manifests in a folder, if it has any."""
    for kind in ("cuts", "supervisions", "recordings"):
        paths = sorted(filter(is_manifest, folder.glob(f"*{kind}*")))
        if len(paths) > 1:
            raise CrossvoiceError(f"{folder} holds {some_of([path.name for path in paths])}. Name one of them.")
        if paths:
            return paths[0]
    return None


def read_lhotse(path: Path, *, audio: bool) -> list[Recording]:
    """Read cuts, recordings or supervisions. The last two are paired by file name, so either may be given."""
    _, first = next(_items(path, dict[str, Any]), (None, {}))
    if "sources" in first:
        if (supervisions := _partner(path, "recordings", "supervisions")) is not None:
            return list(_supervised(supervisions, path if audio else None))
        return list(_unsupervised(path, audio))
    if "recording_id" in first:
        if (recordings := _partner(path, "supervisions", "recordings")) is None and audio:
            raise CrossvoiceError(
                f"{path} holds supervisions but no audio. Put their recordings beside it, under the same "
                "name with `recordings` in place of `supervisions`."
            )
        return list(_supervised(path, recordings if audio else None))
    parts = list(_cuts(path, audio))
    # Cuts that overlap, or that divide a supervision, each hold a copy of it.
    counts = Counter(part.id for _, part in parts)
    return [
        replace(part, id=f"{cut}-{part.id}") if counts[part.id] > 1 and cut != part.id else part for cut, part in parts
    ]


def _unsupervised(path: Path, audio: bool) -> Iterator[Recording]:
    for line, item in _items(path, _Recording):
        channels = [channel for source in item.sources for channel in source.channels]
        with line.blamed():
            yield Recording(item.id, _part(item, channels, 0, item.duration, path) if audio else NoAudio(item.id))


def _supervised(path: Path, recordings_path: Path | None) -> Iterator[Recording]:
    recordings: dict[str, _Recording] = {}
    for line, listed in _items(recordings_path, _Recording) if recordings_path else ():
        if recordings.setdefault(listed.id, listed) != listed:
            raise line.error("An earlier recording has the same id. Keep one of the two.")
    for line, item in _items(path, _Supervision):
        if recordings_path and item.recording_id not in recordings:
            raise line.error(f"{recordings_path} has no recording {item.recording_id!r}. Add it there.")
        whole, end = recordings.get(item.recording_id), item.start + item.duration
        with line.blamed():
            source = _part(whole, item.channel, item.start, end, path) if whole else NoAudio(item.id)
        yield _labelled(item.id, source, item, {})


def _cuts(path: Path, audio: bool) -> Iterator[tuple[str, Recording]]:
    """One recording for each supervision, with the id of its cut. A cut with at most one keeps its own id."""
    for line, cut in _items(path, _Cut):
        if audio and cut.recording is None:
            raise line.error("The cut has no recording. Give cuts that keep their audio.")
        items = _own_supervisions(cut)
        for item in items:
            id = item.id if len(items) > 1 else cut.id
            # A supervision counts from its cut's start, and may reach beyond either end.
            start, end = (
                cut.start + min(max(time, 0), cut.duration) for time in (item.start, item.start + item.duration)
            )
            if item.duration - (end - start) > _WORDLESS_SECONDS:
                item = msgspec.structs.replace(item, text=None)  # which of its words remain is not known
            channel = cut.channel if isinstance(cut.channel, int) else item.channel
            with line.blamed():
                source = _part(cut.recording, channel, start, end, path) if audio and cut.recording else NoAudio(id)
            yield cut.id, _labelled(id, source, item, cut.custom or {})


def _own_supervisions(cut: _Cut) -> list[_Supervision]:
    """A cut that was trimmed to a supervision takes its id and times, and also lists those that overlap it."""
    for item in cut.supervisions:
        if item.id == cut.id and abs(item.start) + abs(item.duration - cut.duration) < _ROUNDING_SECONDS:
            return [item]
    return cut.supervisions or [_Supervision(cut.id, "", 0, cut.duration, cut.channel)]


def _labelled(id: str, source: AudioFile | NoAudio, item: _Supervision, inherited: dict[str, Any]) -> Recording:
    fields = {"text": item.text, "language": item.language, "sex": item.gender}
    values = [*inherited.items(), *(item.custom or {}).items(), *fields.items()]
    labels = {name: str(value) for name, value in values if isinstance(value, str | int | float)}
    speaker = None if item.speaker in (None, "") else str(item.speaker)
    return Recording(id, source, speaker, labels, cut_from=item.recording_id or None)


def _part(whole: _Recording, channel: int | list[int], start: float, end: float, manifest: Path) -> AudioFile:
    if changes := [str(transform.get("name")) for transform in whole.transforms or [] if not _keeps_band(transform)]:
        raise CrossvoiceError(f"Its audio is to be changed by {some_of(changes)}. Save the changed audio first.")
    channels = [channel] if isinstance(channel, int) else channel
    source = next((source for source in whole.sources if channels and channels[0] in source.channels), None)
    if source is None:
        raise CrossvoiceError(f"Recording {whole.id!r} has no channel {channel}. Name one that it has.")
    if source.type == "command":
        file = audio_of_command(source.source, manifest.parent)
    elif source.type == "file":
        file = AudioFile(find_file(source.source, manifest.parent))
    else:
        raise CrossvoiceError(f"Its audio is of type {source.type!r}, which is not fetched. Save it as a file.")
    side = file.side if set(source.channels) <= set(channels) else source.channels.index(channels[0]) + 1
    return replace(file, side=side, spans=((start, None if abs(end - whole.duration) < _ROUNDING_SECONDS else end),))


def _keeps_band(transform: dict[str, Any]) -> bool:
    match transform:
        case {"name": "Resample", "kwargs": {"target_sampling_rate": int(rate)}}:
            return rate >= 16000
    return False


def _partner(path: Path, kind: str, other: str) -> Path | None:
    if kind not in path.name:
        return None
    stem = JSON_SUFFIX.sub("", other.join(path.name.rsplit(kind, 1)))
    candidates = (path.with_name(stem + suffix) for suffix in (".jsonl.gz", ".jsonl", ".json.gz", ".json"))
    return next(filter(Path.is_file, candidates), None)


def _items(path: Path, kind: type[T]) -> Iterator[tuple[Line, T]]:
    return json_items(path, kind, "Give Lhotse recordings, supervisions, or cuts that are not mixed or padded.")
