"""The audio that a Kaldi or Lhotse manifest names: a path, or a command that is understood and never run."""

import os
import re
import shlex
from contextlib import suppress
from itertools import groupby
from pathlib import Path, PurePath
from typing import NamedTuple

from crossvoice.audio.file import AudioFile
from crossvoice.errors import CrossvoiceError

_PATH = r"(?P<path>[^-\0][^\0]*|-)"
_RATE = r"(?:[1-9]\d{3,5}|[1-9]\d{0,2}(?:\.\d{1,3})?k)"
_FULL_BAND_RATE = 16000  # it keeps all of the band that is analysed
_SPH2PIPE = r"(?:-f ?(?:wav|rif|sph)|-[pua]|-c ?(?P<{}>[12]))"
_STANDARD_INPUT = ("-", "pipe:", "pipe:0")
_LONGEST_COMMAND = 10_000


def _form(pattern: str) -> re.Pattern[str]:
    """A pattern over words. They are joined by NUL, as a path may hold spaces."""
    return re.compile(pattern.replace(" ", r"\x00"))


# For each program, the command lines that only decode, and perhaps pick a side or a track, or resample.
_FORMS = {
    "cat": _form(_PATH),
    "sph2pipe": _form(rf"(?:{_SPH2PIPE.format('side')} )*{_PATH}(?: {_SPH2PIPE.format('late_side')})*"),
    "flac": _form(rf"(?:(?:-[cdsf]+|--decode|--stdout|--silent|--totally-silent) )+{_PATH}(?: -[cds]+)*"),
    "sox": _form(
        rf"(?:(?:-[qDR]|-V\d?|-t ?(?:wav|flac|sph|mp3|ogg)) )*{_PATH}"
        rf"(?: (?:-t ?wav|-b ?(?:16|24|32)|-e ?signed(?:-integer)?|-c ?1|(?:-r ?|--rate[ =])(?P<rate>{_RATE})))* -"
        rf"(?: remix (?P<side>[1-9]\d?)| rate(?: -[lmhv])? (?P<effect_rate>{_RATE})| channels 1| dither)*"
    ),
    "ffmpeg": _form(
        rf"(?:(?:-(?:v|loglevel|threads) \w+|-nostdin|-hide_banner|-y) )*-i {_PATH}"
        rf"(?: (?:-(?:v|loglevel|threads) \w+|-vn|-f wav|-ac 1|-ar (?P<rate>{_RATE})|-ab \w+|-(?:acodec|c:a) pcm_s16le"
        r"|-map 0:a:(?P<track>\d)|-map_channel 0\.0\.(?P<index>\d)|-af pan=(?:mono|1c)\|c0=c(?P<pan>\d)))*"
        r" (?:-|pipe:1?)"
    ),
}
_QUOTED = re.compile(r"'[^']*'|\"[^\"$`]*\"")
_SHELL_SYNTAX = re.compile(r"[&;<>$`*?()]")
_QUIET = re.compile(r"\s2>\s*/dev/null")


class _Input(NamedTuple):
    """What one program of a pipe reads."""

    path: str
    side: int | None
    track: int | None
    rate: int  # the lowest that the sound passes through


def audio_of_command(command: str, folder: Path) -> AudioFile:
    """The file, side, track and rate that a decoding command, or a pipe of them, would read."""
    command = _QUIET.sub("", command)
    stages = _stages(command)
    if len(command) > _LONGEST_COMMAND or _SHELL_SYNTAX.search(_QUOTED.sub("", command)):
        raise _refusal(stages[0])
    first, *later = map(_as_read_by, stages)
    # Once a stage has mixed the channels, a later one cannot pick a side of the file.
    if first.path in _STANDARD_INPUT or any(stage.path not in _STANDARD_INPUT or stage.side for stage in later):
        raise _refusal(stages[-1])
    rate = min(stage.rate for stage in (first, *later))
    return AudioFile(
        find_file(first.path, folder), first.side, track=first.track, rate=rate if rate < _FULL_BAND_RATE else None
    )


def find_file(name: str, folder: Path) -> Path:
    """Look for a manifest's path in its `folder`, the three above, and the working folder, where recipes run."""
    bases = (folder, *folder.absolute().parents[:3], Path())
    return next((base / name for base in bases if os.path.exists(base / name)), Path(name))  # noqa: PTH110


def _stages(command: str) -> list[list[str]]:
    """The words of each program in a pipe."""
    words = shlex.shlex(command[:_LONGEST_COMMAND], posix=True, punctuation_chars="|")
    words.whitespace_split, words.commenters = True, ""
    with suppress(ValueError):
        if stages := [list(stage) for is_bar, stage in groupby(words, lambda word: word == "|") if not is_bar]:
            return stages
    raise CrossvoiceError("The command is empty or has an open quote. Give the path of the audio.")


def _as_read_by(words: list[str]) -> _Input:
    form = _FORMS.get(PurePath(words[0]).name)
    match = form and form.fullmatch("\0".join(words[1:]))
    if not match or any(words.count(word) > 1 for word in ("remix", "rate", "-map")):
        raise _refusal(words)
    groups = match.groupdict()
    index, side = groups.get("index") or groups.get("pan"), groups.get("late_side") or groups.get("side")
    track = groups.get("track")
    rates = [round(float(text.replace("k", "e3"))) for name in ("rate", "effect_rate") if (text := groups.get(name))]
    return _Input(
        match["path"],
        int(index) + 1 if index else int(side) if side else None,
        int(track) + 1 if track else None,
        min(rates, default=_FULL_BAND_RATE),
    )


def _refusal(words: list[str]) -> CrossvoiceError:
    return CrossvoiceError(
        f"This {PurePath(words[0]).name} command does more than decode a file, pick a side or resample, and "
        "commands are never run. Run it yourself, and list the audio file that it writes."
    )
