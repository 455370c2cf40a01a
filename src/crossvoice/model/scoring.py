"""Scoring a list of trials between two corpora."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from itertools import chain
from typing import TypeVar

import numpy as np

from crossvoice.arrays import Floats, Ints
from crossvoice.calibration.decision import OperatingPoint
from crossvoice.corpus.recording import Corpus
from crossvoice.corpus.scores import ScoredTrials
from crossvoice.corpus.text import some_of
from crossvoice.corpus.trials import Trials, all_pairs
from crossvoice.errors import CrossvoiceError
from crossvoice.model.diagnostics import Diagnostics
from crossvoice.model.model import Model, Probe, Voiceprint
from crossvoice.model.probes import Labelled, can_check_talkers, labelled, probes_of, voiceprints_of
from crossvoice.model.repeats import RepeatFinder, Traces
from crossvoice.runtime.failures import report_unusable
from crossvoice.runtime.lazy import Lazy
from crossvoice.runtime.parallel import batches, block_map, block_size, parallel_map, within_workers
from crossvoice.runtime.progress import note

T = TypeVar("T")

_MOST_CELLS = 1 << 21  # scores held at once by one worker
_REJECTED, _ACCEPTED, _OUT_OF_REACH = range(3)  # the last is rejected, and no recording could have been accepted


@within_workers()
def score_trials(
    model: Model,
    enroll: Corpus,
    test: Corpus,
    trials: Trials | None = None,
    *,
    at: OperatingPoint | None = None,
    raw: bool = False,
    detect: bool = False,
    checks: bool = True,
    skip_unusable: bool = False,
) -> ScoredTrials:
    """The natural-log likelihood ratio of every trial, or with `raw` the uncalibrated score of a single system.

    The trials' ids name recordings or models of `enroll`, and recordings of `test`. Without `trials`, every enrolment
    meets every test, up to 50 million pairs. With an operating point `at`, each trial is also decided as
    `Gallery.verify` would decide it. `detect` ignores the tests' condition labels.

    What `compare` would warn of is summed up in notes, which the result keeps as `warnings`. `checks=False` saves the
    time of looking for repeated recordings, outliers and second talkers. Raises `CrossvoiceError` for an unknown id or
    an uncalibrated model. Unusable recordings raise it at the end of the run, all named and with features cached,
    unless `skip_unusable` leaves out their trials.

    >>> cv.score_trials(model, enroll, test, trials).scores.shape == (len(trials),)
    True
    >>> cv.score_trials(model, enroll, test, at=cv.FalseAcceptRate(0.01)).accepted.shape == (len(enroll) * len(test),)
    True
    """
    if raw and at is not None:
        raise CrossvoiceError("Raw scores have no threshold, so they give no decisions. Leave out `raw=True`.")
    if raw and len(model.systems) > 1:
        raise CrossvoiceError(f"{model.name} fuses several systems, so it has no one raw score. Leave out `raw=True`.")
    if not raw:
        _ = model.required_calibrator
    for corpus in (enroll, test):
        model.check_vectors(corpus)
    if trials is None:
        trials = all_pairs(list(enroll.models()), [recording.id for recording in test])
    groups, tests = enroll.locate_models(trials.enroll_ids), test.locate(trials.test_ids)
    warnings = []
    if shared := model.trained_on(recording.speaker for recording in chain(*groups, tests)):
        warnings.append(
            f"The trials share the speakers {some_of(shared)} with the training corpus. "
            "If they are the same people, results will be too good."
        )

    enrolments = voiceprints_of(model, groups, enroll.name, checks=checks)
    scorer = _Scorer(model, enrolments.voiceprints, RepeatFinder(enrolments.traces) if checks else None, raw, at)
    recordings = [(recording, None) for recording in tests] if detect else labelled(model, tests, test.name)
    diagnostics = enrolments.diagnostics
    scores, verdicts = _score_in_blocks(scorer, recordings, trials, diagnostics)

    report_unusable(diagnostics.failures, skip=skip_unusable)
    if diagnostics.failures:
        kept = ~np.isnan(scores)
        warnings.append(f"{np.count_nonzero(~kept):,} of {len(trials):,} trials have no score.")
        trials, scores, verdicts = trials.select(kept), scores[kept], verdicts[kept]
    warnings += diagnostics.warnings(raw=raw)
    if len(hopeless := np.flatnonzero(verdicts == _OUT_OF_REACH)):
        warnings.append(
            "This operating point asks for more evidence than the model can ever give, "
            f"in {len(hopeless):,} of {len(trials):,} trials: {trials.named(hopeless)}."
        )
    for warning in warnings:
        note(warning)
    accepted = None if at is None else verdicts == _ACCEPTED
    return ScoredTrials(trials, scores, raw, model.name, accepted, tuple(warnings))


@dataclass(frozen=True)
class _Block:
    """Some tests, and all their trials."""

    tests: Sequence[Labelled]
    voiceprint: Ints  # [trials]
    test: Ints  # [trials] among these tests


@dataclass(frozen=True)
class _Scorer:
    """All that a worker needs to score any block."""

    model: Model
    voiceprints: Sequence[Voiceprint | None]
    finder: RepeatFinder | None  # None without checks
    raw: bool
    at: OperatingPoint | None

    def score(self, block: _Block) -> tuple[Floats, Ints, Diagnostics]:
        """The score and the verdict of each trial. One with an unusable side scores NaN."""
        scores, verdicts = np.full(len(block.test), np.nan, np.float32), np.zeros(len(block.test), np.int8)
        enrolled = np.array([voiceprint is not None for voiceprint in self.voiceprints])[block.voiceprint]
        diagnostics, first = Diagnostics(), 0
        talkers = self.finder is not None and can_check_talkers(self.model)
        for probes in probes_of(self.model, block.tests, diagnostics, talkers=talkers):
            usable = np.zeros(len(block.tests), bool)
            usable[first : first + len(probes)] = [probe is not None for probe in probes]
            if (ready := enrolled & usable[block.test]).any():
                rows, columns = block.voiceprint[ready], block.test[ready] - first
                scores[ready], verdicts[ready] = self._pairs(probes, rows, columns)
                if self.finder:
                    tests = [recording for recording, _ in block.tests[first : first + len(probes)]]
                    traces = [
                        Traces.of([test.source], [probe]) if probe else Traces()
                        for test, probe in zip(tests, probes, strict=True)
                    ]
                    repeated = self.finder.repeated(traces, rows, columns, scores[ready])
                    diagnostics.repeated += [tests[i].id for i in repeated]
            first += len(probes)
        return scores, verdicts, diagnostics

    def _pairs(self, probes: Sequence[Probe | None], rows: Ints, columns: Ints) -> tuple[Floats, Ints]:
        """The result of each (row, column), from the matrix of just those voiceprints and probes that take part."""
        (enrolled, row_of), (tested, column_of) = _used(self.voiceprints, rows), _used(probes, columns)
        parts = parallel_map(partial(self._matrix, tested), batches(enrolled, max(1, _MOST_CELLS // len(tested))))
        scores, verdicts = (np.concatenate(matrices)[row_of, column_of] for matrices in zip(*parts, strict=True))
        return scores, verdicts

    def _matrix(self, probes: Sequence[Probe], voiceprints: Sequence[Voiceprint]) -> tuple[Floats, Ints]:
        model = self.model
        scores = model.raw_scores(voiceprints, probes)[0] if self.raw else model.llrs(voiceprints, probes)
        verdicts = np.full(scores.shape, _REJECTED, np.int8)
        if self.at is not None:  # before the scores are rounded, which could carry one over its threshold
            thresholds = model.thresholds(voiceprints, probes, self.at)
            verdicts[thresholds >= model.required_calibrator.bounds.highest] = _OUT_OF_REACH
            verdicts[scores > thresholds] = _ACCEPTED
        return scores.astype(np.float32), verdicts


def _score_in_blocks(
    scorer: _Scorer, tests: Sequence[Labelled], trials: Trials, diagnostics: Diagnostics
) -> tuple[Floats, Ints]:
    """The score and the verdict of each trial, from a block of tests at a time."""
    size = block_size(len(tests), scorer.model.block_size)
    block_of = (trials.test // size).astype(np.min_scalar_type(len(tests) // size))
    rows = np.split(np.argsort(block_of, kind="stable"), np.cumsum(np.bincount(block_of))[:-1])

    def block(number: int) -> _Block:
        first, own = number * size, rows[number]
        return _Block(tests[first : first + size], trials.enroll[own], trials.test[own] - first)

    scores, verdicts = np.empty(len(trials), np.float32), np.empty(len(trials), np.int8)
    for own, outcome in zip(rows, block_map(scorer.score, Lazy(block, range(len(rows))), "Scoring"), strict=True):
        scores[own], verdicts[own], of_block = outcome
        diagnostics.add(of_block)
    return scores, verdicts


def _used(items: Sequence[T | None], indices: Ints) -> tuple[list[T], Ints]:
    """The items that `indices` point to, and the indices renumbered to match."""
    used = np.zeros(len(items), bool)
    used[indices] = True
    kept = [item for item, wanted in zip(items, used.tolist(), strict=True) if wanted and item is not None]
    return kept, (np.cumsum(used, dtype=np.int32) - 1)[indices]
