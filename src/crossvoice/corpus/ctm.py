"""CTM, NIST's format for words with times: `recording channel start duration word [confidence]`."""

import math
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from crossvoice.audio.file import AudioFile
from crossvoice.audio.selection import parse_side
from crossvoice.corpus.aliases import alias_key
from crossvoice.corpus.recording import Corpus, Recording, TimedWord
from crossvoice.corpus.text import read_lines, some_of
from crossvoice.errors import CrossvoiceError
from crossvoice.runtime.files import check_writable, replacing
from crossvoice.runtime.progress import note

CTM_START = rb";; crossvoice"

_NUMBER = r"(?:[0-9]{1,9}(?:\.[0-9]*)?|\.[0-9]+)(?:[eE]-?[0-9]{1,2})?"
_TYPES = "lex|frag|fp|un-lex|for-lex|non-lex|misc|noscore"  # which, with a speaker, may follow the confidence
_FIELDS = re.compile(rf"(.+?) (\S+) ({_NUMBER}) ({_NUMBER}) (\S+)(?: (?:-?{_NUMBER}|NA)(?: (?:{_TYPES})(?: \S+)?)?)?")

_Words = dict[str, dict[int, list[TimedWord]]]  # by name and channel


def with_ctm(corpus: Corpus, paths: Sequence[Path | str]) -> Corpus:
    """The corpus with the words of these files, in place of recognition and of its own `text`.

    A line names a recording's id, and counts time within that recording; or its audio file, and counts within that.
    """
    if not paths:
        return corpus
    words = _read([Path(path) for path in paths])
    found = {each.id: own for each in corpus if (own := _words_of(each, words)) is not None}
    if missing := [each.id for each in corpus if each.id not in found and each.wording is None]:
        note(f"The CTM has no words for {some_of(missing)} of {corpus.name}, so those are recognised.")
    return Corpus(
        corpus.name, tuple(replace(each, timed_words=found.get(each.id, each.timed_words)) for each in corpus)
    )


def write_ctm(path: Path | str, recordings: Iterable[tuple[str, Iterable[TimedWord]]]) -> None:
    """Each id's words, phones or syllables, timed within that recording."""
    check_writable(Path(path), like=CTM_START)
    with replacing(Path(path)) as partial, partial.open("w", encoding="utf-8") as file:
        print(CTM_START.decode(), "transcript: recording channel start duration text", file=file)
        for id, words in recordings:
            file.writelines(f"{_name(id)} 1 {start:.2f} {end - start:.2f} {text}\n" for text, start, end in words)


def _name(id: str) -> str:
    return " ".join(id.split())


def _read(paths: Sequence[Path]) -> _Words:
    words: _Words = defaultdict(lambda: defaultdict(list))
    for path in paths:
        lines = [line for line in read_lines(path) if not line.text.startswith(";;")]
        if not lines:
            raise CrossvoiceError(f"{path} holds no words. Give a CTM file.")
        for line in lines:
            if not (fields := _FIELDS.fullmatch(_name(line.text))):
                raise line.error("It is not a timed word. Write `recording channel start duration word`, in seconds.")
            name, channel, start, duration, text = fields.groups()
            with line.blamed():
                side = 1 if channel == "0" else parse_side(channel)
            words[name][side].append(TimedWord(text, float(start), float(start) + float(duration)))
    return dict(words)


def _words_of(recording: Recording, words: _Words) -> tuple[TimedWord, ...] | None:
    file = recording.source if isinstance(recording.source, AudioFile) else None
    file_names = [alias_key(file.path.name), file.path.name] if file else []
    name = next((each for each in (_name(recording.id), *file_names) if each in words), None)
    if name is None:
        return None
    by_id, channels, side = name == _name(recording.id), words[name], file.side if file else None
    if len(channels) > 1 and side is None:
        raise CrossvoiceError(
            f"The CTM has words on {len(channels)} channels of {name}. Give {recording.id!r} a `side`."
        )
    own = next(iter(channels.values())) if side is None or (by_id and len(channels) == 1) else channels.get(side)
    if own is None:
        return None
    own = sorted(set(own), key=lambda word: (word.start, word.end, word.text))
    return tuple(own if by_id or not (file and file.spans) else _within(own, file))


def _within(words: list[TimedWord], file: AudioFile) -> Iterator[TimedWord]:
    """The words whose middles lie in the file's chosen spans, timed as in those spans joined."""
    elapsed = 0.0
    for start, stop in file.spans:
        end = math.inf if stop is None else stop
        for word in words:
            if start <= (word.start + word.end) / 2 < end:
                yield TimedWord(
                    word.text, max(word.start, start) - start + elapsed, min(word.end, end) - start + elapsed
                )
        elapsed += end - start
