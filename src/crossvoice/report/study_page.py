"""The report of a study: an evaluation's page, led by conclusions and with the study's own sections."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from matplotlib.figure import Figure

from crossvoice.corpus.recording import Corpus
from crossvoice.metrics.analysis import Evaluation
from crossvoice.report.evaluation_page import EVALUATION_FIGURES, eer_estimate, evaluation_context, evaluation_figures
from crossvoice.report.matrices import change_matrix, confusion_matrix
from crossvoice.report.page import write_page
from crossvoice.report.plots import Estimate, interval_plot, sweep_plot
from crossvoice.report.study_findings import conclusions, detectors
from crossvoice.report.summary import summary_columns
from crossvoice.report.wording import decimal
from crossvoice.study.results import Point, StudyResults, SweepResults
from crossvoice.study.settings import UNIVERSAL_COHORT, StudySystem

STUDY_FIGURES = rf"{EVALUATION_FIGURES}|sweep-\d+|distance-\d+|microphones|left-out"

_AXIS_NAMES = {"cohort.size": "Size of each speaker's cohort", UNIVERSAL_COHORT: "Speakers in the universal cohort"}
_LOGARITHMIC_RANGE = 10  # the ratio of largest to smallest value from which an axis is logarithmic
_EER, _DISTANCE = "EER (%)", "Mean KL distance"


@dataclass(frozen=True)
class SweepSection:
    """The heading and the table of one sweep on the page."""

    heading: str
    columns: Mapping[str, list[str]]


def write_study_page(path: Path, results: StudyResults, *, overwrite: bool) -> None:
    """Write the study's HTML report, and its plots as SVG and PDF beside it."""
    evaluation, microphones = results.evaluation, results.microphones
    write_page(
        "study",
        path,
        evaluation_figures(evaluation) | _figures(results),
        overwrite=overwrite,
        **evaluation_context(evaluation),
        title=results.study.title,
        study=results.study,
        shared_changes=_assignments(results.study.recipe),
        conclusions=conclusions(results),
        microphones=microphones and evaluation_context(microphones, heading="Microphone"),
        sweeps=[_sweep_section(sweep, evaluation) for sweep in results.sweeps],
        left_out=[change_matrix(pair.trained_without, pair.trained_with) for pair in results.left_out],
        confusions=[confusion_matrix(f"{name}: tests (%)", found.pairs) for name, found in detectors(results).items()],
        corpora=_corpus_columns(results),
        definitions={system.label: _definition(system) for system in results.study.baseline_first},
    )


def _figures(results: StudyResults) -> dict[str, Figure]:
    figures = {}
    for number, swept in enumerate(results.sweeps, 1):
        figures[f"sweep-{number}"] = _sweep_figure(swept, lambda point: eer_estimate(point.results.pooled), _EER)
        if swept.sweep.distances:
            figures[f"distance-{number}"] = _sweep_figure(swept, _distance_estimate, _DISTANCE)
    if results.microphones:
        eers = {mic.name: eer for mic in results.microphones.systems if (eer := eer_estimate(mic.pooled))}
        figures["microphones"] = interval_plot({results.evaluation.systems[0].name: eers}, list(eers), label=_EER)
    if results.left_out:
        rows = {f"{pair.left_out.system}: {pair.left_out.condition}": pair for pair in results.left_out}
        series: dict[str, dict[str, Estimate]] = {"Included in training": {}, "Left out": {}}
        for row, pair in rows.items():
            for points, system in zip(series.values(), (pair.trained_with, pair.trained_without), strict=True):
                if eer := eer_estimate(system.pooled):
                    points[row] = eer
        figures["left-out"] = interval_plot(series, list(rows), label=_EER)
    return figures


def _sweep_figure(results: SweepResults, measure: Callable[[Point], Estimate | None], label: str) -> Figure:
    """A curve over numbers, with other systems as level lines; or else a row for each value."""
    sweep = results.sweep
    swept = {value: estimate for value, point in results.points.items() if (estimate := measure(point))}
    beside = {name: estimate for name, point in results.beside.items() if (estimate := measure(point))}
    if not swept or any(isinstance(value, str | bool) for value in swept):
        rows = {f"{sweep.vary} = {value}": estimate for value, estimate in swept.items()}
        series = {sweep.system: rows} | ({"Other systems": beside} if beside else {})
        return interval_plot(series, [*rows, *beside], label=label)
    curve = {float(value): estimate for value, estimate in swept.items()}
    return sweep_plot(
        {sweep.system: curve},
        levels={name: estimate.value for name, estimate in beside.items()},
        x_label=_AXIS_NAMES.get(sweep.vary, sweep.vary),
        y_label=label,
        logarithmic=0 < _LOGARITHMIC_RANGE * min(curve) <= max(curve),
    )


def _distance_estimate(point: Point) -> Estimate | None:
    return Estimate(point.distance.nats, point.distance.interval) if point.distance else None


def _sweep_section(results: SweepResults, evaluation: Evaluation) -> SweepSection:
    sweep, points = results.sweep, results.points.values()
    swept = Evaluation(tuple(point.results for point in points), evaluation.cost, evaluation.resamples)
    columns = summary_columns(swept, heading=sweep.vary) | {sweep.vary: list(map(str, results.points))}
    if sweep.distances:
        columns["KL distance"] = [decimal(point.distance.nats) for point in points if point.distance]
    return SweepSection(f"{sweep.system} against {sweep.vary}", columns)


def _corpus_columns(results: StudyResults) -> dict[str, list[str]]:
    splits = results.splits
    roles = {"Training": splits.train, "Cohort": splits.cohort, "Enrolment": splits.enroll, "Test": splits.test}
    corpora: dict[str, Corpus] = {role: corpus for role, corpus in roles.items() if corpus}
    return {
        "Corpus": list(corpora),
        "Name": [Path(corpus.name).name for corpus in corpora.values()],
        "Speakers": [f"{len(corpus.speakers):,}" for corpus in corpora.values()],
        "Recordings": [f"{len(corpus):,}" for corpus in corpora.values()],
    }


def _definition(system: StudySystem) -> str:
    parts = [
        f"scores from {Path(system.scores).name}" if system.scores else f"the recipe {system.system}",
        system.recipe and f"changed by {_assignments(system.recipe)}",
        system.train_on and f"trained only on {_assignments(system.train_on)}",
        system.upper_bound and "enrolled from each take in every condition",
    ]
    return ", ".join(part for part in parts if isinstance(part, str))


def _assignments(table: Mapping[str, Any], prefix: str = "") -> str:
    """Nested settings as `ubm.components = 32; top = 5`."""
    return "; ".join(
        _assignments(value, f"{prefix}{key}.") if isinstance(value, Mapping) else f"{prefix}{key} = {value!r}"
        for key, value in table.items()
    )
