"""Training and scoring runs. Each result is cached under a hash of all that it depends on, so a study resumes."""

import hashlib
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from importlib.metadata import version
from itertools import chain
from pathlib import Path
from typing import Any, TypeVar

from crossvoice.arrays import Floats
from crossvoice.audio.signal import Source
from crossvoice.corpus.recording import Corpus
from crossvoice.corpus.scores import write_scores
from crossvoice.errors import AudioError, CrossvoiceError
from crossvoice.frontend.extraction import VERSION
from crossvoice.model.diagnostics import Diagnostics
from crossvoice.model.model import Model
from crossvoice.model.probes import probes_of
from crossvoice.model.scoring import score_trials
from crossvoice.model.synthesis import reused
from crossvoice.model.training import train_model
from crossvoice.runtime.files import replacing
from crossvoice.runtime.packing import DamagedError, pack, unpack
from crossvoice.runtime.parallel import parallel_map
from crossvoice.runtime.progress import note
from crossvoice.runtime.records import Record
from crossvoice.study.plan import Run
from crossvoice.study.splits import Splits
from crossvoice.study.synthesis import MeanDistance, synthesis_distance

T = TypeVar("T")


class Scores(Record, frozen=True):
    """A run's scores, as they are cached."""

    values: Floats  # [trials]


class Detections(Record, frozen=True):
    """The labelled and the detected condition of each labelled test. Empty if there was no choice."""

    pairs: tuple[tuple[str, str], ...]
    known: tuple[str, ...]  # the conditions that it chose from


class Runner:
    """Gives the results of runs, training a model only when a result is not yet cached in `out`."""

    def __init__(self, splits: Splits, out: Path, *, detect: bool, overwrite: bool) -> None:
        self._splits, self._out, self._detect, self._overwrite = splits, out, detect, overwrite
        self._last: tuple[Run, Model] | None = None  # only one, as a cohort can take hundreds of megabytes
        self._fingerprint: Callable[[Any], str | None] = cache(_fingerprint)

    def scores(self, run: Run) -> Floats:
        """The run's score for each trial, which is also written to its file."""
        test, trials = self._splits.test, self._splits.trials

        def measure(model: Model) -> Scores:
            if run.recipe.calibrate and model.calibrator is None:
                raise CrossvoiceError(
                    f"{run.train.name} is too small to calibrate {run.name}. Add speakers, or set `raw = true`."
                )
            raw = not run.recipe.calibrate
            return Scores(
                score_trials(model, run.enroll, test, trials, raw=raw, detect=self._detect, checks=False).scores
            )

        scores = self._cached(run, Scores, measure, "Scoring").values
        write_scores(self._out / run.file, trials, scores, overwrite=self._overwrite)
        return scores

    def detections(self, run: Run) -> Detections:
        """The condition that the run's model detects in each labelled test, beside its label."""
        tests = self._splits.test.locate(self._splits.trials.test_ids)

        def measure(model: Model) -> Detections:
            columns = model.condition_columns
            labelled = [recording for recording in tests if recording.condition(columns) and len(model.conditions) > 1]
            probes = chain.from_iterable(probes_of(model, [(recording, None) for recording in labelled], Diagnostics()))
            pairs = (
                (str(recording.condition(columns)), model.condition_of(probe))
                for recording, probe in zip(labelled, probes, strict=True)
                if probe
            )
            return Detections(tuple(pairs), model.conditions)

        return self._cached(run, Detections, measure, "Detecting conditions with")

    def distance(self, run: Run) -> MeanDistance:
        """How far the run's synthesised models lie from really enrolled ones."""
        ids = self._splits.trials.enroll_ids

        def measure(model: Model) -> MeanDistance:
            return synthesis_distance(model, run.enroll, ids)

        return self._cached(run, MeanDistance, measure, "Measuring the synthesis of")

    def _cached(self, run: Run, kind: type[T], measure: Callable[[Model], T], activity: str) -> T:
        path = self._out / "finished" / f"{self._key(run)}.{kind.__name__.lower()}"
        with suppress(OSError, DamagedError):
            return unpack(path.read_bytes(), kind)
        note(f"{activity} {run.name!r}.")
        record = measure(self._model(run))
        with replacing(path) as partial:
            partial.write_bytes(pack(record))
        return record

    def _model(self, run: Run) -> Model:
        """The run's model. The last one is reused if its training would be the same."""
        same_data = self._last and (self._last[0].train, self._last[0].cohort) == (run.train, run.cohort)
        if self._last and same_data and (model := reused(self._last[1], self._last[0].recipe, run.recipe)):
            return model
        self._last = None
        self._last = run, train_model(run.train, run.recipe, cohort=run.cohort)
        return self._last[1]

    def _key(self, run: Run) -> str:
        trials = self._splits.trials
        # A front end's key covers what a recipe only names, such as the content of an encoder.
        front_ends = [front_end.key for front_end in run.recipe.front_ends(run.train)]
        corpora = run.train, run.cohort or run.train, run.enroll, self._splits.test
        parts = [
            (version("crossvoice"), VERSION, run.recipe, front_ends, self._detect),
            (list(trials.enroll_ids), list(trials.test_ids), trials.pair_codes()),
            [self._content(corpus) for corpus in corpora],
        ]
        return hashlib.sha256(pack(parts)).hexdigest()

    def _content(self, corpus: Corpus) -> list[object]:
        fingerprints = parallel_map(self._fingerprint, [recording.source for recording in corpus])
        return [
            (recording.id, recording.speaker, sorted(recording.labels.items()), recording.timed_words, fingerprint)
            for recording, fingerprint in zip(corpus, fingerprints, strict=True)
        ]


def _fingerprint(source: Source) -> str | None:
    """None for a source that cannot be read. Training and scoring name it, if they need it."""
    with suppress(AudioError):
        return source.fingerprint()
    return None
