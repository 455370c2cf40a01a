"""An evaluation on standard output."""

import sys
from collections.abc import Iterable, Sequence

from rich import box
from rich.console import Console
from rich.table import Column, Table

from crossvoice.metrics.analysis import Evaluation
from crossvoice.report.findings import findings
from crossvoice.report.matrices import Matrix, change_matrix, eer_matrix
from crossvoice.report.plain import printable
from crossvoice.report.summary import summary_columns


def print_evaluation(evaluation: Evaluation) -> None:
    """Print the pooled results, then each system's findings and matrices."""
    console = _console()
    _print_summary(console, evaluation)
    baseline = evaluation.systems[0]
    for system, sentences in zip(evaluation.systems, findings(evaluation).values(), strict=True):
        console.print(f"\n{printable(system.name)}", style="bold")
        for sentence in sentences:
            console.print(f"  {printable(sentence)}")
        if len(system.cells) > 1:
            _print_matrix(console, eer_matrix(system))
            if system is not baseline:
                _print_matrix(console, change_matrix(system, baseline))


def print_conclusions(evaluation: Evaluation, sentences: Iterable[str]) -> None:
    """Print the pooled results, then the sentences."""
    console = _console()
    _print_summary(console, evaluation)
    console.print("", *map(printable, sentences), sep="\n")


def _console() -> Console:
    # Labels are the user's text, never markup; and no width is narrow enough to be worth cutting a number.
    return Console(markup=False, emoji=False, highlight=False, width=sys.maxsize)


def _print_summary(console: Console, evaluation: Evaluation) -> None:
    summary = summary_columns(evaluation)
    console.print(_table(list(summary), zip(*summary.values(), strict=True)))


def _print_matrix(console: Console, matrix: Matrix) -> None:
    texts = {pair: entry.text for pair, entry in matrix.entries.items()}
    headings = [f"{matrix.row_title} \\ {matrix.column_title}", *map("/".join, matrix.columns)]
    rows = (["/".join(row), *(texts.get((column, row), "") for column in matrix.columns)] for row in matrix.rows)
    console.print(f"\n{printable(matrix.title)}")
    console.print(_table(headings, rows))


def _table(headings: Sequence[str], rows: Iterable[Sequence[str]]) -> Table:
    columns = (Column(printable(text), justify="right" if i else "left") for i, text in enumerate(headings))
    table = Table(*columns, box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, padding=(0, 0, 0, 1))
    for row in rows:
        table.add_row(*map(printable, row))
    return table
