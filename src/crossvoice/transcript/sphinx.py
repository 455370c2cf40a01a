"""Forced alignment of one window of audio, with PocketSphinx's English acoustic model and dictionary.

The grammar that it searches spells each word as a chain of phones, so one pass gives the times of both.
Any word may be passed over as unrecognisable sound, at a price, so a wrong word spoils only itself.
"""

import threading
from collections.abc import Sequence
from functools import cache
from itertools import count, pairwise
from pathlib import Path
from typing import Any

from crossvoice.runtime.extras import require
from crossvoice.transcript.record import PHONES, AlignedWord, Phone

RATE = 16000

_FRAMES_PER_SECOND = 100
_LAST = "."  # marks the symbol that ends a word
_PAUSE, _NOISE, _MUMBLE = "pause", "noise", "mumble"
# Judgement: the grammar's probabilities of a pause, a noise, and a word that is passed over.
_PAUSE_CHANCE, _NOISE_CHANCE, _MUMBLE_CHANCE = 0.1, 1e-15, 1e-20
_ONE_AT_A_TIME = threading.Lock()  # a process has one decoder


def align_window(pcm: bytes, words: Sequence[str], offset: float, *, complete: bool) -> list[AlignedWord]:
    """As many of `words` as are found in 16-bit audio that starts at `offset` seconds. `complete` expects all."""
    with _ONE_AT_A_TIME:
        path = _search(pcm, words, offset, complete)
    found: list[AlignedWord] = []
    sounds: list[Phone] = []
    for symbol, start, end in path:
        if symbol.removesuffix(_LAST) in (*PHONES, _MUMBLE):
            sounds.append(Phone(symbol.removesuffix(_LAST), start, end))
        if symbol.endswith(_LAST):
            phones = tuple(sound for sound in sounds if sound.name != _MUMBLE)
            found.append(AlignedWord(words[len(found)], sounds[0].start, end, phones))
            sounds = []
    return found


def _search(pcm: bytes, words: Sequence[str], offset: float, complete: bool) -> list[tuple[str, float, float]]:
    decoder = _decoder()
    decoder.add_fsg("text", decoder.create_fsg("text", 0, len(words), _arcs(words)))
    decoder.activate_search("text")
    decoder.reinit_feat()  # or the noise of the last recording would colour this one
    decoder.start_utt()
    decoder.process_raw(pcm, full_utt=True)
    path = _best_path(decoder, offset)  # wherever it has got to
    decoder.end_utt()
    return (complete and _best_path(decoder, offset)) or path


def _best_path(decoder: Any, offset: float) -> list[tuple[str, float, float]]:
    path = ((segment.word, segment.start_frame, segment.end_frame + 1) for segment in decoder.seg() or ())
    return [(word, offset + start / _FRAMES_PER_SECOND, offset + end / _FRAMES_PER_SECOND) for word, start, end in path]


def _arcs(words: Sequence[str]) -> list[tuple[int, int, float, str]]:
    """(from, to, probability, symbol). State i lies before word i."""
    fresh = count(len(words) + 1)
    arcs = [
        (state, state, chance, symbol)
        for state in range(len(words) + 1)
        for chance, symbol in ((_PAUSE_CHANCE, _PAUSE), (_NOISE_CHANCE, _NOISE))
    ]
    for state, word in enumerate(words):
        variants = _pronunciations().get(word, [])
        arcs.append((state, state + 1, _MUMBLE_CHANCE if variants else 1.0, _MUMBLE + _LAST))
        for *first, last in map(str.split, variants):
            steps = pairwise([state, *(next(fresh) for _ in first), state + 1])
            arcs += [(*step, 1.0, symbol) for step, symbol in zip(steps, [*first, last + _LAST], strict=True)]
    return arcs


@cache
def _pronunciations() -> dict[str, list[str]]:
    file = Path(require("pocketsphinx", "asr").get_model_path("en-us/cmudict-en-us.dict"))
    variants: dict[str, list[str]] = {}
    for line in file.read_text(encoding="utf-8").splitlines():
        word, _, phones = line.partition(" ")
        variants.setdefault(word.partition("(")[0], []).append(phones)
    return variants


@cache
def _decoder() -> Any:
    decoder = require("pocketsphinx", "asr").Decoder(
        lm=None,
        dict=None,
        loglevel="FATAL",
        fsgusefiller=False,  # it would allow a pause between any two phones
        bestpath=False,
        topn=2,
        ds=2,
        wip=1.0,
        beam=1e-80,
        pbeam=1e-80,
        wbeam=1e-70,
    )
    sounds = {phone + mark: phone for phone in PHONES for mark in ("", _LAST)}
    for symbol, sound in {**sounds, _PAUSE: "SIL", _NOISE: "+SPN+", _MUMBLE + _LAST: "+SPN+"}.items():
        decoder.add_word(symbol, sound, False)
    return decoder
