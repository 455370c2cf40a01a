"""One comparison as a page for a forensic reader. It gives evidence and its limits, and no verdict."""

import math
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from crossvoice.arrays import Bools, Floats
from crossvoice.audio.file import AudioFile
from crossvoice.report.answers import ratio_in_words
from crossvoice.report.page import write_page
from crossvoice.report.plots import Estimate, tippett_plot
from crossvoice.report.wording import is_rough
from crossvoice.verification.clips import ProbedClip
from crossvoice.verification.comparison import Case


@dataclass(frozen=True)
class Propositions:
    """The hypotheses and the relevant population of a case, in the user's words. The report names any left out.

    >>> stated = cv.Propositions(same="The caller is Ana.", different="The caller is another adult.")
    """

    same: str | None = None
    different: str | None = None
    population: str | None = None


@dataclass(frozen=True)
class _Check:
    subject: str
    inside: bool | None  # None if it could not be checked
    detail: str


def write_case_report(
    path: Path | str, case: Case, propositions: Propositions | None = None, *, overwrite: bool = False
) -> None:
    """Write a case from `examine` as one self-contained HTML page, with the user's `propositions`.

    >>> cv.write_case_report("case.html", cv.examine("ana-1.opus", "ana-2.opus"))
    """
    model, result, calibrator = case.model, case.comparison, case.model.required_calibrator
    pair = int(case.voiceprint.conditions.argmax()), int(case.questioned.probe.conditions.argmax())
    trials, own_pair = calibrator.similar_trials(*pair, min(result.known.seconds, result.questioned.seconds))
    llrs = calibrator.bounds.apply(calibrator.llrs[trials])
    checks = _checks(case, trials, llrs, own_pair)
    write_page(
        "case",
        Path(path),
        {"tippett": tippett_plot(llrs, calibrator.is_target[trials], marked=Estimate(result.llr, result.interval))},
        overwrite=overwrite,
        figure_files=False,
        title="Voice comparison",
        propositions=propositions or Propositions(),
        result=result,
        evidence=ratio_in_words(result.llr),
        interval=[end / math.log(10) for end in result.interval],
        limits=[end / math.log(10) for end in (calibrator.bounds.lowest, calibrator.bounds.highest)],
        recordings=[_recording("Known", clip) for clip in case.known] + [_recording("Questioned", case.questioned)],
        checks=checks,
        inside=all(check.inside is not False for check in checks),
        pair=" → ".join(model.conditions[condition] for condition in pair) if own_pair else None,
        rates=(rates := calibrator.rates(trials)),
        rough=is_rough(rates),
        model=model,
        calibrator=calibrator,
    )


def _recording(role: str, clip: ProbedClip) -> dict[str, object]:
    source = clip.source
    file = source if isinstance(source, AudioFile) else None
    return {
        "role": role,
        # The folder is left out: a report travels, and the examiner's paths are no part of the case.
        "name": f"{file.path.name}{file.selection}" if file else Path(source.name).name,
        "file": file and file.describe(),
        "fingerprint": source.fingerprint(),
        "selected": bool(file and file.spans),
        "clip": clip,
        "spans": ", ".join(f"{start:.1f}\N{EN DASH}{end:.1f}" for start, end in _speech_spans(clip)),
    }


def _speech_spans(clip: ProbedClip) -> list[list[float]]:
    """The stretches of speech, leaving out pauses of under a second."""
    breaks = np.flatnonzero(clip.spans[1:, 0] - clip.spans[:-1, 1] >= 1)
    return list(
        np.column_stack([clip.spans[np.append(0, breaks + 1), 0], clip.spans[np.append(breaks, -1), 1]]).tolist()
    )


def _checks(case: Case, trials: Bools, llrs: Floats, own_pair: bool) -> list[_Check]:
    """Each way in which the case could lie outside what was validated."""
    calibrator, result, clips = case.model.required_calibrator, case.comparison, [*case.known, case.questioned]
    shortest, seconds = float(calibrator.seconds.min()), min(result.known.seconds, result.questioned.seconds)
    weight = case.model.weights([case.voiceprint], [case.questioned.probe]).item()
    return [
        _Check(
            "Pair of conditions",
            own_pair,
            "There are enough validation trials in it." if own_pair else "It has too few validation trials of its own.",
        ),
        _Check(
            "Sound of the recordings",
            not any(clip.unfamiliar for clip in clips),
            "Each sounds like a known condition."
            if weight == 1
            else f"For sound unlike the known conditions, the log ratio was multiplied by {weight:.2f}.",
        ),
        _Check(
            "Amount of speech",
            seconds >= shortest,
            f"The shorter side has {seconds:.1f} s. Validation went down to {shortest:.1f} s.",
        ),
        _Check("One talker in each recording", *_talkers(clips)),
        _Check(
            "One known speaker",
            not case.has_outliers,
            "The known recordings do not all sound alike." if case.has_outliers else "No known recording stands out.",
        ),
        _Check(
            "Separate recordings",
            not case.repeated,
            "One recording is on both sides."
            if case.repeated
            else "No file, nor an exact copy of one, is on both sides.",
        ),
        _Check(
            "Size of the result",
            bool(llrs.min() <= result.llr <= llrs.max()),
            f"Validation trials ran from {llrs.min() / math.log(10):.2f} to {llrs.max() / math.log(10):.2f} in "
            "log10 LR.",
        ),
    ]


def _talkers(clips: list[ProbedClip]) -> tuple[bool | None, str]:
    if any(clip.two_talkers for clip in clips):
        return False, "A recording seems to hold two."
    if any(clip.two_talkers is None for clip in clips):
        return None, "A recording is too short to check: listen to it."
    return True, "No second talker was detected. The check can miss one: listen."
