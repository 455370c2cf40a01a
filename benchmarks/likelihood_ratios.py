"""How a model's likelihood ratios and default decisions hold on a protocol, cell by cell.

python benchmarks/likelihood_ratios.py MODEL PROTOCOL...

MODEL may be `built-in`. No label of any recording is given to the model, and one that it refuses is rejected
with an LLR of 0. The cells are pairs of conditions or, where the tests name them, collections.
"""

import sys
from itertools import chain
from pathlib import Path

import numpy as np

import crossvoice
from crossvoice.calibration.decision import DEFAULT_POINT
from crossvoice.metrics.trial_key import trial_key_of
from crossvoice.model.diagnostics import Diagnostics
from crossvoice.model.probes import probes_of


def measure(model, protocol):
    trials = crossvoice.read_trials(protocol / "trials.txt")
    enroll, test = (crossvoice.read_corpus(protocol / f"{part}.csv") for part in ("enroll", "test"))
    enrolled, probes = (
        list(chain.from_iterable(probes_of(model, [(each, None) for each in corpus.locate(ids)], Diagnostics())))
        for corpus, ids in ((enroll, trials.enroll_ids), (test, trials.test_ids))
    )
    llrs, accepted = np.zeros((len(enrolled), len(probes))), np.zeros((len(enrolled), len(probes)), bool)
    usable = np.ix_(*([probe is not None for probe in side] for side in (enrolled, probes)))
    enrolled, probes = ([probe for probe in side if probe is not None] for side in (enrolled, probes))
    voiceprints = model.enrol([[probe] for probe in enrolled], [None] * len(enrolled))
    llrs[usable] = model.llrs(voiceprints, probes)
    accepted[usable] = llrs[usable] > model.thresholds(voiceprints, probes, DEFAULT_POINT)
    scores, accepted = llrs[trials.enroll, trials.test], accepted[trials.enroll, trials.test]

    flags = model.unfamiliar([*enrolled, *probes])
    print(f"{protocol.name}: {sum(flags)} of {len(flags)} recordings flagged as unfamiliar")
    by = ["population"] if "population" in test.recordings[0].labels else []
    pairs = trial_key_of(trials, enroll, test, by=by).cells()
    cells = {"pooled": slice(None)} | {f"{a[0]} -> {b[0]}": rows for (a, b), rows in pairs.items() if len(rows)}
    figures = {}
    for name, rows in cells.items():
        targets, rates = trials.is_target[rows], crossvoice.error_rates(scores[rows], trials.is_target[rows])
        figures[name] = rates.eer, rates.cllr, accepted[rows][~targets].mean(), 1 - accepted[rows][targets].mean()
    figures["mean of the cells"] = np.mean(list(figures.values())[1:], axis=0)
    for name, (eer, cllr, false_accepts, misses) in figures.items():
        print(f"  {name:32} EER {eer:6.2%}  Cllr {cllr:.3f}  false accepts {false_accepts:5.2%}  misses {misses:4.0%}")


if __name__ == "__main__":
    loaded = crossvoice.load_model(sys.argv[1])
    for folder in sys.argv[2:]:
        measure(loaded, Path(folder))
