"""Labelled trials for calibration, scored by models that were not trained on their speakers."""

import math
from collections.abc import Sequence
from dataclasses import replace
from operator import attrgetter

import numpy as np

from crossvoice.audio.simulation.source import Simulated
from crossvoice.calibration.calibrator import Calibrator, train_calibrator
from crossvoice.calibration.fitting import Fusion, LabelledTrials
from crossvoice.calibration.folds import FEWEST_SPEAKERS, Fold, Voice, deal_folds, other_populations, repeated_speakers
from crossvoice.calibration.trial_rule import TrialRule
from crossvoice.corpus.vectors import stored_vectors
from crossvoice.frontend.extraction import Utterance, extract
from crossvoice.frontend.training_set import Example, TrainingSet
from crossvoice.model.model import Model, Probe, side_information
from crossvoice.runtime.grouping import grouped, numbered
from crossvoice.runtime.parallel import parallel_map
from crossvoice.runtime.progress import tracked
from crossvoice.systems.protocol import Prepared

_FOLD_SPEAKERS = 16  # Judgement: a fold's trials grow with the square of this
_HELD_OUT_SHARE = 0.15  # Judgement: a model without more of the speakers would be too unlike the whole one
_EXCERPT_SECONDS = (1.0, 1.5, 2.0, 3.0, 4.0, 6.0)  # Judgement
_EXCERPT_PAIR_SHARE = 0.3  # Judgement: trials of two excerpts are rare in use, and are thinned to this
_SHARED_LINE_SHARE = 0.6  # Judgement: the simulated takes of a fold that go through one device and room
_MOST_TRIALS = (30_000, 120_000)  # Judgement: targets and non-targets


def cross_validate(data: TrainingSet, model: Model | Prepared[Model], seed: int, fusion: Fusion) -> Calibrator | None:
    """Calibrate on the speakers of `data` who were recorded more than once, or give None if too few were.

    A finished model is taken not to have been trained on them. A prepared one is fitted without a few folds at a time.
    """
    rng = np.random.default_rng(seed)
    voices, across_sessions = repeated_speakers(data, rng)
    if len(voices) < FEWEST_SPEAKERS:
        return None
    if isinstance(model, Model):
        spare, size = len(voices), min(len(voices), 2 * _FOLD_SPEAKERS)
    else:
        spare = max(2, round(_HELD_OUT_SHARE * len(data.speakers)))
        size = min(spare, _FOLD_SPEAKERS)
    # Speakers recorded in one session give no target trials, but they show how alike one studio makes strangers.
    folds = _folds(voices + other_populations(data, voices, rng), size, across_sessions)
    folds = [_with_shared_lines(fold, seed * len(folds) + i, rng) for i, fold in enumerate(folds)]
    # Two rounds at least, so that each model keeps some of the speakers who were recorded more than once.
    rounds = min(len(folds), max(2, math.ceil(len(folds) / (spare // size))))
    quotas = [most // len(folds) for most in _MOST_TRIALS]
    parts, populations = [], []
    for first in tracked(range(rounds), "Held-out trials", rounds):
        held_out = folds[first::rounds]
        speakers = {speaker for fold in held_out for speaker in fold.speakers}
        fitted = model if isinstance(model, Model) else model.fit(exclude=speakers)
        parts += [_trials(fold, fitted, quotas, rng) for fold in held_out]
        populations += [fold.examples[0].population for fold in held_out]
    of_trial = np.repeat(numbered(populations), [len(part.is_target) for part in parts])
    return train_calibrator(LabelledTrials.joined(parts), of_trial, across_sessions=across_sessions, fusion=fusion)


def _folds(voices: list[Voice], size: int, across_sessions: bool) -> list[Fold]:
    """Folds of about `size` speakers of one stratum, or of any if strata leave too few."""
    strata = [stratum for stratum in grouped(voices, lambda voice: voice[0].stratum) if len(stratum) > 1]
    return [
        fold
        for stratum in (strata if sum(map(len, strata)) >= FEWEST_SPEAKERS else [voices])
        for fold in deal_folds(stratum, min(math.ceil(len(stratum) / size), len(stratum) // 2), across_sessions)
    ]


def _with_shared_lines(fold: Fold, line: int, rng: np.random.Generator) -> Fold:
    """Put some simulated takes on one and the same line. Real calls are often more alike than two random draws."""
    examples = []
    for take in grouped(fold.examples, attrgetter("speaker", "take")):
        shares = rng.random() < _SHARED_LINE_SHARE
        for example in take:
            if shares and isinstance(example.source, Simulated):
                example = replace(example, source=replace(example.source, seed=line, shared=True))
            examples.append(example)
    return replace(fold, examples=examples)


def _trials(fold: Fold, model: Model, quotas: Sequence[int], rng: np.random.Generator) -> LabelledTrials:
    """Whole recordings, short excerpts and whole sessions, so that calibration sees many durations."""
    examples = fold.examples
    speakers, sessions, takes = fold.numbered("speaker"), fold.sessions, fold.numbered("speaker", "take")
    probes = _probes(examples, model, rng)
    whole_sessions = grouped(range(len(examples)), lambda i: (sessions[i], examples[i].condition))
    groups = [[i] for i in range(len(probes))] + [session for session in whole_sessions if len(session) > 1]
    voiceprints = model.enrol([[probes[i] for i in group] for group in groups], [None] * len(groups))
    scores = np.array(model.raw_scores(voiceprints, probes))

    is_excerpt, enrolled = np.divmod([group[0] for group in groups], len(examples))
    tested = enrolled[: len(probes)]
    fair, same = TrialRule(speakers, [sessions, takes]).key(enrolled, tested)
    fair &= (np.outer(is_excerpt, is_excerpt[: len(probes)]) == 0) | (rng.random(fair.shape) < _EXCERPT_PAIR_SHARE)
    kinds = zip((fair & same, fair & ~same), quotas, strict=True)
    chosen = np.concatenate([rng.permutation(np.flatnonzero(kind))[:quota] for kind, quota in kinds])
    rows, columns = np.divmod(chosen, len(probes))
    ends = np.stack([enrolled[rows], tested[columns]], axis=1)
    return LabelledTrials(
        scores[:, rows, columns],
        side_information(voiceprints)[rows],
        side_information(probes)[columns],
        same[rows, columns],
        speakers[ends],
        takes[ends],
    )


def _probes(examples: Sequence[Example], model: Model, rng: np.random.Generator) -> list[Probe]:
    """A probe of each recording, and then, where there is audio, of an excerpt of each."""
    if vectors := stored_vectors(example.source for example in examples):
        return model.probe_stored(vectors, [None] * len(vectors))
    excerpts = [None] * len(examples) + rng.choice(_EXCERPT_SECONDS, len(examples)).tolist()

    def extracted(i: int) -> Utterance:
        example = examples[i % len(examples)]
        return extract(example.source, model.front_ends, example.wording, excerpt=excerpts[i])

    return model.probe(list(parallel_map(extracted, range(len(excerpts)))), [None] * len(excerpts))
