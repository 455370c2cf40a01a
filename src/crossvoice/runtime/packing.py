"""Serialising records with arrays to bytes with a checksum, for the cache and the gallery. Reading runs no code."""

import zlib
from functools import cache
from typing import Any, TypeVar

import msgspec
import numpy as np

T = TypeVar("T")

_NUMBERS = {dtype.str: dtype for dtype in map(np.dtype, "?bhiqefd")}


class DamagedError(ValueError):
    """Stored bytes are not what was written."""


def pack(record: object) -> bytes:
    """A record as MessagePack, followed by its CRC-32."""
    body = msgspec.msgpack.encode(record, enc_hook=_from_array)
    return body + zlib.crc32(body).to_bytes(4)


def unpack(data: bytes, kind: type[T]) -> T:
    """The record that `pack` wrote. Its arrays are read-only."""
    body = memoryview(data)[:-4]
    if zlib.crc32(body).to_bytes(4) != data[-4:]:
        raise DamagedError("its checksum is wrong")
    try:
        record: T = _decoder(kind).decode(body)  # type: ignore[arg-type]
    except msgspec.DecodeError as error:
        raise DamagedError(str(error)) from error
    return record


@cache
def _decoder(kind: type) -> msgspec.msgpack.Decoder[Any]:
    return msgspec.msgpack.Decoder(kind, dec_hook=_to_array)


def _from_array(array: Any) -> tuple[str, tuple[int, ...], bytes]:
    return array.dtype.str, array.shape, array.tobytes()


def _to_array(_: type, fields: Any) -> Any:
    """An array from its type of number, shape and bytes, as `pack` wrote them."""
    dtype, shape, data = fields
    if dtype not in _NUMBERS:
        raise ValueError(f"{dtype!r} is not a type of number")
    return np.ndarray(shape, _NUMBERS[dtype], data)
