"""What a reader should conclude from an evaluation, in a few sentences for each system."""

from collections.abc import Iterator, Sequence
from statistics import fmean

from crossvoice.metrics.analysis import Evaluation, SystemResults
from crossvoice.metrics.trial_key import Pair
from crossvoice.report.wording import (
    FEWEST_TRIALS,
    JUDGEMENTS,
    ROUGH,
    decimal,
    eer_in_words,
    is_rough,
    pair_name,
    percent,
)

CELLS_NAMED = 3
NOTABLE_CALIBRATION_LOSS = 0.1  # Judgement: bits of Cllr above the minimum, past which the reader is warned


def findings(evaluation: Evaluation) -> dict[str, list[str]]:
    """For each system's name, sentences on its pooled EER, its notable cells and its calibration."""
    baseline = evaluation.systems[0].name
    return {
        system.name: [
            _pooled(system, baseline),
            *_significant_cells(system, baseline),
            *_weak_cells(system),
            *_calibration(system),
        ]
        for system in evaluation.systems
    }


def worst_first(system: SystemResults) -> dict[Pair, float]:
    """The EER of each cell that has one, from the highest down."""
    eers = {pair: cell.rates.eer for pair, cell in system.cells.items() if cell.rates.eer is not None}
    return dict(sorted(eers.items(), key=lambda item: -item[1]))


def _pooled(system: SystemResults, baseline: str) -> str:
    rates, change = system.pooled.rates, system.pooled.change
    if rates.eer is None:
        return f"Error rates are undefined: {rates.targets:,} target and {rates.nontargets:,} non-target trials."
    sentence = f"Pooled EER is {eer_in_words(system.pooled)}"
    if change is None:
        return f"{sentence}."
    judgement = JUDGEMENTS[change.verdict]
    return f"{sentence}, {percent(change.absolute, signed=True)} points from {baseline}: {judgement}."


def _significant_cells(system: SystemResults, baseline: str) -> Iterator[str]:
    tested = {pair: cell.change for pair, cell in system.cells.items() if cell.change and cell.change.verdict}
    if len(system.cells) < 2 or not tested:
        return
    largest_first = sorted(tested, key=lambda pair: -abs(tested[pair].absolute))
    for verdict in ("worse", "better"):
        if pairs := [pair for pair in largest_first if tested[pair].verdict == verdict]:
            named = [f"{pair_name(pair)} ({percent(tested[pair].absolute, signed=True)})" for pair in pairs]
            share = f"{len(pairs)} of {len(tested)} cells"
            yield f"Significantly {verdict} than {baseline} in {share}: {_few(named)}."
    if all(change.verdict == "neither" for change in tested.values()):
        yield f"No cell differs significantly from {baseline}."


def _weak_cells(system: SystemResults) -> Iterator[str]:
    rough = {pair for pair, cell in system.cells.items() if is_rough(cell.rates)}
    if rough and len(system.cells) > 1:
        yield (
            f"Cells marked {ROUGH} ({len(rough)} of {len(system.cells)}) have under {FEWEST_TRIALS} target or "
            "non-target trials: too few for a measurement."
        )
    eers = {pair: eer for pair, eer in worst_first(system).items() if pair not in rough}
    if len(eers) < 2:
        return
    worst, *_, best = (f"{pair_name(pair)} at {eer_in_words(system.cells[pair])}" for pair in eers)
    yield f"The worst cell is {worst}; the best is {best}."
    matched = [eer for (enroll, test), eer in eers.items() if enroll == test]
    mismatched = [eer for (enroll, test), eer in eers.items() if enroll != test]
    if matched and mismatched:
        yield (
            f"Cells average {percent(fmean(matched))} % when the two conditions match, "
            f"and {percent(fmean(mismatched))} % when they do not."
        )


def _calibration(system: SystemResults) -> Iterator[str]:
    cllr, minimum = system.pooled.rates.cllr, system.pooled.rates.min_cllr
    if cllr is None or minimum is None or is_rough(system.pooled.rates):
        return
    if cllr - minimum > NOTABLE_CALIBRATION_LOSS:
        yield (
            f"Do not read these scores as likelihood ratios: Cllr is {decimal(cllr)}, "
            f"where calibration could reach {decimal(minimum)}."
        )


def _few(names: Sequence[str]) -> str:
    rest = len(names) - CELLS_NAMED
    return ", ".join(names[:CELLS_NAMED]) + (f" and {rest} more" if rest > 0 else "")
