"""Models for runs, without training again what the last run trained."""

from msgspec.structs import replace

from crossvoice.corpus.recording import Corpus
from crossvoice.model.model import Model
from crossvoice.model.recipe import Recipe
from crossvoice.model.training import train_model
from crossvoice.study.plan import Run
from crossvoice.systems.gmm_ubm.system import GmmSettings, GmmSystem


class RunTrainer:
    """It keeps one model, as a cohort can take hundreds of megabytes."""

    def __init__(self) -> None:
        self._last: tuple[tuple[Recipe, Corpus, Corpus | None], Model] | None = None

    def model(self, run: Run) -> Model:
        inputs = _regardless_of_cohort_size(run.recipe), run.train, run.cohort
        if self._last is None or self._last[0] != inputs:
            self._last = None
            self._last = inputs, train_model(run.train, run.recipe, cohort=run.cohort)
        return _with_cohort_size(self._last[1], run.recipe)


def _resizable(recipe: Recipe) -> GmmSettings | None:
    """The size of each speaker's cohort enters training only through impostors and calibration."""
    settings, *others = recipe.systems.values()
    if others or recipe.calibrate or not isinstance(settings, GmmSettings):
        return None
    return settings if settings.normalisation.method == "none" else None


def _regardless_of_cohort_size(recipe: Recipe) -> Recipe:
    if (settings := _resizable(recipe)) is None:
        return recipe
    return replace(recipe, systems={recipe.name: replace(settings, cohort=replace(settings.cohort, size=1))})


def _with_cohort_size(model: Model, recipe: Recipe) -> Model:
    settings, recogniser = _resizable(recipe), model.recognisers[0]
    system = recogniser.trained
    if settings is None or not isinstance(system, GmmSystem) or system.cohort is None:
        return model
    resized = replace(system, settings=settings, cohort=replace(system.cohort, size=settings.cohort.size))
    return replace(model, recognisers=(replace(recogniser, trained=resized),))
