"""A recipe: which systems to train, and with what settings."""

import dataclasses
from typing import Annotated, Any, Literal, TypeGuard

import msgspec
from msgspec.structs import replace

from crossvoice.calibration.fitting import Fusion
from crossvoice.corpus.recording import Corpus
from crossvoice.corpus.vectors import origin_of
from crossvoice.frontend.encoder import BUILT_IN_ENCODER, CarriedEncoder
from crossvoice.frontend.front_ends import FrontEnd
from crossvoice.frontend.training_set import TrainingSet
from crossvoice.runtime.records import Settings
from crossvoice.systems.catalogue import AnySettings, AnySystem
from crossvoice.systems.embedding.custom import BackEnd, CustomEncoder, EncoderFunction
from crossvoice.systems.embedding.neural import NeuralSettings
from crossvoice.systems.embedding.system import PreparedVectors
from crossvoice.systems.protocol import Prepared, Trainer

SHARED_SETTINGS = ("conditions", "seed", "calibrate", "calibration", "fusion")  # those of no one system


class Recipe(Settings, frozen=True, kw_only=True):
    """Which systems to train, and with what `settings`, as `make_recipe` returns it.

    >>> cv.make_recipe("cohort-sms", {"seed": 3}).settings()["seed"]
    3
    """

    systems: dict[str, AnySettings]  # several are fused
    conditions: tuple[str, ...] = ("condition",)  # the labels that together name a condition
    seed: Annotated[int, msgspec.Meta(ge=0)] = 0
    calibrate: bool = True
    calibration: Literal["general", "matched"] = "general"  # for any collection, or for the corpus's own
    fusion: Fusion = "conditioned"
    built_in_encoder: CarriedEncoder | None = None  # the network that `encoder = "built-in"` stands for
    custom_encoder: EncoderFunction | None = None
    custom_back_end: BackEnd | None = None

    @property
    def name(self) -> str:
        """The names of its systems, joined with +."""
        return "+".join(self.systems)

    def front_ends(self, corpus: Corpus) -> list[FrontEnd]:
        """What each system first measures the recordings of a training corpus with."""
        return [self._front_end(settings, corpus) for settings in self.systems.values()]

    def prepare(self, front_ends: list[FrontEnd], data: TrainingSet, cohort: TrainingSet) -> list[Prepared[AnySystem]]:
        """Do the costly part of training each system, which all folds of the calibration share."""
        trainers: list[Trainer[Any, AnySystem]] = list(self.systems.values())
        systems = []
        for trainer, front_end in zip(trainers, front_ends, strict=True):
            prepared = trainer.prepare(front_end, data, cohort, self.seed)
            if isinstance(prepared, PreparedVectors):
                prepared = dataclasses.replace(prepared, custom_back_end=self.custom_back_end)
            systems.append(prepared)
        return systems

    def settings(self) -> dict[str, Any]:
        """Every setting, under the name that a recipe file gives it."""
        return {name: msgspec.to_builtins(getattr(self, name)) for name in ("systems", *SHARED_SETTINGS)}

    def _front_end(self, settings: AnySettings, corpus: Corpus) -> FrontEnd:
        if isinstance(settings, NeuralSettings) and origin_of(corpus) is None:
            if self.custom_encoder is not None:
                return CustomEncoder.of(self.custom_encoder, settings.window_seconds)
            if self.built_in_encoder and names_built_in_encoder(settings):
                return replace(self.built_in_encoder, window_seconds=settings.window_seconds)
        return settings.front_end(corpus)


def names_built_in_encoder(settings: AnySettings) -> TypeGuard[NeuralSettings]:
    """Whether these are settings of `neural` that ask for the built-in model's encoder."""
    return isinstance(settings, NeuralSettings) and settings.encoder == BUILT_IN_ENCODER
