"""Calibrating a model on a reference population: one recording each of a few people like those it will meet."""

from dataclasses import replace

import numpy as np
from msgspec import structs

from crossvoice.calibration.adaptation import FEWEST_MEMBERS, Expectation, adapt, different_people
from crossvoice.corpus.recording import Corpus
from crossvoice.errors import CrossvoiceError
from crossvoice.model.diagnostics import Diagnostics
from crossvoice.model.model import Model, Probe, ReferencePopulation
from crossvoice.model.probes import probes_of
from crossvoice.runtime.grouping import grouped
from crossvoice.runtime.progress import note

FEWEST_RECORDINGS = 10  # Judgement: the mean of fewer strangers adds more error than it removes

_MOST_MEMBERS = 100  # Judgement: every comparison is also made with each of them
_ONE_VOICE = 0.85  # Judgement: unnamed recordings this far on the way to a target's LLR may all be one person's


def with_reference_population(model: Model, corpus: Corpus, seed: int) -> tuple[Model, Corpus]:
    """The model adapted to the people in `corpus`, and the recordings that stand for them, one each."""
    if earlier := model.population:
        model = structs.replace(model, calibrator=earlier.general, familiarity=earlier.familiarity, population=None)
    general, familiarity = model.required_calibrator, model.familiarity
    corpus, probes = _usable(model, corpus, seed)
    if familiarity and len(probes[0].quality.spectral_statistics):
        statistics = np.array([probe.quality.spectral_statistics for probe in probes])
        model = structs.replace(
            model, familiarity=familiarity.including(statistics, np.array([p.seconds for p in probes]))
        )

    voiceprints, expectation = model.enrol([[probe] for probe in probes], [None] * len(probes)), Expectation.of(general)
    surprises = model.surprises(general, expectation.of_strangers, voiceprints, probes)
    room = expectation.room(model.side_information(probes))
    kept = different_people(surprises, room)
    alike = np.median(surprises[~np.eye(len(probes), dtype=bool)]) > _ONE_VOICE * room
    if len(kept) < FEWEST_MEMBERS or (alike and not all(recording.speaker for recording in corpus)):
        raise CrossvoiceError(
            f"The recordings of {corpus.name} sound like very few people. Give one recording each of "
            f"{FEWEST_RECORDINGS} or more. If they are that already, name each one's `speaker`."
        )
    if repeats := len(probes) - len(kept):
        note(f"{repeats} of the {len(probes)} recordings sound like the speaker of another, and are left out.")

    members = model.side_information(probes)[kept]
    calibrator, correction = adapt(expectation, surprises[np.ix_(kept, kept)], members)
    population = ReferencePopulation(
        tuple(voiceprints[i] for i in kept), tuple(probes[i] for i in kept), correction, general, familiarity
    )
    standing = replace(corpus, recordings=tuple(corpus.recordings[i] for i in kept))
    return structs.replace(model, calibrator=calibrator, population=population), standing


def _usable(model: Model, corpus: Corpus, seed: int) -> tuple[Corpus, list[Probe]]:
    """Some recordings, of which no two are named as one speaker's, and their probes."""
    people = [group[0] for group in grouped(corpus, lambda recording: recording.speaker or (recording.id,))]
    if len(people) > _MOST_MEMBERS:
        note(f"{_MOST_MEMBERS} of the {len(people):,} recordings are used.")
        people = [people[i] for i in np.sort(np.random.default_rng(seed).permutation(len(people))[:_MOST_MEMBERS])]
    diagnostics = Diagnostics()
    made = [probe for block in probes_of(model, [(person, None) for person in people], diagnostics) for probe in block]
    for failure in diagnostics.failures:
        note(f"Left out: {failure}")
    usable = [(person, probe) for person, probe in zip(people, made, strict=True) if probe]
    if len(usable) < FEWEST_RECORDINGS:
        raise CrossvoiceError(
            f"A reference population needs usable recordings of {FEWEST_RECORDINGS} or more people, and {corpus.name} "
            f"has {len(usable)}. Add some, or give four or more speakers with two or more recordings each."
        )
    return replace(corpus, recordings=tuple(person for person, _ in usable)), [probe for _, probe in usable]
