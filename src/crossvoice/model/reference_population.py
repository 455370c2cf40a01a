"""Calibrating a model on a reference population: one recording each of a few people like those it will meet."""

from collections.abc import Hashable
from itertools import chain

import numpy as np
from msgspec import structs

from crossvoice.calibration.adaptation import FEWEST_MEMBERS, FEWEST_RECORDINGS, Expectation, adapt, different_people
from crossvoice.corpus.recording import Corpus, Recording
from crossvoice.corpus.text import some_of
from crossvoice.errors import CrossvoiceError
from crossvoice.model.diagnostics import Diagnostics
from crossvoice.model.model import Model, Probe, ReferencePopulation
from crossvoice.model.probes import probes_of
from crossvoice.runtime.grouping import grouped
from crossvoice.runtime.progress import note

_MOST_MEMBERS = 100  # Judgement: every comparison is also made with each of them
_MOST_TRIES = 3  # recordings of one speaker, to find a usable one
_ONE_VOICE = 0.85  # Judgement: unnamed recordings this far on the way to a target's LLR may all be one person's


def with_reference_population(model: Model, corpus: Corpus, seed: int) -> tuple[Model, list[Recording]]:
    """The model adapted to the people in `corpus`, and the recordings that stand for them, one each."""
    if earlier := model.population:
        model = structs.replace(model, calibrator=earlier.general, familiarity=earlier.familiarity, population=None)
    general, familiarity = model.required_calibrator, model.familiarity
    recordings, probes = _usable(model, corpus, seed)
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
    if len(kept) < FEWEST_MEMBERS or (alike and not all(recording.speaker for recording in recordings)):
        raise CrossvoiceError(
            f"The recordings of {corpus.name} sound like very few people. Give one recording each of "
            f"{FEWEST_RECORDINGS} or more. If they are that already, name each one's `speaker`."
        )
    if repeats := [recording.id for i, recording in enumerate(recordings) if i not in kept]:
        note(f"Left out, as they sound like the speaker of another recording: {some_of(repeats)}.")

    members = model.side_information(probes)[kept]
    calibrator, correction = adapt(expectation, surprises[np.ix_(kept, kept)], members)
    population = ReferencePopulation(
        tuple(voiceprints[i] for i in kept), tuple(probes[i] for i in kept), correction, general, familiarity
    )
    return structs.replace(model, calibrator=calibrator, population=population), [recordings[i] for i in kept]


def _usable(model: Model, corpus: Corpus, seed: int) -> tuple[list[Recording], list[Probe]]:
    """Some recordings, of which no two are named as one speaker's, and their probes."""
    people = grouped(corpus, _person)
    if len(people) < len(corpus):
        note(f"Too few speakers of {corpus.name} have two recordings, so one of each makes a reference population.")
    if len(people) > _MOST_MEMBERS:
        note(f"{_MOST_MEMBERS} of the {len(people):,} people are used.")
        people = [people[i] for i in np.sort(np.random.default_rng(seed).permutation(len(people))[:_MOST_MEMBERS])]
    tried, diagnostics = [recording for person in people for recording in person[:_MOST_TRIES]], Diagnostics()
    blocks = probes_of(model, [(recording, None) for recording in tried], diagnostics)
    made = zip(tried, chain.from_iterable(blocks), strict=True)
    usable = [group[0] for group in grouped([(r, probe) for r, probe in made if probe], lambda pair: _person(pair[0]))]
    for failure in diagnostics.failures:
        note(f"Left out: {failure}")
    if len(usable) < FEWEST_RECORDINGS:
        by_name = " Recordings that share a `speaker`, or a sub-folder, count as one person's." * (
            len(people) < len(corpus)
        )
        raise CrossvoiceError(
            f"A reference population needs usable recordings of {FEWEST_RECORDINGS} or more people, and {corpus.name} "
            f"has {len(usable)}.{by_name} Add some, or give four or more speakers with two or more recordings each."
        )
    return [recording for recording, _ in usable], [probe for _, probe in usable]


def _person(recording: Recording) -> Hashable:
    return recording.speaker or (recording.id,)
