"""From scores to evaluations: which trials each of a study's comparisons is made on."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from crossvoice.arrays import Bools, Floats, Ints
from crossvoice.corpus.text import some_of
from crossvoice.errors import CrossvoiceError
from crossvoice.metrics.analysis import Evaluation, KeyedScores, analyse
from crossvoice.metrics.trial_key import ConditionLabels, TrialKey, matched_trials
from crossvoice.study.settings import Study
from crossvoice.study.splits import Splits


class Comparisons:
    """Evaluates a study's scores, choosing the trials and cells for each kind of comparison."""

    def __init__(self, study: Study, splits: Splits) -> None:
        self._study = study
        self._trial_key = self._microphone_key = splits.trial_key(study.conditions)
        self._shown: Ints = np.arange(len(splits.trials))
        if study.microphones is None:
            return
        column, baseline = study.microphones.column, study.microphones.baseline
        matched = matched_trials(splits.trial_key((column,)))
        if baseline not in matched:
            raise CrossvoiceError(
                f"No trial of {splits.test.name} has the {column} {baseline!r} on both sides. "
                f"Under [microphones], give a baseline that some do have: {some_of(list(matched)) or 'none'}."
            )
        self._on_microphone = {baseline: matched[baseline], **matched}
        others = tuple(label for label in study.conditions if label.lower() != column.lower())
        if others == study.conditions:
            # Cells would mix microphones, so systems meet on the baseline one, as in Tables 2 to 5.
            self._shown = matched[baseline]
        elif others:
            self._microphone_key = splits.trial_key(others)
        else:
            one_cell = TrialKey.of_key(self._trial_key.is_target)
            self._microphone_key = replace(one_cell, speakers=self._trial_key.speakers)

    def scored(self, scores: Floats, *, raw: bool) -> KeyedScores:
        """Join the scores of all the study's trials with their key."""
        return KeyedScores(scores, self._trial_key, raw)

    def of_systems(self, systems: Mapping[str, KeyedScores]) -> Evaluation:
        """Compare systems, the first being the baseline."""
        return self._analyse({name: scores.select(self._shown) for name, scores in systems.items()})

    def in_condition(self, systems: Mapping[str, KeyedScores], condition: str) -> Evaluation:
        """Compare systems on the trials that are enrolled or tested in this condition."""

        def has_it(side: ConditionLabels) -> Bools:
            return np.array(["/".join(labels) == condition for labels in side.conditions])[side.of_trial]

        chosen = self._shown[(has_it(self._trial_key.enroll) | has_it(self._trial_key.test))[self._shown]]
        return self._analyse({name: scores.select(chosen) for name, scores in systems.items()})

    def of_microphones(self, system: KeyedScores) -> Evaluation | None:
        """Tables 6 to 8: each microphone on both sides of a trial, against the baseline one."""
        if self._study.microphones is None:
            return None
        whole = replace(system, trial_key=self._microphone_key)
        return self._analyse({name: whole.select(chosen) for name, chosen in self._on_microphone.items()})

    def _analyse(self, systems: Mapping[str, KeyedScores]) -> Evaluation:
        return analyse(systems, resamples=self._study.resamples, seed=self._study.seed)
