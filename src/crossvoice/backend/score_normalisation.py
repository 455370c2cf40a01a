"""Score normalisation: (score - mean) / deviation, measured on impostors.

Every named method is Z-norm, T-norm or the mean of both, with its own choice of impostors.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Annotated, Literal

import numpy as np
from msgspec import Meta

from crossvoice.arrays import Bools, Floats, Ints
from crossvoice.runtime.records import Settings

FEWEST_IMPOSTORS = 2  # the fewest that have a standard deviation

_DEVIATION_FLOOR = 1e-6  # Judgement: keeps the result finite when all impostors score alike


class NormalisationSettings(Settings, frozen=True, kw_only=True):
    """Which score normalisation to use (Z-, H-, T-, HT-, AT-, S- or AS-norm), and with how many impostors."""

    method: Literal["none", "z", "h", "t", "ht", "at", "s", "as"] = "none"
    impostors: Annotated[int, Meta(ge=FEWEST_IMPOSTORS + 1)] = 200  # Judgement: the most speakers in a condition
    nearest: Annotated[int, Meta(ge=FEWEST_IMPOSTORS)] = 60  # Judgement: how many of them `at` and `as` keep


@dataclass(frozen=True)
class Method:
    """What a named score normalisation does."""

    z_norm: bool  # the voiceprint is scored against impostor probes
    t_norm: bool  # the probe is scored against impostor voiceprints
    # condition: impostors in the condition of the side they replace; highest: those that score highest;
    # alike: impostor voiceprints whose scores on the impostor probes are most like the claimed one's.
    impostors: Literal["all", "condition", "highest", "alike"] = "all"

    @property
    def needs_probes(self) -> bool:
        """Whether voiceprints must be scored against the impostors' probes."""
        return self.z_norm or self.impostors == "alike"


METHODS: Mapping[str, Method] = {
    "z": Method(True, False),
    "h": Method(True, False, "condition"),
    "t": Method(False, True),
    "ht": Method(False, True, "condition"),
    "at": Method(False, True, "alike"),
    "s": Method(True, True),
    "as": Method(True, True, "highest"),
}


@dataclass(frozen=True)
class ImpostorScores:
    """How the two sides of some trials score against the impostors."""

    against_probes: Floats  # [voiceprints, impostors], if the method needs probes
    against_voiceprints: Floats  # [impostors, probes], for T-norm
    between_impostors: Floats  # [impostor voiceprints, impostor probes], for `alike`
    is_other: Bools  # [voiceprints, impostors] false where the impostor is the claimed speaker
    enrolment_conditions: Ints  # [voiceprints]
    test_conditions: Ints  # [probes]
    impostor_conditions: Ints  # [impostors]


def normalise(scores: Floats, method: Method, impostors: ImpostorScores, nearest: int) -> Floats:
    """Normalised scores [voiceprints, probes]. With both Z-norm and T-norm, the two results are averaged."""
    highest = nearest if method.impostors == "highest" else None
    normalised = []
    if method.z_norm:
        normalised.append(_z_norm(scores, method, impostors, highest))
    if method.t_norm:
        normalised.append(_t_norm(scores, _impostor_voiceprints(method, impostors, nearest), impostors, highest))
    return np.asarray(sum(normalised) / len(normalised))


def _z_norm(scores: Floats, method: Method, impostors: ImpostorScores, highest: int | None) -> Floats:
    normalised = np.empty_like(scores)
    for condition in np.unique(impostors.test_conditions):
        allowed, probes = impostors.is_other, impostors.test_conditions == condition
        if method.impostors == "condition":
            allowed = _narrowed(allowed, impostors.impostor_conditions == condition)
        mean, deviation = _moments(impostors.against_probes, allowed, highest)
        normalised[:, probes] = (scores[:, probes] - mean[:, None]) / deviation[:, None]
    return normalised


def _t_norm(scores: Floats, allowed: Bools, impostors: ImpostorScores, highest: int | None) -> Floats:
    normalised = np.empty_like(scores)
    choices, choice_of = np.unique(np.packbits(allowed, axis=1), axis=0, return_inverse=True)
    for choice in range(len(choices)):
        voiceprints = np.flatnonzero(choice_of == choice)
        mean, deviation = _moments(impostors.against_voiceprints.T, allowed[voiceprints[0]], highest)
        normalised[voiceprints] = (scores[voiceprints] - mean) / deviation
    return normalised


def _impostor_voiceprints(method: Method, impostors: ImpostorScores, nearest: int) -> Bools:
    """[voiceprints, impostors] that may stand in for each claimed voiceprint."""
    if method.impostors == "condition":
        return _narrowed(impostors.is_other, impostors.enrolment_conditions[:, None] == impostors.impostor_conditions)
    if method.impostors == "alike":
        # City-block distance (Sturim and Reynolds, 2005), leaving out the claimed speaker's probes.
        pairs = zip(impostors.against_probes, impostors.is_other, strict=True)
        distances = np.array([np.abs(impostors.between_impostors - own) @ others for own, others in pairs])
        return _highest(-distances, impostors.is_other, nearest)
    return impostors.is_other


def _narrowed(allowed: Bools, wanted: Bools) -> Bools:
    """`allowed & wanted`, except in rows where too few impostors would be left."""
    both = allowed & wanted
    return np.where(both.sum(axis=1, keepdims=True) >= FEWEST_IMPOSTORS, both, allowed)


def _highest(values: Floats, allowed: Bools, count: int) -> Bools:
    masked = np.where(allowed, values, -np.inf)
    threshold = np.sort(masked, axis=1)[:, -min(count, values.shape[1]), None]
    return np.asarray((masked >= threshold) & allowed)


def _moments(scores: Floats, allowed: Bools, highest: int | None) -> tuple[Floats, Floats]:
    """The mean and deviation of each row's allowed scores, or of the highest of them."""
    used = _highest(scores, allowed, highest) if highest else allowed
    return scores.mean(axis=1, where=used), np.maximum(scores.std(axis=1, where=used), _DEVIATION_FLOOR)
