"""Whether a model's validation trials cover a case. Each point is one function, and a case must meet them all."""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from crossvoice.arrays import Bools
from crossvoice.model.repeats import file_fingerprints
from crossvoice.verification.comparison import Case

FEWEST_SPEAKERS = 20  # Judgement: the errors of fewer speakers say little of the next one's
FEWEST_TRIALS = 30  # Judgement: of each kind. With fewer, one trial moves an error rate by over 3 points
_DURATION_FACTOR = 2  # Judgement: trials within this factor of a case's speech are of about its length
_BANDWIDTHS = (
    "two wide-band recordings",
    "a wide-band and a narrow-band (telephone) recording",
    "two narrow-band (telephone) recordings",
)

_Outcome = tuple[bool | None, str]
_BORROWED = False, "A reference population has no same-speaker trials to show this."


@dataclass(frozen=True)
class ValidationPoint:
    """One thing that must hold before a case counts as validated.

    >>> point = cv.validate(cv.examine("ana-1.opus", "ana-2.opus")).points[0]
    >>> point.subject, point.met
    ('Reference data', False)
    """

    subject: str
    met: bool | None  # None if it is left to the examiner's ear
    detail: str  # in plain sentences


@dataclass(frozen=True)
class Validation:
    """How far the model's validation trials cover a case. It is `validated` if no point is `unmet`.

    >>> cv.validate(cv.examine("ana-1.opus", "ana-1.opus")).unmet[-1].subject
    'Separate recordings'
    """

    points: tuple[ValidationPoint, ...]

    @property
    def unmet(self) -> tuple[ValidationPoint, ...]:
        """The points that the case fails."""
        return tuple(point for point in self.points if point.met is False)

    @property
    def validated(self) -> bool:
        """Whether the case fails no point."""
        return not self.unmet


def validate(case: Case) -> Validation:
    """Check a case from `examine` against the trials that its model was validated on, as the report does.

    >>> cv.validate(cv.examine("ana-1.opus", "ana-2.opus")).validated  # the built-in model has no data for a case
    False
    """
    borrowed = _OF_TRIALS if case.model.population else ()
    outcomes = {subject: _BORROWED if check in borrowed else check(case) for subject, check in _POINTS.items()}
    return Validation(tuple(ValidationPoint(subject, *outcome) for subject, outcome in outcomes.items()))


def similar_trials(case: Case) -> tuple[Bools, str | None]:
    """The validation trials most like a case, and their pair of conditions in words if it is the case's own."""
    pair = int(case.voiceprint.conditions.argmax()), int(case.questioned.probe.conditions.argmax())
    trials, own_pair = case.model.required_calibrator.similar_trials(*pair, _shorter_side(case))
    return trials, " → ".join(case.model.conditions[number] for number in pair) if own_pair else None


def _reference_data(case: Case) -> _Outcome:
    training, remedy = case.model.training, "Calibrate it on speakers and recordings like the case's."
    if case.model.identity.built_in:
        return False, f"No reference data was given for this case: the built-in calibration is a general one. {remedy}"
    if training.reference is None:
        return False, f"The model does not record its reference data. {remedy}"
    if training.reference.is_training_corpus:
        return (
            False,
            f"No reference data was given for this case: the model is calibrated on its training corpus. {remedy}",
        )
    if case.model.population:
        return False, (
            "The reference population has one recording of each person, so the same-speaker trials are those of "
            "another calibration, adjusted to it. Calibrate on speakers with two or more sessions each."
        )
    if any(training.reference.holds(file_fingerprints(clip.source)) for clip in case.clips):
        return False, "A recording of the case is among the reference data. Calibrate without its speaker."
    if shared := training.reference.speakers_in_training:
        return False, f"{shared} of the reference speakers are named in the training corpus, which flatters the model."
    return True, f"The model was calibrated on {training.calibration_corpus}, apart from its training."


def _real_speech(case: Case) -> _Outcome:
    training = case.model.training
    if training.reference is None and training.calibration_corpus != training.corpus:
        return False, "The model does not record whether its validation speech was real or simulated."
    if (training.reference or training).simulated:
        return False, "Some or all of the validation speech went through simulated channels, not real ones."
    return True, "No validation recording is marked as simulated."


def _speakers(case: Case) -> _Outcome:
    speakers = case.model.required_calibrator.target_speakers
    return speakers >= FEWEST_SPEAKERS, f"Same-speaker trials come from {_of_needed(speakers)}."


def _sessions(case: Case) -> _Outcome:
    if case.model.required_calibrator.across_sessions:
        return True, "Each same-speaker trial compares two sessions."
    return False, "Same-speaker trials may be from one session, which makes ratios too strong for other days."


