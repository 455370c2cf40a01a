"""How a side of a call, ranges of time, a sound track and a rate are written."""

import re
from typing import NamedTuple

from crossvoice.errors import AudioError

Span = tuple[float, float | None]  # start and end in seconds; None is the end of the recording

_SIDE_NAMES = {"left": 1, "l": 1, "a": 1, "right": 2, "r": 2, "b": 2}
_TIME = re.compile(r"(?:(?:(\d+):)?(\d+):)?((?:\d+(?:\.\d*)?|\.\d+)(?:e[-+]?\d+)?)", re.IGNORECASE)
_TRACK = re.compile(r"track ?([1-9]\d{0,3})")
_RATE = re.compile(r"([1-9]\d{3,5}) ?hz")


class Selection(NamedTuple):
    """What is read of a file. As a string, it is what follows the file's name, from `#` on."""

    side: int | None = None  # the channel, counted from 1
    spans: tuple[Span, ...] = ()  # joined in order of time; none means all
    track: int | None = None  # the sound track, counted from 1
    rate: int | None = None  # Hz; sound at a higher rate is brought down to it

    def __str__(self) -> str:
        parts = [
            self.track and f"track{self.track}",
            self.side and {1: "left", 2: "right"}.get(self.side, str(self.side)),
            *("-".join(map(format_time, span)) for span in self.spans),
            self.rate and f"{self.rate}Hz",
        ]
        return "#" + ",".join(part for part in parts if part) if any(parts) else ""


def parse_side(side: str | int) -> int:
    """The number, from 1, of the channel named `left`, `right`, `a`, `b`, `1`, `2`..."""
    text = str(side).strip().lower()
    number = int(text) if text.isdecimal() and len(text) < 10 else _SIDE_NAMES.get(text, 0)
    if number < 1:
        raise AudioError(f"{side!r} is not a side. Write left, right, a, b or a channel number from 1.")
    return number


def parse_time(text: str) -> float:
    """Seconds, from `75.5`, `1:15.5` or `0:01:15.5`."""
    match = _TIME.fullmatch(text.strip())
    if match is None:
        raise AudioError(f"{text!r} is not a time. Write seconds, such as 75.5, or minutes, such as 1:15.5.")
    hours, minutes, seconds = map(float, match.groups("0"))
    return 3600 * hours + 60 * minutes + seconds


def parse_span(start: str, end: str) -> Span:
    """A range of time from its written start and end. An empty one means the recording's own start or end."""
    return parse_time(start) if start.strip() else 0.0, parse_time(end) if end.strip() else None


def parse_selection(text: str) -> Selection:
    """Read `track2,right,12-40.5,1:05-1:30,8000Hz`, or any of its parts."""
    sides, spans, tracks, rates = [], [], [], []
    for part in text.split(","):
        if "-" in part:
            spans.append(parse_span(*part.split("-", 1)))
        elif match := _TRACK.fullmatch(part.strip().lower()):
            tracks.append(int(match[1]))
        elif match := _RATE.fullmatch(part.strip().lower()):
            rates.append(int(match[1]))
        else:
            sides.append(parse_side(part))
    for kind, named in {"sides": sides, "tracks": tracks, "rates": rates}.items():
        if len(named) > 1:
            raise AudioError(f"{text!r} names {len(named)} {kind}. Name one, and write times as ranges: 12-40.5.")
    return Selection(min(sides, default=None), tuple(spans), min(tracks, default=None), min(rates, default=None))


def format_time(seconds: float | None) -> str:
    """Seconds as text without trailing zeros. None, the end of the recording, is empty."""
    return "" if seconds is None else f"{seconds:.6f}".rstrip("0").rstrip(".")


def merged(spans: tuple[Span, ...]) -> tuple[Span, ...]:
    """The spans in order of time, rounded to the microsecond, with those that overlap made one."""
    result: list[Span] = []
    for span in sorted(spans, key=lambda span: span[0]):
        start, end = round(float(span[0]), 6), None if span[1] is None else round(float(span[1]), 6)
        if not 0 <= start < (1e9 if end is None else end) <= 1e9:
            raise AudioError(
                f"{format_time(start)}-{format_time(end)} is not a range of time. "
                "Give a start from 0 up and a later end."
            )
        if result and ((last_end := result[-1][1]) is None or start <= last_end):
            start, end = result.pop()[0], None if last_end is None or end is None else max(last_end, end)
        result.append((start, end))
    return () if result == [(0.0, None)] else tuple(result)
