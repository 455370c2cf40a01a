"""Wu et al.'s Figure 5: how far synthesised models lie from those enrolled with real speech."""

from collections import defaultdict
from collections.abc import Sequence
from statistics import fmean

from scipy.stats import sem

from crossvoice.corpus.recording import Corpus, Recording
from crossvoice.errors import CrossvoiceError
from crossvoice.metrics.significance import FEWEST_SPEAKERS, Interval, t_quantile
from crossvoice.model.model import Model, Voiceprint
from crossvoice.model.probes import voiceprints_of
from crossvoice.model.recipe import Recipe
from crossvoice.model.synthesis import divergence, gmm_settings
from crossvoice.runtime.failures import report_unusable
from crossvoice.runtime.parallel import batches
from crossvoice.runtime.records import Record
from crossvoice.study.corpora import whole_takes

_MODELS_AT_ONCE = 512


class MeanDistance(Record, frozen=True):
    """The Kullback-Leibler distance of equation 4, averaged within each speaker and then over speakers."""

    nats: float
    interval: Interval | None  # Student's, over speakers
    models: int


def synthesises(recipe: Recipe, train: Corpus) -> bool:
    """Whether the recipe, trained on this corpus, makes Gaussian models for other conditions."""
    settings = gmm_settings(recipe)
    conditions = {recording.condition(recipe.conditions) for recording in train} - {None}
    return settings is not None and settings.synthesises and len(conditions) > 1


def synthesis_distance(model: Model, enroll: Corpus, ids: Sequence[str]) -> MeanDistance:
    """The mean distance from synthesised models to those enrolled from the same take in the target condition."""

    def conditions(group: Sequence[Recording]) -> set[int]:
        labels = {recording.condition(model.condition_columns) for recording in group}
        return {number for number, condition in enumerate(model.conditions) if condition in labels}

    def models(groups: Sequence[Sequence[Recording]]) -> list[Voiceprint]:
        enrolments = voiceprints_of(model, groups, enroll.name)
        report_unusable(enrolments.diagnostics.failures, skip=False)
        return [voiceprint for voiceprint in enrolments.voiceprints if voiceprint]

    takes = whole_takes(enroll, ids)
    by_speaker: dict[str, list[float]] = defaultdict(list)
    for batch in batches(ids, _MODELS_AT_ONCE):
        given, whole = enroll.locate_models(batch), takes.locate_models(batch)
        for own, take, synthesised, real in zip(given, whole, models(given), models(whole), strict=True):
            for target in sorted(conditions(take) - conditions(own)):
                by_speaker[own[0].speaker or own[0].id].append(divergence(model, synthesised, real, target))
    if not by_speaker:
        raise CrossvoiceError(f"No take of {enroll.name} is labelled with two trained conditions. Remove `distances`.")
    means = [fmean(distances) for distances in by_speaker.values()]
    nats, interval = fmean(means), None
    if len(means) >= FEWEST_SPEAKERS:
        margin = t_quantile(len(means)) * float(sem(means))
        interval = max(0.0, nats - margin), nats + margin
    return MeanDistance(nats, interval, sum(map(len, by_speaker.values())))
