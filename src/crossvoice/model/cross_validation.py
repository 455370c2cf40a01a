"""Labelled trials for calibration, scored by models that were not trained on their speakers."""

from operator import attrgetter

import numpy as np

from crossvoice.arrays import Bools, Floats, Ints
from crossvoice.calibration.calibrator import Calibrator, train_calibrator
from crossvoice.calibration.fitting import Fusion
from crossvoice.calibration.folds import Fold
from crossvoice.calibration.rounds import deal_rounds
from crossvoice.calibration.trial_rule import TrialRule
from crossvoice.calibration.trials import LabelledTrials, Setting, setting_of
from crossvoice.frontend.training_set import TrainingSet
from crossvoice.model.model import Model, Probe
from crossvoice.model.renditions import (
    Rendition,
    deal_studios,
    excerpts,
    in_studio,
    probes_of_renditions,
    with_real_microphones,
)
from crossvoice.runtime.grouping import grouped
from crossvoice.runtime.progress import tracked
from crossvoice.systems.protocol import Prepared

# Judgement: all of these.
_HELD_OUT_SHARE = 0.15  # a model without more of the speakers would be too unlike the whole one
_MOST_EXCERPTS = 2500
_EXCERPT_PAIR_SHARE = 0.3  # trials of two excerpts are thinned to this, as they would outnumber the rest
_WITHIN = 3  # a trial within one condition is so many times as likely to be chosen
_MOST_TRIALS = np.array([(24_000, 80_000), (4_000, 16_000), (40_000, 40_000)])  # [Setting, targets and non-targets]
_SETTING_WEIGHTS = 1.0, 0.4, 0.6  # of a speaker's trials in each `Setting`
_MOST_SESSION_WEIGHT = 4.0  # populations with second sessions count as much as all others, or up to this many times


def cross_validate(
    data: TrainingSet, model: Model | Prepared[Model], seed: int, fusion: Fusion, *, general: bool
) -> Calibrator | None:
    """Calibrate on the speakers of `data` who were recorded more than once, or give None if too few were.

    A finished model is taken not to have been trained on them. A prepared one is fitted without a few folds at a time.
    A `general` calibration must also hold on other collections.
    """
    rng = np.random.default_rng(seed)
    rounds = deal_rounds(data, rng, None if isinstance(model, Model) else _HELD_OUT_SHARE)
    if not (folds := [fold for held_out in rounds for _, fold in held_out.folds]):
        return None
    studios = deal_studios(folds, seed)
    excerpt_share = _MOST_EXCERPTS / sum(len(fold.examples) for fold in folds)
    by_kind = np.bincount([fold.across_sessions for fold in folds], [len(fold.speakers) for fold in folds], 2)
    session_weight = float(np.clip(by_kind[0] / max(1, by_kind[1]), 1, _MOST_SESSION_WEIGHT))
    quotas = _MOST_TRIALS / sum(len(fold.examples) for fold in folds)

    parts, across_sessions = [], True
    for held_out in tracked(rounds, "Held-out trials", len(rounds)):
        fitted = model if isinstance(model, Model) else model.fit(exclude=held_out.excluded)
        for population, dealt in held_out.folds:
            fold = with_real_microphones(dealt)
            renditions = [Rendition(i) for i in range(len(fold.examples))]
            if not data.stored_vectors:
                renditions += excerpts(fold, excerpt_share, rng)
                renditions += [part for studio in studios[id(dealt)] for part in in_studio(fold, studio, rng)]
            weight = session_weight if fold.across_sessions else 1.0
            own_quotas = np.ceil(quotas * len(fold.examples)).astype(int)
            probes = probes_of_renditions(fold, renditions, fitted)
            parts.append(_trials(fold, probes, fitted, population.number, weight, own_quotas, rng))
            across_sessions &= fold.across_sessions or not parts[-1].is_target.any()
    wholes = {population.number for held_out in rounds for population, _ in held_out.folds if population.whole}
    return train_calibrator(
        LabelledTrials.joined(parts),
        across_sessions=across_sessions,
        general=general,
        whole_populations=wholes,
        fusion=fusion,
        seed=seed,
    )


def _trials(
    fold: Fold,
    made: dict[Rendition, Probe],
    model: Model,
    population: int,
    weight: float,
    quotas: Ints,
    rng: np.random.Generator,
) -> LabelledTrials:
    """Each rendition and each whole session, against each rendition."""
    speakers, sessions, takes = fold.numbered("speaker"), fold.sessions, fold.numbered("speaker", "take")
    probes, (tested, studios) = list(made.values()), np.array(list(map(attrgetter("example", "studio"), made))).T
    is_whole = np.array([rendition.seconds is None for rendition in made])
    whole_sessions = grouped(
        np.flatnonzero(is_whole).tolist(), lambda i: (sessions[tested[i]], fold.examples[tested[i]].condition)
    )
    groups = [[i] for i in range(len(probes))] + [session for session in whole_sessions if len(session) > 1]
    voiceprints = model.enrol([[probes[i] for i in group] for group in groups], [None] * len(groups))
    scores = np.stack(model.raw_scores(voiceprints, probes), axis=2)

    first = np.array([group[0] for group in groups])
    fair, same = TrialRule(speakers, [sessions, takes]).key(tested[first], tested)
    settings = setting_of(studios[first, None], studios)
    two_excerpts = (settings == Setting.RECORDED) & np.outer(~is_whole[first], ~is_whole)
    fair &= ~two_excerpts | (rng.random(fair.shape) < _EXCERPT_PAIR_SHARE)
    conditions = np.array([example.condition for example in fold.examples])[tested]
    # Most use is within one condition, which with many conditions would be a small share of the trials.
    priority = rng.exponential(size=fair.shape) / np.where(np.equal.outer(conditions[first], conditions), _WITHIN, 1)
    order = np.argsort(priority, axis=None)
    chosen = [
        order[(fair & (settings == setting) & kind).ravel()[order]][:quota]
        for setting in Setting
        for kind, quota in zip((same, ~same), quotas[setting], strict=True)
    ]
    rows, columns = np.divmod(np.concatenate(chosen), len(probes))
    ends = np.stack([tested[first[rows]], tested[columns]], axis=1)
    return LabelledTrials(
        scores=scores[rows, columns],
        enrolments=model.side_information(voiceprints)[rows],
        tests=model.side_information(probes)[columns],
        is_target=same[rows, columns],
        speakers=speakers[ends],
        takes=takes[ends],
        populations=np.full(len(rows), population),
        studios=np.stack([studios[first[rows]], studios[columns]], axis=1),
        weights=weight * _weights(speakers[ends[:, 0]], same[rows, columns], settings[rows, columns]),
    )


def _weights(enrolled: Ints, is_target: Bools, settings: Ints) -> Floats:
    """In a setting each speaker's target trials weigh the same, and the non-targets as much as all of those.

    Were they not level, the setting itself would be taken for evidence.
    """
    weights = np.zeros(len(enrolled))
    for setting, weight in zip(Setting, _SETTING_WEIGHTS, strict=True):
        targets, nontargets = (kind & (settings == setting) for kind in (is_target, ~is_target))
        speakers, speaker_of, counts = np.unique(enrolled[targets], return_inverse=True, return_counts=True)
        weights[targets] = weight / counts[speaker_of]
        weights[nontargets] = weight * max(1, len(speakers)) / max(1, int(nontargets.sum()))
    return weights
