"""Whether a recording sounds like the others that are said to be of its speaker."""

from collections.abc import Sequence

from crossvoice.model.model import Model, Probe
from crossvoice.runtime.parallel import batches

_STRANGER_LLR = -2.5  # Judgement: below this against the speaker's other recordings, a recording draws a warning

_BATCH = 16  # a batch is scored as a matrix, of which only the diagonal is wanted


def are_outliers(model: Model, probes: Sequence[Probe], others: Sequence[Sequence[Probe]]) -> list[bool]:
    """For each probe, whether it seems to be of another speaker than its group in `others`."""
    found: list[bool] = []
    for tested, groups in zip(batches(probes, _BATCH), batches(others, _BATCH), strict=True):
        llrs = model.llrs(model.enrol(groups, [None] * len(groups)), tested).diagonal()
        found += (llrs < _STRANGER_LLR).tolist()
    return found
