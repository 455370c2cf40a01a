"""What can be asked only of a model that is one of Wu's systems alone."""

from msgspec.structs import replace

from crossvoice.model.model import Model, Voiceprint
from crossvoice.model.recipe import Recipe
from crossvoice.systems.gmm_ubm.system import GmmSettings, GmmSystem, GmmVoiceprint


def gmm_settings(recipe: Recipe) -> GmmSettings | None:
    """The settings of the recipe's one system, or None if that is no GMM-UBM or is fused with others."""
    settings, *others = recipe.systems.values()
    return settings if isinstance(settings, GmmSettings) and not others else None


def reused(model: Model, trained_with: Recipe, recipe: Recipe) -> Model | None:
    """The model that `recipe` would give on the same data, or None if that needs training.

    The size of each speaker's cohort enters training only through impostors and calibration.
    """
    if recipe == trained_with:
        return model
    old, new = gmm_settings(trained_with), gmm_settings(recipe)
    if old is None or new is None or recipe.calibrate or new.normalisation.method != "none":
        return None
    if replace(trained_with, systems={trained_with.name: old.with_cohort_size(new.cohort.size)}) != recipe:
        return None
    resized = _system(model).with_cohort_size(new.cohort.size)
    return replace(model, systems=(replace(model.systems[0], trained=resized),))


def divergence(model: Model, first: Voiceprint, second: Voiceprint, condition: int) -> float:
    """Wu's equation 4, in nats, between the mixtures that two voiceprints have for one condition."""
    one, other = first.parts[0].voiceprint, second.parts[0].voiceprint
    assert isinstance(one, GmmVoiceprint)
    assert isinstance(other, GmmVoiceprint)
    return float(_system(model).distances(condition, [one.offsets[condition]], [other.offsets[condition]]).item())


def _system(model: Model) -> GmmSystem:
    system = model.systems[0].trained
    assert isinstance(system, GmmSystem)
    return system
