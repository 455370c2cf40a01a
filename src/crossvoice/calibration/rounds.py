"""The one rule for holding speakers and whole populations out of training, a few at a time."""

import math
from dataclasses import dataclass
from operator import attrgetter

import numpy as np

from crossvoice.calibration.folds import (
    FEWEST_SPEAKERS,
    MOST_SPEAKERS,
    Fold,
    Voice,
    deal_folds,
    is_repeated,
    some_takes,
)
from crossvoice.frontend.training_set import TrainingSet
from crossvoice.runtime.grouping import grouped

_FOLD_SPEAKERS = 16  # Judgement: a fold's trials grow with the square of this
_MOST_POPULATIONS = 24  # Judgement: bounds the time that calibration takes
_POPULATION_SPEAKERS = 32  # Judgement: of each of several populations, unless it has the rare second sessions
_LARGEST_WHOLE_SHARE = 0.4  # Judgement: a population with more of any condition's recordings cannot be spared whole
_WHOLE_ROUNDS = 4  # Judgement: each is without about a quarter of the populations that can


@dataclass(frozen=True)
class Population:
    """Folds of speakers who share a `population` label."""

    number: int
    folds: list[Fold]
    speakers: frozenset[str]  # all of them, in a fold or not
    whole: bool  # whether they are held out all together


@dataclass(frozen=True)
class Round:
    """Folds that one model scores, which is fitted without the `excluded` speakers."""

    folds: list[tuple[Population, Fold]]
    excluded: frozenset[str]


def deal_rounds(data: TrainingSet, rng: np.random.Generator, spare_share: float | None) -> list[Round]:
    """Rounds that each hold out some whole populations, and `spare_share` of the speakers from the others.

    With no share, the model is finished and the corpus is the user's own: there is one round, and if any speakers have
    second sessions, no others give target trials. There is no round if too few were recorded more than once.
    """
    spare = len(data.speakers) if spare_share is None else max(2, round(spare_share * len(data.speakers)))
    size = min(spare, _FOLD_SPEAKERS * (2 if spare_share is None else 1))
    populations = _populations(data, rng, size, finished=spare_share is None)
    voices = (
        (voice, fold.across_sessions)
        for population in populations
        for fold in population.folds
        for voice in grouped(fold.examples, attrgetter("speaker"))
    )
    if sum(is_repeated(*voice) for voice in voices) < FEWEST_SPEAKERS:
        return []
    if spare_share is None:
        return [Round([(population, fold) for population in populations for fold in population.folds], frozenset())]

    wholes = sorted((p for p in populations if p.whole), key=lambda population: -len(population.speakers))
    parts = [(population, fold) for population in populations if not population.whole for fold in population.folds]
    # Two rounds at least, so that each model keeps some of the speakers who were recorded more than once.
    count = max(min(len(parts), max(2, math.ceil(len(parts) / (spare // size)))), min(len(wholes), _WHOLE_ROUNDS))
    return [_round(wholes[first::count], parts[first::count]) for first in range(count)]


def _round(wholes: list[Population], parts: list[tuple[Population, Fold]]) -> Round:
    excluded = frozenset[str]().union(*(whole.speakers for whole in wholes), *(fold.speakers for _, fold in parts))
    return Round([(whole, fold) for whole in wholes for fold in whole.folds] + parts, excluded)


def _populations(data: TrainingSet, rng: np.random.Generator, size: int, *, finished: bool) -> list[Population]:
    """Those with the most speakers who can make target trials, in folds of about `size`."""
    voices = grouped(data.examples, attrgetter("speaker"))
    voices = [voices[i] for i in rng.permutation(len(voices))]
    any_sessions = sum(is_repeated(voice, True) for voice in voices) >= FEWEST_SPEAKERS
    groups = [group for group in grouped(voices, lambda voice: voice[0].population) if len(group) > 1]
    if sum(is_repeated(voice, any_sessions) for group in groups for voice in group) < FEWEST_SPEAKERS:
        groups = [voices]
    groups.sort(key=lambda group: [-sum(is_repeated(voice, across) for voice in group) for across in (True, False)])

    recordings, populations = np.bincount(data.labels, minlength=len(data.conditions)), []
    for number, group in enumerate(groups[:_MOST_POPULATIONS]):
        across = any_sessions and (finished or sum(is_repeated(voice, True) for voice in group) > 1)
        own = np.bincount([example.condition for voice in group for example in voice], minlength=len(recordings))
        whole = bool((own <= _LARGEST_WHOLE_SHARE * recordings).all()) and len(voices) - len(group) >= _FOLD_SPEAKERS
        chosen = [voice for voice in group if is_repeated(voice, across)]
        chosen = chosen[: MOST_SPEAKERS if across or len(groups) == 1 else _POPULATION_SPEAKERS]
        if finished or whole or not chosen:  # Speakers who were recorded once still show how alike strangers are.
            once = [voice for voice in group if not is_repeated(voice, across)]
            chosen += once[: max(0, _POPULATION_SPEAKERS - len(chosen))]
        folds = _folds([some_takes(voice) for voice in chosen], size, across)
        populations.append(Population(number, folds, frozenset(voice[0].speaker for voice in group), whole))
    return [population for population in populations if population.folds]


def _folds(voices: list[Voice], size: int, across_sessions: bool) -> list[Fold]:
    """Folds of about `size` speakers of one stratum, or of any if strata leave too few."""
    strata = [stratum for stratum in grouped(voices, lambda voice: voice[0].stratum) if len(stratum) > 1]
    return [
        fold
        for stratum in (strata if sum(map(len, strata)) >= FEWEST_SPEAKERS else [voices])
        for fold in deal_folds(stratum, min(math.ceil(len(stratum) / size), len(stratum) // 2), across_sessions)
    ]
