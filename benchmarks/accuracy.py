"""A system's EER in % on every protocol, then by sex, by collection and by seconds of speech.

python benchmarks/accuracy.py BENCHMARK SYSTEM [PROTOCOL...]

SYSTEM is `built-in`, a model file, or an ONNX encoder that is scored by cosine. It is given no label of any
recording, and one that it refuses scores 0. A protocol's EER is the mean over its collections.
"""

import sys
from functools import partial
from pathlib import Path

import numpy as np

import crossvoice
from crossvoice.backend.vectors import length_normalise
from crossvoice.frontend.extraction import extract
from crossvoice.metrics.bootstrap import draw_speakers, resampled_eers
from crossvoice.metrics.significance import ResampledEer, eer_interval
from crossvoice.metrics.trial_key import trial_key_of
from crossvoice.runtime.failures import attempted

PROTOCOLS = "wild", "one-side", "both-sides", "mismatch", "effort"
SECONDS = 1, 2, 4, 8, 16
RESAMPLES = 500
COSINE_THRESHOLD = 0.6  # a fixed threshold that is often used with CAM++


class ByModel:
    def __init__(self, model):
        self.model, self.front_ends = model, model.front_ends

    def scores(self, enrolled, tested):
        enrolled, tested = (self.model.probe(side, [None] * len(side)) for side in (enrolled, tested))
        return self.model.llrs(self.model.enrol([[probe] for probe in enrolled], [None] * len(enrolled)), tested)


class ByCosine:
    def __init__(self, embedder):
        self.embedder, self.front_ends = embedder, [embedder.front_end]

    def scores(self, enrolled, tested):
        enrolled, tested = (
            length_normalise(self.embedder.embed([seen for (seen,) in side])) for side in (enrolled, tested)
        )
        return enrolled @ tested.T


class Protocol:
    def __init__(self, folder):
        self.trials = crossvoice.read_trials(folder / "trials.txt")
        enroll, test = (crossvoice.read_corpus(folder / f"{part}.csv") for part in ("enroll", "test"))
        self.enrolled, self.tested = enroll.locate(self.trials.enroll_ids), test.locate(self.trials.test_ids)
        self.speakers = trial_key_of(self.trials, enroll, test).speakers
        self.draws = draw_speakers(self.speakers.max() + 1, RESAMPLES, seed=0)

    def labels(self, name):
        """[2, trials] of the enrolment and the test."""
        sides = (self.enrolled, self.trials.enroll), (self.tested, self.trials.test)
        return np.array([np.array([each.labels.get(name, "") for each in side])[rows] for side, rows in sides])

    def scores(self, system, chosen, test_seconds=None):
        """[trials], of which only the `chosen` are scored."""

        def heard(recording, excerpt):
            return extract(recording.source, system.front_ends, recording.wording, excerpt=excerpt)

        def side(recordings, rows, excerpt):
            wanted = np.unique(rows[chosen])
            usable, _ = attempted(partial(heard, excerpt=excerpt), [recordings[i] for i in wanted], "Listening")
            return wanted[list(usable)], list(usable.values())

        rows, enrolled = side(self.enrolled, self.trials.enroll, None)
        columns, tested = side(self.tested, self.trials.test, test_seconds)
        matrix = np.zeros((len(self.enrolled), len(self.tested)))
        matrix[np.ix_(rows, columns)] = system.scores(enrolled, tested)
        return matrix[self.trials.enroll, self.trials.test]

    def eer(self, scores, chosen):
        """With its 95 % interval over speakers."""
        collections, key = self.labels("population")[1], self.trials.is_target
        parts = [chosen & (collections == name) for name in np.unique(collections[chosen & key])]
        parts = [rows for rows in parts if not key[rows].all()]
        eer = np.mean([crossvoice.error_rates(scores[rows], key[rows]).eer for rows in parts])
        draws = [resampled_eers(scores[rows], key[rows], self.speakers[:, rows], self.draws) for rows in parts]
        speakers, targets = len(np.unique(self.speakers[0, chosen & key])), int((chosen & key).sum())
        low, high = eer_interval(ResampledEer(eer, np.nanmean(draws, axis=0), speakers, targets))
        return f"{100 * eer:.1f} ({100 * low:.1f} to {100 * high:.1f})"


def report(system, folder):
    protocol = Protocol(folder)
    everything = np.ones(len(protocol.trials), bool)
    scores, sexes = protocol.scores(system, everything), protocol.labels("sex")
    parts = {"all": everything} | {f"sex {sex}": (sexes == sex).all(axis=0) for sex in "fm"}
    if folder.name == "wild":
        collections = protocol.labels("population")[1]
        parts |= {name: collections == name for name in np.unique(collections)}
    for name, chosen in parts.items():
        print(f"{folder.name}, {name}: {protocol.eer(scores, chosen)}", flush=True)
    if isinstance(system, ByCosine):
        collections, key, accepted = (
            protocol.labels("population")[1],
            protocol.trials.is_target,
            scores > COSINE_THRESHOLD,
        )
        rows = [collections == name for name in np.unique(collections)]
        false_accepts, hits = (np.mean([accepted[own & kind].mean() for own in rows]) for kind in (~key, key))
        print(f"{folder.name}, above {COSINE_THRESHOLD}: false accepts {false_accepts:.1%}, misses {1 - hits:.1%}")
    if folder.name == "mismatch":  # the only protocol whose tests are long enough to cut
        enrolled_in, tested_in = protocol.labels("condition")
        for condition in "mic", "landline":
            chosen = (enrolled_in == "mic") & (tested_in == condition)
            for seconds in SECONDS:
                eer = protocol.eer(protocol.scores(system, chosen, seconds), chosen)
                print(f"{folder.name}, mic to {seconds} s of {condition}: {eer}", flush=True)


def system_called(name):
    if name.endswith(".onnx"):
        return ByCosine(crossvoice.embedder_of(encoder=name))
    return ByModel(crossvoice.load_model(None if name == "built-in" else name))


if __name__ == "__main__":
    system = system_called(sys.argv[2])
    for name in sys.argv[3:] or PROTOCOLS:
        report(system, Path(sys.argv[1]) / name)
