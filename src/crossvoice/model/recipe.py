"""A recipe: which systems to train, and with what settings."""

from typing import Annotated, Any, TypeGuard

import msgspec
from msgspec.structs import asdict, replace

from crossvoice.calibration.fitting import Fusion
from crossvoice.corpus.recording import Corpus
from crossvoice.corpus.vectors import origin_of
from crossvoice.frontend.encoder import BUILT_IN_ENCODER, CarriedEncoder
from crossvoice.frontend.front_ends import FrontEnd
from crossvoice.runtime.records import Settings
from crossvoice.systems.catalogue import AnySettings
from crossvoice.systems.embedding.neural import NeuralSettings


class Recipe(Settings, frozen=True, kw_only=True):
    systems: dict[str, AnySettings]  # several are fused
    conditions: tuple[str, ...] = ("condition",)  # the labels that together name a condition
    seed: Annotated[int, msgspec.Meta(ge=0)] = 0
    calibrate: bool = True
    fusion: Fusion = "conditioned"
    built_in_encoder: CarriedEncoder | None = None  # the network that `encoder = "built-in"` stands for

    @property
    def name(self) -> str:
        return "+".join(self.systems)

    def front_ends(self, corpus: Corpus) -> list[FrontEnd]:
        """What each system first measures the recordings of a training corpus with."""
        return [
            replace(self.built_in_encoder, window_seconds=settings.window_seconds)
            if self.built_in_encoder and names_built_in_encoder(settings) and origin_of(corpus) is None
            else settings.front_end(corpus)
            for settings in self.systems.values()
        ]

    def settings(self) -> dict[str, Any]:
        """Every setting, under the name that a recipe file gives it."""
        return {name: msgspec.to_builtins(value) for name, value in asdict(self).items() if name != "built_in_encoder"}


def names_built_in_encoder(settings: AnySettings) -> TypeGuard[NeuralSettings]:
    return isinstance(settings, NeuralSettings) and settings.encoder == BUILT_IN_ENCODER
