"""The model file: safetensors, with everything but the arrays as JSON in its metadata."""

import hashlib
import zlib
from collections.abc import Callable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

import msgspec
import numpy as np
import safetensors.numpy
from numpy.typing import NDArray
from safetensors import SafetensorError, safe_open

from crossvoice.errors import CrossvoiceError
from crossvoice.formats.default import BUILT_IN_NAME, choice_file, default_path
from crossvoice.formats.migrations import FORMAT_VERSION, check_version, migrated
from crossvoice.model.identity import Origin
from crossvoice.model.model import Model
from crossvoice.runtime.outputs import writing
from crossvoice.systems.embedding.custom import BackEnd, Custom, EncoderFunction
from crossvoice.systems.embedding.system import VectorSystem
from crossvoice.vad.speech import VAD_VERSION

MOST_GIGABYTES = 8
BUILT_IN = Path(__file__).with_name("built-in.safetensors")

_METADATA_KEY = "crossvoice"

Tensors = Mapping[str, NDArray[Any]]
ModelOrPath = Model | Path | str | None


class _Versioned(msgspec.Struct):
    """All that can be relied on in the header of a newer format."""

    format_version: int


class _Header(_Versioned):
    checksum: int  # CRC-32 of the model's JSON and then of its arrays
    model: msgspec.Raw  # each array stands here as the name of its tensor


def save_model(model: Model, path: Path | str, *, overwrite: bool = False) -> None:
    """Write the model as one safetensors file. It holds only data, and so no code of a custom encoder or back end.

    >>> cv.save_model(model, "model.safetensors")
    >>> cv.load_model("model.safetensors").id == model.id
    True
    """
    with writing("model", Path(path), overwrite=overwrite) as partial:
        partial.write_bytes(model_to_bytes(model))


def is_model_file(path: Path) -> bool:
    """Whether it starts as a model does, though it may be damaged further on."""
    with suppress(OSError):
        if path.is_file():
            with path.open("rb") as file:
                return file.read(64)[8:].startswith(f'{{"__metadata__":{{"{_METADATA_KEY}"'.encode())
    return False


def model_of(model: ModelOrPath) -> Model:
    """A model as it is, or the one at a path, or for None the user's default."""
    return model if isinstance(model, Model) else load_model(model)


def load_model(
    path: Path | str | None = None, *, encoder: EncoderFunction | None = None, back_end: BackEnd | None = None
) -> Model:
    """The model in a file, or for `"built-in"` the built-in one. Loading runs no code from the file.

    With no path it is your default: the model that `setup_model` made, or else the built-in one.

    A model that was trained with your own `encoder` or `back_end` needs it again here. Raises `CrossvoiceError` if the
    file is missing, damaged or from a newer version, or if that code gives other output than it did in training.

    >>> cv.load_model().id == model.id
    True
    """
    model = _read_default() if path is None else _read(BUILT_IN if str(path) == BUILT_IN_NAME else path)
    systems = [normalised.trained for normalised in model.systems if isinstance(normalised.trained, VectorSystem)]
    parts = [part for system in systems for part in (system.front_end, system.back_end) if isinstance(part, Custom)]
    for argument, code in (("encoder", encoder), ("back_end", back_end)):
        if code is None:
            continue
        if not (takers := [part for part in parts if part.argument == argument]):
            raise CrossvoiceError(f"This {model.name} model has no custom {argument}. Leave that argument out.")
        for part in takers:
            part.attach(code)
    return model


def _read_default() -> Model:
    if (path := default_path()) is None:
        return _read(BUILT_IN)
    try:
        return _read(path)
    except CrossvoiceError as error:  # to answer with another model unasked would change every result
        raise CrossvoiceError(
            f"Your default model cannot be used. {error} "
            f"Or run setup again, or remove {choice_file()} to go back to the built-in model."
        ) from error


def _read(path: Path | str) -> Model:
    if not Path(path).is_file():
        raise CrossvoiceError(f"There is no model file at {path}. Check the path, or train one.")
    if Path(path).stat().st_size > MOST_GIGABYTES * 1e9:
        raise CrossvoiceError(f"{path} is larger than the limit of {MOST_GIGABYTES} GB for a model. Check the path.")
    try:
        with safe_open(path, "numpy") as file:
            tensors = {name: file.get_tensor(name) for name in file.offset_keys()}
            return _decode(file.metadata() or {}, tensors, str(path), Path(path))
    except (SafetensorError, OSError, TypeError) as error:
        raise CrossvoiceError(f"{path} is not a whole crossvoice model ({error}). Copy or train it again.") from error


