"""The names in files must not follow those in the code. Run this file to write layout.txt again."""

import json
from pathlib import Path
from typing import Annotated, Literal, get_args, get_origin

import msgspec
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.typing import NDArray

from crossvoice.arrays import Floats
from crossvoice.formats import names
from crossvoice.formats.names import Tagged, from_plain, places, stored_names, to_plain
from crossvoice.model.model import Model, Probe, Voiceprint
from crossvoice.runtime.records import Record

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


def layout():
    lines = []
    for root, kind in ROOTS.items():
        for place, record in places(kind):
            steps = (f"<{s.tag}>" if isinstance(s, Tagged) else "[]" if s is None else f".{s}" for s in place)
            fields = [f"{stored_names(record)[f.name]}:{shape(f.type)}" for f in msgspec.structs.fields(record)]
            listed = ["in order", *fields] if record.__struct_config__.array_like else sorted(fields)
            lines.append(f"{root}{''.join(steps)}  {' '.join(listed)}")
    return sorted(lines)


def test_files_have_the_names_that_they_had():
    assert layout() == LAYOUT.read_text(encoding="utf-8").splitlines(), "See Stored formats in docs/architecture.md"


def test_every_stored_record_is_of_a_form_that_can_be_renamed():
    for record in {record for kind in ROOTS.values() for _, record in places(kind)}:
        config = record.__struct_config__
        assert record.__struct_encode_fields__ == record.__struct_fields__
        assert config.tag is None or (config.tag_field == "kind" and not config.array_like)
    assert all(kept.keys() <= set(record.__struct_fields__) for record, kept in names.FIELDS.items())


class Leaf(Record, frozen=True, tag="leaf", tag_field="kind"):
    mean: Floats
    count: int = 0


class Twig(Leaf, frozen=True, tag="twig"):
    pass


class Pair(Record, frozen=True, array_like=True):
    first: Leaf | Twig | None
    second: int


class Tree(Record, frozen=True):
    left: tuple[Pair, ...]
    right: Leaf | Twig


@pytest.fixture(scope="module")
def renamed():
    """As if two fields and two tags had changed places, and a field of a base class had a new name."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setitem(names.FIELDS, Tree, {"left": "right", "right": "left"})
        patch.setitem(names.FIELDS, Leaf, {"count": "n"})
        patch.setitem(names.TAGS, Leaf, "twig")
        patch.setitem(names.TAGS, Twig, "leaf")
        yield


def test_a_line_keeps_the_stored_name_of_a_field_a_tag_or_a_tensor(renamed):
    tree = Tree((Pair(Twig(np.ones(1), 3), 4), Pair(None, 5)), Leaf(np.ones(1), 6))
    assert to_plain(tree, lambda place, _: place) == {
        "right": [[{"kind": "leaf", "mean": "right.0.first.mean", "n": 3}, 4], [None, 5]],
        "left": {"kind": "twig", "mean": "left.mean", "n": 6},
    }


LEAVES = st.one_of(st.builds(kind, st.just(np.ones(1)), st.integers(0, 9)) for kind in (Leaf, Twig))
PAIRS = st.lists(st.builds(Pair, st.none() | LEAVES, st.integers(0, 9)), max_size=3).map(tuple)


@given(st.builds(Tree, PAIRS, LEAVES))
def test_renamed_records_come_back_as_they_were(renamed, tree):
    stored = json.dumps(to_plain(tree, lambda _, array: array.tolist()))
    assert repr(from_plain(json.loads(stored), Tree, lambda _, values: np.array(values))) == repr(tree)


if __name__ == "__main__":
    LAYOUT.write_text("\n".join(layout()) + "\n", encoding="utf-8")
