"""Whether a model's likelihood ratios and default decisions hold, collection by collection.

python benchmarks/likelihood_ratios.py BENCHMARK MODEL [PROTOCOL...]

MODEL is `built-in` or a model file. It is given no label of any recording, and one that it refuses is rejected with an
LLR of 0. A protocol's figures are means over its collections. `wild+12` first calibrates the model on one unlabelled
recording each of 12 speakers of the collection, whose trials are left out; its figures are means over 3 such draws.
"""

import sys
from dataclasses import replace
from pathlib import Path

import numpy as np

import crossvoice
from crossvoice.frontend.extraction import extract
from crossvoice.runtime.failures import attempted

PROTOCOLS = "wild", "both-sides", "one-side", "wild+12", "mismatch", "effort"
DRAWS = 3


class Protocol:
    def __init__(self, folder, model):
        self.trials = crossvoice.read_trials(folder / "trials.txt")
        enroll, test = (crossvoice.read_corpus(folder / f"{part}.csv") for part in ("enroll", "test"))
        self.enrolled, self.tested = enroll.locate(self.trials.enroll_ids), test.locate(self.trials.test_ids)
        self.collections = np.array([test.labels.get("population", "all") for test in self.tested])[self.trials.test]
        sides = (self.enrolled, self.trials.enroll), (self.tested, self.trials.test)
        self.speakers = np.array([np.array([recording.speaker for recording in side])[rows] for side, rows in sides])
        (self.rows, enrolled), (self.columns, self.probes) = (probed(model, side) for side, _ in sides)
        self.voiceprints = model.enrol([[probe] for probe in enrolled], [None] * len(enrolled))

    def figures(self, model, chosen):
        """False accepts, misses, Cllr and EER of the chosen trials."""
        rows = np.flatnonzero(np.isin(self.rows, self.trials.enroll[chosen]))
        columns = np.flatnonzero(np.isin(self.columns, self.trials.test[chosen]))
        sides = [self.voiceprints[i] for i in rows], [self.probes[i] for i in columns]
        llrs, thresholds = np.zeros((2, len(self.enrolled), len(self.tested)))
        usable = np.ix_(self.rows[rows], self.columns[columns])
        llrs[usable], thresholds[usable] = model.llrs(*sides), model.thresholds(*sides, crossvoice.FalseAcceptRate())
        cells, key = (self.trials.enroll[chosen], self.trials.test[chosen]), self.trials.is_target[chosen]
        accepted, rates = llrs[cells] > thresholds[cells], crossvoice.error_rates(llrs[cells], key)
        return np.array([100 * accepted[~key].mean(), 100 * (~accepted[key]).mean(), rates.cllr, 100 * rates.eer])

    def with_strangers(self, model, chosen, count, seed):
        rng = np.random.default_rng(seed)
        tests = [self.tested[i] for i in rng.permutation(np.intersect1d(self.trials.test[chosen], self.columns))]
        one_each = {recording.speaker: recording for recording in tests}
        names = rng.permutation(sorted(one_each))[:count]
        strangers = tuple(replace(one_each[name], speaker=None, labels={}) for name in names)
        rest = chosen & ~np.isin(self.speakers, names).any(axis=0)
        return self.figures(crossvoice.calibrate_model(model, crossvoice.Corpus("strangers", strangers)), rest)


def probed(model, recordings):
    usable, _ = attempted(lambda recording: extract(recording.source, model.front_ends), recordings, "Features")
    return np.array(list(usable)), model.probe(list(usable.values()), [None] * len(usable))


def report(model, benchmark, name):
    folder, _, strangers = name.partition("+")
    protocol, table = Protocol(benchmark / folder, model), {}
    for collection in np.unique(protocol.collections):
        chosen = protocol.collections == collection
        if strangers:
            draws = [protocol.with_strangers(model, chosen, int(strangers), seed) for seed in range(DRAWS)]
            table[collection] = np.mean(draws, axis=0)
        else:
            table[collection] = protocol.figures(model, chosen)
    refused = len(protocol.enrolled) + len(protocol.tested) - len(protocol.rows) - len(protocol.columns)
    for collection, figures in {**table, "mean": np.mean(list(table.values()), axis=0)}.items():
        print(name, collection, "false accepts {:.1f} %, misses {:.1f} %, Cllr {:.2f}, EER {:.1f} %".format(*figures))
    print(f"{name}: {refused} recordings refused", flush=True)


if __name__ == "__main__":
    model = crossvoice.load_model(sys.argv[2])
    for name in sys.argv[3:] or PROTOCOLS:
        report(model, Path(sys.argv[1]), name)
