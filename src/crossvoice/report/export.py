"""Results for other programs: nested JSON, and flat tables as CSV or JSON."""

import csv
from collections.abc import Mapping, Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any

from crossvoice.corpus.spreadsheet import escaped
from crossvoice.metrics.analysis import Evaluation, Result, SystemResults
from crossvoice.report.plain import to_json
from crossvoice.runtime.outputs import Kind, writing

Row = Mapping[str, str | float | None]


def evaluation_record(evaluation: Evaluation) -> dict[str, Any]:
    """What `evaluate` prints as JSON: the baseline's results and `cells`, and the other systems' under `others`."""
    baseline, *others = (
        {"system": system.name, **result_figures(system.pooled), "cells": _cells(system)}
        for system in evaluation.systems
    )
    return {**baseline, "others": others, "cost": asdict(evaluation.cost), "resamples": evaluation.resamples}


def evaluation_rows(evaluation: Evaluation) -> list[Row]:
    """One flat table of every system's pooled and per-cell results."""
    return [row for system in evaluation.systems for row in system_rows(system)]


def system_rows(system: SystemResults) -> list[Row]:
    """A pooled row, which has no conditions, and a row for each cell."""
    pooled = {"enroll": None, "test": None, **result_figures(system.pooled)}
    return [{"system": system.name, **row} for row in [pooled, *_cells(system)]]


def write_table(path: Path | str, rows: Sequence[Row], *, overwrite: bool = False, kind: Kind = "evaluation") -> None:
    """Write JSON if `path` ends in `.json`, and otherwise CSV that is safe to open in a spreadsheet."""
    with (
        writing(kind, Path(path), overwrite=overwrite) as partial,
        partial.open("w", encoding="utf-8", newline="") as file,
    ):
        if Path(path).suffix.lower() == ".json":
            print(to_json(rows), file=file)
        else:
            for cells in [rows[0], *(row.values() for row in rows)]:
                csv.writer(file).writerow(escaped(cell) if isinstance(cell, str) else cell for cell in cells)


def _cells(system: SystemResults) -> list[Row]:
    return [
        {"enroll": "/".join(enroll), "test": "/".join(test), **result_figures(result)}
        for (enroll, test), result in system.cells.items()
    ]


def result_figures(result: Result) -> Row:
    """A result's error rates, interval and change from the baseline, as the columns of one row."""
    change = result.change
    eer_low, eer_high = result.eer_interval or (None, None)
    change_low, change_high = change.interval if change and change.interval else (None, None)
    return {
        **asdict(result.rates),
        "eer_low": eer_low,
        "eer_high": eer_high,
        "change": change.absolute if change else None,
        "change_low": change_low,
        "change_high": change_high,
        "relative_change": change.relative if change else None,
        "p_value": change.p_value if change else None,
        "verdict": change.verdict if change else None,
    }
