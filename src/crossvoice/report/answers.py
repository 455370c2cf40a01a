"""Comparisons, identifications and inspections, in words and as JSON."""

from dataclasses import asdict
from typing import Any

from crossvoice.calibration.decision import FalseAcceptRate, OperatingPoint, described
from crossvoice.model.identity import ModelIdentity
from crossvoice.report.evidence import evidence_in_words, log_figures, ratio_figures, support_in_words
from crossvoice.verification.comparison import Comparison, SpeechSummary
from crossvoice.verification.identification import Identification
from crossvoice.verification.inspection import Finding, Inspection
from crossvoice.verification.validation import Validation


def comparison_record(result: Comparison) -> dict[str, Any]:
    """What `compare` and `verify` print as JSON."""
    headline = {"llr": result.llr, "log10_lr": result.log10_lr, "decision": result.decision}
    supported = {"log10_interval": result.log10_interval, "support": support_in_words(result.interval)}
    return {**headline, **supported, **asdict(result), "operating_point": point_record(result.operating_point)}


def comparison_lines(result: Comparison) -> list[str]:
    """What `compare` and `verify` print in words."""
    return [
        f"Known:      {speech_in_words(result.known)}",
        f"Questioned: {speech_in_words(result.questioned)}",
        f"Evidence:   {evidence_in_words(result.interval)}",
        f"            likelihood ratio {ratio_figures(result.llr, result.interval)}",
        f"            LLR {log_figures(result.llr, result.interval)}, "
        f"log10 LR {log_figures(result.log10_lr, result.log10_interval)}",
        f"Decision:   {result.decision}, at {described(result.operating_point)} (needs over {result.threshold:.2f})",
        *identity_lines(result.model),
    ]


def validation_record(validation: Validation) -> dict[str, Any]:
    """What `compare` adds to its JSON when it writes a report."""
    return {"validated": validation.validated, **asdict(validation)}


def validation_lines(validation: Validation) -> list[str]:
    """What `compare` adds in words when it writes a report."""
    if validation.validated:
        return ["Validation: the validation trials cover this case on every point that was checked"]
    unmet = (f"  {point.subject}. {point.detail}" for point in validation.unmet)
    return ["Validation: this result is not validated for the case", *unmet]


def identity_lines(model: ModelIdentity, width: int = 12) -> list[str]:
    """The model and its calibration, after a label of this `width`."""
    return [f"{'Model:':{width}}{model.model_in_words}", f"{'':{width}}{model.calibration_in_words}"]


def identification_record(result: Identification) -> dict[str, Any]:
    """What `identify` prints as JSON."""
    return {**asdict(result), "operating_point": point_record(result.operating_point)}


def identification_lines(result: Identification) -> list[str]:
    """What `identify` prints in words."""
    return [
        f"Questioned: {speech_in_words(result.questioned)}",
        f"Speaker:    {result.speaker or 'nobody'}, of {result.searched:,} enrolled, "
        f"at {described(result.operating_point)}",
        *(
            f"  LLR {candidate.llr:z6.2f} (95 % interval {candidate.interval[0]:z5.2f} to "
            f"{candidate.interval[1]:z5.2f}, needs {candidate.threshold:.2f})  {candidate.speaker}"
            for candidate in result.candidates
        ),
        *identity_lines(result.model),
    ]


def inspection_lines(result: Inspection) -> list[str]:
    """What `inspect` prints in words about a recording."""
    file = result.file
    return [
        f"Format:  {file.format}, {file.codec}, {file.rate:,} Hz, {_counted(file.channels, 'channel')}, "
        f"{file.seconds:.1f} s",
        f"SHA-256: {file.sha256}",
        *(line for finding in result.findings for line in _finding_lines(finding)),
        *identity_lines(result.model, width=9),
    ]


def speech_in_words(side: SpeechSummary) -> str:
    """The amount and condition of speech, as in `12.3 s of speech, condition mic`."""
    clip_list = f" in {side.recordings} recordings" if side.recordings > 1 else ""
    return f"{side.seconds:.1f} s of speech{clip_list}, condition {side.condition}"


def _finding_lines(finding: Finding) -> list[str]:
    if finding.refusal:
        return [finding.name, f"  Unusable:  {finding.refusal}"]
    return [
        finding.name,
        f"  Bandwidth: {'narrow (telephone)' if finding.bandwidth == 'narrow' else 'wide'}",
        f"  Speech:    {finding.seconds:.1f} s, from {finding.speech[0][0]:.1f} to {finding.speech[-1][1]:.1f} s",
        f"  Condition: {finding.condition} (probability {finding.condition_probability:.2f})",
        *(f"  Warning:   {warning}" for warning in finding.warnings),
    ]


def _counted(count: int, noun: str) -> str:
    return f"{count} {noun}{'s' * (count != 1)}"


def point_record(point: OperatingPoint) -> dict[str, float]:
    """An operating point as JSON gives it."""
    return {"false_accept_rate": point.rate} if isinstance(point, FalseAcceptRate) else asdict(point)
