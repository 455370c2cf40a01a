"""A model described for its user."""

from dataclasses import asdict
from itertools import product
from pathlib import Path
from typing import Any

from crossvoice.calibration.calibrator import Calibrator
from crossvoice.calibration.strangers import SHORT_SECONDS
from crossvoice.metrics.error_rates import ErrorRates
from crossvoice.model.model import Model
from crossvoice.report.wording import FEWEST_TRIALS, decimal, is_rough, percent

_FALSE_ACCEPT_RATES = 0.05, 0.01, 0.001


def model_record(model: Model, saved_as: Path | None = None) -> dict[str, Any]:
    """What `train`, `calibrate` and `inspect` print as JSON. `saved_as` is the file of a model that was just made."""
    training, identity = model.training, model.identity
    return {
        "id": model.id,
        "system": model.name,
        "built_in": identity.built_in,
        "file": str(saved_as.absolute()) if saved_as else identity.file,
        "corpus": training.corpus,
        "simulated": training.simulated,
        "speakers": len(training.speakers),
        "speech_hours": training.speech_seconds / 3600,
        "conditions": dict(zip(model.conditions, training.recordings, strict=True)),
        "unlinked_conditions": training.unlinked,
        "systems": [normalised.system.facts() for normalised in model.systems],
        "calibration": model.calibrator and _calibration(model, model.calibrator),
        "recipe": training.recipe,
    }


def model_lines(record: dict[str, Any]) -> list[str]:
    """A `model_record` in words."""
    place = " (built-in)" if record["built_in"] else f" (in {record['file']})" if record["file"] else ""
    return [
        f"Model {record['id'][:12]}: {record['system']}{place}",
        f"Trained on {record['corpus']}: {record['speakers']:,} speakers, {record['speech_hours']:.1f} hours of speech"
        + (", through simulated channels" if record["simulated"] else ""),
        "Conditions: " + ", ".join(f"{name} ({count:,} recordings)" for name, count in record["conditions"].items()),
        *(f"No speaker links {a} and {b}: that pair uses condition means." for a, b in record["unlinked_conditions"]),
        *(f"  {name.replace('_', ' ')}: {_shown(fact)}" for facts in record["systems"] for name, fact in facts.items()),
        *_calibration_lines(record["calibration"]),
    ]


def _calibration(model: Model, calibrator: Calibrator) -> dict[str, Any]:
    long = calibrator.seconds >= SHORT_SECONDS
    return {
        "id": model.identity.calibration_id,
        "corpus": model.training.calibration_corpus,
        "corpus_sha256": model.training.reference and model.training.reference.sha256,
        "speakers": calibrator.speakers,
        "target_speakers": calibrator.target_speakers,
        "across_sessions": calibrator.across_sessions,
        "reference_population": model.population and len(model.population.probes),
        "operating_points": [
            dict(zip(("rate", "misses", "false_accepts"), (rate, *calibrator.errors_at(rate)), strict=True))
            for rate in _FALSE_ACCEPT_RATES
            if not model.population  # whose same-speaker trials are borrowed
        ],
        "lowest_llr": calibrator.bounds.lowest,
        "highest_llr": calibrator.bounds.highest,
        **asdict(calibrator.rates()),
        "long": asdict(calibrator.rates(long)),
        "short": asdict(calibrator.rates(~long)),
        "cells": [
            {"enroll": enroll, "test": test, **asdict(calibrator.rates(calibrator.in_pair(a, b)))}
            for (a, enroll), (b, test) in product(enumerate(model.conditions), repeat=2)
        ],
    }


def _calibration_lines(calibration: dict[str, Any] | None) -> list[str]:
    if calibration is None:
        return ["Not calibrated: it gives raw scores only."]
    pairs = "different sessions" if calibration["across_sessions"] else "recordings that may share a session"
    lengths = {f"{SHORT_SECONDS:g} s of speech or more": calibration["long"], "less speech": calibration["short"]}
    members, basis = calibration["reference_population"], "cross-validated"
    if members:
        people = f"a reference population of {members}"
        trials = ["it has no same-speaker trials, so its misses are not known"]
    else:
        people = f"{calibration['speakers']} speakers"
        trials = [f"target trials from {calibration['target_speakers']} of them, across {pairs}"]
        trials += [
            f"{basis}, {length}: {_rates_in_words(ErrorRates(**rates))}"
            for length, rates in lengths.items()
            if rates["eer"] is not None
        ]
    if min(calibration["targets"], calibration["nontargets"]) < FEWEST_TRIALS:
        basis += " on too few trials"
    return [
        f"Calibrated on {calibration['corpus']}: {people}",
        f"  calibration {calibration['id'][:12]}, corpus SHA-256 {calibration['corpus_sha256'] or 'not recorded'}",
        f"  LLRs stay between {calibration['lowest_llr']:.1f} and {calibration['highest_llr']:.1f}",
        *(f"  {line}" for line in trials),
        *(
            f"  {basis}, set for {100 * point['rate']:g} % false accepts: misses {100 * point['misses']:.0f} %, "
            f"false accepts {100 * point['false_accepts']:.2g} %"
            for point in calibration["operating_points"]
        ),
    ]


def _rates_in_words(rates: ErrorRates) -> str:
    trials = f"{rates.targets:,} target and {rates.nontargets:,} non-target trials"
    if is_rough(rates):
        return f"too few trials to measure the errors ({trials})"
    return f"EER {percent(rates.eer)} %, Cllr {decimal(rates.cllr)} ({trials})"


def _shown(fact: object) -> str:
    if isinstance(fact, list | tuple):
        return ", ".join(map(_shown, fact))
    return f"{fact:.5g}" if isinstance(fact, float) else str(fact)
