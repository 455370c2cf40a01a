"""Between records, in the code's names, and plain data, in the names that files have.

A record is stored under the names of its fields, or in their order if it is `array_like`, and with its tag if it has
one. No class or module is named. tests/formats/layout.txt lists every stored name, so a rename fails a test until a
line here keeps the old one.
"""

from collections.abc import Callable, Hashable
from dataclasses import dataclass
from functools import cache
from typing import Any, TypeVar, cast, get_args, get_origin

import msgspec
import numpy as np
from numpy.typing import NDArray

T = TypeVar("T")

# Where a file's name is not the code's. An entry holds for the subclasses too.
FIELDS: dict[type, dict[str, str]] = {}  # as in `Recogniser: {"name_in_code": "name_in_files"}`
TAGS: dict[type, str] = {}  # as in `Plda: "tag-in-files"`, for that class alone

_TAG_FIELD = "kind"


@dataclass(frozen=True)
class Tagged:
    """A step that keeps, of the records at one place, those with this stored tag."""

    tag: object


Place = tuple[str | int | Tagged | None, ...]  # the way to some plain data: stored names, positions, None for any item


def to_plain(value: Any, store: Callable[[str, NDArray[Any]], object] | None = None, place: str = "") -> Any:
    """Dicts, lists and scalars. Each array stays, or gives way to what `store` makes of its dotted place and of it."""

    def plain(name: object, part: Any) -> Any:
        return to_plain(part, store, f"{place}.{name}" if place else str(name))

    if isinstance(value, msgspec.Struct):
        kind = type(value)
        fields = {stored: plain(stored, getattr(value, name)) for name, stored in stored_names(kind).items()}
        if kind.__struct_config__.array_like:
            return list(fields.values())
        return {_TAG_FIELD: tag, **fields} if (tag := _stored_tag(kind)) else fields
    if isinstance(value, tuple | list):
        return [plain(*each) for each in enumerate(value)]
    return store(place, value) if store and isinstance(value, np.ndarray) else value


def from_plain(plain: Any, kind: type[T], array: Callable[[type, Any], NDArray[Any]]) -> T:
    """A record of this `kind` from plain data, which is used up. `array` fetches each array from what stands for it."""
    renamed = _renamed(cast("Hashable", kind))
    for record, node in [(record, node) for place, record in renamed for node in _found(plain, place)]:
        names = stored_names(record).items()
        node.update({name: node.pop(stored) for name, stored in names if name != stored and stored in node})
        if tag := record.__struct_config__.tag:
            node[_TAG_FIELD] = tag
    return msgspec.convert(plain, kind, dec_hook=array)


@cache
def stored_names(record: type[msgspec.Struct]) -> dict[str, str]:
    """The stored name of each field, by its name in the code."""
    kept = {name: stored for base in reversed(record.__mro__) for name, stored in FIELDS.get(base, {}).items()}
    return {name: kept.get(name, name) for name in record.__struct_fields__}


@cache
def places(kind: Any) -> list[tuple[Place, type[msgspec.Struct]]]:
    """Every class of record that a value of this type can hold, with each place where it can be."""
    if get_origin(kind) or not (isinstance(kind, type) and issubclass(kind, msgspec.Struct)):
        step = (None,) if get_origin(kind) is tuple else ()
        return [((*step, *place), record) for member in get_args(kind) for place, record in places(member)]
    own: Place = (Tagged(tag),) if (tag := _stored_tag(kind)) else ()
    found = [(own, kind)]
    for position, field in enumerate(msgspec.structs.fields(kind)):
        key = position if kind.__struct_config__.array_like else stored_names(kind)[field.name]
        found += [((*own, key, *place), record) for place, record in places(field.type)]
    return found


def _stored_tag(record: type[msgspec.Struct]) -> object:
    return TAGS.get(record, record.__struct_config__.tag)


@cache
def _renamed(kind: Hashable) -> list[tuple[Place, type[msgspec.Struct]]]:
    """Only these records are visited in Python, which keeps a search of very many voiceprints fast."""
    return [
        (place, record)
        for place, record in places(kind)
        if not record.__struct_config__.array_like and (record in TAGS or FIELDS.keys() & record.__mro__)
    ]


def _found(plain: Any, place: Place) -> list[Any]:
    """Every part of plain data that is at this place."""
    nodes = [plain]
    for step in place:
        if step is None:
            nodes = [item for node in nodes for item in node]
        elif isinstance(step, Tagged):
            nodes = [node for node in nodes if node[_TAG_FIELD] == step.tag]
        else:
            nodes = [part for node in nodes if (part := node[step]) is not None]
    return nodes
