"""A study's results for other programs: flat tables, and one nested record."""

from collections import Counter
from collections.abc import Callable, Mapping
from dataclasses import asdict
from typing import Any

from crossvoice.report.export import Row, evaluation_record, evaluation_rows, result_figures, system_rows
from crossvoice.study.results import StudyResults
from crossvoice.study.settings import Study


def study_record(results: StudyResults) -> dict[str, Any]:
    """The evaluation's record of the systems, with the study's other tables under their names."""
    tables = {name: rows_of(results) for name, rows_of in TABLES.items() if name != "systems"}
    return {"title": results.study.title, **evaluation_record(results.evaluation), **tables}


def possible_tables(study: Study) -> list[str]:
    """The tables that may get rows, as far as is known before the study runs."""
    trains = any(system.system for system in study.systems)
    conditional = {
        "microphones": study.microphones,
        "sweeps": study.sweeps,
        "distances": any(sweep.distances for sweep in study.sweeps),
        "left_out": study.left_out,
        "detector": trains and study.detect,
        "word_errors": trains,
    }
    return [name for name in TABLES if conditional.get(name, True)]


def _sweeps(results: StudyResults) -> list[Row]:
    return [
        {"system": swept.sweep.system, "vary": swept.sweep.vary, "value": value}
        | dict(result_figures(point.results.pooled))
        for swept in results.sweeps
        for value, point in swept.points.items()
    ]


def _distances(results: StudyResults) -> list[Row]:
    rows: list[Row] = []
    for swept in results.sweeps:
        for point in (*swept.points.values(), *swept.beside.values()):
            if distance := point.distance:
                low, high = distance.interval or (None, None)
                figures = {"distance": distance.nats, "low": low, "high": high, "models": distance.models}
                rows.append({"system": point.results.name, **figures})
    return rows


def _left_out(results: StudyResults) -> list[Row]:
    return [
        {"condition": pair.left_out.condition, "heard": system is pair.trained_with, **row}
        for pair in results.left_out
        for system in (pair.trained_with, pair.trained_without)
        for row in system_rows(system)
        if row["targets"] or row["nontargets"]
    ]


def _microphones(results: StudyResults) -> list[Row]:
    rows = evaluation_rows(results.microphones) if results.microphones else []
    baseline = results.evaluation.systems[0].name
    return [{"microphone": row["system"], **row, "system": baseline} for row in rows]


def _detector(results: StudyResults) -> list[Row]:
    return [
        {"system": name, "labelled": labelled, "detected": detected, "recordings": count}
        for name, detections in results.detections.items()
        for (labelled, detected), count in sorted(Counter(detections.pairs).items())
    ]


def _words(results: StudyResults) -> list[Row]:
    return [{"recogniser": name, **asdict(rate)} for name, rates in results.word_errors.items() for rate in rates]


TABLES: Mapping[str, Callable[[StudyResults], list[Row]]] = {
    "systems": lambda results: evaluation_rows(results.evaluation),
    "microphones": _microphones,
    "sweeps": _sweeps,
    "distances": _distances,
    "left_out": _left_out,
    "detector": _detector,
    "word_errors": _words,
}
