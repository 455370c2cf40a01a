"""What the columns of a corpus table mean, under their own names and those that other toolkits give them."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache

from crossvoice.audio.selection import Span, parse_span, parse_time
from crossvoice.corpus.delimited import Names, plain_name
from crossvoice.errors import CrossvoiceError

Row = dict[str, str]  # the filled cells, by column

# Plain names, in order of preference.
_PATHS = ("path", "audiofilepath", "filepath", "audiopath", "wavpath", "wav", "filename", "file", "audio")
_SPEAKERS = ("speaker", "speakerid", "spk", "spkid", "clientid")
_STARTS = ("start", "begin", "onset", "offset")
_ENDS = ("end", "stop")
_DURATIONS = ("duration", "dur", "length", "len")

_IN_SECONDS = re.compile(
    rf"(?:seg|segment)?({'|'.join(_STARTS + _ENDS + _DURATIONS)})(?:time)?(?:(?:in)?(?:s|secs?|seconds))?"
)
_BOUNDARY = "start|begin|beg|onset|offset|end|stop|finish"
_TIME_NAME = re.compile(
    rf"(?:.*[\W_]|t|time|seg|segment)?(?:{_BOUNDARY})(?:[\W_].*|time.*|samples?|frames?|ms|msec|millis.*)?"
    r"|(?:time[\W_]?)?(?:from|to|in|out)(?:[\W_]+(?:time|s|sec|ms)\W?)?|[tx][\W_]?(?:min|max)|t[012]"
    r"|[sbe][\W_]?time|[se]t|(?:from|to)(?:time|ms|sec)|time[\W_]?(?:range|span)"
)
_TIME = r"(?:\d[\d:.,]*(?:e[-+]?\d+)? ?m?s?|\.\d+)"
_TIME_VALUE = re.compile(rf"{_TIME}(?: ?[-\N{{EN DASH}}] ?{_TIME})?")
_LABEL_PREFIX = "label_"
_NEMO_BLANKS = ("infer", "UNK", "-")  # for a speaker or text that is not known

# A title may well say `ID` or `File`, so the line that says `path` is looked for first.
HEADER_TESTS: tuple[Callable[[Names], bool], ...] = (
    lambda names: "path" in names,
    lambda names: any(name in names for name in ("id", *_PATHS)),
)


@dataclass(frozen=True)
class Heading:
    """The column for each part of a recording, or an empty name if there is none. All others are labels."""

    id: str
    path: str
    speaker: str
    text: str
    start: str
    end: str
    duration: str  # counted from `start`. Without that, a duration only says how long the file is
    spans: str  # WeSpeaker's list of the stretches that hold speech
    unused_times: Names  # by their names, these too could say where the speech is
    blanks: Names  # what stands for no speaker or text
    has_clips: bool  # Common Voice's paths count from the folder `clips`

    @cached_property
    def times(self) -> set[str]:
        """The columns that hold a start, an end or a duration."""
        return {self.start, self.end, self.duration} - {""}

    @cached_property
    def used(self) -> set[str]:
        """The columns that identify a recording or select its audio."""
        return {self.id, self.path, self.speaker, self.spans, *self.times}

    def take_names(self, row: Row) -> tuple[str | None, str | None, str | None]:
        """Take the id, speaker and path out of a row, and leave its words under `text`."""
        if (text := row.pop(self.text, None)) and text not in self.blanks:
            row["text"] = text
        speaker = row.pop(self.speaker, None)
        return row.pop(self.id, None), None if speaker in self.blanks else speaker, row.pop(self.path, None)

    def take_spans(self, row: Row) -> tuple[Span, ...]:
        """Take the times out of a row. There are no spans if it means the whole file."""
        for name in self.unused_times:
            if _TIME_VALUE.fullmatch(row.get(name, "")):
                raise CrossvoiceError(
                    f"Its `{name}` looks like a time, and would not be used. Give seconds under `start` and `end` "
                    f"alone or, if this is a label, call it `{_LABEL_PREFIX}{name}`."
                )
        start, end, duration = row.pop(self.start, ""), row.pop(self.end, ""), row.pop(self.duration, "")
        if self.spans in row:
            return _listed_spans(row.pop(self.spans))
        if duration and not self.end:
            first = parse_time(start or "0")
            return ((first, first + parse_time(duration)),)
        if not (start or end):
            return ()
        first, last = parse_span(start, end)
        if last and duration.replace(".", "", 1).isdecimal() and last - first > 100 * float(duration) > 0:
            raise CrossvoiceError(
                f"It lasts {duration} s, so {start or 0} to {end} must count samples or milliseconds. Give seconds."
            )
        return ((first, last),)


@lru_cache(maxsize=64)  # each line of JSON has its own names
def heading_of(columns: Names) -> Heading:
    """The meaning of columns with these lower-case names."""
    by_plain_name = {_without_unit(plain_name(name)): name for name in sorted(columns, key=len, reverse=True)}

    def first(names: Sequence[str]) -> str:
        return next((by_plain_name[name] for name in names if name in by_plain_name), "")

    path, start, end = first(_PATHS), first(_STARTS), first(_ENDS)
    # Words as common as `label`, `key` and `sentence` have a meaning only beside their toolkit's own columns.
    nemo, wespeaker, hugging_face = (plain_name(path) == name for name in ("audiofilepath", "wav", "filename"))
    common_voice = "clientid" in by_plain_name
    duration = first(_DURATIONS) if start else ""
    suspects = list(filter(_is_time_name, columns))
    lengths = list(filter(_is_length_name, columns))
    if bool(start) != bool(end):  # a length would give the missing end of the stretch
        suspects += lengths
    elif lengths and not start:  # and with a length, a moment marks one out
        suspects += [name for name in columns if plain_name(name) in ("time", "timestamp", "position")]
    return Heading(
        id=first(["id", *wespeaker * ["key"]]),
        path=path,
        speaker=first([*_SPEAKERS, *nemo * ["label"]]),
        text=first(["text", *common_voice * ["sentence"], *hugging_face * ["transcription"]]),
        start=start,
        end=end,
        duration=duration,
        spans=first(wespeaker * ["vad"]),
        unused_times=tuple(name for name in suspects if name not in (start, end, duration)),
        blanks=_NEMO_BLANKS if nemo else (),
        has_clips=common_voice,
    )


def label_column(label: str) -> str:
    """The name under which a label is written, so that it reads back as a label."""
    has_meaning = plain_name(label) in ("id", "side", *_PATHS, *_SPEAKERS)
    return _LABEL_PREFIX + label if has_meaning or _is_time_name(label) or _is_length_name(label) else label


def _without_unit(name: str) -> str:
    """`start` for `starttime` and `startsec`."""
    return match[1] if (match := _IN_SECONDS.fullmatch(name)) else name


def _is_time_name(name: str) -> bool:
    is_known = _without_unit(plain_name(name)) in _STARTS + _ENDS
    return is_known or (bool(_TIME_NAME.fullmatch(name)) and not name.startswith(_LABEL_PREFIX))


def _is_length_name(name: str) -> bool:
    return _without_unit(plain_name(name)) in _DURATIONS or bool(re.match(r"(dur|duration|len|length)([\W_]|ms)", name))


def _listed_spans(text: str) -> tuple[Span, ...]:
    """From `[['0.5', '2'], ['3', '4']]`."""
    times = re.findall(r"[^][,'\"\s]+", text)
    if not times or len(times) % 2:
        raise CrossvoiceError("Its `vad` is not a list of starts and ends. Write one such as [[0.5, 2], [3, 4]].")
    return tuple(map(parse_span, times[::2], times[1::2]))
