"""Is the questioned recording the known speaker?"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from crossvoice.formats.model import ModelOrPath, model_of
from crossvoice.model.model import Model, Probe, Voiceprint
from crossvoice.verification.clips import Clip, Clips, Heard, hear, several
from crossvoice.verification.decision import DEFAULT_POINT, OperatingPoint, threshold
from crossvoice.verification.repeats import file_fingerprints, is_repeat

# Student's t at 97.5 %, by the jackknife's degrees of freedom: it has from 4 to 8 groups of speakers.
_T_95 = {3: 3.182, 4: 2.776, 5: 2.571, 6: 2.447, 7: 2.365}
_STRANGER_LLR = -2.5


@dataclass(frozen=True)
class Side:
    """The known or the questioned speech."""

    condition: str  # detected; `a+b` for recordings in several
    seconds: float  # of speech
    recordings: int


@dataclass(frozen=True)
class Comparison:
    llr: float  # natural log of p(recordings | same speaker) / p(recordings | different speakers)
    interval: tuple[float, float]  # 95 %, for what the calibration's few speakers leave unknown
    threshold: float  # the LLR to exceed at the operating point
    operating_point: OperatingPoint
    known: Side
    questioned: Side
    warnings: tuple[str, ...]

    @property
    def log10_lr(self) -> float:
        return self.llr / math.log(10)

    @property
    def accepted(self) -> bool:
        return self.llr > self.threshold

    @property
    def decision(self) -> Literal["accept", "reject"]:
        return "accept" if self.accepted else "reject"


@dataclass(frozen=True)
class Case:
    """A comparison with everything that went into it, for a report."""

    model: Model
    known: Sequence[Heard]
    questioned: Heard
    voiceprint: Voiceprint
    odd_ones: bool  # whether the known recordings do not all sound alike
    repeated: bool  # whether the questioned recording is one of them
    comparison: Comparison


def compare(
    known: Clips, questioned: Clip, *, model: ModelOrPath = None, at: OperatingPoint = DEFAULT_POINT
) -> Comparison:
    """Weigh whether `questioned` is the speaker of `known`, with the built-in model unless one is given."""
    return examine(known, questioned, model=model, at=at).comparison


def examine(known: Clips, questioned: Clip, *, model: ModelOrPath = None, at: OperatingPoint = DEFAULT_POINT) -> Case:
    """`compare`, keeping what a report needs."""
    model = model_of(model)
    *heard, test = hear(model, [*several(known), questioned])
    # A file given twice is not twice the evidence.
    enrolled = list({each.source.fingerprint(): each for each in heard}.values())
    odd = odd_ones(model, enrolled, [])
    warnings = [*(warning for each in (*enrolled, test) for warning in each.warnings), *odd]
    probes = [recording.probe for recording in enrolled]
    fingerprints = {fingerprint for recording in enrolled for fingerprint in file_fingerprints(recording.source)}
    if repeated := is_repeat(test, fingerprints, probes):
        warnings.append(
            f"Both sides come from the recording {test.source.name}, which makes the evidence far too strong."
        )
    (voiceprint,) = model.enrol([probes], [None])
    comparison = weigh(model, voiceprint, probes, test.probe, at, warnings)
    return Case(model, enrolled, test, voiceprint, bool(odd), repeated, comparison)


def odd_ones(model: Model, heard: Sequence[Heard], earlier: Sequence[Probe]) -> list[str]:
    """A warning for each recording that does not sound like the speaker's others."""
    probes = [*(each.probe for each in heard), *earlier]
    if len(probes) < 2:
        return []
    others = model.enrol([probes[:i] + probes[i + 1 :] for i in range(len(heard))], [None] * len(heard))
    llrs = model.llrs(others, probes[: len(heard)]).diagonal()
    return [
        f"{each.source.name} does not sound like the speaker's other recordings."
        for each, llr in zip(heard, llrs, strict=True)
        if llr < _STRANGER_LLR
    ]


def weigh(
    model: Model,
    voiceprint: Voiceprint,
    enrolled: Sequence[Probe],
    probe: Probe,
    at: OperatingPoint,
    warnings: Sequence[str],
) -> Comparison:
    """Compare a voiceprint, which was made from `enrolled`, with a probe."""
    validation = model.calibrated
    scores, reach = model.score([voiceprint], [probe]), _T_95[len(validation.replicates) - 1]
    low, llr, high = (scores.llrs(standard_errors).item() for standard_errors in (-reach, 0, reach))
    needed = threshold(at, validation, voiceprint, probe)
    if needed >= validation.bounds.highest:
        warnings = [*warnings, "This operating point asks for more evidence than the model can ever give."]
    return Comparison(llr, (low, high), needed, at, side_of(model, enrolled), side_of(model, [probe]), tuple(warnings))


def side_of(model: Model, probes: Sequence[Probe]) -> Side:
    conditions = sorted({model.condition_of(probe) for probe in probes})
    return Side("+".join(conditions), sum(probe.seconds for probe in probes), len(probes))
