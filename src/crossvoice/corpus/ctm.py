"""CTM, NIST's format for words with times: `recording channel start duration word [confidence]`."""

import math
import re
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Literal

from crossvoice.audio.file import AudioFile
from crossvoice.audio.selection import parse_side
from crossvoice.corpus.aliases import alias_key
from crossvoice.corpus.recording import Corpus, Recording, TimedWord
from crossvoice.corpus.text import Paths, as_paths, read_lines, some_of
from crossvoice.errors import CrossvoiceError
from crossvoice.runtime.outputs import writing
from crossvoice.runtime.progress import note

_NUMBER = r"(?:[0-9]{1,9}(?:\.[0-9]*)?|\.[0-9]+)(?:[eE]-?[0-9]{1,2})?"
_TYPES = "lex|frag|fp|un-lex|for-lex|non-lex|misc|noscore"  # which, with a speaker, may follow the confidence
_FIELDS = re.compile(rf"(.+?) (\S+) ({_NUMBER}) ({_NUMBER}) (\S+)(?: (?:-?{_NUMBER}|NA)(?: (?:{_TYPES})(?: \S+)?)?)?")

_Kind = Literal["own", "whole", "file"]  # what a name stands for
_Words = dict[str, dict[int, list[TimedWord]]]  # by name and channel


def with_ctm(corpus: Corpus, paths: Paths) -> Corpus:
    """The corpus with the timed words of one or more CTM files, in place of recognition and of its own `text`.

    A line names a recording's id, and counts seconds within that recording. Or it names the audio that the recording is
    cut from, by id or file, and counts within that. Raises `CrossvoiceError` for a malformed line.

    >>> cv.write_ctm("given.ctm", [(recording.id, [cv.TimedWord("hello", 0.5, 1.0)]) for recording in test])
    >>> cv.with_ctm(test, "given.ctm").recordings[0].timed_words[0].text
    'hello'
    """
    return all_with_ctm([corpus], paths)[0]


def all_with_ctm(corpora: Sequence[Corpus], paths: Paths) -> list[Corpus]:
    """`with_ctm` for corpora that share the files. A file that serves none of them is refused."""
    if not paths:
        return list(corpora)
    recordings = [recording for corpus in corpora for recording in corpus]
    wanted = {name for recording in recordings for name in _names(recording)}
    words: _Words = defaultdict(lambda: defaultdict(list))
    for path in as_paths(paths):
        if not wanted & (named := _read_into(words, path)):
            raise CrossvoiceError(
                f"{path} has words for {some_of(sorted(named))}, and for no recording here, such as "
                f"{recordings[0].id!r}. Start each line with a recording's id, or the name of its audio file."
            )
    _check_file_names(recordings, words)
    ordered = {
        name: {side: sorted(set(own), key=_middle) for side, own in channels.items()}
        for name, channels in words.items()
    }
    return [_worded(corpus, ordered) for corpus in corpora]


def write_ctm(
    path: Path | str, recordings: Iterable[tuple[str, Iterable[TimedWord]]], *, overwrite: bool = False
) -> None:
    """Write a CTM file from pairs of a recording's id and its words, syllables or phones, timed within it.

    >>> cv.write_ctm("words.ctm", [("ana-1", [cv.TimedWord("hello", 0.5, 0.9)])])
    """
    with writing("transcript", Path(path), overwrite=overwrite) as partial, partial.open("w", encoding="utf-8") as file:
        print(";; crossvoice transcript: recording channel start duration text", file=file)
        for id, words in recordings:
            file.writelines(f"{_name(id)} 1 {start:.2f} {end - start:.2f} {text}\n" for text, start, end in words)


def _name(id: str) -> str:
    return " ".join(id.split())


def _read_into(words: _Words, path: Path) -> set[str]:
    """Add the file's words, and return the names that it uses."""
    names = set()
    for line in read_lines(path):
        if line.text.startswith(";;"):
            continue
        if not (fields := _FIELDS.fullmatch(_name(line.text))):
            raise line.error("It is not a timed word. Write `recording channel start duration word`, in seconds.")
        name, channel, start, duration, text = fields.groups()
        with line.blamed():
            side = 1 if channel == "0" else parse_side(channel)
        words[name][side].append(TimedWord(text, float(start), float(start) + float(duration)))
        names.add(name)
    if not names:
        raise CrossvoiceError(f"{path} holds no words. Give a CTM file.")
    return names


def _check_file_names(recordings: Sequence[Recording], words: _Words) -> None:
    """Files in different folders often share a name, and must not share its words."""
    owners: dict[str, Path] = {}
    for recording in recordings:
        name, kind = _match(recording, words)
        if kind != "file" or not isinstance(recording.source, AudioFile):
            continue
        path = recording.source.path.resolve()
        if owners.setdefault(name, path) != path:
            raise CrossvoiceError(f"In the CTM, {name!r} could be {owners[name]} or {path}. Name recordings by id.")


def _worded(corpus: Corpus, words: _Words) -> Corpus:
    found = {recording.id: own for recording in corpus if (own := _words_of(recording, words)) is not None}
    if missing := [recording.id for recording in corpus if recording.id not in found]:
        note(f"The CTM has no words for {some_of(missing)} of {corpus.name}: they come from `text`, or recognition.")
    worded = (replace(recording, timed_words=found.get(recording.id, recording.timed_words)) for recording in corpus)
    return Corpus(corpus.name, tuple(worded))


def _names(recording: Recording) -> dict[str, _Kind]:
    """What a line may call the recording, and what each name stands for. Earlier names are preferred."""
    names: dict[str, _Kind] = {}
    if recording.cut_from:
        names[_name(recording.cut_from)] = "whole"
    names.setdefault(_name(recording.id), "own")
    if isinstance(file := recording.source, AudioFile):
        for name in (alias_key(file.path.name), file.path.name):
            names.setdefault(_name(name), "file")
    return names


def _match(recording: Recording, words: _Words) -> tuple[str, _Kind | None]:
    return next(((name, kind) for name, kind in _names(recording).items() if name in words), ("", None))


def _words_of(recording: Recording, words: _Words) -> tuple[TimedWord, ...] | None:
    name, kind = _match(recording, words)
    if kind is None:
        return None
    file = recording.source if isinstance(recording.source, AudioFile) else None
    channels, side = words[name], file.side if file else None
    if len(channels) == 1 and (side is None or kind != "file"):
        (side,) = channels
    elif side is None:
        raise CrossvoiceError(
            f"The CTM has words on {len(channels)} channels of {name}. Give {recording.id!r} a `side`."
        )
    if side not in channels:
        return None
    own = _within(channels[side], file) if file and file.spans and kind != "own" else channels[side]
    return tuple(sorted(own, key=lambda word: word.start))


def _within(words: list[TimedWord], file: AudioFile) -> Iterator[TimedWord]:
    """The words whose middles lie in the file's chosen spans, timed as in those spans joined."""
    elapsed = 0.0
    for start, stop in file.spans:
        end, shift = math.inf if stop is None else stop, elapsed - start
        for word in words[bisect_left(words, (start, ""), key=_middle) : bisect_left(words, (end, ""), key=_middle)]:
            yield TimedWord(word.text, max(word.start, start) + shift, min(word.end, end) + shift)
        elapsed += end - start


def _middle(word: TimedWord) -> tuple[float, str]:
    """Orders words by time, and then by spelling so that the order is always the same."""
    return (word.start + word.end) / 2, word.text
