"""A likelihood ratio in words and figures. Its interval goes with it, and no words claim more than that supports."""

import math
from decimal import ROUND_CEILING, ROUND_FLOOR, ROUND_HALF_EVEN, Context, Decimal

Interval = tuple[float, float]

# Judgement: the least ratio for each word, from the greatest down.
VERBAL_SCALE = {
    1_000_000: "extremely strong",
    10_000: "very strong",
    1000: "strong",
    100: "moderately strong",
    10: "moderate",
    2: "weak",
}


def evidence_in_words(interval: Interval) -> str:
    """What an LLR's interval says of the recordings, never of who spoke. It goes by the end that is nearer to 0."""
    low, high = interval
    if low <= 0 <= high:
        return "inconclusive, as the 95 % interval includes a ratio of 1, which favours neither one speaker nor two"
    ratio = _least_ratio(interval)
    how_much = f"at least {ratio:,f} times more likely" if ratio > 1 else "more likely, though perhaps barely,"
    favoured = "one speaker made them than if two did" if low > 0 else "two speakers made them than if one did"
    return f"the recordings are {how_much} if {favoured}"


def support_in_words(interval: Interval) -> str:
    """The verbal scale at the end of an LLR's interval that is nearer to 0, as in `weak support for one speaker`."""
    word = next((word for least, word in VERBAL_SCALE.items() if _least_ratio(interval) >= least), None)
    if word is None:
        return "no support for either proposition"
    return f"{word} support for {'one speaker' if interval[0] > 0 else 'two speakers'}"


def ratio_figures(llr: float, interval: Interval) -> str:
    """As in `300 (95 % interval 1/16 to 510)`. The ends are rounded outwards."""
    low, high = interval
    ends = (
        _ratio(low, ROUND_FLOOR if low > 0 else ROUND_CEILING),
        _ratio(high, ROUND_FLOOR if high < 0 else ROUND_CEILING),
    )
    return f"{_ratio(llr, ROUND_HALF_EVEN)} (95 % interval {' to '.join(ends)})"


def log_figures(value: float, interval: Interval) -> str:
    """A logarithm of the ratio with its interval, as in `2.48 (-1.20 to 2.70)`."""
    return f"{value:z.2f} ({interval[0]:z.2f} to {interval[1]:z.2f})"


def _least_ratio(interval: Interval) -> Decimal:
    return _two_digits(max(interval[0], -interval[1], 0), ROUND_FLOOR)


def _ratio(llr: float, rounding: str) -> str:
    size = _two_digits(abs(llr), rounding)
    return f"{'1/' if llr < 0 and size > 1 else ''}{size:,f}"


def _two_digits(llr: float, rounding: str) -> Decimal:
    return Context(prec=2, rounding=rounding).create_decimal(math.exp(llr)).normalize()
