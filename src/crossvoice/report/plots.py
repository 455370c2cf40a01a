"""The figures. Each takes plain arrays or numbers, and returns a Matplotlib figure."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from matplotlib.figure import Figure
from scipy.special import ndtri

from crossvoice.arrays import Bools, Floats
from crossvoice.metrics.error_rates import keyed, roc
from crossvoice.metrics.significance import Interval
from crossvoice.report.canvas import add_legend, canvas, series_style
from crossvoice.report.plain import printable

DET_TICKS = np.array([0.1, 0.3, 1, 2, 5, 10, 20, 40, 60, 80])  # percent
TIPPETT_POINTS = 1001
TIPPETT_TAIL = 0.001  # of each kind of trial may lie beyond the axis


@dataclass(frozen=True)
class Estimate:
    """A value to plot, and its interval if it has one."""

    value: float
    interval: Interval | None = None


def det_plot(curves: Mapping[str, tuple[Floats, Bools]]) -> Figure:
    """DET curves, as in Wu et al.'s Figure 3, from each one's scores and key. A marker on the diagonal is its EER."""
    ticks = ndtri(DET_TICKS / 100)
    with canvas(7.2, 4.8) as (figure, axes):
        axes.axline((0, 0), slope=1, color="#b0b0b0", linewidth=0.8)
        lines = {}
        for index, (name, (scores, is_target)) in enumerate(curves.items()):
            curve, style = roc(scores, is_target), series_style(index)
            # Rates of 0 and 1 are infinitely far away: bring them to just beyond the axes.
            x, y = (ndtri(rates.clip(1e-7, 1 - 1e-7)) for rates in (curve.false_alarm_rates, curve.miss_rates))
            (lines[name],) = axes.plot(x, y, **style, markevery=[])
            eer = ndtri(curve.convex_hull().eer())
            axes.plot(eer, eer, **style)
        for axis, label in ((axes.xaxis, "False alarms (%)"), (axes.yaxis, "Misses (%)")):
            axis.set_ticks(ticks, [f"{tick:g}" for tick in DET_TICKS])
            axis.set_label_text(label)
        axes.set(xlim=ticks[[0, -1]], ylim=ticks[[0, -1]], aspect="equal")
        add_legend(figure, lines)
    return figure


def tippett_plot(llrs: Floats, is_target: Bools, *, marked: Estimate | None = None) -> Figure:
    """A Tippett plot: the share of trials whose LR is at least each value. `llrs` and `marked` are natural logs."""
    llrs, is_target = keyed(llrs, is_target)
    kinds = {"Same speaker": llrs[is_target], "Different speakers": llrs[~is_target]}
    shown = [-1.0, 1.0, *([marked.value, *(marked.interval or ())] if marked else [])]
    for values in kinds.values():
        shown.extend(np.quantile(values, [TIPPETT_TAIL, 1 - TIPPETT_TAIL], method="nearest"))
    low, high = min(filter(math.isfinite, shown)), max(filter(math.isfinite, shown))
    grid = np.linspace(low - (high - low) / 20, high + (high - low) / 20, TIPPETT_POINTS)
    decade = math.log(10)
    with canvas(7.2, 3.2) as (figure, axes):
        axes.axvline(0, color="#909090", linewidth=0.8)
        artists: dict[str, object] = {}
        for index, (name, values) in enumerate(kinds.items()):
            at_least = 1 - np.searchsorted(np.sort(values), grid) / len(values)
            (artists[name],) = axes.plot(grid / decade, 100 * at_least, **series_style(index, marker=""))
        if marked:
            colour = series_style(2)["color"]
            artists["This comparison"] = axes.axvline(marked.value / decade, color=colour, linewidth=2.4)
            if marked.interval:
                start, end = (value / decade for value in marked.interval)
                artists["Its interval"] = axes.axvspan(start, end, color=colour, alpha=0.18, linewidth=0)
        axes.set(xlabel="log10 likelihood ratio", ylabel="Trials at or above it (%)", xmargin=0)
        add_legend(figure, artists)
    return figure


def sweep_plot(
    series: Mapping[str, Mapping[float, Estimate]],
    *,
    x_label: str,
    y_label: str,
    logarithmic: bool = False,
    levels: Mapping[str, float] | None = None,
) -> Figure:
    """Curves with intervals, as in Wu et al.'s Figures 4 and 5. Each series maps a swept value to its estimate.

    `levels` are drawn straight across, to compare with.
    """
    swept = sorted({value for points in series.values() for value in points})
    with canvas(7.2, 3.6) as (figure, axes):
        lines = {}
        for index, (name, points) in enumerate(series.items()):
            values = sorted(points)
            centres, lows, highs = _columns([points[value] for value in values])
            style = series_style(index)
            (lines[name],) = axes.plot(values, centres, **style)
            axes.fill_between(values, lows, highs, color=style["color"], alpha=0.12, linewidth=0)
        for index, (name, level) in enumerate((levels or {}).items(), len(series)):
            lines.setdefault(name, axes.axhline(level, **series_style(index, marker="")))
        axes.set(xscale="log" if logarithmic else "linear", xlabel=printable(x_label), ylabel=printable(y_label))
        axes.set_xticks(swept, [f"{value:g}" for value in swept])
        axes.minorticks_off()
        add_legend(figure, lines)
    return figure


def interval_plot(series: Mapping[str, Mapping[str, Estimate]], rows: Sequence[str], *, label: str) -> Figure:
    """Estimates with their intervals in named rows, from the top down. Each series maps row to estimate."""
    with canvas(7.2, 0.8 + len(rows) * (0.12 + 0.07 * len(series))) as (figure, axes):
        markers = {}
        for index, (name, points) in enumerate(series.items()):
            offset = 0.8 * ((index + 0.5) / len(series) - 0.5)
            heights = [place + offset for place, row in enumerate(rows) if row in points]
            centres, lows, highs = _columns([points[row] for row in rows if row in points])
            style = series_style(index, linestyle="")
            axes.hlines(heights, lows, highs, color=style["color"], linewidth=1)
            (markers[name],) = axes.plot(centres, heights, **style)
        for place in range(0, len(rows), 2):
            axes.axhspan(place - 0.5, place + 0.5, color="#f3f3f3", linewidth=0, zorder=0)
        axes.set_yticks(range(len(rows)), map(printable, rows))
        axes.set(ylim=(len(rows) - 0.5, -0.5), xlabel=printable(label), axisbelow=True)
        axes.yaxis.grid(False)
        add_legend(figure, markers)
    return figure


def _columns(estimates: Sequence[Estimate]) -> Floats:
    """[3, estimates]: values, lower ends and upper ends."""
    return np.reshape(
        [(estimate.value, *(estimate.interval or (math.nan, math.nan))) for estimate in estimates], (-1, 3)
    ).T
