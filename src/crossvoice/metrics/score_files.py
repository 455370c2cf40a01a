"""Evaluate score files from any toolkit, joined with their trial list and the labels of their corpora."""

import os
from collections.abc import Sequence
from pathlib import Path

from crossvoice.corpus.read import read_corpus
from crossvoice.corpus.recording import Corpus
from crossvoice.corpus.scores import read_keyed_scores, read_scores
from crossvoice.corpus.trials import Trials, read_trials
from crossvoice.errors import CrossvoiceError
from crossvoice.metrics.analysis import RESAMPLES, Evaluation, KeyedScores, analyse
from crossvoice.metrics.error_rates import DEFAULT_COST, DetectionCost
from crossvoice.metrics.trial_key import TrialKey, matched_trials, trial_key_of
from crossvoice.runtime.progress import note

MOST_TRIALS_RESAMPLED_UNASKED = 1_000_000


def evaluate(
    *scores: Path | str,
    trials: Path | str | None = None,
    enroll: Path | str | None = None,
    test: Path | str | None = None,
    by: Sequence[str] = (),
    versus: tuple[str, str] | None = None,
    cost: DetectionCost = DEFAULT_COST,
    resamples: int | None = None,
    seed: int = 0,
) -> Evaluation:
    """Error rates, pooled and for each pair of conditions. The first score file is the baseline.

    Without `trials`, each score file carries its own key. `by` names the label columns that form the
    conditions. `versus`, a column and its baseline value, compares the values of that column within one
    score file, as Graciarena et al. compare microphones.
    """
    if not scores or (versus and len(scores) > 1):
        raise CrossvoiceError("Give one score file with `versus=`, and one or more without it.")
    paths = [Path(path) for path in scores]
    files = dict(zip(_system_names(paths), paths, strict=True))
    if trials is None:
        if enroll or test or by or versus or resamples:
            raise CrossvoiceError("Conditions and intervals need the ids of each trial. Give `trials=` too.")
        return analyse({name: _with_own_key(path) for name, path in files.items()}, cost=cost, resamples=0)

    listed = read_trials(trials)
    if listed.is_target is None:
        raise CrossvoiceError(f"{trials} does not say which trials are targets. Give a list with its key.")
    corpora = [read_corpus(path, audio=False) if path else None for path in (enroll, test)]
    trial_key = trial_key_of(listed, *corpora, by=by)
    systems = {name: KeyedScores(read_scores(path, listed), trial_key) for name, path in files.items()}
    if versus:
        systems = _split(next(iter(systems.values())), listed, corpora, *versus)
    if resamples is None:
        resamples = _default_resamples(len(listed.is_target))
    if resamples and not (enroll and test):
        note("Speakers are inferred from the target trials. Give `enroll=` and `test=` for surer intervals.")
    return analyse(systems, cost=cost, resamples=resamples, seed=seed)


def _system_names(paths: Sequence[Path]) -> list[str]:
    """The files' stems if those differ, or else as much of their paths as tells them apart."""
    if len({path.stem for path in paths}) == len(paths):
        return [path.stem for path in paths]
    whole = [path.resolve() for path in paths]
    names = [str(path.relative_to(os.path.commonpath([one.parent for one in whole]))) for path in whole]
    return [f"{name} ({i + 1})" if name in names[:i] else name for i, name in enumerate(names)]


def _with_own_key(path: Path) -> KeyedScores:
    scores, is_target = read_keyed_scores(path)
    return KeyedScores(scores, TrialKey.of_key(is_target))


def _split(
    whole: KeyedScores, trials: Trials, corpora: Sequence[Corpus | None], column: str, baseline: str
) -> dict[str, KeyedScores]:
    matched = matched_trials(trial_key_of(trials, *corpora, by=[column]))
    if baseline not in matched:
        raise CrossvoiceError(
            f"No trial has {column} {baseline!r} on both sides. "
            f"Give `versus=` a value that some do have: {', '.join(matched) or 'there is none'}."
        )
    return {value: whole.select(matched[value]) for value in dict.fromkeys([baseline, *matched])}


def _default_resamples(trials: int) -> int:
    if trials <= MOST_TRIALS_RESAMPLED_UNASKED:
        return RESAMPLES
    note(f"Intervals are slow for {trials:,} trials and are left out. Ask for them with `resamples=`.")
    return 0
