"""Collecting and reporting the recordings whose audio cannot be used, while work on the others goes on."""

from collections.abc import Callable, Iterable, Sequence
from functools import partial
from typing import TypeVar

from crossvoice.errors import AudioError, CrossvoiceError
from crossvoice.runtime.parallel import parallel_map
from crossvoice.runtime.progress import note

T = TypeVar("T")
R = TypeVar("R")

_SHOWN = 20
_REMEDY = "Nothing was written. Finished work is cached: mend these, and run again. Or pass `skip_unusable=True`."


def attempt(function: Callable[[T], R], item: T) -> R | AudioError:
    """`function(item)`, or the `AudioError` that it raised."""
    try:
        return function(item)
    except AudioError as error:
        return AudioError(str(error))  # without the traceback, which holds on to the audio


def attempted(function: Callable[[T], R], recordings: Sequence[T], label: str) -> tuple[dict[int, R], list[str]]:
    """Map `function` in parallel. Return the results by position, and the messages of the recordings that failed."""
    outcomes = list(parallel_map(partial(attempt, function), recordings, label, anywhere=True))
    failures = list(dict.fromkeys(str(outcome) for outcome in outcomes if isinstance(outcome, AudioError)))
    return {i: outcome for i, outcome in enumerate(outcomes) if not isinstance(outcome, AudioError)}, failures


def report_unusable(messages: Iterable[str], *, skip: bool, finished: int | None = None) -> None:
    """Name the recordings that could not be used: in notes if they may be skipped, or else in a refusal.

    `finished` counts the recordings that succeeded. If it is 0, the refusal comes even with `skip`.
    """
    failures = sorted(set(messages))
    if failures and (not skip or finished == 0):
        more = [f"... and {len(failures) - _SHOWN:,} more."] * (len(failures) > _SHOWN)
        remedy = [_REMEDY] * (finished != 0)
        raise CrossvoiceError("\n".join([*failures[:_SHOWN], *more, *remedy]))
    for failure in failures:
        note(f"Skipped: {failure}")
