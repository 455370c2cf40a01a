"""Training a model from a corpus."""

import hashlib
from collections.abc import Sequence, Set
from dataclasses import dataclass
from pathlib import Path

import msgspec
import numpy as np

from crossvoice.calibration.calibrator import Calibrator
from crossvoice.calibration.folds import FEWEST_SPEAKERS
from crossvoice.conditions.labelling import extract_corpus
from crossvoice.conditions.quality import Familiarity, train_familiarity
from crossvoice.corpus.recording import Corpus
from crossvoice.corpus.simulated import simulated
from crossvoice.corpus.vectors import origin_of
from crossvoice.errors import CrossvoiceError
from crossvoice.frontend.training_set import TrainingSet
from crossvoice.model.cross_validation import cross_validate
from crossvoice.model.model import Model, TrainingSummary
from crossvoice.model.normalised_system import NormalisedSystem
from crossvoice.model.recipe import Recipe
from crossvoice.model.reference_data import reference_data
from crossvoice.runtime.grouping import numbered
from crossvoice.runtime.packing import pack
from crossvoice.runtime.parallel import within_workers
from crossvoice.runtime.progress import note
from crossvoice.systems.catalogue import AnySystem
from crossvoice.systems.impostors import choose_impostors
from crossvoice.systems.protocol import Prepared

_NEEDED = f"Calibration needs at least {FEWEST_SPEAKERS} speakers with two or more recordings each"
_USELESS_CLLR = 0.9  # Judgement
_ASSUMED_SECONDS = 10.0  # Judgement: the speech behind a stored vector, if no training vector states it


@within_workers()
def train_model(corpus: Corpus, recipe: Recipe, *, cohort: Corpus | None = None, simulate: bool = False) -> Model:
    """Train the recipe's systems on a corpus with speakers, and calibrate them on held-out folds of it.

    `cohort` replaces `corpus` as the source of cohort speakers and impostors. With `simulate`, each recording is taken
    for clean speech and played through every simulated channel. Unusable recordings are named and left out. Raises
    `CrossvoiceError` if a recording has no speaker, or there is too little data for the system.

    >>> cv.train_model(train, cv.make_recipe("gmm-ubm", {"ubm": {"components": 4}})).conditions
    ('mic', 'phone')
    """
    if simulate:
        corpus, cohort = simulated(corpus, seed=recipe.seed), cohort and simulated(cohort, seed=recipe.seed)
    if list(recipe.systems) != ["neural"] and any(origin_of(given) is not None for given in (corpus, cohort or corpus)):
        raise CrossvoiceError("This system needs audio, not stored vectors. To train on vectors, choose neural.")

    front_ends = recipe.front_ends(corpus)
    data = extract_corpus(corpus, front_ends, recipe.conditions)
    if len(data.speakers) < 2:
        raise CrossvoiceError(f"{corpus.name} has only the speaker {data.speakers[0]!r}. Training needs at least two.")
    cohort_data = data if cohort is None else extract_corpus(cohort, front_ends, recipe.conditions, data.conditions)

    systems = recipe.prepare(front_ends, data, cohort_data)
    prepared = PreparedModel(
        recipe, systems, cohort_data, familiarity_of(data), _summary(corpus, data, cohort_data, recipe)
    )
    calibrator = None
    if recipe.calibrate:  # on trials of held-out speakers, scored by systems that are fitted without them
        calibrator = cross_validate(data, prepared, recipe.seed, recipe.fusion, general=recipe.calibration == "general")
        note_weak_calibration(calibrator, corpus)
    reference = calibrator and reference_data(corpus, data, calibrator, is_training_corpus=True)
    training = msgspec.structs.replace(prepared.summary, reference=reference)
    return msgspec.structs.replace(prepared.fit(), calibrator=calibrator, training=training)


@dataclass(frozen=True)
class PreparedModel:
    """All of a model that is the same in every fold."""

    recipe: Recipe
    systems: Sequence[Prepared[AnySystem]]
    cohort: TrainingSet
    familiarity: Familiarity | None
    summary: TrainingSummary

    def fit(self, exclude: Set[str] = frozenset()) -> Model:
        """The model, not yet calibrated, whose systems and impostors are without these speakers."""
        recipe, cohort, normalised_systems = self.recipe, self.cohort.without(exclude), []
        for prepared, settings in zip(self.systems, recipe.systems.values(), strict=True):
            system = prepared.fit(exclude)
            impostors = choose_impostors(system, cohort, settings.normalisation, recipe.seed)
            normalised_systems.append(NormalisedSystem(system, impostors))
        return Model(
            id=hashlib.sha256(pack(normalised_systems)).hexdigest(),
            name=recipe.name,
            conditions=cohort.conditions,
            condition_columns=recipe.conditions,
            systems=tuple(normalised_systems),
            familiarity=self.familiarity,
            calibrator=None,
            training=self.summary,
        )


def familiarity_of(data: TrainingSet) -> Familiarity | None:
    """What the recordings sound like, or None for stored vectors."""
    if data.stored_vectors:
        return None
    speakers = numbered(example.speaker for example in data.examples)
    return train_familiarity(data.spectral_statistics, data.seconds, data.labels, len(data.conditions), speakers)


def _summary(corpus: Corpus, data: TrainingSet, cohort: TrainingSet, recipe: Recipe) -> TrainingSummary:
    unlinked = tuple(cohort.unlinked_pairs())
    for first, second in unlinked:
        note(f"No speaker is heard in both {first!r} and {second!r}, so that pair falls back to condition means.")
    return TrainingSummary(
        corpus=Path(corpus.name).name,
        calibration_corpus=Path(corpus.name).name,
        recipe=recipe.settings(),
        speakers=tuple(sorted({*data.speakers, *cohort.speakers})),
        recordings=tuple(np.bincount(data.labels).tolist()),
        speech_seconds=float(data.seconds.sum()),
        typical_seconds=float(np.median(data.seconds)) or _ASSUMED_SECONDS,
        simulated=any("simulated" in recording.labels for recording in corpus),
        unlinked=unlinked,
    )


def note_weak_calibration(calibrator: Calibrator | None, corpus: Corpus) -> None:
    """Tell the user if there is no calibration, or one that may mislead."""
    if calibrator is None:
        note(f"{_NEEDED}, and {corpus.name} has too few. The model gives raw scores until you run `calibrate`.")
    elif not calibrator.across_sessions:
        note(
            f"Too few speakers in {corpus.name}, or in one of its populations, have more than one `session`, so "
            "calibration pairs recordings that may be from one session. Its LLRs can be too strong for other days."
        )
    if calibrator and (calibrator.rates().cllr or 0) > _USELESS_CLLR:
        note(f"The model can hardly tell the speakers of {corpus.name} apart. Check that each `speaker` is one person.")
