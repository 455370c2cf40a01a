"""A corpus as a Kaldi data directory."""

import os
import re
from dataclasses import replace
from pathlib import Path

from crossvoice.audio.file import AudioFile
from crossvoice.audio.selection import parse_span
from crossvoice.corpus.command import audio_of_command, find_file
from crossvoice.corpus.names import normal_name
from crossvoice.corpus.recording import NoAudio, Recording
from crossvoice.corpus.text import Line, read_lines, some_of
from crossvoice.errors import CrossvoiceError

_ARCHIVE_OFFSET = re.compile(r":\d+$")
_NOT_LABELS = ("utt2spk", "utt2dur", "utt2num_frames", "utt2num_samples")


def is_kaldi(folder: Path) -> bool:
    """Whether a folder is a Kaldi data directory."""
    return (folder / "wav.scp").is_file() or (folder / "utt2spk").is_file()


def read_kaldi(folder: Path, *, audio: bool) -> list[Recording]:
    """A recording for each utterance, labelled from `text`, `spk2gender` and the `utt2*` files."""
    speakers = _values(folder / "utt2spk")
    sources = _utterances(folder) if audio else {id: NoAudio(id) for id in speakers or _utterances(folder)}
    if speakers and (unmatched := sorted(sources.keys() ^ speakers.keys())):
        raise CrossvoiceError(
            f"In {folder}, utt2spk and the audio lists disagree about {some_of(unmatched)}. "
            "List each utterance in both, as Kaldi's fix_data_dir.sh would."
        )
    sexes = {normal_name(name): sex for name, sex in _values(folder / "spk2gender").items()}
    files = [file for file in sorted(folder.glob("utt2*")) if not file.suffix and file.name not in _NOT_LABELS]
    columns = {file.name.removeprefix("utt2"): _values(file) for file in files} | {"text": _values(folder / "text")}
    wholes = {id: value.split()[0] for id, value in _values(folder / "segments").items() if value}
    recordings = []
    for id, source in sources.items():
        labels = {name: values[id] for name, values in columns.items() if id in values}
        labels.setdefault("sex", sexes.get(normal_name(speakers.get(id, "")), ""))
        recordings.append(Recording(id, source, speakers.get(id) or None, labels, cut_from=wholes.get(id)))
    return recordings


def _utterances(folder: Path) -> dict[str, AudioFile]:
    files = {}
    for id, (line, value) in _entries(folder / "wav.scp").items():
        with line.blamed():
            files[id] = _file(value, folder)
    if not (folder / "segments").is_file():
        return files
    segments = {}
    for id, (line, value) in _entries(folder / "segments").items():
        with line.blamed():
            segments[id] = _segment(value.split(), files)
    return segments


def _file(value: str, folder: Path) -> AudioFile:
    if value.endswith("|"):
        return audio_of_command(value[:-1], folder)
    path = find_file(value, folder)
    if value in ("", "-") or (_ARCHIVE_OFFSET.search(value) and not os.path.exists(path)):  # noqa: PTH110
        raise CrossvoiceError("It names no audio file of its own. Write `recording-id path`.")
    return AudioFile(path)


def _segment(fields: list[str], files: dict[str, AudioFile]) -> AudioFile:
    """An end of -1 is that of the recording, and channels count from 0, as in extract-segments."""
    if len(fields) not in (3, 4) or not all(re.fullmatch(r"\d{1,4}", field) for field in fields[3:]):
        raise CrossvoiceError("It is not a segment. Write `utterance-id recording-id start end`.")
    recording, start, end, *channel = fields
    if recording not in files:
        raise CrossvoiceError(f"wav.scp has no recording {recording!r}. Add it, or remove this segment.")
    file = files[recording]
    span = parse_span(start, "" if re.fullmatch(r"-1(\.0*)?", end) else end)
    return replace(file, side=file.side or (int(channel[0]) + 1 if channel else None), spans=(span,))


def _entries(path: Path) -> dict[str, tuple[Line, str]]:
    """Each line and its value, by the id that starts it."""
    entries: dict[str, tuple[Line, str]] = {}
    for line in read_lines(path):
        id, *value = line.text.split(maxsplit=1)
        if id in entries:
            raise line.error(f"Line {entries[id][0].number} has the same id. Keep one of the two.")
        entries[id] = line, "".join(value)
    return entries


def _values(path: Path) -> dict[str, str]:
    return {id: value for id, (_, value) in _entries(path).items()} if path.is_file() else {}
