"""A corpus as a table, with one row for each recording."""

import csv
import os
import re
from collections import Counter
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

from crossvoice.audio.file import AudioFile
from crossvoice.audio.selection import format_selection, format_time, parse_span
from crossvoice.corpus.limits import MAX_LINE_MB
from crossvoice.corpus.recording import Corpus, NoAudio, Recording
from crossvoice.corpus.spreadsheet import escaped, unescaped
from crossvoice.corpus.text import Line, raw_lines, some_of
from crossvoice.errors import CrossvoiceError
from crossvoice.runtime.outputs import Kind, writing

_HEADER = r'(?i)(?:^|([,;\t|]))[ "\xa0]*{}[ "\xa0]*(?:([,;\t|])|\r?$)'
_MOST_TITLE_LINES = 1000


def read_table(path: Path, *, audio: bool) -> list[Recording]:
    recordings = []
    for line, row in _rows(path):
        with line.blamed():
            recordings.append(_recording(row, path.parent, audio))
    return recordings


def write_corpus_table(path: Path | str, corpus: Corpus, *, overwrite: bool = False, kind: Kind = "corpus") -> None:
    """Write a CSV file that reads back as `corpus`, with paths relative to it."""
    folder = Path(path).parent.resolve()
    rows = [_row(recording, folder) for recording in corpus]
    columns = list(dict.fromkeys(name for row in rows for name, value in row.items() if value))
    with (
        writing(kind, Path(path), overwrite=overwrite) as partial,
        partial.open("w", encoding="utf-8", newline="") as file,
    ):
        for cells in [columns, *([row.get(name, "") for name in columns] for row in rows)]:
            has_return = "\r" in "".join(cells)  # which csv would leave unquoted
            writer = csv.writer(file, lineterminator="\n", quoting=csv.QUOTE_ALL if has_return else csv.QUOTE_MINIMAL)
            writer.writerow(escaped(cell.strip()) for cell in cells)


def _header(path: Path, lines: list[str]) -> tuple[int, str]:
    """The index of the first line that names `path`, or else `id`, and the separator beside that name."""
    for name in ("path", "id"):
        for index, text in enumerate(lines):
            if match := re.search(_HEADER.format(name), text):
                return index, match[2] or match[1] or ","
    found = f"Its first line is {lines[0].strip()[:80]!r}" if lines else "It is empty"
    raise CrossvoiceError(f"{path} has no `path` column. {found}. Start it with a header such as path,speaker.")


def _rows(path: Path) -> Iterator[tuple[Line, dict[str, str]]]:
    """The filled cells of each row, by column."""
    rest = raw_lines(path)
    lines = list(islice(rest, _MOST_TITLE_LINES))
    first, separator = _header(path, lines)
    lines += rest
    csv.field_size_limit(max(csv.field_size_limit(), MAX_LINE_MB * 10**6))  # a long transcript passes the default
    reader = csv.reader(lines[first:], delimiter=separator, skipinitialspace=True, strict=True)
    columns: list[str] = []
    while (number := first + reader.line_num) < len(lines):
        line = Line(path, number + 1, lines[number].strip())
        try:
            cells = [unescaped(cell.strip()) for cell in next(reader)]
        except csv.Error as error:
            raise line.error(f"The quotes do not pair up ({error}). Write a quote inside a cell twice.") from None
        names = [cell.lower() for cell in cells]
        if not columns:
            columns = names
            if repeated := sorted(name for name, count in Counter(names).items() if name and count > 1):
                raise line.error(f"The header repeats {some_of(repeated)}. Give each column its own name.")
        elif any(cells[len(columns) :]) or (any(cells) and len(cells) == 1 < len(columns)):
            raise line.error(
                f"It has {len(cells)} cells for {len(columns)} columns. "
                f"Part cells with {separator!r}, quote those that hold it, and remove notes."
            )
        elif any(cells) and names != columns:  # tables that were joined end to end repeat their header
            row = {name: cell for name, cell in zip(columns, cells, strict=False) if name and cell}
            yield (line, row | {name: _pointed(row[name], separator) for name in ("start", "end") if name in row})


def _pointed(time: str, separator: str) -> str:
    """A decimal comma as a point, unless it may mark thousands. Such a time is refused later."""
    thousands = "." in time or (separator != ";" and re.fullmatch(r"[1-9]\d{0,2},\d{3}", time))
    return time if thousands else time.replace(",", ".")


def _recording(row: dict[str, str], folder: Path, audio: bool) -> Recording:
    id, speaker, typed = row.pop("id", None), row.pop("speaker", None), row.pop("path", None)
    side, start, end = row.pop("side", None), row.pop("start", ""), row.pop("end", "")
    if typed is None:
        if audio or id is None:
            raise CrossvoiceError("It has no `path`. Name the audio file in that column, or remove the row.")
        return Recording(id, NoAudio(id), speaker, row)
    from_windows = "\\" in typed and not os.path.exists(folder / typed)  # noqa: PTH110 (Path's raises on a long name)
    file = AudioFile.parse(typed.replace("\\", "/") if from_windows else typed, folder)
    if side or start or end:
        if (side and file.side) or ((start or end) and file.spans):
            raise CrossvoiceError("It selects a side or times both after # and in columns. Keep one of the two.")
        spans = (parse_span(start, end),) if start or end else ()
        file = AudioFile(file.path, side or file.side, spans or file.spans)
        typed += format_selection(file.side if side else None, file.spans if spans else ())
    return Recording(id or typed, file, speaker, row)


def _row(recording: Recording, folder: Path) -> dict[str, str]:
    row = {"id": recording.id, "path": "", "speaker": recording.speaker or ""}
    file = recording.source
    if isinstance(file, AudioFile):
        row["path"] = Path(os.path.relpath(file.path.parent.resolve() / file.path.name, folder)).as_posix()
        row["side"] = str(file.side or "")
        if len(file.spans) == 1:
            row["start"], row["end"] = map(format_time, file.spans[0])
        else:
            row["path"] += format_selection(None, file.spans)
    elif not isinstance(file, NoAudio):
        raise CrossvoiceError(f"Recording {recording.id!r} is not in a file. Save its audio before the table.")
    reserved = ("id", "path", "speaker", "side", "start", "end")
    return row | {f"label_{name}" if name in reserved else name: value for name, value in recording.labels.items()}
