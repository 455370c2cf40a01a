"""Recipes by name, with changes from a TOML file."""

import tomllib
from collections.abc import Mapping
from functools import cache
from pathlib import Path
from typing import Any

import msgspec

from crossvoice.errors import CrossvoiceError
from crossvoice.formats.model import load_model
from crossvoice.frontend.encoder import CarriedEncoder
from crossvoice.model.recipe import Recipe, names_built_in_encoder
from crossvoice.systems.catalogue import NAMED

_SHARED = ("conditions", "seed", "calibrate", "fusion")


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
        recipe = msgspec.convert({**shared, "systems": {}}, Recipe)
    except msgspec.ValidationError as error:
        raise CrossvoiceError(f"{source} does not fit {system}: {error}. See docs/recipes.md.") from error
    carried = _built_in_encoder() if any(map(names_built_in_encoder, systems.values())) else None
    return msgspec.structs.replace(recipe, systems=systems, built_in_encoder=carried)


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


@cache
def _built_in_encoder() -> CarriedEncoder | None:
    (encoder,) = load_model().front_ends
    return encoder if isinstance(encoder, CarriedEncoder) else None
