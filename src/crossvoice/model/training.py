"""Training a model from a corpus, and calibrating it again on another."""

import hashlib
from collections.abc import Set
from pathlib import Path
from typing import Any

import msgspec
import numpy as np

from crossvoice.corpus.recording import Corpus
from crossvoice.corpus.simulated import simulated
from crossvoice.corpus.text import some_of
from crossvoice.errors import CrossvoiceError
from crossvoice.evaluation.validation import Validation
from crossvoice.model.familiarity import Familiarity, train_familiarity
from crossvoice.model.held_out import cross_validate
from crossvoice.model.intake import Intake, take_in
from crossvoice.model.model import Model, TrainingSummary
from crossvoice.model.recipe import Recipe
from crossvoice.model.recogniser import Recogniser
from crossvoice.runtime.grouping import numbered
from crossvoice.runtime.packing import pack
from crossvoice.runtime.parallel import within_workers
from crossvoice.runtime.progress import note
from crossvoice.systems.catalogue import AnySystem
from crossvoice.systems.impostors import choose_impostors
from crossvoice.systems.protocol import Trainer
from crossvoice.systems.training_set import FEWEST_SPEAKERS, TrainingSet

_NEEDED = f"Calibration needs at least {FEWEST_SPEAKERS} speakers with two or more recordings each"
_ASSUMED_SECONDS = 10.0


@within_workers()
def train_model(corpus: Corpus, recipe: Recipe, *, cohort: Corpus | None = None, simulate: bool = False) -> Model:
    """Train the recipe's systems and calibrate them. `cohort` replaces `corpus` as the source of cohort speakers.

    With `simulate`, each recording is taken for clean speech and heard through every simulated channel.
    """
    if simulate:
        corpus, cohort = simulated(corpus, seed=recipe.seed), cohort and simulated(cohort, seed=recipe.seed)
    trainers: list[Trainer[Any, AnySystem]] = list(recipe.systems.values())
    front_ends = recipe.front_ends(corpus)
    intake = take_in(corpus, front_ends)
    conditions = intake.conditions(recipe.conditions)
    labels = intake.labels(conditions, recipe.conditions)
    data = others = intake.training_set(conditions, labels)
    if len(data.speakers) < 2:
        raise CrossvoiceError(f"{corpus.name} has only the speaker {data.speakers[0]!r}. Training needs at least two.")
    if cohort is not None:
        cohort_intake = take_in(cohort, front_ends)
        others = cohort_intake.training_set(conditions, cohort_intake.labels(conditions, recipe.conditions))

    fits = [
        trainer.train(front_end, data, others, recipe.seed)
        for trainer, front_end in zip(trainers, front_ends, strict=True)
    ]
    summary = _summary(intake, data, others, recipe)
    familiarity = _familiarity(intake, data)

    def model_without(speakers: Set[str]) -> Model:
        recognisers = []
        for fit, trainer in zip(fits, trainers, strict=True):
            system = fit(speakers)
            impostors = choose_impostors(system, others.without(speakers), trainer.normalisation, recipe.seed)
            recognisers.append(Recogniser(system, impostors))
        return Model("", recipe.name, conditions, recipe.conditions, tuple(recognisers), familiarity, None, summary)

    validation = None
    if recipe.calibrate:
        validation = cross_validate(data, model_without, recipe.seed, recipe.fusion, trained_on_data=True)
        _remark_on(validation, corpus)
    model = model_without(frozenset())
    return msgspec.structs.replace(model, id=hashlib.sha256(pack(model.recognisers)).hexdigest(), validation=validation)


@within_workers()
def calibrate_model(model: Model, corpus: Corpus, *, seed: int = 0) -> Model:
    """The model with a calibration fitted on `corpus`, whose sound, if it has audio, then counts as familiar."""
    if shared := model.trained_on(corpus.speakers):
        note(
            f"{corpus.name} shares {some_of(shared)} with the training corpus. If they are the same people, "
            "the LLRs will be too strong."
        )
    model.check_vectors(corpus)
    intake = take_in(corpus, model.front_ends)
    # Calibration goes by detected conditions, so the user's labels only say which recordings belong together.
    own_conditions = intake.conditions(["condition"])
    data = intake.training_set(own_conditions, intake.labels(own_conditions, ["condition"]))
    fusion = model.training.recipe.get("fusion", "conditioned")
    validation = cross_validate(data, lambda _: model, seed, fusion, trained_on_data=False)
    if validation is None:
        raise CrossvoiceError(f"{_NEEDED}, and {corpus.name} has too few. Add speakers or recordings.")
    _remark_on(validation, corpus)
    training = msgspec.structs.replace(model.training, calibration_corpus=Path(corpus.name).name)
    familiarity = _familiarity(intake, data) or model.familiarity  # stored vectors say nothing of how audio sounds
    return msgspec.structs.replace(model, validation=validation, familiarity=familiarity, training=training)


def _familiarity(intake: Intake, data: TrainingSet) -> Familiarity | None:
    if not intake.profiles.size:
        return None
    labels, speakers = (
        np.array([each.condition for each in data.examples]),
        numbered(each.speaker for each in data.examples),
    )
    return train_familiarity(intake.profiles, intake.seconds, labels, len(data.conditions), speakers)


def _summary(intake: Intake, data: TrainingSet, cohort: TrainingSet, recipe: Recipe) -> TrainingSummary:
    unlinked = tuple(cohort.unlinked_pairs())
    for first, second in unlinked:
        note(f"No speaker is heard in both {first!r} and {second!r}, so that pair falls back to condition means.")
    return TrainingSummary(
        corpus=Path(intake.name).name,
        calibration_corpus=Path(intake.name).name,
        recipe=recipe.settings(),
        speakers=tuple(sorted({*data.speakers, *cohort.speakers})),
        recordings=tuple(np.bincount([each.condition for each in data.examples]).tolist()),
        speech_seconds=float(intake.seconds.sum()),
        typical_seconds=float(np.median(intake.seconds)) or _ASSUMED_SECONDS,
        simulated=any("simulated" in each.labels for each in intake.recordings),
        unlinked=unlinked,
    )


def _remark_on(validation: Validation | None, corpus: Corpus) -> None:
    if validation is None:
        note(f"{_NEEDED}, and {corpus.name} has too few. The model gives raw scores until you run `calibrate`.")
    elif not validation.across_sessions:
        note(
            f"Too few speakers in {corpus.name} have more than one `session`, so calibration pairs recordings that may "
            "be from one sitting. Its LLRs can be too strong for recordings made on different days."
        )
