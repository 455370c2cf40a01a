"""JSON with one object on each line, or with one list of objects."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any, TypeVar

import msgspec

from crossvoice.corpus.limits import MAX_LIST_LINES
from crossvoice.corpus.text import Line, raw_lines, read_lines
from crossvoice.errors import CrossvoiceError

T = TypeVar("T")

JSON_SUFFIX = re.compile(r"\.jsonl?(\.gz)?$", re.IGNORECASE)


def first_object(path: Path) -> dict[str, Any]:
    """The first object of a JSON file, whatever its name (WeSpeaker's is `raw.list`). Empty for any other file."""
    if not JSON_SUFFIX.search(path.name) and not _start(path).startswith('{"'):
        return {}
    return next((item for _, item in json_objects(path)), {})


def json_objects(path: Path) -> Iterator[tuple[Line, dict[str, Any]]]:
    """Each object of a JSON file, with its line."""
    return json_items(path, dict[str, Any], "Give one JSON object on each line.")


def json_items(path: Path, kind: type[T], remedy: str) -> Iterator[tuple[Line, T]]:
    """One object at a time. Those of a list are numbered by their place in it."""
    decoder = msgspec.json.Decoder(kind, strict=False)
    for line in _listed(path) if _start(path).startswith("[") else read_lines(path):
        try:
            yield line, decoder.decode(line.text)
        except (msgspec.MsgspecError, RecursionError) as error:
            raise line.error(f"{error}. {remedy}") from None


def _start(path: Path) -> str:
    return next((line.text for line in read_lines(path, MAX_LIST_LINES)), "")


def _listed(path: Path) -> Iterator[Line]:
    try:
        items = msgspec.json.decode("".join(raw_lines(path, MAX_LIST_LINES)), type=list[msgspec.Raw])
    except (msgspec.MsgspecError, RecursionError) as error:
        raise CrossvoiceError(f"Cannot read {path}: {error}. Give a list of objects, or one on each line.") from None
    return (Line(path, number, bytes(item).decode(), "item") for number, item in enumerate(items, 1))
