"""How numbers and labels are written, alike in the terminal, in figures and on pages."""

from crossvoice.metrics.analysis import Result
from crossvoice.metrics.error_rates import ErrorRates
from crossvoice.metrics.significance import Change, Interval, Verdict
from crossvoice.metrics.trial_key import Pair

UNDEFINED = "n/a"
ROUGH = "~"
FEWEST_TRIALS = 30  # Judgement: with fewer of either kind, one trial moves an error rate by over 3 points
MARKS: dict[Verdict | None, str] = {"better": "▼ ", "worse": "▲ ", "neither": "", None: ""}
JUDGEMENTS: dict[Verdict | None, str] = {
    "better": "significantly better",
    "worse": "significantly worse",
    "neither": "not a significant difference",
    None: "not tested for significance",
}


def decimal(value: float | None) -> str:
    """A number to three decimal places, or `n/a`."""
    return UNDEFINED if value is None else f"{value:.3f}"


def percent(fraction: float | None, *, signed: bool = False) -> str:
    """A fraction in percent to two decimal places, without the % sign, or `n/a`."""
    return UNDEFINED if fraction is None else f"{100 * fraction:{'+' if signed else ''}z.2f}"


def span(interval: Interval | None, *, signed: bool = False) -> str:
    """An interval in percent, or nothing."""
    return " to ".join(percent(end, signed=signed) for end in interval) if interval else ""


def marked_change(change: Change | None) -> str:
    """Points of EER, behind a triangle if the change is significant."""
    return MARKS[change.verdict] + percent(change.absolute, signed=True) if change else UNDEFINED


def is_rough(rates: ErrorRates) -> bool:
    """Whether the figures come from too few trials to be a measurement."""
    return 0 < min(rates.targets, rates.nontargets) < FEWEST_TRIALS


def eer_figure(rates: ErrorRates) -> str:
    """The EER in percent: `4.17`, or `~4` if it is rough."""
    return f"{ROUGH}{100 * (rates.eer or 0):.0f}" if is_rough(rates) else percent(rates.eer)


def cost_figure(cost: float | None, rates: ErrorRates) -> str:
    """A DCF or Cllr among these rates: `0.312`, or `~0.3` if it is rough."""
    return f"{ROUGH}{cost:.1f}" if cost is not None and is_rough(rates) else decimal(cost)


def too_few(rates: ErrorRates) -> str:
    """The count of the scarcer kind of trial, as in `only 4 target trials`."""
    count, kind = min((rates.targets, "target"), (rates.nontargets, "non-target"), key=lambda counted: counted[0])
    return f"only {count} {kind} trial{'s' * (count > 1)}"


def eer_in_words(result: Result) -> str:
    """The EER in percent, followed by its interval or by a warning that it has too few trials."""
    doubt = f"{too_few(result.rates)}: too few to measure it" if is_rough(result.rates) else span(result.eer_interval)
    return f"{eer_figure(result.rates)} %" + (f" ({doubt})" if doubt else "")


def pair_name(pair: Pair) -> str:
    """`landline → mobile`: enrolled in the first, tested in the second."""
    return " → ".join("/".join(condition) for condition in pair)
