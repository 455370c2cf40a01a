"""Which of many speakers, if any, is in a recording?"""

import heapq
from dataclasses import dataclass

import numpy as np

from crossvoice.calibration.decision import OperatingPoint
from crossvoice.formats.gallery import GalleryFile
from crossvoice.model.identity import ModelIdentity
from crossvoice.model.model import Model, Voiceprint
from crossvoice.verification.clips import ProbedClip
from crossvoice.verification.comparison import SpeechSummary, summarise_speech
from crossvoice.verification.known_strangers import KEPT_OUT, KnownStrangers

_PAGE = 2048  # voiceprints that are read and scored at a time


@dataclass(frozen=True)
class Candidate:
    """An enrolled speaker, with the evidence that a searched recording is theirs.

    >>> gallery = cv.Gallery("voices.db")
    >>> enrolled = gallery.enroll("ana", "ana-1.opus")
    >>> gallery.identify("ben.opus").candidates[0].llr < 0
    True
    """

    speaker: str
    llr: float  # natural log
    threshold: float  # the LLR to exceed in this pair of conditions, for a search of this size
    interval: tuple[float, float]  # 95 %, of `llr`


@dataclass(frozen=True)
class Identification:
    """Which enrolled speaker is in a recording, if any is.

    >>> gallery = cv.Gallery("voices.db")
    >>> enrolled = gallery.enroll("ana", "ana-1.opus")
    >>> gallery.identify("ana-2.opus").speaker, gallery.identify("ben.opus").speaker
    ('ana', None)
    """

    speaker: str | None  # None means nobody
    candidates: tuple[Candidate, ...]  # the best first
    searched: int  # speakers
    operating_point: OperatingPoint
    questioned: SpeechSummary
    warnings: tuple[str, ...]
    model: ModelIdentity


def identify(model: Model, file: GalleryFile, test: ProbedClip, at: OperatingPoint, top: int) -> Identification:
    """Search voiceprints a page at a time. The best is named only if it passes its threshold."""
    kept = max(top, 2)
    best: list[tuple[float, str, Voiceprint]] = []
    searched = 0
    for page in file.voiceprints(_PAGE):
        names, searched = list(page), searched + len(page)
        llrs = model.llrs(list(page.values()), [test.probe])[:, 0]
        leaders = [(float(llrs[i]), names[i], page[names[i]]) for i in np.argsort(-llrs)[:kept]]
        best = heapq.nlargest(kept, best + leaders, key=lambda leader: leader[0])
    candidates: list[Candidate] = []
    kept_out = False
    for llr, name, voiceprint in best:
        needed = model.thresholds([voiceprint], [test.probe], at, candidates=searched).item()
        if not candidates and llr > needed:
            needed = max(needed, KnownStrangers.to(name, file).threshold(model, voiceprint, test.probe, at, searched))
            kept_out = llr <= needed
        low, high = model.score([voiceprint], [test.probe]).interval()
        candidates.append(Candidate(name, llr, needed, (low.item(), high.item())))
    passing = [candidate.speaker for candidate in candidates if candidate.llr > candidate.threshold]
    speaker = candidates[0].speaker if passing and passing[0] == candidates[0].speaker else None
    warnings = test.warnings
    if kept_out:
        warnings.append(KEPT_OUT)
    if speaker and len(passing) > 1:
        warnings.append(f"{passing[1]!r} also passes the threshold: the two may be hard to tell apart.")
    return Identification(
        speaker,
        tuple(candidates[:top]),
        searched,
        at,
        summarise_speech(model, [test.probe]),
        tuple(warnings),
        model.identity,
    )
