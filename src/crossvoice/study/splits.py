"""What a study works on: its corpora and its trials, read, divided and simulated as its file says."""

from dataclasses import dataclass
from pathlib import Path

from crossvoice.corpus.ctm import all_with_ctm
from crossvoice.corpus.read import read_corpus
from crossvoice.corpus.recording import Corpus
from crossvoice.corpus.simulated import simulated
from crossvoice.corpus.trials import Trials, read_trials
from crossvoice.corpus.vectors import read_corpus_with_vectors
from crossvoice.errors import CrossvoiceError
from crossvoice.metrics.trial_key import TrialKey, trial_key_of
from crossvoice.study.corpora import cut, narrowed, split_speakers, with_labels, without_speakers
from crossvoice.study.settings import Study, TrialSettings
from crossvoice.study.trials import make_trials


@dataclass(frozen=True, eq=False)
class Splits:
    """A study's corpora for training, the cohort, enrolment and test, and its trial list."""

    train: Corpus | None
    cohort: Corpus | None
    enroll: Corpus
    test: Corpus
    trials: Trials

    def trial_key(self, columns: tuple[str, ...]) -> TrialKey:
        """The trials with the conditions that these labels form. Only `condition` may be absent."""
        by = () if columns == ("condition",) else columns
        for column in by:
            if not any(recording.condition([column]) for recording in (*self.enroll, *self.test)):
                raise CrossvoiceError(
                    f"No recording of {self.test.name} has a label {column!r}. Name a column that it has."
                )
        return trial_key_of(self.trials, self.enroll, self.test, by=by)


def read_splits(study: Study, data: Path) -> Splits:
    """Read the corpora, whose paths start from `data`. No audio is opened."""
    files, rules = study.corpora, study.trials or TrialSettings()

    def opened(name: str) -> Corpus:
        if not (path := data / name).exists():
            raise CrossvoiceError(f"There is no {path}. Give `data=` the folder that holds {name}.")
        trains = any(system.system for system in study.systems)
        return read_corpus_with_vectors(path) if trains else read_corpus(path, audio=False)

    names = [name for name in (files.train, files.cohort, files.enroll, files.test, files.evaluation) if name]
    corpora = all_with_ctm(list(map(opened, names)), [data / name for name in files.ctms])
    read: dict[str | None, Corpus] = dict(zip(names, corpora, strict=True))

    def pool(name: str | None) -> Corpus:
        corpus = with_labels(read[name], files.only)
        return corpus.thinned(files.per_speaker, study.seed) if files.per_speaker else corpus

    def through_channels(corpus: Corpus) -> Corpus:
        return simulated(corpus, files.simulate, seed=study.seed) if files.simulate else corpus

    train, cohort = (pool(name) if name else None for name in (files.train, files.cohort))
    if files.trials:
        enroll, test, trials = read[files.enroll], read[files.test], read_trials(data / files.trials)
        if trials.is_target is None:
            raise CrossvoiceError(f"{data / files.trials} does not say which are targets. Give its key.")
        if files.only:
            enroll, test, trials = narrowed(enroll, test, trials, files.only)
    else:
        if train and files.split:
            train, evaluation = split_speakers(train, files.split, study.seed)
            cohort = cohort and without_speakers(cohort, evaluation)
        else:
            evaluation = pool(files.evaluation)
        enroll = test = through_channels(cut(evaluation, rules.seconds) if rules.seconds else evaluation)
        trials = make_trials(test, rules)
    return Splits(train and through_channels(train), cohort and through_channels(cohort), enroll, test, trials)
