"""Carrying out a study, from its corpora to its results."""

from dataclasses import replace
from pathlib import Path

from crossvoice.corpus.inputs import files_of
from crossvoice.corpus.recording import Corpus
from crossvoice.corpus.scores import read_scores
from crossvoice.corpus.trials import write_trials
from crossvoice.frontend.front_ends import TranscribedFrontEnd
from crossvoice.metrics.analysis import KeyedScores
from crossvoice.runtime.outputs import check_outputs
from crossvoice.study.comparison import Comparisons
from crossvoice.study.plan import Plan, Run, make_plan
from crossvoice.study.results import LeftOutResults, Point, StudyResults, SweepResults
from crossvoice.study.runner import Runner
from crossvoice.study.settings import LeftOut, Study, Sweep
from crossvoice.study.splits import Splits, read_splits
from crossvoice.transcript.transcription import WordErrors, transcribe_corpus, word_error_rates


def run_experiment(study: Study, data: Path | str, out: Path | str, *, overwrite: bool = False) -> StudyResults:
    """Score and measure all that the study asks for. Its paths start from `data`; scores go to `out`."""
    data, out = Path(data), Path(out)
    splits = read_splits(study, data)
    plan, comparison = make_plan(study, splits, data), Comparisons(study, splits)
    inputs = [*input_files(study, data), *files_of(splits.train, splits.cohort, splits.enroll, splits.test)]
    check_outputs("scores", [out / run.file for run in plan.runs], inputs, overwrite=overwrite)
    if study.corpora.trials is None:
        check_outputs("trials", [out / "trials.txt"], inputs, overwrite=overwrite)
        write_trials(out / "trials.txt", splits.trials, overwrite=overwrite)
    runner = Runner(splits, out, detect=study.detect, overwrite=overwrite)

    def scored(run: Run) -> KeyedScores:
        return comparison.scored(runner.scores(run), raw=not run.recipe.calibrate)

    # Score files come first, as they are quick to read and may be refused.
    systems = {
        system.label: comparison.scored(
            read_scores(data / system.scores, splits.trials), raw=study.raw if system.raw is None else system.raw
        )
        for system in study.systems
        if system.scores
    }
    detections, distances = {}, {}
    measured = {name for sweep in study.sweeps if sweep.distances for name in sweep.beside}
    for name, run in plan.systems.items():  # all of a run at once, while its model is at hand
        systems[name] = scored(run)
        if study.detect and (detected := runner.detections(run)).pairs:
            detections[name] = detected
        if name in measured and run.has_distance(splits):
            distances[name] = runner.distance(run)
    evaluation = comparison.of_systems({system.label: systems[system.label] for system in study.baseline_first})

    def sweep_results(sweep: Sweep) -> SweepResults:
        series, swept_distances = {sweep.system: systems[sweep.system]}, []
        for run in plan.sweeps[sweep].values():
            series[run.name] = scored(run)
            swept_distances.append(runner.distance(run) if sweep.distances else None)
        points = map(Point, comparison.of_systems(series).systems[1:], swept_distances)
        beside = {
            system.name: Point(system, distances.get(system.name) if sweep.distances else None)
            for system in evaluation.systems
            if system.name in sweep.beside
        }
        return SweepResults(sweep, dict(zip(sweep.values, points, strict=True)), beside)

    def left_out_results(entry: LeftOut) -> LeftOutResults:
        run = plan.left_out[entry]
        pair = {entry.system: systems[entry.system], run.name: scored(run)}
        return LeftOutResults(entry, *comparison.in_condition(pair, entry.condition).systems)

    return StudyResults(
        study,
        splits,
        evaluation,
        comparison.of_microphones(systems[evaluation.systems[0].name]),
        tuple(map(sweep_results, study.sweeps)),
        tuple(map(left_out_results, study.left_out)),
        detections,
        _word_errors(study, splits, plan),
    )


def _word_errors(study: Study, splits: Splits, plan: Plan) -> dict[str, list[WordErrors]]:
    """Each recogniser's errors in the enrolments and tests that have a `reference`."""
    front_ends = (front_end for run in plan.runs for front_end in run.recipe.front_ends(run.train))
    recognisers = dict.fromkeys(
        front_end.transcriber.recogniser for front_end in front_ends if isinstance(front_end, TranscribedFrontEnd)
    )
    recordings = (*splits.enroll, *splits.test)
    known = {recording.source: recording for recording in recordings if "reference" in recording.labels}
    renumbered = (replace(recording, id=str(i)) for i, recording in enumerate(known.values()))
    corpus = Corpus(splits.test.name, tuple(renumbered))
    return {
        name: word_error_rates(
            transcribe_corpus(corpus, recogniser=name, phones=False, skip_unusable=True), study.conditions
        )
        for name in recognisers
        if known
    }


def input_files(study: Study, data: Path) -> list[Path]:
    """The corpora, trials, timed words and score files that the study names."""
    files = study.corpora
    corpora = files.train, files.cohort, files.enroll, files.test, files.trials, files.evaluation
    return [data / name for name in (*corpora, *files.ctms, *(system.scores for system in study.systems)) if name]
