"""What is known of each trial besides its score: its key, its two speakers and its pair of conditions."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from crossvoice.arrays import Bools, Ints
from crossvoice.corpus.key import as_key
from crossvoice.corpus.recording import Corpus, Recording
from crossvoice.corpus.trials import Trials
from crossvoice.errors import CrossvoiceError

Condition = tuple[str, ...]  # one value for each label column
Pair = tuple[Condition, Condition]  # enrolled in, tested in

ANY_CONDITION: Condition = ("all",)
UNLABELLED = "unlabelled"
MOST_CELLS = 2500


@dataclass(frozen=True, eq=False)
class ConditionLabels:
    """The condition of every trial's enrolment, or of every trial's test."""

    conditions: tuple[Condition, ...]
    of_trial: Ints  # [trials], an index into `conditions`


@dataclass(frozen=True, eq=False)
class TrialKey:
    """Which trials are targets, and their speakers and conditions.

    A selection keeps the whole list's speaker numbers, so that two selections can share bootstrap draws.
    """

    is_target: Bools  # [trials]
    speakers: Ints | None  # [2, trials]: enrolled and tested
    enroll: ConditionLabels
    test: ConditionLabels

    def __post_init__(self) -> None:
        object.__setattr__(self, "is_target", as_key(self.is_target, len(self.enroll.of_trial)))

    @staticmethod
    def of_key(is_target: Bools) -> "TrialKey":
        """A key with no speakers, and with every trial in one cell."""
        side = ConditionLabels((ANY_CONDITION,), np.zeros(len(is_target), np.int16))
        return TrialKey(is_target, None, side, side)

    def select(self, chosen: Ints) -> "TrialKey":
        """Some of the trials, with the same cells."""
        return TrialKey(
            self.is_target[chosen],
            None if self.speakers is None else self.speakers[:, chosen],
            replace(self.enroll, of_trial=self.enroll.of_trial[chosen]),
            replace(self.test, of_trial=self.test.of_trial[chosen]),
        )

    def cells(self) -> dict[Pair, Ints]:
        """The trials of every pair of conditions, also of those that have none."""
        pairs = [(enroll, test) for enroll in self.enroll.conditions for test in self.test.conditions]
        cell = self.enroll.of_trial * len(self.test.conditions) + self.test.of_trial
        ends = np.cumsum(np.bincount(cell, minlength=len(pairs)))
        return dict(zip(pairs, np.split(np.argsort(cell, kind="stable"), ends[:-1]), strict=True))


def trial_key_of(
    trials: Trials, enroll: Corpus | None = None, test: Corpus | None = None, *, by: Sequence[str] = ()
) -> TrialKey:
    """Join keyed trials with their corpora. The columns `by` form the conditions; by default, `condition`."""
    if trials.is_target is None:
        raise CrossvoiceError("The trials do not say which are targets. Give a trial list with its key.")
    models = enroll.locate_models(trials.enroll_ids) if enroll else [[] for _ in trials.enroll_ids]
    probes = [[recording] for recording in test.locate(trials.test_ids)] if test else [[] for _ in trials.test_ids]
    by = [by] if isinstance(by, str) else by
    for column in by:
        if not any(_label(recordings, column) != UNLABELLED for recordings in (*models, *probes)):
            raise CrossvoiceError(
                f"No recording in the trials has a label {column!r}. "
                "Give `enroll=` and `test=` corpora that have this column."
            )
    columns = by or ("condition",)
    sides = _condition_labels(models, trials.enroll, columns), _condition_labels(probes, trials.test, columns)
    if len(sides[0].conditions) * len(sides[1].conditions) > MOST_CELLS:
        raise CrossvoiceError(
            f"The labels in {', '.join(columns)} make over {MOST_CELLS:,} pairs of conditions. "
            "Give `by=` a column with fewer values."
        )
    return TrialKey(trials.is_target, _speakers(trials, trials.is_target, [*models, *probes]), *sides)


def matched_trials(trial_key: TrialKey) -> dict[str, Ints]:
    """The trials that have one condition on both sides, for each condition that has any."""
    cells = trial_key.cells().items()
    return {"/".join(enroll): chosen for (enroll, test), chosen in cells if enroll == test and len(chosen)}


def _label(recordings: Sequence[Recording], column: str) -> str:
    """A voiceprint made in several conditions is a condition of its own, such as `far+mic`."""
    return "+".join(sorted({recording.condition((column,)) or UNLABELLED for recording in recordings})) or UNLABELLED


def _condition_labels(
    members: Sequence[Sequence[Recording]], of_trial: Ints, columns: Sequence[str]
) -> ConditionLabels:
    labelled = [tuple(_label(recordings, column) for column in columns) for recordings in members]
    if all(set(condition) == {UNLABELLED} for condition in labelled):
        labelled = [ANY_CONDITION] * len(labelled)
    conditions = sorted(set(labelled))
    index = {condition: i for i, condition in enumerate(conditions)}
    numbers = np.array([index[condition] for condition in labelled], np.int32)
    return ConditionLabels(tuple(conditions), numbers[of_trial])


def _speakers(trials: Trials, is_target: Bools, members: Sequence[Sequence[Recording]]) -> Ints:
    """The speaker numbers [2, trials]. Ids are one speaker if a label or a chain of target trials joins them."""
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    first_with: dict[tuple[str, str], int] = {}
    same = []
    for node, (name, recordings) in enumerate(zip((*trials.enroll_ids, *trials.test_ids), members, strict=True)):
        marks = [("speaker", recording.speaker) for recording in recordings if recording.speaker] or [("id", name)]
        same += [(node, first_with.setdefault(mark, node)) for mark in marks]
    nodes = np.stack([trials.enroll, trials.test + len(trials.enroll_ids)], dtype=np.int32)
    left, right = np.hstack([np.transpose(same), nodes[:, is_target]])
    graph = coo_array((np.ones(len(left), bool), (left, right)), shape=(len(members), len(members)))
    return connected_components(graph, directed=False)[1][nodes]
