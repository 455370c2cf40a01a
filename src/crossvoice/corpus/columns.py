"""Lists with a few short fields on each of up to millions of lines, read and written by Polars."""

import csv
import io
import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import dropwhile, islice
from pathlib import Path
from typing import TYPE_CHECKING, Literal

import numpy as np

from crossvoice.arrays import Floats, Ints
from crossvoice.corpus.limits import MAX_COLUMNS, MAX_LIST_LINES, too_large
from crossvoice.corpus.text import Line, parse_number, read_lines
from crossvoice.errors import CrossvoiceError
from crossvoice.runtime.outputs import Kind, writing

if TYPE_CHECKING:
    import polars as pl

_COMMENT = "# "
_MOST_TITLES = 10
_QUOTED = re.compile(r'"[^"]*"')
_NEEDS_QUOTES = re.compile(r'[\s"]|^#$|^\ufeff|[,;]$')


@dataclass(frozen=True, eq=False)
class Column:
    """Text that repeats: row i holds `values[codes[i]]`."""

    values: Sequence[str]
    codes: Ints  # [rows]

    @classmethod
    def merging(cls, values: Sequence[str], codes: Ints) -> "Column":
        """A column in which equal values share a code."""
        index = {value: code for code, value in enumerate(dict.fromkeys(values))}
        if len(index) < len(values):
            codes = np.array([index[value] for value in values], np.int32)[codes]
        return cls(tuple(index), codes)


@dataclass(frozen=True)
class ListFile:
    """A file whose fields are parted by spaces, tabs, commas or semicolons, as its header or first line shows."""

    path: Path
    separator: str
    header: tuple[str, ...]  # in lower case, letters and digits only; empty if there is none
    first: Line  # of the data

    @classmethod
    def open(cls, path: Path, is_header: Callable[[tuple[str, ...]], bool]) -> "ListFile":
        lines = list(islice(_filled_lines(path), _MOST_TITLES + 2))
        start, header = _header(lines, is_header)
        if len(lines) <= start + bool(header):
            raise CrossvoiceError(f"{path} is empty. Give a file with one trial on each line.")
        return cls(path, _separator(lines[start]), header, lines[start + bool(header)])

    @property
    def first_fields(self) -> list[str]:
        return _split(self.first, self.separator)

    def line(self, row: int) -> Line:
        return next(islice(self._lines(), row, None))

    def read(self, number_at: int | None = None) -> tuple[dict[int, Column], Floats]:
        """The text columns by position, and the numbers in the column `number_at` (empty without one)."""
        import polars as pl

        width = len(self.header or self.first_fields)
        try:
            # An absolute path is never taken for a URL.
            return _parse(self.path.absolute(), self.separator, self.first.number - 1, width, number_at)
        except (pl.exceptions.PolarsError, OSError, _IrregularError):
            return _parse(self._tidied(width, number_at), "\t", 0, width, number_at)

    def _lines(self) -> Iterator[Line]:
        return dropwhile(lambda line: line.number < self.first.number, _filled_lines(self.path))

    def _tidied(self, width: int, number_at: int | None) -> io.BytesIO:
        """The rows with even spacing, line ends and numbers. This slow pass also finds a line at fault."""
        tidy = io.BytesIO()
        for line in self._lines():
            fields = _split(line, self.separator)
            if len(fields) != width or not all(fields):
                raise line.error(
                    f"It has {sum(map(bool, fields))} fields, and the first line has {width}. "
                    "Give every line the same fields, remove titles, and quote an id with spaces."
                )
            if number_at is not None:
                with line.blamed():
                    fields[number_at] = repr(parse_number(fields[number_at]))
            tidy.write("\t".join(map(_quoted, fields)).encode() + b"\n")
        tidy.seek(0)
        return tidy


