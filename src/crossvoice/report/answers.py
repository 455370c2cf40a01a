"""Comparisons, identifications and inspections, in words and as JSON."""

import math
from dataclasses import asdict
from typing import Any

from crossvoice.calibration.decision import FalseAcceptRate, OperatingPoint, described
from crossvoice.verification.comparison import Comparison, SpeechSummary
from crossvoice.verification.identification import Identification
from crossvoice.verification.inspection import Finding, Inspection


def comparison_record(result: Comparison) -> dict[str, Any]:
    """What `compare` and `verify` print as JSON."""
    headline = {"llr": result.llr, "log10_lr": result.log10_lr, "decision": result.decision}
    return {**headline, **asdict(result), "operating_point": _point(result.operating_point)}


def comparison_lines(result: Comparison) -> list[str]:
    """What `compare` and `verify` print in words."""
    return [
        f"Known:      {speech_in_words(result.known)}",
        f"Questioned: {speech_in_words(result.questioned)}",
        f"Evidence:   {ratio_in_words(result.llr)}",
        f"            LLR {result.llr:.2f}, log10 LR {result.log10_lr:.2f}",
        f"Decision:   {result.decision}, at {described(result.operating_point)} (LLR above {result.threshold:.2f})",
    ]


def identification_record(result: Identification) -> dict[str, Any]:
    """What `identify` prints as JSON."""
    return {**asdict(result), "operating_point": _point(result.operating_point)}


def identification_lines(result: Identification) -> list[str]:
    """What `identify` prints in words."""
    return [
        f"Questioned: {speech_in_words(result.questioned)}",
        f"Speaker:    {result.speaker or 'nobody'}, of {result.searched:,} enrolled, "
        f"at {described(result.operating_point)}",
        *(
            f"  LLR {candidate.llr:6.2f} (needs {candidate.threshold:.2f})  {candidate.speaker}"
            for candidate in result.candidates
        ),
    ]


def inspection_lines(result: Inspection) -> list[str]:
    """What `inspect` prints in words about a recording."""
    file = result.file
    return [
        f"Format:  {file.format}, {file.codec}, {file.rate:,} Hz, {_counted(file.channels, 'channel')}, "
        f"{file.seconds:.1f} s",
        f"SHA-256: {file.sha256}",
        *(line for finding in result.findings for line in _finding_lines(finding)),
    ]


def speech_in_words(side: SpeechSummary) -> str:
    """The amount and condition of speech, as in `12.3 s of speech, condition mic`."""
    clip_list = f" in {side.recordings} recordings" if side.recordings > 1 else ""
    return f"{side.seconds:.1f} s of speech{clip_list}, condition {side.condition}"


def ratio_in_words(llr: float) -> str:
    """The likelihood ratio as a statement about the recordings, never about who spoke, to two significant digits."""
    ratio = float(f"{math.exp(abs(llr)):.2g}")
    if ratio == 1:
        return "the recordings are about as likely if one speaker made them as if two did"
    favoured = "one speaker made them than if two did" if llr > 0 else "two speakers made them than if one did"
    return f"the recordings are {ratio:,.10g} times more likely if {favoured}"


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


def _point(point: OperatingPoint) -> dict[str, float]:
    return {"false_accept_rate": point.rate} if isinstance(point, FalseAcceptRate) else asdict(point)
