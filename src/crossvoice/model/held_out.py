"""Labelled trials for calibration, scored by models that never heard their speakers."""

import math
from collections.abc import Callable, Sequence, Set
from dataclasses import replace

import numpy as np

from crossvoice.audio.simulation.source import Simulated
from crossvoice.corpus.vectors import StoredVector
from crossvoice.evaluation.calibration_fit import Fusion, LabelledTrials
from crossvoice.evaluation.validation import Validation, validate
from crossvoice.model.model import Model, Probe, sides
from crossvoice.runtime.grouping import grouped, numbered
from crossvoice.runtime.parallel import parallel_map
from crossvoice.runtime.progress import tracked
from crossvoice.systems.front_ends import observe
from crossvoice.systems.observation import Observation
from crossvoice.systems.training_set import FEWEST_SPEAKERS, Example, TrainingSet

_PANEL_SPEAKERS = 16
_HELD_OUT_SHARE = 0.15  # of all speakers at a time: a model without more would be too unlike the whole one
_EXCERPT_SECONDS = (1.0, 1.5, 2.0, 3.0, 4.0, 6.0)
_EXCERPT_PAIR_SHARE = 0.3  # trials of two excerpts are rare in use, and are thinned to this
_SHARED_LINE_SHARE = 0.6
_MOST_TRIALS = (30_000, 120_000)  # targets and non-targets

Panel = list[Example]  # the recordings of speakers who meet each other in trials


def cross_validate(
    data: TrainingSet, model_without: Callable[[Set[str]], Model], seed: int, fusion: Fusion, *, trained_on_data: bool
) -> Validation | None:
    """Calibrate on the speakers of `data` who were recorded more than once, or give None if too few were."""
    rng = np.random.default_rng(seed)
    voices, across_sessions = data.repeated_speakers(rng)
    if len(voices) < FEWEST_SPEAKERS:
        return None
    spare = max(2, round(_HELD_OUT_SHARE * len(data.speakers))) if trained_on_data else len(voices)
    size = min(spare, _PANEL_SPEAKERS if trained_on_data else 2 * _PANEL_SPEAKERS)
    # Speakers recorded in one sitting give no target trials, but they show how alike one studio makes strangers.
    panels = _panels(voices + data.other_populations(voices, rng), size)
    panels = [_with_shared_lines(panel, seed * len(panels) + i, rng) for i, panel in enumerate(panels)]
    # Two rounds at least, so that each model keeps some of the speakers who were recorded more than once.
    rounds = min(len(panels), max(2, math.ceil(len(panels) / (spare // size))))
    quotas = [most // len(panels) for most in _MOST_TRIALS]
    parts = []
    for first in tracked(range(rounds), "Held-out trials", rounds):
        model = model_without({each.speaker for panel in panels[first::rounds] for each in panel})
        parts += [_trials(panel, model, across_sessions, quotas, rng) for panel in panels[first::rounds]]
    populations = numbered(panel[0].population for first in range(rounds) for panel in panels[first::rounds])
    sizes = [len(part.is_target) for part in parts]
    return validate(
        LabelledTrials.joined(parts), np.repeat(populations, sizes), across_sessions=across_sessions, fusion=fusion
    )


def _panels(voices: list[list[Example]], size: int) -> list[Panel]:
    """Groups of about `size` speakers of one kind, or of any if kinds leave too few."""
    kinds = [kind for kind in grouped(voices, lambda voice: voice[0].kind) if len(kind) > 1]
    panels = []
    for kind in kinds if sum(map(len, kinds)) >= FEWEST_SPEAKERS else [voices]:
        count = min(math.ceil(len(kind) / size), len(kind) // 2)
        panels += [[example for voice in kind[first::count] for example in voice] for first in range(count)]
    return panels


def _with_shared_lines(panel: Panel, line: int, rng: np.random.Generator) -> Panel:
    """Put some simulated takes on one and the same line. Real calls are often more alike than two random draws."""
    examples = []
    for take in grouped(panel, lambda each: each.sitting(False)):
        shares = rng.random() < _SHARED_LINE_SHARE
        for each in take:
            if shares and isinstance(each.source, Simulated):
                each = replace(each, source=replace(each.source, seed=line, shared=True))
            examples.append(each)
    return examples


def _trials(
    panel: Panel, model: Model, across_sessions: bool, quotas: Sequence[int], rng: np.random.Generator
) -> LabelledTrials:
    """Whole recordings, short excerpts and whole sessions, so that calibration sees many durations."""
    speakers, sittings, takes = (
        numbered(map(key, panel))
        for key in (
            lambda each: each.speaker,
            lambda each: each.sitting(across_sessions),
            lambda each: each.sitting(False),
        )
    )
    probes = _probes(panel, model, rng)
    sessions = grouped(range(len(panel)), lambda i: (sittings[i], panel[i].condition))
    groups = [[i] for i in range(len(probes))] + [each for each in sessions if len(each) > 1]
    voiceprints = model.enrol([[probes[i] for i in group] for group in groups], [None] * len(groups))
    scores = np.array(model.raw_scores(voiceprints, probes))

    is_excerpt, enrolled = np.divmod([group[0] for group in groups], len(panel))
    tested = enrolled[: len(probes)]
    fair = (sittings[enrolled, None] != sittings[tested]) & (takes[enrolled, None] != takes[tested])
    fair &= (np.outer(is_excerpt, is_excerpt[: len(probes)]) == 0) | (rng.random(fair.shape) < _EXCERPT_PAIR_SHARE)
    same = speakers[enrolled, None] == speakers[tested]
    kinds = zip((fair & same, fair & ~same), quotas, strict=True)
    chosen = np.concatenate([rng.permutation(np.flatnonzero(kind))[:quota] for kind, quota in kinds])
    rows, columns = np.divmod(chosen, len(probes))
    ends = np.stack([enrolled[rows], tested[columns]], axis=1)
    return LabelledTrials(
        scores[:, rows, columns],
        sides(voiceprints)[rows],
        sides(probes)[columns],
        same[rows, columns],
        speakers[ends],
        takes[ends],
    )


def _probes(panel: Panel, model: Model, rng: np.random.Generator) -> list[Probe]:
    """A probe of each recording, and then, where there is audio, of an excerpt of each."""
    jobs: list[tuple[Example, float | None]] = [(example, None) for example in panel]
    if not isinstance(panel[0].source, StoredVector):
        jobs += zip(panel, rng.choice(_EXCERPT_SECONDS, len(panel)).tolist(), strict=True)

    def observed(job: tuple[Example, float | None]) -> list[Observation]:
        return [observe(job[0], front_end, excerpt=job[1]) for front_end in model.front_ends]

    return model.probe(list(parallel_map(observed, jobs)), [None] * len(jobs))
