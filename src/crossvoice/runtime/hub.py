"""The files of pretrained networks: on this machine, or on the Hugging Face hub."""

import hashlib
from pathlib import Path
from typing import NamedTuple

from crossvoice.errors import CrossvoiceError
from crossvoice.runtime.download import Download
from crossvoice.runtime.extras import require

_SCHEME = "hf://"


class _Pin(NamedTuple):
    revision: str
    sha256: dict[str, str]  # of each file that is used by default


_PINS = {
    "csukuangfj/speaker-embedding-models": _Pin(
        "0743f301363dec56491a490f6d6cbc9d67f9a3bf",
        {
            "3dspeaker_speech_campplus_sv_zh_en_16k-common_advanced.onnx": (
                "aa3cfc16963a10586a9393f5035d6d6b57e98d358b347f80c2a30bf4f00ceba2"
            )
        },
    ),
    "onnx-community/moonshine-base-ONNX": _Pin(
        "b1e9b6aae3c3c7298f10c3798393fdf38e8fbbad",
        {
            "onnx/encoder_model_quantized.onnx": "1dd9ab0a7f987113d30affcba5a068d11c8f90fa0223caa3e491ade431ad9751",
            "onnx/decoder_model_merged_quantized.onnx": (
                "cc9f3cd6698a369c6008b41aa60aa3fb3322e7f03c9bdf19d8e6b7200afca4f3"
            ),
            "tokenizer.json": "7b913404bdd039af4756783218af4440bc07fb7d6d8258d677e34f95b3ec416f",
        },
    ),
}
_PINNED_SHA256 = {f"{name}/{file}": digest for name, pin in _PINS.items() for file, digest in pin.sha256.items()}


def locate(name: str) -> str:
    """The location of what a user named: an absolute path, or OWNER/REPOSITORY[/FILE] on the hub.

    A mistyped path looks like a hub name, so only `hf://` or a pinned repository leads to a download.
    """
    if name.startswith(_SCHEME):
        return name.removeprefix(_SCHEME)
    if Path(name).exists():
        return str(Path(name).resolve())
    if "/".join(name.split("/")[:2]) in _PINS:
        return name
    raise CrossvoiceError(
        f"There is no file or folder at {name}. Correct the path, or put {_SCHEME} before a name on the "
        "Hugging Face hub."
    )


def pinned_download(location: str) -> Download | None:
    """The address and hash of a pinned file, or None for any other."""
    if location not in _PINNED_SHA256:
        return None
    owner, name, file = location.split("/", 2)
    repository = f"{owner}/{name}"
    url = require("huggingface_hub", "neural").hf_hub_url(repository, file, revision=_PINS[repository].revision)
    return Download(url, _PINNED_SHA256[location])


def pinned_location(sha256: str) -> str | None:
    """The location on the hub of the pinned file that has this hash, if there is one."""
    return next((location for location, digest in _PINNED_SHA256.items() if digest == sha256), None)


def sha256_of(location: str, *, remedy: str) -> str:
    """The SHA-256 of a file. That of a pinned file is known without a download."""
    return _PINNED_SHA256.get(location) or hashlib.sha256(read_file(location, remedy=remedy)).hexdigest()


def read_file(location: str, *, remedy: str) -> bytes:
    """The content of a file. One on the hub is downloaded once, and again if the copy is damaged."""
    if Path(location).is_file():
        return Path(location).read_bytes()
    if Path(location).is_absolute() or location.count("/") < 2:
        raise CrossvoiceError(f"There is no file at {location}. {remedy}")
    for anew in (False, True):
        copy = _download(location, anew, remedy)
        if _is_whole(content := copy.read_bytes(), _PINNED_SHA256.get(location) or _stated_hash(copy)):
            return content
    raise CrossvoiceError(f"{location} has the wrong hash, even when it is downloaded again. {remedy}")


def _download(location: str, anew: bool, remedy: str) -> Path:
    hub = require("huggingface_hub", "neural")
    owner, name, file = location.split("/", 2)
    repository, _, asked = f"{owner}/{name}".partition("@")
    revision = asked or (_PINS[repository].revision if repository in _PINS else None)
    try:
        if not anew and isinstance(held := hub.try_to_load_from_cache(repository, file, revision=revision), str):
            return Path(held)
        return Path(hub.hf_hub_download(repository, file, revision=revision, force_download=anew))
    except Exception as error:  # the hub passes on the exceptions of its HTTP client
        fault = "is damaged, and cannot be downloaded again" if anew else "cannot be downloaded"
        raise CrossvoiceError(f"{location} {fault} ({type(error).__name__}). {remedy}") from error


def _stated_hash(copy: Path) -> str | None:
    """Where it can make links, the hub's client keeps a file under the hash that the hub gave for it."""
    return copy.readlink().name if copy.is_symlink() else None


def _is_whole(content: bytes, expected: str | None) -> bool:
    """Whether content has the expected hash. The hub gives large files a SHA-256, and small ones a Git hash."""
    return expected in (None, hashlib.sha256(content).hexdigest()) or (
        expected == hashlib.sha1(b"blob %d\0%b" % (len(content), content)).hexdigest()
    )
