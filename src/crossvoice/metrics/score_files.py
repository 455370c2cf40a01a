"""Evaluate score files from any toolkit, joined with their trial list and the labels of their corpora."""

import os
from collections.abc import Sequence
from pathlib import Path

from crossvoice.corpus.read import read_corpus
from crossvoice.corpus.recording import Corpus
from crossvoice.corpus.scores import ScoredTrials, read_keyed_scores, read_scores
from crossvoice.corpus.trials import Trials, read_trials
from crossvoice.errors import CrossvoiceError
from crossvoice.metrics.analysis import RESAMPLES, Evaluation, KeyedScores, analyse
from crossvoice.metrics.error_rates import DEFAULT_COST, DetectionCost
from crossvoice.metrics.trial_key import TrialKey, matched_trials, trial_key_of
from crossvoice.runtime.progress import note

MOST_TRIALS_RESAMPLED_UNASKED = 1_000_000


def evaluate(
    *scores: ScoredTrials | Path | str,
    trials: Trials | Path | str | None = None,
    enroll: Corpus | Path | str | None = None,
    test: Corpus | Path | str | None = None,
    by: Sequence[str] | str = (),
    versus: tuple[str, str] | None = None,
    cost: DetectionCost = DEFAULT_COST,
    resamples: int | None = None,
    seed: int = 0,
) -> Evaluation:
    """Error rates of one or more systems, pooled and for each pair of conditions. The first is the baseline.

    Each of `scores` is a result of `score_trials`, or a score file. They are joined by id to `trials`, by default those
    of the first such result. With neither, each file must carry its own key.

    `enroll` and `test` give the speakers, and the labels `by` which trials are sorted into conditions. `versus`, a
    label and its baseline value, compares that label's values within one system, as Graciarena et al. compare
    microphones. `cost` sets the DCF. Intervals come from `resamples` draws of speakers, fixed by `seed`, and 0 leaves
    them out. Raises `CrossvoiceError` if there is no key, or a trial has no score.

    >>> (system,) = cv.evaluate(scored, enroll=enroll, test=test).systems
    >>> system.pooled.rates.eer < 0.5, len(system.cells)
    (True, 4)
    """
    if not scores or (versus and len(scores) > 1):
        raise CrossvoiceError("Give one score file with `versus=`, and one or more without it.")
    given = dict(zip(_system_names(scores), scores, strict=True))
    if trials is None:
        trials = next((system.trials for system in scores if isinstance(system, ScoredTrials)), None)
    if trials is None:
        if enroll or test or by or versus or resamples:
            raise CrossvoiceError("Conditions and intervals need the ids of each trial. Give `trials=` too.")
        return analyse({name: _with_own_key(str(path)) for name, path in given.items()}, cost=cost, resamples=0)

    listed, list_name = (trials, "The trial list") if isinstance(trials, Trials) else (read_trials(trials), trials)
    if listed.is_target is None:
        raise CrossvoiceError(f"{list_name} does not say which trials are targets. Give a list with its key.")
    corpora = [
        corpus if corpus is None or isinstance(corpus, Corpus) else read_corpus(corpus, audio=False)
        for corpus in (enroll, test)
    ]
    trial_key = trial_key_of(listed, *corpora, by=[by] if isinstance(by, str) else by)
    systems = {name: _keyed(system, listed, trial_key) for name, system in given.items()}
    if versus:
        systems = _split(next(iter(systems.values())), listed, corpora, *versus)
    if resamples is None:
        resamples = _default_resamples(len(listed.is_target))
    if resamples and not (enroll and test):
        note("Speakers are inferred from the target trials. Give `enroll=` and `test=` for surer intervals.")
    return analyse(systems, cost=cost, resamples=resamples, seed=seed)


def _system_names(systems: Sequence[ScoredTrials | Path | str]) -> list[str]:
    """A name for each, numbered where it is taken."""
    files = iter(_file_names([Path(system) for system in systems if not isinstance(system, ScoredTrials)]))
    names = [system.name if isinstance(system, ScoredTrials) else next(files) for system in systems]
    return [f"{name} ({i + 1})" if name in names[:i] else name for i, name in enumerate(names)]


def _file_names(paths: Sequence[Path]) -> list[str]:
    """The files' stems if those differ, or else as much of their paths as tells them apart."""
    if len({path.stem for path in paths}) == len(paths):
        return [path.stem for path in paths]
    whole = [path.resolve() for path in paths]
    return [str(path.relative_to(os.path.commonpath([file.parent for file in whole]))) for path in whole]


def _keyed(scores: ScoredTrials | Path | str, trials: Trials, trial_key: TrialKey) -> KeyedScores:
    if isinstance(scores, ScoredTrials):
        return KeyedScores(scores.scores_of(trials), trial_key, scores.raw)
    return KeyedScores(read_scores(scores, trials), trial_key)


def _with_own_key(path: str) -> KeyedScores:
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
