"""A recipe: which systems to train, and with what settings."""

import tomllib
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any

import msgspec

from crossvoice.corpus.recording import Corpus
from crossvoice.corpus.vectors import origin_of
from crossvoice.errors import CrossvoiceError
from crossvoice.evaluation.calibration_fit import Fusion
from crossvoice.features.encoder import BUILT_IN_ENCODER, CarriedEncoder
from crossvoice.model.file import load_model
from crossvoice.runtime.records import Settings
from crossvoice.systems.catalogue import NAMED, AnySettings
from crossvoice.systems.embedding.neural import NeuralSettings
from crossvoice.systems.front_ends import FrontEnd

_SHARED = ("conditions", "seed", "calibrate", "fusion")


class Recipe(Settings, frozen=True, kw_only=True):
    systems: dict[str, AnySettings]  # several are fused
    conditions: tuple[str, ...] = ("condition",)  # the labels that together name a condition
    seed: Annotated[int, msgspec.Meta(ge=0)] = 0
    calibrate: bool = True
    fusion: Fusion = "conditioned"

    @property
    def name(self) -> str:
        return "+".join(self.systems)

    def front_ends(self, corpus: Corpus) -> list[FrontEnd]:
        """What each system first measures the recordings of a training corpus with."""
        return [_front_end(settings, corpus) for settings in self.systems.values()]


def _front_end(settings: AnySettings, corpus: Corpus) -> FrontEnd:
    if isinstance(settings, NeuralSettings) and settings.encoder == BUILT_IN_ENCODER and origin_of(corpus) is None:
        (encoder,) = load_model().front_ends
        assert isinstance(encoder, CarriedEncoder)
        return msgspec.structs.replace(encoder, window_seconds=settings.window_seconds)
    return settings.front_end(corpus)


def make_recipe(
    system: str, changes: Mapping[str, Any] | Path | str | None = None, *, encoder: str | None = None
) -> Recipe:
    """The named recipe (`a+b` fuses), with changes from a mapping or a TOML file.

    A table named after a system changes that system. Any other setting changes every system.
    """
    source = f"The recipe {changes}" if isinstance(changes, Path | str) else "The recipe"
    values = dict(read_toml(Path(changes)) if isinstance(changes, Path | str) else changes or {})
    names = [name.strip() for name in system.split("+")]
    if unknown := [name for name in names if name not in NAMED]:
        raise CrossvoiceError(f"There is no system called {unknown[0]!r}. Choose from {', '.join(NAMED)}.")
    shared = {key: values.pop(key) for key in _SHARED if key in values}
    own = {name: values.pop(name, {}) for name in NAMED}
    if encoder is not None:
        if "neural" not in names:
            raise CrossvoiceError(f"{system} uses no encoder. Choose the system neural, or give no encoder.")
        own["neural"] = merged(own["neural"], {"encoder": encoder})
    try:
        systems = {
            name: msgspec.convert(
                merged(merged(msgspec.to_builtins(NAMED[name]), values), own[name]), type(NAMED[name])
            )
            for name in names
        }
        return msgspec.structs.replace(msgspec.convert({**shared, "systems": {}}, Recipe), systems=systems)
    except msgspec.ValidationError as error:
        raise CrossvoiceError(f"{source} does not fit {system}: {error}. See docs/recipes.md.") from error


def read_toml(path: Path) -> dict[str, Any]:
    try:
        return tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except (OSError, ValueError) as error:
        raise CrossvoiceError(f"Cannot read {path} as TOML: {getattr(error, 'strerror', None) or error}.") from error


def merged(base: Any, changes: Any) -> Any:
    """`base` with `changes` laid over it, table by table."""
    if not (isinstance(base, Mapping) and isinstance(changes, Mapping)):
        return changes
    return {**base, **{key: merged(base.get(key), value) for key, value in changes.items()}}
