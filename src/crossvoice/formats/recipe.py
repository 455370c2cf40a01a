"""Recipes by name, with changes from a TOML file."""

import tomllib
from collections.abc import Mapping
from functools import cache
from pathlib import Path
from typing import Any

import msgspec

from crossvoice.errors import CrossvoiceError
from crossvoice.formats.default import BUILT_IN_NAME
from crossvoice.formats.model import load_model
from crossvoice.frontend.encoder import CarriedEncoder
from crossvoice.model.recipe import SHARED_SETTINGS, Recipe, names_built_in_encoder
from crossvoice.systems.catalogue import NAMED
from crossvoice.systems.embedding.back_ends import BackEndSettings
from crossvoice.systems.embedding.custom import CUSTOM, BackEnd, EncoderFunction


def make_recipe(
    system: str,
    changes: Mapping[str, Any] | Path | str | None = None,
    *,
    encoder: EncoderFunction | Path | str | None = None,
    back_end: BackEnd | None = None,
) -> Recipe:
    """The recipe of a named system (`a+b` fuses), with `changes` from a mapping or a TOML file.

    A table named after a system changes that system, and any other setting changes every system. `encoder` is
    `"built-in"`, an ONNX file or your own function, for `neural`. `back_end` is your own, for `neural` and `ivector`.
    Raises `CrossvoiceError` for an unknown system or setting, or a value out of range.

    >>> cv.make_recipe("cohort-sms+ivector", {"cohort-sms": {"ubm": {"components": 256}}}).name
    'cohort-sms+ivector'
    """
    source = f"The recipe {changes}" if isinstance(changes, Path | str) else "The recipe"
    values = dict(read_toml(Path(changes)) if isinstance(changes, Path | str) else changes or {})
    names = [name.strip() for name in system.split("+")]
    if unknown := [name for name in names if name not in NAMED]:
        raise CrossvoiceError(f"There is no system called {unknown[0]!r}. Choose from {', '.join(NAMED)}.")
    shared = {key: values.pop(key) for key in SHARED_SETTINGS if key in values}
    own = {name: values.pop(name, {}) for name in NAMED}
    if encoder is not None:
        if "neural" not in names:
            raise CrossvoiceError(f"{system} uses no encoder. Choose the system neural, or give no encoder.")
        own["neural"] = merged(own["neural"], {"encoder": CUSTOM if callable(encoder) else str(encoder)})
    if back_end is not None:
        if not (hasattr(back_end, "fit") and hasattr(back_end, "score")) or isinstance(back_end, type):
            raise CrossvoiceError(
                f"{back_end!r} is not a back end. Give an object with `fit` and `score`, or name one among the changes."
            )
        if not (takers := [name for name in names if isinstance(NAMED[name], BackEndSettings)]):
            raise CrossvoiceError(f"{system} has no back end to replace. Choose the system neural or ivector.")
        own |= {name: merged(own[name], {"back_end": CUSTOM}) for name in takers}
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
    function = encoder if callable(encoder) else None
    for setting, code in (("encoder", function), ("back_end", back_end)):
        if code is None and any(getattr(settings, setting, None) == CUSTOM for settings in systems.values()):
            raise CrossvoiceError(f"{source} has a custom {setting}, but no code. Pass it to `make_recipe` in Python.")
    carried = _built_in_encoder() if any(map(names_built_in_encoder, systems.values())) else None
    if carried and "window_seconds" not in merged(values, own["neural"]):  # so its vectors are the built-in model's
        systems["neural"] = msgspec.structs.replace(systems["neural"], window_seconds=carried.window_seconds)
    return msgspec.structs.replace(
        recipe, systems=systems, built_in_encoder=carried, custom_encoder=function, custom_back_end=back_end
    )


def read_toml(path: Path) -> dict[str, Any]:
    """The tables of a TOML file, or a refusal that names it."""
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
    (encoder,) = load_model(BUILT_IN_NAME).front_ends
    return encoder if isinstance(encoder, CarriedEncoder) else None
