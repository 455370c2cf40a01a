"""Results go to standard output or to files, and warnings to standard error."""

import sys
from collections.abc import Iterable, Sequence
from pathlib import Path

from crossvoice.errors import CrossvoiceError
from crossvoice.runtime.files import descriptor_of
from crossvoice.runtime.outputs import Kind, check_outputs
from crossvoice.runtime.progress import note

PAGE_SUFFIXES = (".html", ".htm")


def prepare_outputs(kind: Kind, paths: Sequence[Path], inputs: Iterable[Path | None], *, overwrite: bool) -> None:
    """Before a command works, check that it may write its outputs, and keep its messages out of them."""
    check_outputs(kind, paths, inputs, overwrite=overwrite)
    yield_stdout(paths)


def yield_stdout(paths: Iterable[Path]) -> None:
    """If one of these outputs is standard output, what the command prints goes to standard error instead."""
    if 1 in map(descriptor_of, paths):
        sys.stdout = sys.stderr


def check_suffix(path: Path, suffixes: Sequence[str]) -> None:
    """Refuse an output whose name does not end in one of `suffixes`."""
    if path.suffix.lower() not in suffixes:
        raise CrossvoiceError(f"Cannot write {path}. Give a name that ends in {' or '.join(suffixes)}.")


def show(record: object, lines: Iterable[str], *, as_json: bool, warnings: Iterable[str] = ()) -> None:
    """Print a result as JSON or in words."""
    from crossvoice.report.plain import printable, to_json

    for warning in warnings:
        note(printable(warning))
    print(to_json(record) if as_json else "\n".join(map(printable, lines)))
