"""A corpus as a table, with one row for each recording."""

import csv
import os
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from itertools import islice
from pathlib import Path

from crossvoice.audio.file import AudioFile
from crossvoice.audio.selection import Selection, format_time, parse_side
from crossvoice.corpus.command import audio_of_command, find_file
from crossvoice.corpus.delimited import MOST_TITLES, Delimited, find_header
from crossvoice.corpus.heading import HEADER_TESTS, Heading, Row, heading_of, label_column
from crossvoice.corpus.json_items import first_object, json_objects
from crossvoice.corpus.limits import MAX_CORPUS_LINES
from crossvoice.corpus.recording import Corpus, NoAudio, Recording
from crossvoice.corpus.spreadsheet import escaped, unescaped
from crossvoice.corpus.text import Line, read_lines, some_of
from crossvoice.errors import CrossvoiceError
from crossvoice.runtime.outputs import Kind, writing

_USUAL_NAMES = ("validated.tsv", "metadata.csv", "metadata.jsonl")  # Common Voice's and Hugging Face's


def read_table(path: Path, *, audio: bool) -> list[Recording]:
    """Read delimited text with a header, or JSON with one object for each row."""
    return list(_recordings(path, audio))


def is_json_table(path: Path) -> bool:
    """Whether a file is JSON whose objects have a field for the path of the audio."""
    return bool(heading_of(tuple(map(str.lower, first_object(path)))).path)


def table_in(folder: Path) -> Path | None:
    """The table that says who speaks in a folder's audio, if the folder has one under a usual name."""
    for path in filter(Path.is_file, (folder / name for name in _USUAL_NAMES)):
        try:
            _, heading, _ = next(_json_rows(path) if first_object(path) else _delimited_rows(path))
        except (CrossvoiceError, StopIteration):
            continue  # it is someone's notes
        if heading.path and heading.speaker and any(map(_has_file, _recordings(path, audio=False))):
            return path
    return None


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


def _has_file(recording: Recording) -> bool:
    return isinstance(recording.source, AudioFile) and os.path.isfile(recording.source.path)  # noqa: PTH113


def _recordings(path: Path, audio: bool) -> Iterator[Recording]:
    folder, is_json = path.parent, bool(first_object(path))
    clips = folder / "clips" if (folder / "clips").is_dir() else folder
    for line, heading, row in _json_rows(path) if is_json else _delimited_rows(path):
        try:
            id, speaker, typed = heading.take_names(row)
            if typed is not None:
                own = clips if heading.has_clips and "/" not in typed else folder
                file, selection = _selected(_file(typed, own, searched=is_json), heading, row)
                yield Recording(id or typed + selection, file, speaker, row)
            elif audio or id is None:
                raise CrossvoiceError("It has no `path`. Name the audio file in that column, or remove the row.")
            else:
                yield Recording(id, NoAudio(id), speaker, row)
        except CrossvoiceError as error:
            raise line.error(str(error)) from None


def _delimited_rows(path: Path) -> Iterator[tuple[Line, Heading, Row]]:
    lines = list(islice(read_lines(path), MOST_TITLES + 1))
    header = next(filter(None, map(partial(find_header, lines, ",;\t|"), HEADER_TESTS)), None)
    if header is None:
        found = f"Its first line is {lines[0].text[:80]!r}" if lines else "It is empty"
        raise CrossvoiceError(f"{path} has no `path` column. {found}. Start it with a header such as path,speaker.")
    top, separator = header
    rows = Delimited(top, separator, MAX_CORPUS_LINES).rows()
    columns = [unescaped(cell).lower() for cell in next(rows)[1]]
    if repeated := sorted(name for name, count in Counter(columns).items() if name and count > 1):
        raise top.error(f"The header repeats {some_of(repeated)}. Give each column its own name.")
    heading = heading_of(tuple(columns))
    for line, cells in rows:
        if any(cells[len(columns) :]) or len(cells) == 1 < len(columns):
            raise line.error(
                f"It has {len(cells)} cells for {len(columns)} columns. "
                f"Part cells with {separator!r}, quote those that hold it, and remove notes."
            )
        if cells[-1].lower() == columns[-1] and [cell.lower() for cell in cells] == columns:
            continue  # tables that were joined end to end repeat their header
        row = {name: unescaped(cell) for name, cell in zip(columns, cells, strict=False) if name and cell}
        for name in heading.times:
            if "," in row.get(name, ""):
                row[name] = _pointed(row[name], separator)
        yield line, heading, row


def _json_rows(path: Path) -> Iterator[tuple[Line, Heading, Row]]:
    for line, item in json_objects(path):
        values = {name.lower(): value for name, value in item.items() if name}
        heading = heading_of(tuple(values))
        if isinstance(audio := values.get(heading.path), dict):  # as Hugging Face's `to_json` writes it
            values[heading.path] = audio.get("path")
        # Lists and objects make no labels. One that says which audio is meant must not be passed over.
        kept = (name for name, value in values.items() if name in heading.used or not isinstance(value, list | dict))
        row = {name: text for name in kept if values[name] is not None and (text := str(values[name]).strip())}
        yield line, heading, row


def _pointed(time: str, separator: str) -> str:
    """A decimal comma as a point, unless it may mark thousands. Such a time is refused later."""
    thousands = "." in time or (separator != ";" and re.fullmatch(r"[1-9]\d{0,2},\d{3}", time))
    return time if thousands else time.replace(",", ".")


def _file(typed: str, folder: Path, *, searched: bool) -> AudioFile:
    """Toolkits' JSON takes over the paths and pipes of a `wav.scp`, which are `searched` for as Kaldi's are."""
    if searched and typed.endswith("|"):
        return audio_of_command(typed[:-1], folder)
    if searched and os.path.exists(found := find_file(typed, folder)):  # noqa: PTH110 (Path's raises on a long name)
        return AudioFile(found)
    from_windows = "\\" in typed and not os.path.exists(folder / typed)  # noqa: PTH110
    return AudioFile.parse(typed.replace("\\", "/") if from_windows else typed, folder)


def _selected(file: AudioFile, heading: Heading, row: Row) -> tuple[AudioFile, str]:
    """The part of the file that the row's columns select, and how that is written after a path."""
    side, spans = row.pop("side", None), heading.take_spans(row)
    if not (side or spans):
        return file, ""
    if (side and file.side) or (spans and file.spans):
        raise CrossvoiceError("It selects a side or times both after # and in columns. Keep one of the two.")
    file = replace(file, side=parse_side(side) if side else file.side, spans=spans or file.spans)
    return file, str(Selection(file.side if side else None, file.spans if spans else ()))


def _row(recording: Recording, folder: Path) -> dict[str, str]:
    row = {"id": recording.id, "path": "", "speaker": recording.speaker or ""}
    file = recording.source
    if isinstance(file, AudioFile):
        row["path"] = Path(os.path.relpath(file.path.parent.resolve() / file.path.name, folder)).as_posix()
        row["side"] = str(file.side or "")
        if len(file.spans) == 1:
            row["start"], row["end"] = map(format_time, file.spans[0])
        row["path"] += str(file.selection._replace(side=None, spans=file.spans if len(file.spans) > 1 else ()))
    elif not isinstance(file, NoAudio):
        raise CrossvoiceError(f"Recording {recording.id!r} is not in a file. Save its audio before the table.")
    return row | {label_column(name): value for name, value in recording.labels.items()}
