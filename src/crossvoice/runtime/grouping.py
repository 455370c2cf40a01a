"""Sorting items into groups."""

from collections.abc import Callable, Hashable, Iterable
from typing import TypeVar

import numpy as np

from crossvoice.arrays import Ints

T = TypeVar("T")
K = TypeVar("K", bound=Hashable)


def by_key(items: Iterable[T], key: Callable[[T], K]) -> dict[K, list[T]]:
    """The items under each key, in the order that they came."""
    groups: dict[K, list[T]] = {}
    for item in items:
        groups.setdefault(key(item), []).append(item)
    return groups


def grouped(items: Iterable[T], key: Callable[[T], Hashable]) -> list[list[T]]:
    """The groups of `by_key` without their keys."""
    return list(by_key(items, key).values())


def numbered(keys: Iterable[Hashable]) -> Ints:
    """A number for each key, counted from 0 in order of first appearance. Equal keys share one."""
    numbers: dict[Hashable, int] = {}
    return np.array([numbers.setdefault(key, len(numbers)) for key in keys])
