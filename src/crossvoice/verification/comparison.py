"""Is the questioned recording the known speaker?"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import compress
from typing import Literal

from crossvoice.calibration.decision import DEFAULT_POINT, OperatingPoint
from crossvoice.formats.model import ModelOrPath, model_of
from crossvoice.model.identity import ModelIdentity
from crossvoice.model.model import Model, Probe, Voiceprint
from crossvoice.model.outliers import are_outliers
from crossvoice.model.repeats import file_fingerprints, is_repeat
from crossvoice.verification.clips import Clip, Clips, ProbedClip, clip_list, probe_clips
from crossvoice.verification.known_strangers import KEPT_OUT


@dataclass(frozen=True)
class SpeechSummary:
    """How much speech one side of a comparison has, and in what condition.

    >>> cv.compare(["ana-1.opus#0-10", "ana-1.opus#10-20"], "ben.opus").known.recordings
    2
    """

    condition: str  # detected; `a+b` for recordings in several
    seconds: float  # of speech
    recordings: int  # how many


@dataclass(frozen=True)
class Comparison:
    """The evidence that two sides are one speaker, with its `decision` and `accepted`, and the `model` that gave it.

    The evidence is `llr` with its `interval`, or in base 10 `log10_lr` with its `log10_interval`.

    >>> result = cv.compare("ana-1.opus", "ana-2.opus")
    >>> result.log10_lr > 0, result.accepted
    (True, True)
    """

    llr: float  # natural log of p(recordings | same speaker) / p(recordings | different speakers)
    interval: tuple[float, float]  # 95 %, for what the calibration's few speakers leave unknown
    threshold: float  # the LLR to exceed at the operating point
    operating_point: OperatingPoint
    known: SpeechSummary
    questioned: SpeechSummary
    warnings: tuple[str, ...]
    model: ModelIdentity

    @property
    def log10_lr(self) -> float:
        """The base-10 logarithm of the likelihood ratio."""
        return self.llr / math.log(10)

    @property
    def log10_interval(self) -> tuple[float, float]:
        """The 95 % interval of `log10_lr`."""
        return self.interval[0] / math.log(10), self.interval[1] / math.log(10)

    @property
    def accepted(self) -> bool:
        """Whether the LLR exceeds the threshold."""
        return self.llr > self.threshold

    @property
    def decision(self) -> Literal["accept", "reject"]:
        """`accept` if the LLR exceeds the threshold, and otherwise `reject`."""
        return "accept" if self.accepted else "reject"


@dataclass(frozen=True)
class Case:
    """A comparison with everything that went into it, for a report.

    >>> cv.examine("ana-1.opus", "ana-1.opus").repeated
    True
    """

    model: Model
    known: Sequence[ProbedClip]
    questioned: ProbedClip
    voiceprint: Voiceprint
    has_outliers: bool  # whether the known recordings do not all sound alike
    repeated: bool  # whether the questioned recording is one of them
    comparison: Comparison
    fingerprints: tuple[str, ...]  # of the known recordings and the questioned one, as they were when compared

    @property
    def clips(self) -> list[ProbedClip]:
        """The known recordings, and then the questioned one."""
        return [*self.known, self.questioned]


def compare(
    known: Clips, questioned: Clip, *, model: ModelOrPath = None, at: OperatingPoint = DEFAULT_POINT
) -> Comparison:
    """Weigh whether the `Clip` `questioned` is of the speaker in `known`, which is one clip or a list of them.

    `model` is a model or its path, or None for your default, and `at` sets the threshold of the decision. Nothing is
    cached. Raises `AudioError` for an unusable clip, and `CrossvoiceError` if the model is not calibrated.

    >>> cv.compare("ana-1.opus", "ana-2.opus").decision, cv.compare("ana-1.opus", "ben.opus").decision
    ('accept', 'reject')
    """
    return examine(known, questioned, model=model, at=at).comparison


def examine(known: Clips, questioned: Clip, *, model: ModelOrPath = None, at: OperatingPoint = DEFAULT_POINT) -> Case:
    """As `compare`, with the same arguments and errors, but it keeps all that `write_case_report` needs.

    >>> cv.examine("ana-1.opus", "ana-2.opus").comparison.accepted
    True
    """
    model = model_of(model)
    *given, test = probe_clips(model, [*clip_list(known), questioned])
    # A file given twice is not twice the evidence.
    distinct = {clip.source.fingerprint(): clip for clip in given}
    enrolled, compared = list(distinct.values()), (*distinct, test.source.fingerprint())

    outliers = outlier_warnings(model, enrolled, [])
    warnings = [*(warning for clip in (*enrolled, test) for warning in clip.warnings), *outliers]
    probes = [recording.probe for recording in enrolled]
    fingerprints = {fingerprint for recording in enrolled for fingerprint in file_fingerprints(recording.source)}
    if repeated := is_repeat(test.source, test.probe, fingerprints, probes):
        warnings.append(
            f"Both sides come from the recording {test.source.name}, which makes the evidence far too strong."
        )

    (voiceprint,) = model.enrol([probes], [None])
    comparison = score_comparison(model, voiceprint, probes, test.probe, at, warnings)
    return Case(model, enrolled, test, voiceprint, bool(outliers), repeated, comparison, compared)


def outlier_warnings(model: Model, clips: Sequence[ProbedClip], earlier: Sequence[Probe]) -> list[str]:
    """A warning for each recording that does not sound like the speaker's others."""
    probes = [*(clip.probe for clip in clips), *earlier]
    if len(probes) < 2:
        return []
    others = [probes[:i] + probes[i + 1 :] for i in range(len(clips))]
    return [
        f"{clip.source.name} does not sound like the speaker's other recordings."
        for clip in compress(clips, are_outliers(model, probes[: len(clips)], others))
    ]


def score_comparison(
    model: Model,
    voiceprint: Voiceprint,
    enrolled: Sequence[Probe],
    probe: Probe,
    at: OperatingPoint,
    warnings: Sequence[str],
    least_threshold: float = -math.inf,
) -> Comparison:
    """Compare a voiceprint, which was made from `enrolled`, with a probe. A gallery may raise the threshold."""
    calibrator = model.required_calibrator
    scores = model.score([voiceprint], [probe])
    llr, (low, high) = scores.llrs().item(), (end.item() for end in scores.interval())
    needed = model.thresholds([voiceprint], [probe], at).item()
    if needed >= calibrator.bounds.highest:
        warnings = [*warnings, "This operating point asks for more evidence than the model can ever give."]
    if needed < llr <= least_threshold:
        warnings = [*warnings, KEPT_OUT]
    return Comparison(
        llr,
        (low, high),
        max(needed, least_threshold),
        at,
        summarise_speech(model, enrolled),
        summarise_speech(model, [probe]),
        tuple(warnings),
        model.identity,
    )


def summarise_speech(model: Model, probes: Sequence[Probe]) -> SpeechSummary:
    """The conditions and the total speech of these recordings."""
    conditions = sorted({model.condition_of(probe) for probe in probes})
    return SpeechSummary("+".join(conditions), sum(probe.seconds for probe in probes), len(probes))
