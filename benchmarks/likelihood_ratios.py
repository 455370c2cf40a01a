"""How a model's likelihood ratios and default decisions hold on a protocol, cell by cell.

python benchmarks/likelihood_ratios.py MODEL PROTOCOL...

MODEL may be `built-in`. No label of any recording is given to the model.
"""

import sys
from itertools import chain
from pathlib import Path

import numpy as np

import crossvoice
from crossvoice.calibration.calibrator import SHORT_SECONDS
from crossvoice.metrics.trial_key import trial_key_of
from crossvoice.model.probes import Diagnostics, probes_of
from crossvoice.runtime.grouping import grouped
from crossvoice.verification.decision import DEFAULT_POINT, threshold


def measure(model, protocol):
    trials = crossvoice.read_trials(protocol / "trials.txt")
    enroll, test = (crossvoice.read_corpus(protocol / f"{part}.csv") for part in ("enroll", "test"))
    enrolled, probes = (
        list(chain.from_iterable(probes_of(model, [(each, None) for each in corpus.locate(ids)], Diagnostics())))
        for corpus, ids in ((enroll, trials.enroll_ids), (test, trials.test_ids))
    )
    voiceprints = model.enrol([[probe] for probe in enrolled], [None] * len(enrolled))
    llrs, thresholds = model.llrs(voiceprints, probes), np.empty((len(voiceprints), len(probes)))

    def alike(records):
        return grouped(
            range(len(records)), lambda i: (records[i].conditions.argmax(), records[i].seconds < SHORT_SECONDS)
        )

    for rows in alike(voiceprints):
        for columns in alike(probes):
            thresholds[np.ix_(rows, columns)] = threshold(
                DEFAULT_POINT, model.required_calibrator, voiceprints[rows[0]], probes[columns[0]]
            )
    scores, accepted = llrs[trials.enroll, trials.test], (llrs > thresholds)[trials.enroll, trials.test]

    flags = model.unfamiliar([*enrolled, *probes])
    print(f"{protocol.name}: {sum(flags)} of {len(flags)} recordings flagged as unfamiliar")
    cells = {f"{a[0]} -> {b[0]}": rows for (a, b), rows in trial_key_of(trials, enroll, test).cells().items()}
    for name, rows in {"pooled": slice(None), **cells}.items():
        targets, rates = trials.is_target[rows], crossvoice.error_rates(scores[rows], trials.is_target[rows])
        false_accepts, misses = accepted[rows][~targets].mean(), 1 - accepted[rows][targets].mean()
        print(
            f"  {name:22} EER {rates.eer:6.2%}  Cllr {rates.cllr:.3f}  false accepts {false_accepts:5.2%}  misses "
            f"{misses:4.0%}"
        )


if __name__ == "__main__":
    loaded = crossvoice.load_model(None if sys.argv[1] == "built-in" else sys.argv[1])
    for folder in sys.argv[2:]:
        measure(loaded, Path(folder))
