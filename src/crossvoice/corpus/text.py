"""Text files, and errors that point into them."""

import gzip
import zlib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from crossvoice.corpus.limits import MAX_CORPUS_LINES, check_text
from crossvoice.errors import CrossvoiceError

_SHOWN_CHARACTERS = 120
SHOWN_ITEMS = 5

Paths = Path | str | Sequence[Path | str]


@dataclass(slots=True)  # not frozen, which would slow the reading of every line
class Line:
    """A line of a file, or an item of a JSON list, with its place for messages."""

    path: Path
    number: int  # from 1
    text: str
    unit: str = "line"

    def error(self, problem: str) -> CrossvoiceError:
        """An error that names this line and quotes it."""
        shown = self.text if len(self.text) <= _SHOWN_CHARACTERS else self.text[:_SHOWN_CHARACTERS] + "..."
        return CrossvoiceError(f"{self.path}, {self.unit} {self.number} ({shown!r}): {problem}")

    @contextmanager
    def blamed(self) -> Iterator[None]:
        """Point any refusal in the block at this line."""
        try:
            yield
        except CrossvoiceError as error:
            raise self.error(str(error)) from None


def raw_lines(path: Path, most: int = MAX_CORPUS_LINES) -> Iterator[str]:
    """The lines of a UTF-8 file, which may be gzipped, with their endings."""
    try:
        if path.exists() and not path.is_file():
            raise CrossvoiceError(f"Cannot read {path}: it is a folder, pipe or device. Give a text file.")
        check_text(path, most)
        with (gzip.open if path.suffix == ".gz" else open)(path, "rt", encoding="utf-8-sig", newline="") as file:
            for text in file:
                if "\0" in text:
                    raise UnicodeError
                yield text
    except UnicodeError:
        raise CrossvoiceError(
            f"Cannot read {path}: it is not UTF-8 text. Save it as UTF-8 (in a spreadsheet, as 'CSV UTF-8')."
        ) from None
    except (OSError, EOFError, zlib.error) as error:
        cause = getattr(error, "strerror", None) or error
        raise CrossvoiceError(f"Cannot read {path}: {cause}. Check the path and the file.") from error


def read_lines(path: Path, most: int = MAX_CORPUS_LINES) -> Iterator[Line]:
    """The lines that are not blank, stripped."""
    for number, text in enumerate(raw_lines(path, most), 1):
        if stripped := text.strip():
            yield Line(path, number, stripped)


def as_paths(paths: Paths) -> list[Path]:
    """One path or several, as a list."""
    return [Path(path) for path in ([paths] if isinstance(paths, Path | str) else paths)]


def some_of(items: Sequence[str], total: int | None = None) -> str:
    """The first few of `total` items, for a message."""
    shown = items[:SHOWN_ITEMS]
    rest = (total or len(items)) - len(shown)
    return ", ".join(map(repr, shown)) + (f" and {rest:,} more" if rest else "")


def parse_number(text: str) -> float:
    """A number with a decimal point or, as many spreadsheets save it, a decimal comma."""
    try:
        # Python would read the id 1272_128104 as a number.
        return float(text.replace("_", "?").replace(",", ".").replace("\N{MINUS SIGN}", "-"))
    except ValueError:
        raise CrossvoiceError(f"{text!r} is not a number. Write one such as 12.5.") from None
