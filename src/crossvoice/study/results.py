"""What a study found."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from crossvoice.metrics.analysis import Evaluation, SystemResults
from crossvoice.study.runner import Detections
from crossvoice.study.settings import LeftOut, Study, Sweep, Value
from crossvoice.study.splits import Splits
from crossvoice.study.synthesis import MeanDistance
from crossvoice.transcript.transcription import WordErrors


@dataclass(frozen=True)
class Point:
    """One system's results in a sweep. A swept value's `change` is from the system as the study declares it."""

    results: SystemResults
    distance: MeanDistance | None


@dataclass(frozen=True)
class SweepResults:
    """The results at each swept value, and those of the systems that are shown beside them."""

    sweep: Sweep
    points: Mapping[Value, Point]
    beside: Mapping[str, Point]


@dataclass(frozen=True)
class LeftOutResults:
    """A system trained with and without a condition, on the trials that have it on either side."""

    left_out: LeftOut
    trained_with: SystemResults
    trained_without: SystemResults


@dataclass(frozen=True)
class StudyResults:
    """What `run_study` found, from which its report and tables are made.

    >>> cv.run_study("study.toml", "results").sweeps
    ()
    """

    study: Study
    splits: Splits
    evaluation: Evaluation
    microphones: Evaluation | None  # the baseline system, with each microphone in the place of a system
    sweeps: tuple[SweepResults, ...]
    left_out: tuple[LeftOutResults, ...]
    detections: Mapping[str, Detections]  # of the systems that chose between conditions
    word_errors: Mapping[str, Sequence[WordErrors]]  # of each speech recogniser
