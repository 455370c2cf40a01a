"""Lists with a few short fields on each of up to millions of lines, read and written by Polars."""

import io
import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import compress, count, islice, zip_longest
from pathlib import Path
from typing import TYPE_CHECKING, Literal

import numpy as np

from crossvoice.arrays import Floats, Ints
from crossvoice.corpus.delimited import MOST_TITLES, Delimited, Names, cells_of, find_header, plain_name
from crossvoice.corpus.limits import MAX_COLUMNS, MAX_LIST_LINES, too_large
from crossvoice.corpus.text import Line, parse_number, read_lines
from crossvoice.errors import CrossvoiceError
from crossvoice.runtime.outputs import Kind, writing

if TYPE_CHECKING:
    import polars as pl

_COMMENT = "# "
_LINE_BREAK = re.compile(r"[\r\n]")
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

    text: Delimited
    header: Names  # plain names; empty if there is none
    first: Line  # of the data
    places: tuple[int, ...]  # of its fields among the cells of a row, where a spreadsheet left columns blank

    @classmethod
    def open(cls, path: Path, is_header: Callable[[Names], bool]) -> "ListFile":
        """Find the header, separator and columns of a file. `is_header` tests the plain names of a line."""
        filled = (line for line in read_lines(path, MAX_LIST_LINES) if line.text.strip(',;"\t '))
        lines = list(islice((line for line in filled if not f"{line.text} ".startswith(_COMMENT)), MOST_TITLES + 1))
        header = _below_titles(lines, is_header)
        rows = []
        if lines:
            text = Delimited(*header or (lines[0], _separator(lines[0])), MAX_LIST_LINES, (_COMMENT,))
            rows = list(islice(text.rows(), 2 if header else 1))
        if len(rows) <= bool(header):
            raise CrossvoiceError(f"{path} is empty. Give a file with one trial on each line.")
        columns = list(zip_longest(*(cells for _, cells in rows), fillvalue=""))
        places = tuple(at for at, cells in enumerate(columns) if any(cells))
        if len(places) > MAX_COLUMNS:
            raise too_large(path, f"{MAX_COLUMNS:,} fields in line {text.top.number}", "Give one trial on each line.")
        return cls(text, tuple(plain_name(columns[at][0]) for at in places if header), rows[-1][0], places)

    def rows(self) -> Iterator[tuple[Line, list[str]]]:
        """The fields of each row, one by one."""
        rows = self.text.rows()
        header = next(rows)[1] if self.header else None
        for line, cells in rows:
            if cells == header:  # lists that were joined end to end repeat it
                continue
            if tuple(compress(count(), cells)) != self.places:
                raise line.error(
                    f"It has {sum(map(bool, cells))} fields, and the first line has {len(self.places)}. "
                    "Give every line the same fields, remove titles, and quote an id with spaces."
                )
            if '"' in line.text and _LINE_BREAK.search("".join(cells)):
                raise line.error("Its quotes do not pair up on this line. Write a quote inside a quoted id twice.")
            yield line, list(filter(None, cells))

    def line(self, row: int) -> Line:
        """The line that holds a row of the data, counted from 0, for a message."""
        return next(islice(self.rows(), row, None))[0]

    def read(self, number_at: int | None = None) -> tuple[dict[int, Column], Floats]:
        """The text columns by position, and the numbers in the column `number_at` (empty without one)."""
        import polars as pl

        width = len(self.places)
        if self.places == tuple(range(width)):
            with suppress(pl.exceptions.PolarsError, OSError, _IrregularError):
                path = self.first.path.absolute()  # which is never taken for a URL
                columns, numbers = _parse(path, self.text.separator, self.first.number - 1, width, number_at)
                if not self._repeats_header(columns):
                    return columns, numbers
        return _parse(self._tidied(number_at), "\t", 0, width, number_at)

    def _repeats_header(self, columns: dict[int, Column]) -> bool:
        names = dict(enumerate(next(self.text.rows())[1])) if self.header else {}
        return bool(names) and all(names.get(at) in column.values for at, column in columns.items())

    def _tidied(self, number_at: int | None) -> io.BytesIO:
        """The rows with even spacing, line ends and numbers. This slow pass also finds a line at fault."""
        tidy = io.BytesIO()
        for line, fields in self.rows():
            if number_at is not None:
                with line.blamed():
                    fields[number_at] = repr(parse_number(fields[number_at]))
            cells = '"\t"'.join([field.replace('"', '""') for field in fields])
            tidy.write(f'"{cells}"\n'.encode())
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
    if any(not value or _LINE_BREAK.search(value) for value in values):
        raise _IrregularError
    physical = distinct.to_physical().to_numpy()
    codes = np.zeros(physical.max() + 1, np.int32)
    codes[physical] = np.arange(len(values))
    return Column.merging(values, codes[series.to_physical().to_numpy()])


def _below_titles(lines: list[Line], is_header: Callable[[Names], bool]) -> tuple[Line, str] | None:
    """The header and its separator. Ids may look like a header, so no line above it may look like a row."""
    if header := find_header(lines, ",;\t ", is_header):
        *titles, width = (
            sum(map(bool, cells_of(line.text, header[1]))) for line in lines[: lines.index(header[0]) + 1]
        )
        return None if width in titles else header
    return None


def _separator(line: Line) -> str:
    """What parts the fields of a list without a header."""
    text = _QUOTED.sub("x", line.text)
    if "\t" in text:
        return "\t"
    # Ids may hold commas, so these part fields only where spaces do not.
    for mark in ";,":
        if mark in text and (" " not in text or f"{mark} " in text or ".csv" in line.path.suffixes):
            return mark
    return " "


def _quoted(field: str) -> str:
    return '"' + field.replace('"', '""') + '"' if _NEEDS_QUOTES.search(field) else field