def write_columns(kind: Kind, path: Path, columns: Sequence[Column | Floats], *, overwrite: bool) -> None:
    """Write fields parted by spaces, with text that holds a space in double quotes."""
    import polars as pl

    def series(column: Column | Floats) -> pl.Series:
        if not isinstance(column, Column):
            return pl.Series(column)
        for value in column.values:
            if not value or value != value.strip() or "\n" in value or "\r" in value:
                raise CrossvoiceError(
                    f"Cannot write {path}: the id {value!r} is empty, padded or on two lines. Rename it."
                )
        values = pl.Series([_quoted(value) for value in column.values], dtype=pl.String)
        return values.cast(pl.Enum(values.unique())).gather(column.codes)

    frame = pl.DataFrame({str(position): series(column) for position, column in enumerate(columns)})
    with writing(kind, path, overwrite=overwrite) as partial, partial.open("wb") as file:
        compression: Literal["gzip", "uncompressed"] = "gzip" if path.suffix == ".gz" else "uncompressed"
        frame.write_csv(file, separator=" ", include_header=False, quote_style="never", compression=compression)


class _IrregularError(Exception):
    """Some line does not split into the expected fields at single separators."""


def _parse(
    file: Path | io.BytesIO, separator: str, skipped: int, width: int, number_at: int | None
) -> tuple[dict[int, Column], Floats]:
    import polars as pl

    schema = {
        str(position): pl.Float64() if position == number_at else pl.Categorical(pl.Categories.random())
        for position in range(width)
    }
    frame = pl.read_csv(
        file,
        has_header=False,
        separator=separator,
        skip_lines=skipped,
        comment_prefix=_COMMENT,
        schema=schema,
        glob=False,
    )
    if any(series.has_nulls() for series in frame):
        frame = frame.filter(pl.any_horizontal(pl.all().is_not_null()))  # blank lines
    if frame.is_empty() or any(series.has_nulls() for series in frame):
        raise _IrregularError
    columns = {at: _column(series) for at, series in enumerate(frame) if at != number_at}
    return columns, np.empty(0) if number_at is None else frame.to_series(number_at).to_numpy(writable=True)


def _column(series: "pl.Series") -> Column:
    """Codes in order of first appearance, as Polars' own depend on which thread came first."""
    distinct = series.gather(series.to_physical().arg_unique())
    values = [value.strip() for value in distinct.to_list()]
    if any(not value or "\n" in value or "\r" in value for value in values):
        raise _IrregularError
    physical = distinct.to_physical().to_numpy()
    codes = np.zeros(physical.max() + 1, np.int32)
    codes[physical] = np.arange(len(values))
    return Column.merging(values, codes[series.to_physical().to_numpy()])


def _filled_lines(path: Path) -> Iterator[Line]:
    lines = read_lines(path, MAX_LIST_LINES)
    return (line for line in lines if line.text.strip(',;"\t ') and not f"{line.text} ".startswith(_COMMENT))


def _header(lines: list[Line], is_header: Callable[[tuple[str, ...]], bool]) -> tuple[int, tuple[str, ...]]:
    """The header's place and names, or 0 and none. Lines above it are titles only if they could not be rows."""
    for index, line in enumerate(lines[: _MOST_TITLES + 1]):
        separator = _separator(line)
        names = tuple(re.sub(r"[\W_]", "", field.lower()) for field in _split(line, separator))
        if is_header(names) and all(sum(map(bool, _split(each, separator))) != len(names) for each in lines[:index]):
            return index, names
    return 0, ()


def _separator(line: Line) -> str:
    text = _QUOTED.sub("x", line.text)
    if "\t" in text:
        return "\t"
    # Ids may hold commas, so these part fields only where spaces do not.
    for mark in ";,":
        if mark in text and (" " not in text or f"{mark} " in text or ".csv" in line.path.suffixes):
            return mark
    return " "


def _split(line: Line, separator: str) -> list[str]:
    if '"' in line.text:
        try:
            fields = next(csv.reader([line.text], delimiter=separator, skipinitialspace=True, strict=True))
        except csv.Error:
            raise line.error("Its quotes do not pair up. Write a quote inside a quoted id twice.") from None
    else:
        fields = line.text.rstrip(separator).split(None if separator == " " else separator)
    if len(fields) > MAX_COLUMNS:
        raise too_large(line.path, f"{MAX_COLUMNS:,} fields in line {line.number}", "Give one trial on each line.")
    return [field.strip() for field in fields]


def _quoted(field: str) -> str:
    return '"' + field.replace('"', '""') + '"' if _NEEDS_QUOTES.search(field) else field
