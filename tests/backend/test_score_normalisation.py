import numpy as np
import pytest

from crossvoice.backend.score_normalisation import METHODS, ImpostorScores, normalise

NEAREST = 4
rng = np.random.default_rng(0)
SCORES = rng.normal(size=(5, 6))
EVIDENCE = ImpostorScores(
    against_probes=rng.normal(size=(5, 14)),
    against_voiceprints=rng.normal(size=(14, 6)),
    between_impostors=rng.normal(size=(14, 14)),
    is_other=np.arange(5)[:, None] != np.arange(14) // 2,
    enrolment_conditions=np.arange(5) % 2,
    test_conditions=np.array([0, 1, 1, 0, 2, 0]),  # no impostor is in condition 2
    impostor_conditions=np.arange(14) % 2,
)


def by_definition(name, e, t):
    others = [i for i in range(14) if i // 2 != e]

    def among(condition):
        return [i for i in others if i % 2 == condition] or others

    def standard(values):
        return (SCORES[e, t] - np.mean(values)) / np.std(values)

    def distance(i):
        return sum(abs(EVIDENCE.between_impostors[i, p] - EVIDENCE.against_probes[e, p]) for p in others)

    z, tn = EVIDENCE.against_probes[e], EVIDENCE.against_voiceprints[:, t]
    return {
        "z": standard(z[others]),
        "h": standard(z[among(EVIDENCE.test_conditions[t])]),
        "t": standard(tn[others]),
        "ht": standard(tn[among(EVIDENCE.enrolment_conditions[e])]),
        "at": standard(tn[sorted(others, key=distance)[:NEAREST]]),
        "s": (standard(z[others]) + standard(tn[others])) / 2,
        "as": (standard(sorted(z[others])[-NEAREST:]) + standard(sorted(tn[others])[-NEAREST:])) / 2,
    }[name]


@pytest.mark.parametrize("name", METHODS)
def test_each_method_matches_its_definition_without_the_claimed_speaker(name):
    expected = [[by_definition(name, e, t) for t in range(6)] for e in range(5)]
    np.testing.assert_allclose(normalise(SCORES, METHODS[name], EVIDENCE, NEAREST), expected)
