"""Text in rows and columns, as spreadsheets and toolkits save it: where its header is, and what parts its cells."""

import csv
import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, islice, pairwise

from crossvoice.corpus.aliases import is_audio_name
from crossvoice.corpus.limits import MAX_LINE_MB
from crossvoice.corpus.text import Line, raw_lines

MOST_TITLES = 100

Names = tuple[str, ...]  # of columns


def plain_name(name: str) -> str:
    """A column's name in lower case, with letters and digits only: `Start time` and `start_time` are alike."""
    return re.sub(r"[\W_]", "", name.lower())


def cells_of(text: str, separator: str) -> list[str]:
    """The cells of one line, whatever the state of its quotes."""
    csv.field_size_limit(max(csv.field_size_limit(), MAX_LINE_MB * 10**6))  # a long transcript passes the default
    return [cell.strip() for cell in next(csv.reader([text], delimiter=separator, skipinitialspace=True))]


def find_header(lines: Sequence[Line], separators: str, is_header: Callable[[Names], bool]) -> tuple[Line, str] | None:
    """The first line whose plain names pass `is_header` when it is cut at one of the separators, and that one."""
    for line in lines:
        for separator in [mark for mark in separators if mark in line.text] or separators[0]:
            cells = cells_of(line.text, separator)
            if is_header(tuple(map(plain_name, cells))) and not any(map(is_audio_name, cells)):
                return line, separator
    return None


@dataclass(frozen=True)
class Delimited:
    """The part of a file from its header, or else its first row, to its end."""

    top: Line
    separator: str
    most_lines: int
    comment: tuple[str, ...] = ()  # how a line that is passed over starts

    def rows(self) -> Iterator[tuple[Line, list[str]]]:
        """The cells of each row that has any. A quoted cell may run on over lines, but never over the next row."""
        path, separator, width = self.top.path, self.separator, len(cells_of(self.top.text, self.separator))
        dialect = csv.reader([], delimiter=separator, skipinitialspace=True, strict=True).dialect
        with_next = pairwise(chain(raw_lines(path, self.most_lines), [""]))
        lines = islice(enumerate(with_next, 1), self.top.number - 1, None)

        def run_on(text: str, following: str, taken: list[str]) -> Iterator[str]:
            yield text if text.count('"') % 2 else text.rstrip()
            while following and not self._is_row(following, width):
                _, (text, following) = next(lines)
                taken.append(text)
                yield text

        for number, (text, following) in lines:
            line = Line(path, number, text.strip())
            if self.comment and f"{line.text} ".startswith(self.comment):
                continue
            if '"' not in text:
                cells = text.split(None if separator == " " else separator)
            else:
                taken: list[str] = []
                try:
                    cells = next(csv.reader(run_on(text, following, taken), dialect))
                except csv.Error:
                    if separator != "\t" or "".join(taken).strip():
                        raise line.error("Its quotes do not pair up. Write a quote inside a cell twice.") from None
                    cells = text.split("\t")  # between tabs a quote is often just text, as in Common Voice
            if any(cells := list(map(str.strip, cells))):
                yield line, cells

    def _is_row(self, text: str, width: int) -> bool:
        """Whether a line is a row of its own, and not more of a cell above it."""
        cells = [cell.strip() for cell in text.partition('"')[0].split(self.separator)]
        is_full = self.separator == "\t" and text.count("\t") >= width - 1
        return is_full or (len(cells) > 1 and any(map(is_audio_name, cells)))
