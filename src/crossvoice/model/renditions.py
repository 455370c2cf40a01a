"""The forms in which calibration hears a held-out recording: whole, in an excerpt, or in a simulated studio."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from crossvoice.audio.simulation.source import Simulated
from crossvoice.audio.simulation.studio import InStudio
from crossvoice.calibration.folds import Fold
from crossvoice.conditions.quality import snr_db
from crossvoice.corpus.vectors import stored_vectors
from crossvoice.errors import AudioError
from crossvoice.frontend.extraction import Utterance, extract
from crossvoice.model.model import Model, Probe
from crossvoice.runtime.failures import attempt
from crossvoice.runtime.grouping import grouped
from crossvoice.runtime.parallel import parallel_map

# Judgement: all of these.
_EXCERPT_SECONDS = (1.0, 1.5, 2.0, 3.0, 4.0, 6.0, 8.0)
_STUDIOS = 8, 24  # the fewest and the most; between them there is one for every two speakers
_STUDIO_SPEAKERS = 12  # with two recordings each
_STUDIO_SECONDS = (2.0, 4.0, 6.0, 8.0, 12.0)


@dataclass(frozen=True)
class Rendition:
    """A recording of a fold, or a part of it, as it is or in a simulated studio."""

    example: int
    seconds: float | None = None
    studio: int = -1


def deal_studios(folds: Sequence[Fold], seed: int) -> dict[int, range]:
    """The numbers of the studios that each fold visits, by the fold's `id`. The largest folds go first."""
    fewest, most = _STUDIOS
    numbers = range(seed * most, seed * most + min(most, max(fewest, sum(len(fold.speakers) for fold in folds) // 2)))
    by_size = sorted(folds, key=lambda fold: -len(fold.examples))
    return {id(fold): numbers[place :: len(folds)] for place, fold in enumerate(by_size)}


def with_real_microphones(fold: Fold) -> Fold:
    """A simulated microphone gives way to its source, as it would hide the device and place that strangers share."""
    examples = [
        replace(example, source=example.source.source)
        if isinstance(example.source, Simulated) and example.source.channel == "mic"
        else example
        for example in fold.examples
    ]
    return replace(fold, examples=examples)


def excerpts(fold: Fold, share: float, rng: np.random.Generator) -> list[Rendition]:
    """An excerpt of up to this share of the recordings, so that calibration sees many durations."""
    drawn = zip(fold.examples, rng.choice(_EXCERPT_SECONDS, len(fold.examples)).tolist(), strict=True)
    return [
        Rendition(i, seconds)
        for i, (example, seconds) in enumerate(drawn)
        if rng.random() < share and seconds < example.seconds
    ]


def in_studio(fold: Fold, studio: int, rng: np.random.Generator) -> list[Rendition]:
    """The cleanest recording from two sessions of some of the speakers."""
    examples, sessions = fold.examples, fold.sessions

    def trouble(i: int) -> tuple[bool, float]:
        return examples[i].narrow_band, -float(snr_db(examples[i].spectral_statistics))

    shuffled = rng.permutation(len(examples)).tolist()
    return [
        Rendition(min(session, key=trouble), float(rng.choice(_STUDIO_SECONDS)), studio)
        for voice in grouped(shuffled, lambda i: examples[i].speaker)[:_STUDIO_SPEAKERS]
        for session in grouped(voice, sessions.__getitem__)[:2]
    ]


def probes_of_renditions(fold: Fold, renditions: Sequence[Rendition], model: Model) -> dict[Rendition, Probe]:
    """A probe of each rendition, unless its studio has left too little speech."""
    if vectors := stored_vectors(example.source for example in fold.examples):
        return dict(zip(renditions, model.probe_stored(vectors, [None] * len(vectors)), strict=True))

    def extracted(rendition: Rendition) -> Utterance:
        example = fold.examples[rendition.example]
        source = example.source if rendition.studio < 0 else InStudio(example.source, rendition.studio)
        return extract(source, model.front_ends, example.wording, excerpt=rendition.seconds)

    outcomes = zip(renditions, parallel_map(lambda rendition: attempt(extracted, rendition), renditions), strict=True)
    usable = {rendition: outcome for rendition, outcome in outcomes if not isinstance(outcome, AudioError)}
    return dict(zip(usable, model.probe(list(usable.values()), [None] * len(usable)), strict=True))
