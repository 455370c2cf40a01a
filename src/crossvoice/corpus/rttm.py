"""A corpus as RTTM, which says who speaks when. Each speaker in each file makes one recording."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from crossvoice.audio.file import AudioFile
from crossvoice.audio.selection import Span, parse_side, parse_time
from crossvoice.corpus.aliases import alias_key
from crossvoice.corpus.folder import audio_files
from crossvoice.corpus.names import normal_name
from crossvoice.corpus.recording import NoAudio, Recording
from crossvoice.corpus.text import Line, read_lines, some_of
from crossvoice.runtime.grouping import by_key
from crossvoice.runtime.progress import note

_OTHER_TYPES = re.compile(
    r"[;#]|(SPKR-INFO|LEXEME|NON-LEX|NON-SPEECH|NOSCORE|NO_RT_METADATA|SEGMENT|FILLER|EDIT|IP|SU|CB|A/P)\s",
    re.IGNORECASE,
)
_DIARISER_NAME = re.compile(r"speaker_\d+", re.IGNORECASE)
_COUNTED_NAME = re.compile(
    r"(?:(?:s|sp|spk|spkr|speaker|talker|voice|cluster)[_:-]?)?(?:\d+|(?<![a-z])[a-z])", re.IGNORECASE
)
_FIRST_COUNT = re.compile(r"(?:(?<!\d)0*[01]|a)$", re.IGNORECASE)
_FIELD = re.compile(r"\S+", re.ASCII)  # a no-break space is part of a name
_SHORTEST_SECONDS = 1e-4  # less is the rounding of onset plus duration


@dataclass(frozen=True)
class _Turn:
    line: Line
    file: str
    channel: int
    start: float
    end: float
    speaker: str


def read_rttm(paths: Sequence[Path], *, audio: bool) -> list[Recording]:
    """A recording for each speaker of each file, without overlapped speech. The file is its session."""
    by_file = by_key((turn for path in paths for turn in _turns(path)), lambda turn: turn.file)
    index = _audio_index(paths[0].parent) if audio else {}
    local = _local_names([{turn.speaker for turn in turns} for turns in by_file.values()])
    recordings, overlapped = [], []
    for file, turns in by_file.items():
        channels = by_key(turns, lambda turn: turn.channel)
        for channel in sorted(channels):
            # Diarisers write 1 or 0 for all channels together. A file that uses 0 among others counts from it.
            side = None if list(channels) in ([0], [1]) else channel + (0 in channels)
            for name, spans in _solo_spans(channels[channel]).items():
                id = f"{file}-{name}" + (f"-{channel}" if len(channels) > 1 else "")
                if not spans:
                    overlapped.append(id)
                    continue
                source = AudioFile(_audio_path(turns[0], index), side, tuple(spans)) if audio else NoAudio(id)
                recordings.append(Recording(id, source, f"{file}-{name}" if name in local else name, {"session": file}))
    if local:
        note(f"{paths[0]}: {some_of(sorted(local))} only number the speakers of a file: other people in each file.")
    if overlapped:
        note(f"{paths[0]}: {some_of(overlapped)} never speak alone, and are left out.")
    return recordings


def _local_names(files: list[set[str]]) -> set[str]:
    """Names such as `spk00`, `speaker1`, `0` or `A`, if the count starts again in at least half of their files."""
    counted = [own for names in files if (own := set(filter(_COUNTED_NAME.fullmatch, names)))]
    restarts = sum(any(map(_FIRST_COUNT.search, names)) for names in counted)
    everyone = {name for names in counted for name in names} if len(files) > 1 else set()
    return everyone if 2 * restarts >= len(counted) else set(filter(_DIARISER_NAME.fullmatch, everyone))


def _turns(path: Path) -> Iterator[_Turn]:
    for line in read_lines(path):
        if _OTHER_TYPES.match(line.text):
            continue
        fields = _FIELD.findall(line.text)
        # A space in the file's name would shift a number to where the orthography's <NA> belongs.
        if fields[0].upper() != "SPEAKER" or not 8 <= len(fields) <= 10 or fields[7] == "<NA>":
            raise line.error("It is not a turn. Write `SPEAKER file 1 onset duration <NA> <NA> name <NA> <NA>`.")
        with line.blamed():
            channel = 0 if fields[2] == "0" else parse_side(fields[2].replace("<NA>", "1"))
            start, duration = parse_time(fields[3]), parse_time(fields[4])
        yield _Turn(line, fields[1], channel, start, start + duration, normal_name(fields[7]))


def _solo_spans(turns: list[_Turn]) -> dict[str, list[Span]]:
    """For each speaker, the stretches in which nobody else talks."""
    events = sorted((time, step, turn.speaker) for turn in turns for time, step in ((turn.start, 1), (turn.end, -1)))
    spans: dict[str, list[Span]] = {turn.speaker: [] for turn in turns}
    open_turns: Counter[str] = Counter()
    previous = 0.0
    for time, step, speaker in events:
        if len(open_turns) == 1 and time - previous > _SHORTEST_SECONDS:
            spans[next(iter(open_turns))].append((previous, time))
        open_turns[speaker] += step
        if not open_turns[speaker]:
            del open_turns[speaker]
        previous = time
    return spans


def _audio_index(folder: Path) -> dict[str, list[Path]]:
    """Audio files by name: those in or under `folder`, or else in `audio` or `wav` beside it."""
    roots = filter(Path.is_dir, (folder, *(folder.absolute().parent / name for name in ("audio", "wav"))))
    indexes = (by_key(audio_files(root), lambda path: alias_key(path.name)) for root in roots)
    return next(filter(None, indexes), {})


def _audio_path(turn: _Turn, index: dict[str, list[Path]]) -> Path:
    paths = index.get(alias_key(turn.file), [])
    if not paths:
        raise turn.line.error(f"No audio file is named {turn.file}. Put it beside the RTTM file or in a folder there.")
    if len(paths) > 1:
        raise turn.line.error(f"Its audio could be any of {some_of([str(path) for path in paths])}. Keep one.")
    return paths[0]
