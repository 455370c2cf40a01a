"""Coverage of EER intervals, and false alarms and power of verdicts, on scores whose true EER is known.

Usage: python benchmarks/bootstrap_coverage.py
"""

from dataclasses import dataclass
from statistics import NormalDist, fmean

import numpy as np

from crossvoice.metrics.analysis import KeyedScores, analyse
from crossvoice.metrics.trial_key import ConditionLabels, TrialKey

# Shares of a score's variance. The rest belongs to the single trial.
TARGET_SPEAKER = 0.4
NONTARGET_SPEAKER = 0.15  # on each side
NONTARGET_PAIR = 0.3
SYSTEMS_SHARE = 0.5  # of every one of these


@dataclass(frozen=True)
class Scenario:
    speakers: int
    eer: float
    conditions: int = 3
    targets_per_speaker: int = 6  # in each cell, where every ordered pair of speakers has one non-target


@dataclass(frozen=True)
class Outcome:
    coverage: float  # of cells, by the interval of the EER
    difference_coverage: float  # of cells, by the interval of a difference
    false_alarms: float  # of tables that mark any cell, for two equally good systems
    pooled_false_alarms: float
    power: float  # of cells marked worse, for a system with twice the EER


def simulated_trial_key(scenario: Scenario) -> TrialKey:
    pairs = np.indices((scenario.speakers, scenario.speakers)).reshape(2, -1)
    pairs = pairs.repeat(np.where(pairs[0] == pairs[1], scenario.targets_per_speaker, 1), axis=1)
    enroll, test, trial = np.indices((scenario.conditions, scenario.conditions, pairs.shape[1])).reshape(3, -1)
    conditions = tuple((str(number),) for number in range(scenario.conditions))
    speakers = pairs[:, trial]
    return TrialKey(
        speakers[0] == speakers[1], speakers, ConditionLabels(conditions, enroll), ConditionLabels(conditions, test)
    )


def unit_noise(trial_key: TrialKey, count: int, rng: np.random.Generator) -> np.ndarray:
    """Standard normal for every trial, and alike for trials that share a speaker."""
    first, second = trial_key.speakers
    own, lure = rng.normal(size=(2, count))
    pair = rng.normal(size=(count, count))[np.minimum(first, second), np.maximum(first, second)]
    single = rng.normal(size=len(first))
    targets = TARGET_SPEAKER**0.5 * own[first] + (1 - TARGET_SPEAKER) ** 0.5 * single
    nontargets = (
        NONTARGET_SPEAKER**0.5 * (lure[first] + lure[second])
        + NONTARGET_PAIR**0.5 * pair
        + (1 - 2 * NONTARGET_SPEAKER - NONTARGET_PAIR) ** 0.5 * single
    )
    return np.where(trial_key.is_target, targets, nontargets)


def simulate(scenario: Scenario, *, experiments: int, resamples: int, seed: int = 0) -> Outcome:
    rng, trial_key = np.random.default_rng(seed), simulated_trial_key(scenario)
    true_eers = {"baseline": scenario.eer, "equal": scenario.eer, "worse": 2 * scenario.eer}
    outcomes = []
    for experiment in range(experiments):
        shared = SYSTEMS_SHARE**0.5 * unit_noise(trial_key, scenario.speakers, rng)
        systems = {}
        for name, eer in true_eers.items():
            noise = shared + (1 - SYSTEMS_SHARE) ** 0.5 * unit_noise(trial_key, scenario.speakers, rng)
            systems[name] = KeyedScores(noise - 2 * NormalDist().inv_cdf(eer) * trial_key.is_target, trial_key)
        baseline, equal, worse = analyse(systems, resamples=resamples, seed=experiment).systems
        outcomes.append(
            (
                coverage([cell.eer_interval for cell in baseline.cells.values()], scenario.eer),
                coverage([cell.change.interval for cell in worse.cells.values()], scenario.eer),
                any(cell.change.verdict != "neither" for cell in equal.cells.values()),
                equal.pooled.change.verdict != "neither",
                fmean(cell.change.verdict == "worse" for cell in worse.cells.values()),
            )
        )
    return Outcome(*np.mean(outcomes, axis=0))


def coverage(intervals: list[tuple[float, float]], truth: float) -> float:
    return fmean(low <= truth <= high for low, high in intervals)


def main() -> None:
    print("| Speakers | Cells | True EER | EER covered | Difference covered | False alarm, any cell ", end="")
    print("| False alarm, pooled | Doubled EER found |\n" + "|---:" * 8 + "|")
    for scenario in (
        Scenario(10, 0.1),
        Scenario(20, 0.1),
        Scenario(40, 0.002),
        Scenario(40, 0.02),
        Scenario(40, 0.1),
        Scenario(40, 0.2, conditions=5),
    ):
        outcome = simulate(scenario, experiments=400, resamples=200)
        shares = " | ".join(f"{100 * share:.1f} %" for share in (scenario.eer, *vars(outcome).values()))
        print(f"| {scenario.speakers} | {scenario.conditions**2} | {shares} |", flush=True)


if __name__ == "__main__":
    main()
