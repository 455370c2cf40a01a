"""Trials made from labels, by the rules of Graciarena et al. (section 4)."""

from collections.abc import Sequence

import numpy as np

from crossvoice.arrays import Ints
from crossvoice.calibration.trial_rule import TrialRule
from crossvoice.corpus.recording import Corpus
from crossvoice.corpus.text import some_of
from crossvoice.corpus.trials import Trials
from crossvoice.errors import CrossvoiceError
from crossvoice.metrics.error_rates import has_both_kinds
from crossvoice.runtime.grouping import numbered
from crossvoice.runtime.progress import note
from crossvoice.study.settings import TrialSettings

_ROWS_AT_ONCE = 1024


def make_trials(corpus: Corpus, rules: TrialSettings) -> Trials:
    """Every recording enrolled, and tested against every other that the rules allow."""
    if nameless := [recording.id for recording in corpus if recording.speaker is None]:
        raise CrossvoiceError(
            f"{corpus.name} gives no speaker for {some_of(nameless)}. Add it, so that trials have a key."
        )
    speakers = _codes([recording.speaker for recording in corpus])
    agreeing = [_label_codes(corpus, column) for column in rules.same if _is_labelled(corpus, column)]
    # These labels count within a speaker: two people's "take 1" are not one take.
    too_alike = ["take", rules.material, *(["session"] if rules.across_sessions else [])]
    everyone = np.arange(len(corpus))
    rule = TrialRule(speakers, [everyone, *(_label_codes(corpus, column) for column in too_alike)], agreeing)

    def pairs_from(start: int) -> Ints:
        is_trial, _ = rule.key(everyone[start : start + _ROWS_AT_ONCE], everyone)
        rows, columns = np.nonzero(is_trial)
        return np.stack([rows + start, columns], dtype=np.int32)

    enroll, test = np.hstack([pairs_from(start) for start in range(0, len(corpus), _ROWS_AT_ONCE)])
    is_target = speakers[enroll] == speakers[test]
    if not has_both_kinds(is_target):
        raise CrossvoiceError(
            f"{corpus.name} gives {is_target.sum():,} target and {(~is_target).sum():,} non-target trials. "
            "Give it more speakers with two or more takes each, or loosen the rules under [trials]."
        )
    # The rules are symmetric, so both sides use the same recordings.
    used = np.bincount(enroll, minlength=len(corpus)) > 0
    ids = [recording.id for recording, wanted in zip(corpus, used, strict=True) if wanted]
    place = np.cumsum(used, dtype=np.int32) - 1
    return Trials(ids, ids, place[enroll], place[test], is_target)


def _is_labelled(corpus: Corpus, column: str) -> bool:
    missing = [recording.id for recording in corpus if recording.condition([column]) is None]
    if len(missing) == len(corpus):
        note(f"{corpus.name} has no label {column!r}, so the two sides of a trial may differ in it.")
    elif missing:
        raise CrossvoiceError(
            f"{corpus.name} gives no {column!r} for {some_of(missing)}. Add it, or remove it from `same`."
        )
    return not missing


def _label_codes(corpus: Corpus, column: str) -> Ints:
    return _codes([recording.condition([column]) for recording in corpus])


def _codes(values: Sequence[str | None]) -> Ints:
    """Numbers that are equal where the values are. A missing value equals no other."""
    return numbered(i if value is None else value for i, value in enumerate(values))