def model_to_bytes(model: Model) -> bytes:
    """The content of the model's file."""
    tensors: dict[str, NDArray[Any]] = {}
    names: dict[int, str] = {}  # by identity: an array that is used twice is stored once, at its first place

    def store(place: str, array: NDArray[Any]) -> str:
        if (name := names.setdefault(id(array), place)) == place:
            tensors[name] = np.asarray(array, order="C")
        return name

    description = msgspec.json.encode(_plain(model, store))
    header = _Header(FORMAT_VERSION, _checksum(description, tensors), msgspec.Raw(description))
    return safetensors.numpy.save(tensors, {_METADATA_KEY: msgspec.json.encode(header).decode()})


def _plain(value: Any, store: Callable[[str, NDArray[Any]], str], place: tuple[object, ...] = ()) -> Any:
    """Dicts, lists and scalars. Each array gives way to what `store` makes of its dotted place and of it."""
    if isinstance(value, msgspec.Struct):
        config = value.__struct_config__
        fields = {name: _plain(getattr(value, name), store, (*place, name)) for name in value.__struct_fields__}
        if config.array_like:
            return list(fields.values())
        return {config.tag_field: config.tag, **fields} if config.tag else fields
    if isinstance(value, dict):
        return {name: _plain(item, store, (*place, name)) for name, item in value.items()}
    if isinstance(value, tuple | list):
        return [_plain(item, store, (*place, i)) for i, item in enumerate(value)]
    return store(".".join(map(str, place)), value) if isinstance(value, np.ndarray) else value


def model_from_bytes(data: bytes, name: str, path: Path | None = None) -> Model:
    """The model that `model_to_bytes` wrote, as kept within the file `path`. Messages call it `name`."""
    try:
        tensors = safetensors.numpy.load(data)
    except SafetensorError as error:
        raise CrossvoiceError(f"{name} is not a whole crossvoice model ({error}). Restore it from a copy.") from error
    # The library reads metadata only from files. It is in the JSON that follows the 8-byte length.
    index = msgspec.json.decode(data[8 : 8 + int.from_bytes(data[:8], "little")])
    return _decode(index.get("__metadata__", {}), tensors, name, path)


def _decode(metadata: Mapping[str, str], tensors: Tensors, name: str, path: Path | None) -> Model:
    if _METADATA_KEY not in metadata:
        raise CrossvoiceError(f"{name} holds tensors but is not a crossvoice model. Give a model that it trained.")
    try:
        check_version(msgspec.json.decode(metadata[_METADATA_KEY], type=_Versioned).format_version, name)
        header = msgspec.json.decode(metadata[_METADATA_KEY], type=_Header)
        if header.checksum != _checksum(bytes(header.model), tensors):
            raise ValueError("its checksum is wrong")
    except (msgspec.DecodeError, ValueError) as error:
        raise CrossvoiceError(f"{name} is damaged: {error}. Copy or train it again.") from error
    try:
        plain = migrated(msgspec.json.decode(header.model), Model, header.format_version)
        model = msgspec.convert(plain, Model, dec_hook=lambda _, tensor: tensors[tensor])
        if model.vad_version > VAD_VERSION:
            raise ValueError(f"version {model.vad_version} of the speech detection")
    except (ValueError, LookupError, TypeError, msgspec.DecodeError) as error:  # the checksum shows it was written so
        raise CrossvoiceError(
            f"{name} is whole, but holds something from a newer crossvoice ({error}). Upgrade to read it."
        ) from error
    vars(model)["origin"] = Origin(path and path.absolute(), header.checksum, path == BUILT_IN or _is_built_in(model))
    return model


def _is_built_in(model: Model) -> bool:
    """Whether a model has the systems and the calibration corpus of the built-in one, as its copy in a gallery has."""
    header = _header(BUILT_IN)
    plain = msgspec.json.decode(header.model) if header else {}
    return model.id == plain.get("id") and model.training.calibration_corpus == plain["training"]["calibration_corpus"]


def file_sha256(model: Model) -> str | None:
    """The SHA-256 of the model file that a model was read from. None if there is none, or it has been replaced."""
    path = model.origin.path
    if path is None or (header := _header(path)) is None or header.checksum != model.origin.checksum:
        return None
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _header(path: Path) -> _Header | None:
    with suppress(SafetensorError, OSError, msgspec.DecodeError), safe_open(path, "numpy") as file:
        return msgspec.json.decode((file.metadata() or {}).get(_METADATA_KEY, ""), type=_Header)
    return None


def _checksum(description: bytes, tensors: Tensors) -> int:
    checksum = zlib.crc32(description)
    for name in sorted(tensors):
        checksum = zlib.crc32(tensors[name].reshape(-1).view(np.uint8).data, checksum)
    return checksum
