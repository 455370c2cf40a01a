"""Labelled trials for calibration, scored by models that were not trained on their speakers."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from operator import attrgetter

import numpy as np

from crossvoice.arrays import Bools, Floats, Ints
from crossvoice.audio.simulation.source import Simulated
from crossvoice.audio.simulation.studio import InStudio
from crossvoice.calibration.calibrator import Calibrator, train_calibrator
from crossvoice.calibration.fitting import Fusion
from crossvoice.calibration.folds import Fold
from crossvoice.calibration.rounds import deal_rounds
from crossvoice.calibration.trial_rule import TrialRule
from crossvoice.calibration.trials import LabelledTrials, Setting, setting_of
from crossvoice.conditions.quality import snr_db
from crossvoice.corpus.vectors import stored_vectors
from crossvoice.errors import AudioError
from crossvoice.frontend.extraction import Utterance, extract
from crossvoice.frontend.training_set import TrainingSet
from crossvoice.model.model import Model, Probe
from crossvoice.runtime.failures import attempt
from crossvoice.runtime.grouping import grouped
from crossvoice.runtime.parallel import parallel_map
from crossvoice.runtime.progress import tracked
from crossvoice.systems.protocol import Prepared

# Judgement: all of these.
_HELD_OUT_SHARE = 0.15  # a model without more of the speakers would be too unlike the whole one
_EXCERPT_SECONDS = (1.0, 1.5, 2.0, 3.0, 4.0, 6.0, 8.0)
_MOST_EXCERPTS = 2500
_EXCERPT_PAIR_SHARE = 0.3  # trials of two excerpts are thinned to this, as they would outnumber the rest
_WITHIN = 3  # a trial within one condition is so many times as likely to be chosen
_STUDIOS = 8, 24  # the fewest and the most; between them there is one for every two speakers
_STUDIO_SPEAKERS = 12  # with two recordings each
_STUDIO_SECONDS = (2.0, 4.0, 6.0, 8.0, 12.0)
_MOST_TRIALS = np.array([(24_000, 80_000), (4_000, 16_000), (40_000, 40_000)])  # [Setting, targets and non-targets]
_SETTING_WEIGHTS = 1.0, 0.4, 0.6  # of a speaker's trials in each `Setting`
_MOST_SESSION_WEIGHT = 4.0  # populations with second sessions count as much as all others, or up to this many times


@dataclass(frozen=True)
class _Rendition:
    """A recording of a fold, or a part of it, as it is or in a simulated studio."""

    example: int
    seconds: float | None = None
    studio: int = -1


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
    studios = _studios(folds, seed)
    excerpt_share = _MOST_EXCERPTS / sum(len(fold.examples) for fold in folds)
    by_kind = np.bincount([fold.across_sessions for fold in folds], [len(fold.speakers) for fold in folds], 2)
    session_weight = float(np.clip(by_kind[0] / max(1, by_kind[1]), 1, _MOST_SESSION_WEIGHT))
    quotas = _MOST_TRIALS / sum(len(fold.examples) for fold in folds)

    parts, across_sessions = [], True
    for held_out in tracked(rounds, "Held-out trials", len(rounds)):
        fitted = model if isinstance(model, Model) else model.fit(exclude=held_out.excluded)
        for population, dealt in held_out.folds:
            fold = _with_real_microphones(dealt)
            renditions = [_Rendition(i) for i in range(len(fold.examples))]
            if not data.stored_vectors:
                renditions += _excerpts(fold, excerpt_share, rng)
                renditions += [part for studio in studios[id(dealt)] for part in _in_studio(fold, studio, rng)]
            weight = session_weight if fold.across_sessions else 1.0
            own_quotas = np.ceil(quotas * len(fold.examples)).astype(int)
            parts.append(
                _trials(fold, _probes(fold, renditions, fitted), fitted, population.number, weight, own_quotas, rng)
            )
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


def _studios(folds: Sequence[Fold], seed: int) -> dict[int, range]:
    """The numbers of the studios that each fold visits, by the fold's `id`. The largest folds go first."""
    fewest, most = _STUDIOS
    numbers = range(seed * most, seed * most + min(most, max(fewest, sum(len(fold.speakers) for fold in folds) // 2)))
    by_size = sorted(folds, key=lambda fold: -len(fold.examples))
    return {id(fold): numbers[place :: len(folds)] for place, fold in enumerate(by_size)}


def _with_real_microphones(fold: Fold) -> Fold:
    """A simulated microphone gives way to its source, as it would hide the device and place that strangers share."""
    examples = [
        replace(example, source=example.source.source)
        if isinstance(example.source, Simulated) and example.source.channel == "mic"
        else example
        for example in fold.examples
    ]
    return replace(fold, examples=examples)


def _excerpts(fold: Fold, share: float, rng: np.random.Generator) -> list[_Rendition]:
    """An excerpt of up to this share of the recordings, so that calibration sees many durations."""
    drawn = zip(fold.examples, rng.choice(_EXCERPT_SECONDS, len(fold.examples)).tolist(), strict=True)
    return [
        _Rendition(i, seconds)
        for i, (example, seconds) in enumerate(drawn)
        if rng.random() < share and seconds < example.seconds
    ]


def _in_studio(fold: Fold, studio: int, rng: np.random.Generator) -> list[_Rendition]:
    """The cleanest recording from two sessions of some of the speakers."""
    examples, sessions = fold.examples, fold.sessions

    def trouble(i: int) -> tuple[bool, float]:
        return examples[i].narrow_band, -float(snr_db(examples[i].spectral_statistics))

    shuffled = rng.permutation(len(examples)).tolist()
    return [
        _Rendition(min(session, key=trouble), float(rng.choice(_STUDIO_SECONDS)), studio)
        for voice in grouped(shuffled, lambda i: examples[i].speaker)[:_STUDIO_SPEAKERS]
        for session in grouped(voice, sessions.__getitem__)[:2]
    ]


def _probes(fold: Fold, renditions: Sequence[_Rendition], model: Model) -> dict[_Rendition, Probe]:
    """A probe of each rendition, unless its studio has left too little speech."""
    if vectors := stored_vectors(example.source for example in fold.examples):
        return dict(zip(renditions, model.probe_stored(vectors, [None] * len(vectors)), strict=True))

    def extracted(rendition: _Rendition) -> Utterance:
        example = fold.examples[rendition.example]
        source = example.source if rendition.studio < 0 else InStudio(example.source, rendition.studio)
        return extract(source, model.front_ends, example.wording, excerpt=rendition.seconds)

    outcomes = zip(renditions, parallel_map(lambda rendition: attempt(extracted, rendition), renditions), strict=True)
    usable = {rendition: outcome for rendition, outcome in outcomes if not isinstance(outcome, AudioError)}
    return dict(zip(usable, model.probe(list(usable.values()), [None] * len(usable)), strict=True))


def _trials(
    fold: Fold,
    made: dict[_Rendition, Probe],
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
