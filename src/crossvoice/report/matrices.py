"""Condition-by-condition tables, as text and shades. Pages and the terminal each draw them their own way."""

from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import groupby

from crossvoice.metrics.analysis import Result, SystemResults
from crossvoice.metrics.significance import Verdict
from crossvoice.metrics.trial_key import Condition, Pair
from crossvoice.report.wording import cost_figure, eer_figure, is_rough, marked_change, percent, span, too_few

CHANCE_EER = 0.5


@dataclass(frozen=True)
class Entry:
    """One cell of a matrix. `shade` runs from 0, white, to 1, the darkest."""

    text: str
    detail: str = ""
    shade: float = 0.0
    verdict: Verdict | None = None


@dataclass(frozen=True)
class Matrix:
    """A table with conditions on both axes. `entries` is keyed by (column, row), and omits cells with no trials."""

    title: str
    column_title: str
    row_title: str
    columns: Sequence[Condition]
    rows: Sequence[Condition]
    entries: Mapping[Pair, Entry]


def header_groups(conditions: Sequence[Condition]) -> list[dict[int, tuple[str, int]]]:
    """For each label column, its headers: position -> (text, how many conditions it spans)."""
    levels = []
    for depth in range(1, len(conditions[0]) + 1):
        headers, start = {}, 0
        for prefix, group in groupby(condition[:depth] for condition in conditions):
            headers[start] = (prefix[-1], len(list(group)))
            start += headers[start][1]
        levels.append(headers)
    return levels


def eer_matrix(system: SystemResults) -> Matrix:
    """The EER of each cell, as in Graciarena et al.'s Table 2. All systems share one scale of shades."""

    def entry(result: Result) -> Entry:
        detail = too_few(result.rates) if is_rough(result.rates) else span(result.eer_interval)
        shade = (result.rates.eer or 0) / CHANCE_EER
        return Entry(eer_figure(result.rates), detail, shade)

    return _by_cell(f"{system.name}: EER (%)", system, entry)


def change_matrix(system: SystemResults, baseline: SystemResults) -> Matrix:
    """Each cell's EER less the baseline's, marked where significant, as in Graciarena et al.'s Tables 3 to 8."""

    def entry(result: Result) -> Entry:
        change = result.change
        if change is None:
            return Entry(marked_change(None))
        return Entry(marked_change(change), span(change.interval, signed=True), verdict=change.verdict)

    return _by_cell(f"{system.name}: EER minus that of {baseline.name} (points)", system, entry)


def cllr_matrix(system: SystemResults) -> Matrix:
    """The Cllr and minimum Cllr of each cell. The darkest shade is 1 bit, the cost of always answering LR = 1."""

    def entry(result: Result) -> Entry:
        rates = result.rates
        detail = "" if rates.min_cllr is None else f"min {cost_figure(rates.min_cllr, rates)}"
        return Entry(cost_figure(rates.cllr, rates), detail, min(1.0, rates.cllr or 0))

    return _by_cell(f"{system.name}: Cllr (bits)", system, entry)


def confusion_matrix(title: str, labelled_and_detected: Iterable[tuple[str, str]]) -> Matrix:
    """What share of the recordings with each label was detected as each condition."""
    counts = Counter(labelled_and_detected)
    totals = Counter(label for label, _ in counts.elements())
    names = sorted({name for pair in counts for name in pair})
    entries: dict[Pair, Entry] = {}
    for label, total in totals.items():
        for detected in names:
            count = counts[label, detected]
            entries[(detected,), (label,)] = Entry(percent(count / total), f"{count:,} of {total:,}", count / total)
    columns, rows = ([(name,) for name in axis] for axis in (names, sorted(totals)))
    return Matrix(title, "Detected as", "Labelled", columns, rows, entries)


def _by_cell(title: str, system: SystemResults, entry: Callable[[Result], Entry]) -> Matrix:
    trial_key = system.trials.trial_key
    entries = {pair: entry(cell) for pair, cell in system.cells.items() if cell.rates.targets + cell.rates.nontargets}
    return Matrix(title, "Enrolled in", "Tested in", trial_key.enroll.conditions, trial_key.test.conditions, entries)
