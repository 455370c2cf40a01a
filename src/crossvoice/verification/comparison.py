"""Is the questioned recording the known speaker?"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from crossvoice.formats.model import ModelOrPath, model_of
from crossvoice.model.model import Model, Probe, Voiceprint
from crossvoice.verification.clips import Clip, Clips, ProbedClip, clip_list, probe_clips
from crossvoice.verification.decision import DEFAULT_POINT, OperatingPoint, threshold
from crossvoice.verification.repeats import file_fingerprints, is_repeat

_STRANGER_LLR = -2.5


@dataclass(frozen=True)
class SpeechSummary:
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
    known: SpeechSummary
    questioned: SpeechSummary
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
    known: Sequence[ProbedClip]
    questioned: ProbedClip
    voiceprint: Voiceprint
    has_outliers: bool  # whether the known recordings do not all sound alike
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
    *heard, test = probe_clips(model, [*clip_list(known), questioned])
    # A file given twice is not twice the evidence.
    enrolled = list({each.source.fingerprint(): each for each in heard}.values())
    odd = outlier_warnings(model, enrolled, [])
    warnings = [*(warning for each in (*enrolled, test) for warning in each.warnings), *odd]
    probes = [recording.probe for recording in enrolled]
    fingerprints = {fingerprint for recording in enrolled for fingerprint in file_fingerprints(recording.source)}
    if repeated := is_repeat(test, fingerprints, probes):
        warnings.append(
            f"Both sides come from the recording {test.source.name}, which makes the evidence far too strong."
        )
    (voiceprint,) = model.enrol([probes], [None])
    comparison = score_comparison(model, voiceprint, probes, test.probe, at, warnings)
    return Case(model, enrolled, test, voiceprint, bool(odd), repeated, comparison)


def outlier_warnings(model: Model, heard: Sequence[ProbedClip], earlier: Sequence[Probe]) -> list[str]:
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


def score_comparison(
    model: Model,
    voiceprint: Voiceprint,
    enrolled: Sequence[Probe],
    probe: Probe,
    at: OperatingPoint,
    warnings: Sequence[str],
) -> Comparison:
    """Compare a voiceprint, which was made from `enrolled`, with a probe."""
    calibrator = model.required_calibrator
    scores = model.score([voiceprint], [probe])
    llr, (low, high) = scores.llrs().item(), (end.item() for end in scores.interval())
    needed = threshold(at, calibrator, voiceprint, probe)
    if needed >= calibrator.bounds.highest:
        warnings = [*warnings, "This operating point asks for more evidence than the model can ever give."]
    return Comparison(
        llr,
        (low, high),
        needed,
        at,
        summarise_speech(model, enrolled),
        summarise_speech(model, [probe]),
        tuple(warnings),
    )


def summarise_speech(model: Model, probes: Sequence[Probe]) -> SpeechSummary:
    conditions = sorted({model.condition_of(probe) for probe in probes})
    return SpeechSummary("+".join(conditions), sum(probe.seconds for probe in probes), len(probes))
