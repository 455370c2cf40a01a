"""Scoring a list of trials between two corpora."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from itertools import chain
from typing import TypeVar

import numpy as np

from crossvoice.arrays import Floats, Ints
from crossvoice.corpus.recording import Corpus
from crossvoice.corpus.scores import ScoredTrials
from crossvoice.corpus.text import some_of
from crossvoice.corpus.trials import Trials
from crossvoice.errors import CrossvoiceError
from crossvoice.model.model import Model, Probe, Voiceprint
from crossvoice.model.probes import Diagnostics, Labelled, labelled, probes_of, voiceprints_of
from crossvoice.runtime.failures import report_unusable
from crossvoice.runtime.lazy import Lazy
from crossvoice.runtime.parallel import batches, block_map, block_size, parallel_map, within_workers
from crossvoice.runtime.progress import note

T = TypeVar("T")

_MOST_CELLS = 1 << 21  # scores held at once by one worker


@within_workers()
def score_trials(
    model: Model,
    enroll: Corpus,
    test: Corpus,
    trials: Trials,
    *,
    raw: bool = False,
    detect: bool = False,
    skip_unusable: bool = False,
) -> ScoredTrials:
    """The natural-log likelihood ratio of every trial, or with `raw` the uncalibrated score of a single system.

    The trials' ids name recordings or models of `enroll`, and recordings of `test`. `detect` ignores the tests'
    condition labels. Raises `CrossvoiceError` for an unknown id or an uncalibrated model. Unusable recordings raise it
    at the end of the run, all named and with features cached, unless `skip_unusable` leaves out their trials.

    >>> cv.score_trials(model, enroll, test, trials).scores.shape == (len(trials),)
    True
    """
    if raw and len(model.systems) > 1:
        raise CrossvoiceError(f"{model.name} fuses several systems, so it has no one raw score. Leave out `raw=True`.")
    if not raw:
        _ = model.required_calibrator
    for corpus in (enroll, test):
        model.check_vectors(corpus)
    groups, tests = enroll.locate_models(trials.enroll_ids), test.locate(trials.test_ids)
    if shared := model.trained_on(recording.speaker for recording in chain(*groups, tests)):
        note(
            f"The trials share the speakers {some_of(shared)} with the training corpus. "
            "If they are the same people, results will be too good."
        )

    voiceprints, diagnostics = voiceprints_of(model, groups, enroll.name)
    recordings = [(recording, None) for recording in tests] if detect else labelled(model, tests, test.name)
    size = block_size(len(tests), model.block_size)
    block_of = (trials.test // size).astype(np.min_scalar_type(len(tests) // size))
    rows = np.split(np.argsort(block_of, kind="stable"), np.cumsum(np.bincount(block_of))[:-1])

    def block(number: int) -> _Block:
        first, own = number * size, rows[number]
        return _Block(recordings[first : first + size], trials.enroll[own], trials.test[own] - first)

    scores = np.empty(len(trials), np.float32)
    outcomes = block_map(partial(_block_scores, model, voiceprints, raw), Lazy(block, range(len(rows))), "Scoring")
    for own, (values, of_block) in zip(rows, outcomes, strict=True):
        scores[own] = values
        diagnostics.add(of_block)

    report_unusable(diagnostics.failures, skip=skip_unusable)
    if not raw:
        diagnostics.note_weakening()
    if not diagnostics.failures:
        return ScoredTrials(trials, scores, raw, model.name)
    kept = ~np.isnan(scores)
    note(f"{np.count_nonzero(~kept):,} of {len(trials):,} trials have no score.")
    return ScoredTrials(trials.select(kept), scores[kept], raw, model.name)


@dataclass(frozen=True)
class _Block:
    """Some tests, and all their trials."""

    tests: Sequence[Labelled]
    voiceprint: Ints  # [trials]
    test: Ints  # [trials] among these tests


def _block_scores(
    model: Model, voiceprints: Sequence[Voiceprint | None], raw: bool, block: _Block
) -> tuple[Floats, Diagnostics]:
    """NaN for a trial with an unusable side."""
    scores, diagnostics, first = np.full(len(block.test), np.nan, np.float32), Diagnostics(), 0
    enrolled = np.array([voiceprint is not None for voiceprint in voiceprints])[block.voiceprint]
    for probes in probes_of(model, block.tests, diagnostics):
        usable = np.zeros(len(block.tests), bool)
        usable[first : first + len(probes)] = [probe is not None for probe in probes]
        ready = enrolled & usable[block.test]
        scores[ready] = _pair_scores(
            model, voiceprints, probes, block.voiceprint[ready], block.test[ready] - first, raw
        )
        first += len(probes)
    return scores, diagnostics


def _pair_scores(
    model: Model,
    voiceprints: Sequence[Voiceprint | None],
    probes: Sequence[Probe | None],
    rows: Ints,
    columns: Ints,
    raw: bool,
) -> Floats:
    """The score of each (row, column), from the matrix of just those voiceprints and probes that take part."""
    if not len(rows):
        return np.empty(0)
    (enrolled, row_of), (tested, column_of) = _used(voiceprints, rows), _used(probes, columns)

    def matrix(batch: Sequence[Voiceprint]) -> Floats:
        return (model.raw_scores(batch, tested)[0] if raw else model.llrs(batch, tested)).astype(np.float32)

    parts = parallel_map(matrix, batches(enrolled, max(1, _MOST_CELLS // len(tested))))
    return np.concatenate(list(parts))[row_of, column_of]


def _used(items: Sequence[T | None], indices: Ints) -> tuple[list[T], Ints]:
    """The items that `indices` point to, and the indices renumbered to match."""
    used = np.zeros(len(items), bool)
    used[indices] = True
    kept = [item for item, wanted in zip(items, used.tolist(), strict=True) if wanted and item is not None]
    return kept, (np.cumsum(used, dtype=np.int32) - 1)[indices]
