"""No change to the code may alter the names in files unnoticed. Run this file to write layout.txt again."""

from pathlib import Path
from typing import Annotated, Literal, get_args, get_origin

import msgspec
import numpy as np
from numpy.typing import NDArray

from crossvoice.model.model import Model, Probe, Voiceprint

LAYOUT = Path(__file__).with_name("layout.txt")
ROOTS = {"model": Model, "probe": Probe, "voiceprint": Voiceprint}


def shape(kind):
    """A type as a file shows it, with no name of a class."""
    origin, members = get_origin(kind), get_args(kind)
    if origin is Annotated:
        return shape(members[0])
    if origin is Literal:
        return "|".join(sorted(map(repr, members)))
    if origin is tuple:
        return f"[{','.join(shape(each) for each in members if each is not ...)}]"
    if origin in (np.ndarray, NDArray):
        return "ndarray"
    if origin is dict:
        return "dict"
    if members:
        return "|".join(sorted(set(map(shape, members))))
    return "record" if issubclass(kind, msgspec.Struct) else kind.__name__


def layout(kind, place):
    """A line for every class of record that a value of this type can hold, at each place where it can be."""
    if get_origin(kind) or not (isinstance(kind, type) and issubclass(kind, msgspec.Struct)):
        for member in get_args(kind):
            yield from layout(member, place + "[]" * (get_origin(kind) is tuple))
        return
    config, fields = kind.__struct_config__, msgspec.structs.fields(kind)
    assert kind.__struct_encode_fields__ == kind.__struct_fields__
    assert config.tag is None or (config.tag_field == "kind" and not config.array_like)
    place += f"<{config.tag}>" if config.tag else ""
    shapes = [f"{field.name}:{shape(field.type)}" for field in fields]
    yield f"{place}  {' '.join(['in order', *shapes] if config.array_like else sorted(shapes))}"
    for position, field in enumerate(fields):
        yield from layout(field.type, f"{place}.{position if config.array_like else field.name}")


def stored_names():
    return sorted(line for root, kind in ROOTS.items() for line in layout(kind, root))


def test_files_have_the_names_that_they_had():
    assert stored_names() == LAYOUT.read_text(encoding="utf-8").splitlines(), "See Stored formats in architecture.md"


if __name__ == "__main__":
    LAYOUT.write_text("\n".join(stored_names()) + "\n", encoding="utf-8")