def _conditions(case: Case) -> _Outcome:
    calibrator, conditions, tested = case.model.required_calibrator, case.model.conditions, case.questioned.condition
    counts = {
        enrolled: _scarcer_kind(case, calibrator.in_pair(conditions.index(enrolled), conditions.index(tested)))
        for enrolled in sorted({clip.condition for clip in case.known})
    }
    enrolled, (count, counted) = min(counts.items(), key=lambda item: item[1])
    return count >= FEWEST_TRIALS, f"The detected conditions, {enrolled} → {tested}, have {counted}."


def _bandwidth(case: Case) -> _Outcome:
    reference = case.model.training.reference
    if reference is None or (speakers := reference.speakers_by_narrow_sides) is None:
        return False, "The model does not record the bandwidth of its validation speech."
    narrow_sides = {clip.probe.narrow_band + case.questioned.probe.narrow_band for clip in case.known}
    scarcest = min(narrow_sides, key=speakers.__getitem__)
    covered = f"The validation speech has such pairs from {_of_needed(speakers[scarcest])}."
    return speakers[scarcest] >= FEWEST_SPEAKERS, f"The case has {_BANDWIDTHS[scarcest]}. {covered}"


def _duration(case: Case) -> _Outcome:
    seconds, lengths, (trials, _) = _shorter_side(case), case.model.required_calibrator.seconds, similar_trials(case)
    own = f"The shorter side has {seconds:.1f} s of speech."
    if seconds < (shortest := float(lengths[trials].min())):
        return False, f"{own} Validation went down to only {shortest:.1f} s."
    least, most = seconds / _DURATION_FACTOR, seconds * _DURATION_FACTOR
    count, counted = _scarcer_kind(case, trials & (least <= lengths) & (lengths <= most))
    return count >= FEWEST_TRIALS, f"{own} Lengths from {least:.1f} to {most:.1f} s have {counted}."


def _sound(case: Case) -> _Outcome:
    if any(clip.unfamiliar for clip in case.clips):
        return (
            False,
            "A recording is unlike the validation speech in its noise, clipping, bandwidth or spectrum.",
        )
    return True, "No recording is unlike the validation speech in its noise, clipping, bandwidth or spectrum."


def _size(case: Case) -> _Outcome:
    calibrator, (trials, _) = case.model.required_calibrator, similar_trials(case)
    llrs = calibrator.bounds.apply(calibrator.llrs[trials])
    low, high = llrs.min() / math.log(10), llrs.max() / math.log(10)
    met = bool(low <= case.comparison.log10_lr <= high)
    return met, f"It lies {'within' if met else 'outside'} the trials' log10 ratios, from {low:.2f} to {high:.2f}."


def _one_talker(case: Case) -> _Outcome:
    if any(clip.two_talkers for clip in case.clips):
        return False, "A recording seems to hold two talkers."
    if any(clip.two_talkers is None for clip in case.clips):
        return None, "A recording is too short to check: listen to it."
    return True, "No second talker was detected. The check can miss one: listen."


def _one_known_speaker(case: Case) -> _Outcome:
    if case.has_outliers:
        return False, "The known recordings do not all sound alike."
    return True, "No known recording stands out."


def _separate(case: Case) -> _Outcome:
    if case.repeated:
        return False, "One recording is on both sides."
    return True, "No recording, nor a detected copy of one, is on both sides."


_POINTS: dict[str, Callable[[Case], _Outcome]] = {
    "Reference data": _reference_data,
    "Real speech": _real_speech,
    "Number of speakers": _speakers,
    "Separate sessions": _sessions,
    "Pair of conditions": _conditions,
    "Bandwidth": _bandwidth,
    "Amount of speech": _duration,
    "Sound of the recordings": _sound,
    "Size of the result": _size,
    "One talker in each recording": _one_talker,
    "One known speaker": _one_known_speaker,
    "Separate recordings": _separate,
}
_OF_TRIALS = _real_speech, _speakers, _sessions, _conditions, _bandwidth, _duration, _size


def _shorter_side(case: Case) -> float:
    return min(case.comparison.known.seconds, case.comparison.questioned.seconds)


def _scarcer_kind(case: Case, trials: Bools) -> tuple[int, str]:
    """The number of same-speaker or of different-speaker trials, whichever is less, and both in words."""
    targets = int(np.count_nonzero(trials & case.model.required_calibrator.is_target))
    nontargets = int(np.count_nonzero(trials)) - targets
    needed = f", where {FEWEST_TRIALS} of each are needed" if min(targets, nontargets) < FEWEST_TRIALS else ""
    return min(targets, nontargets), f"{targets:,} same-speaker and {nontargets:,} different-speaker trials{needed}"


def _of_needed(speakers: int) -> str:
    needed = f", where {FEWEST_SPEAKERS} are needed" if speakers < FEWEST_SPEAKERS else ""
    return f"{speakers or 'no'} speaker{'s' * (speakers > 1)}{needed}"
