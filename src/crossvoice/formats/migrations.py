"""How the plain data of each format becomes that of the next. Migrations use stored names, never the code's."""

from collections.abc import Callable
from typing import Any

from crossvoice.errors import CrossvoiceError
from crossvoice.model.model import Model, Probe, Voiceprint

FORMAT_VERSION = 2


def check_version(version: int, name: object) -> None:
    """Refuse a format that this version cannot read. Messages call the file `name`."""
    if version > FORMAT_VERSION:
        raise CrossvoiceError(f"{name} has format {version}, from a newer crossvoice. Upgrade to read it.")
    if version < 1:
        raise CrossvoiceError(f"{name} is damaged: there is no format {version}. Restore it from a copy.")


def migrated(plain: Any, kind: type, version: int) -> Any:
    """The plain data of a record of this `kind`, brought from `version` to the present format."""
    for migration in _MIGRATIONS[kind][version - 1 :]:
        plain = migration(plain)
    return plain


def _model_1(model: dict[str, Any]) -> dict[str, Any]:
    model["systems"], model["calibrator"] = model.pop("recognisers"), model.pop("validation")
    for system in (normalised["trained"] for normalised in model["systems"]):
        if "detector" in system:
            system["detector"] = system["detector"]["discriminant"]
        if system["kind"] == "vector" and (embedder := system["embedder"])["kind"] == "window-mean":
            embedder["kind"] = "mean-pooling"
            if embedder["front_end"]["kind"] == "elsewhere":
                embedder["front_end"]["kind"] = "precomputed"
    # Its calibration has no quality terms, so unfamiliar sound keeps the fixed discount that it had.
    return {
        **model,
        "vad_version": 1,
        "familiarity": model["familiarity"] and {**model["familiarity"], "discount": 4.0},
    }


def _probe_1(probe: dict[str, Any]) -> dict[str, Any]:
    quality = _quality_1(probe.pop("seconds"), probe.pop("trust"))
    return {**probe, "quality": quality}


def _voiceprint_1(voiceprint: list[Any]) -> list[Any]:
    *kept, seconds, trust = voiceprint
    return [*kept, [_quality_1(seconds, trust)]]


def _quality_1(seconds: float, trust: float) -> list[Any]:
    """Format 1 kept no spectrum, only its weight times the word fit. As the word fit, that gives the same LLRs."""
    return [seconds, trust, ["<f4", [0], b""]]


_MIGRATIONS: dict[type, list[Callable[[Any], Any]]] = {  # from format 1, from format 2, and so on
    Model: [_model_1],
    Probe: [_probe_1],
    Voiceprint: [_voiceprint_1],
}
