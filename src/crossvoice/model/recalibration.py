"""Calibrating a model again, for speech like that of the user's own corpus."""

from collections import Counter
from dataclasses import replace
from pathlib import Path

from msgspec import structs

from crossvoice.calibration.folds import FEWEST_SPEAKERS
from crossvoice.conditions.labelling import extract_corpus
from crossvoice.corpus.recording import Corpus, Recording
from crossvoice.corpus.text import some_of
from crossvoice.errors import AudioError
from crossvoice.frontend.training_set import TrainingSet
from crossvoice.model.cross_validation import cross_validate
from crossvoice.model.model import Model
from crossvoice.model.reference_data import reference_data
from crossvoice.model.reference_population import with_reference_population
from crossvoice.model.training import familiarity_of, note_weak_calibration
from crossvoice.runtime.failures import attempt
from crossvoice.runtime.parallel import parallel_map, within_workers
from crossvoice.runtime.progress import note


@within_workers()
def calibrate_model(model: Model, corpus: Corpus, *, seed: int = 0) -> Model:
    """The model with a new calibration, for speech like that of a `corpus` of people that it was not trained on.

    If four speakers have two or more recordings each, it is fitted on their trials. Otherwise the corpus is a reference
    population: ten or more recordings, each of another person, which need no labels. The model keeps its id, so
    voiceprints stay usable. `seed` fixes the choice of trials. Raises `CrossvoiceError` if the corpus is too small.

    >>> cv.calibrate_model(model, test).id == model.id
    True
    """
    if shared := model.trained_on(corpus.speakers):
        note(
            f"{corpus.name} shares {some_of(shared)} with the training corpus. If they are the same people, "
            "the LLRs will be too strong."
        )
    model.check_vectors(corpus)
    corpus = _without_copies(corpus)
    model, data = _on_labelled_speakers(model, corpus, seed) or _on_a_population(model, corpus, seed)
    reference = reference_data(
        corpus, data, model.required_calibrator, is_training_corpus=False, speakers_in_training=len(shared)
    )
    training = structs.replace(model.training, calibration_corpus=Path(corpus.name).name, reference=reference)
    return structs.replace(model, training=training)


def _without_copies(corpus: Corpus) -> Corpus:
    """A file and its copy would make a trial that is far too easy."""
    fingerprints = parallel_map(lambda recording: attempt(_fingerprint, recording), corpus.recordings)
    firsts: dict[str | AudioError, Recording] = {}
    pairs = zip(corpus, fingerprints, strict=True)
    if copies := [recording.id for recording, key in pairs if firsts.setdefault(key, recording) is not recording]:
        note(f"Left out, as copies of other recordings: {some_of(copies)}.")
    return replace(corpus, recordings=tuple(firsts.values()))


def _fingerprint(recording: Recording) -> str:
    return recording.source.fingerprint()


def _on_labelled_speakers(model: Model, corpus: Corpus, seed: int) -> tuple[Model, TrainingSet] | None:
    """None if too few named speakers have two usable recordings."""
    named = replace(corpus, recordings=tuple(recording for recording in corpus if recording.speaker))
    takes = {(recording.speaker, recording.labels.get("take", recording.id)) for recording in named}
    if sum(count > 1 for count in Counter(speaker for speaker, _ in takes).values()) < FEWEST_SPEAKERS:
        return None
    # Calibration goes by detected conditions, so the user's labels only say which recordings belong together.
    data, earlier = extract_corpus(named, model.front_ends, ["condition"]), model.calibrator
    model = structs.replace(model, familiarity=familiarity_of(data) or model.familiarity, population=None)
    calibrator = cross_validate(data, model, seed, model.training.recipe.get("fusion", "conditioned"), general=False)
    if calibrator is None:
        return None
    if nameless := [recording.id for recording in corpus if not recording.speaker]:
        note(f"Left out, as they name no speaker where others do: {some_of(nameless)}.")
    note_weak_calibration(calibrator, corpus)
    if data.stored_vectors and earlier:  # which say nothing of how audio sounds
        calibrator = calibrator.with_quality_terms_of(earlier)
    return structs.replace(model, calibrator=calibrator), data


def _on_a_population(model: Model, corpus: Corpus, seed: int) -> tuple[Model, TrainingSet]:
    model, members = with_reference_population(model, corpus, seed)
    nameless = tuple(replace(member, speaker="") for member in members)
    return model, extract_corpus(replace(corpus, recordings=nameless), model.front_ends, [])
