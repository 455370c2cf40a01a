"""The report of an evaluation: conclusions first, then the tables and figures behind them."""

from pathlib import Path
from typing import Any

from matplotlib.figure import Figure

from crossvoice.metrics.analysis import Evaluation, Result, SystemResults
from crossvoice.report.findings import findings, worst_first
from crossvoice.report.matrices import change_matrix, cllr_matrix, eer_matrix
from crossvoice.report.page import write_page
from crossvoice.report.plots import Estimate, det_plot, interval_plot, tippett_plot
from crossvoice.report.summary import summary_columns
from crossvoice.report.wording import pair_name

MOST_CELLS_PLOTTED = 25
EVALUATION_FIGURES = r"det|cells|tippett-\d+"  # every name that `evaluation_figures` may give


def write_report(
    path: Path | str, evaluation: Evaluation, *, title: str = "Speaker verification results", overwrite: bool = False
) -> None:
    """Write an evaluation as an HTML page headed `title`, and its figures as SVG and PDF beside it.

    >>> cv.write_report("results.html", cv.evaluate(scored))
    """
    figures = evaluation_figures(evaluation)
    write_page("evaluation", Path(path), figures, overwrite=overwrite, title=title, **evaluation_context(evaluation))


def evaluation_context(evaluation: Evaluation, *, heading: str = "System") -> dict[str, Any]:
    """What `evaluation.html`, or a template that extends it, shows."""
    baseline = evaluation.systems[0]
    systems = evaluation.systems if len(baseline.cells) > 1 else ()
    return {
        "evaluation": evaluation,
        "findings": findings(evaluation),
        "summary": summary_columns(evaluation, heading=heading),
        "eer_matrices": [eer_matrix(system) for system in systems],
        "change_matrices": [change_matrix(system, baseline) for system in systems[1:]],
        "cllr_matrices": [cllr_matrix(system) for system in systems],
    }


def evaluation_figures(evaluation: Evaluation) -> dict[str, Figure]:
    """The plots by name: `det`, `cells`, and `tippett-1` onwards. One that lacks the trials for it is left out."""
    figures, curves = {}, {}
    for number, system in enumerate(evaluation.systems, 1):
        if system.pooled.rates.eer is not None:
            curves[system.name] = system.trials.scores, system.trials.trial_key.is_target
            if not system.trials.raw:
                figures[f"tippett-{number}"] = tippett_plot(*curves[system.name])
    if curves:
        figures["det"] = det_plot(curves)
    hardest = [pair_name(pair) for pair in worst_first(evaluation.systems[0])][:MOST_CELLS_PLOTTED]
    if len(hardest) > 1:
        series = {system.name: _cell_eers(system) for system in evaluation.systems}
        figures["cells"] = interval_plot(series, hardest, label="EER (%)")
    return figures


def eer_estimate(result: Result) -> Estimate | None:
    """A result's EER and interval in percent, ready to plot."""
    if result.rates.eer is None:
        return None
    interval = result.eer_interval
    return Estimate(100 * result.rates.eer, interval and (100 * interval[0], 100 * interval[1]))


def _cell_eers(system: SystemResults) -> dict[str, Estimate]:
    return {pair_name(pair): eer for pair, result in system.cells.items() if (eer := eer_estimate(result))}
