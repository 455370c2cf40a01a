"""Which column of a trial list or score file holds what.

Kaldi       enroll test [target|nontarget]
VoxCeleb    [1|0] enroll test
NIST SRE    model segment side [targettype ...], or model sex segment:side, or any order under a header
"""

import re
from dataclasses import dataclass

import numpy as np

from crossvoice.arrays import Bools
from crossvoice.corpus.columns import Column, ListFile

ENROLL_NAMES = frozenset(
    {"modelid", "model", "enroll", "enrol", "enrollid", "enrolid", "enrollment", "enrolment", "enrollmentid"}
)
TEST_NAMES = frozenset({"segmentid", "segment", "test", "testid"})
SIDE_NAMES = frozenset({"side", "channel"})
KEY_NAMES = frozenset({"targettype", "label", "key", "target", "istarget"})
SCORE_NAMES = frozenset({"score", "llr"})

KEY_WORDS = {"target": True, "tgt": True, "nontarget": False, "non-target": False, "imp": False, "impostor": False}
KEYS = KEY_WORDS | {"1": True, "true": True, "0": False, "false": False}
_SIDES = {"a", "b"}
_SIDE_SUFFIX = re.compile(r":([ab])$", re.IGNORECASE)


@dataclass(frozen=True)
class Layout:
    """The position of each column of a trial list, from 0."""

    enroll: int
    test: int
    side: int | None = None
    key: int | None = None


def is_header(names: tuple[str, ...]) -> bool:
    """Whether a line names both ids, or a key and a score, and holds no value of either."""
    pairs = ((ENROLL_NAMES, TEST_NAMES), (KEY_NAMES, SCORE_NAMES))
    has_value = any(name == "nontarget" or name.isdecimal() for name in names)
    return not has_value and any(one & set(names) and other & set(names) for one, other in pairs)


def trial_columns(file: ListFile, columns: dict[int, Column]) -> tuple[Column, Column, Bools | None]:
    """The enrolment ids, the test ids with any side as `#a` or `#b`, and the key."""
    layout = _named_layout(file, columns) if file.header else _evident_layout(file, columns)
    test = columns[layout.test]
    if layout.side is not None:
        test = _with_sides(file, test, columns[layout.side])
    elif all(_SIDE_SUFFIX.search(id) for id in test.values):
        test = Column.merging([f"{id[:-2]}#{id[-1].lower()}" for id in test.values], test.codes)
    return columns[layout.enroll], test, None if layout.key is None else read_key(file, columns[layout.key])


def position_of(file: ListFile, names: frozenset[str]) -> int | None:
    """The position of the first column that the header calls by one of these names."""
    return next((position for position, name in enumerate(file.header) if name in names), None)


def read_key(file: ListFile, column: Column, keys: dict[str, bool] = KEYS) -> Bools:
    """Whether each row is a target trial. A value that `keys` lacks is refused."""
    _check_values(file, column, set(keys), "Write target or nontarget, or 1 or 0.")
    return np.array([keys[value.lower()] for value in column.values])[column.codes]


def _named_layout(file: ListFile, columns: dict[int, Column]) -> Layout:
    enroll, test = position_of(file, ENROLL_NAMES), position_of(file, TEST_NAMES)
    if enroll is None or test is None:
        raise file.first.error(f"Its columns are {', '.join(file.header)}. Name two of them enroll and test.")
    if (key := position_of(file, KEY_NAMES)) is None:  # under another name, its words still show it
        others = (at for at in columns if at not in (enroll, test))
        key = next((at for at in others if columns[at].values[0].lower() in KEY_WORDS), None)
    return Layout(enroll, test, position_of(file, SIDE_NAMES), key)


def _evident_layout(file: ListFile, columns: dict[int, Column]) -> Layout:
    at = list(columns)
    first = [columns[position].values[0].lower() for position in at]

    def holds_only(index: int, words: set[str]) -> bool:
        return all(value.lower() in words for value in columns[at[index]].values)

    both_keys_lead = bool(at) and set(columns[at[0]].values) == {"0", "1"}
    match first:
        case [_, second] if second not in KEY_WORDS and "nontarget" not in columns[at[1]].values:
            return Layout(*at)
        case [_, _, third] if third in KEY_WORDS:
            return Layout(at[0], at[1], key=at[2])
        case [start, _, end] if start in KEYS and end in KEYS:
            leads, trails = holds_only(0, set(KEYS)), holds_only(2, set(KEYS))
            if leads == trails:
                raise file.first.error("The key could be first or last. Add a header, such as: enroll test key")
            return Layout(at[1], at[2], key=at[0]) if leads else Layout(at[0], at[1], key=at[2])
        case [_, _, end] if end in KEYS:
            return Layout(at[0], at[1], key=at[2])
        case [_, "m" | "f", _] if holds_only(1, {"m", "f"}):
            return Layout(at[0], at[2])
        case [start, _, _] if start in KEYS and (both_keys_lead or not holds_only(2, _SIDES)):
            return Layout(at[1], at[2], key=at[0])
        case [_, _, "a" | "b"]:
            return Layout(*at)
        case [_, _, "a" | "b", key, *_] if key in KEYS:
            return Layout(*at[:4])
        case [_, "m" | "f", _, "a" | "b"]:
            return Layout(at[0], at[2], at[3])
        case [_, _, key, *_] if key in KEY_WORDS:
            return Layout(at[0], at[1], key=at[2])
    raise file.first.error(
        "It fits no layout of trials. Write `enroll-id test-id`, then target or nontarget (in a score file, "
        "the score), and put an id with spaces in double quotes."
    )


def _with_sides(file: ListFile, segments: Column, sides: Column) -> Column:
    _check_values(file, sides, _SIDES, "Write a or b for the side.")
    codes = segments.codes * len(sides.values) + sides.codes
    used = np.bincount(codes) > 0
    pairs = (divmod(code, len(sides.values)) for code in np.flatnonzero(used).tolist())
    ids = [f"{segments.values[segment]}#{sides.values[side].lower()}" for segment, side in pairs]
    return Column.merging(ids, (np.cumsum(used, dtype=np.int32) - 1)[codes])


def _check_values(file: ListFile, column: Column, allowed: set[str], remedy: str) -> None:
    for code, value in enumerate(column.values):
        if value.lower() not in allowed:
            raise file.line(int(np.argmax(column.codes == code))).error(f"{value!r} is out of place. {remedy}")
