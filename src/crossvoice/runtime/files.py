"""Writing files atomically, so that they appear whole or not at all."""

import os
import secrets
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory

from crossvoice.errors import CrossvoiceError

PARTIAL_PREFIX = ".partial-"


@contextmanager
def replacing(path: Path, *, durable: bool = True, private: bool = False) -> Iterator[Path]:
    """Yield a temporary path that takes the place of `path` if the block ends without an error.

    A symbolic link is followed. The new file has the old one's permissions, or if `private` is its owner's alone.
    `durable` waits for the disk, so that a power cut cannot leave an empty file in place of the old one.
    """
    with blamed_on(path):
        target = real_path(path)
        partial = target.with_name(f"{PARTIAL_PREFIX}{secrets.token_hex(6)}{path.suffix}")
        target.parent.mkdir(parents=True, exist_ok=True)
        inherits = target.exists() and not private
        partial.touch(0o600 if private or inherits else 0o666, exist_ok=False)
        try:
            yield partial
            if durable:
                with partial.open("rb+") as file:
                    os.fsync(file.fileno())
            if inherits:
                _copy_permissions(target, partial)
            partial.replace(target)
        finally:
            partial.unlink(missing_ok=True)


@contextmanager
def streaming(path: Path) -> Iterator[Path]:
    """Yield a temporary path whose content is sent down the stream `path` if the block ends without an error."""
    with blamed_on(path), TemporaryDirectory() as folder:
        yield (whole := Path(folder, path.name))
        descriptor = descriptor_of(path)  # to open it afresh would empty a file that the shell appends to
        stream = path.open("wb") if descriptor is None else os.fdopen(os.dup(descriptor), "wb")
        with stream, whole.open("rb") as content:
            shutil.copyfileobj(content, stream)


def is_stream(path: Path) -> bool:
    """Whether a path is a pipe, a device such as `/dev/null`, or a descriptor such as `/dev/stdout`."""
    return path.is_fifo() or path.is_char_device() or descriptor_of(path) is not None


def descriptor_of(path: Path) -> int | None:
    """The open file of this process that a path such as `/dev/stdout` or `/dev/fd/3` stands for."""
    if path.name.isdecimal() and real_path(path.parent) == real_path(Path("/dev/fd")):
        return int(path.name)
    return descriptor_of(path.parent / path.readlink()) if path.is_symlink() and path.exists() else None


def real_path(path: Path) -> Path:
    """Like `Path.resolve`, but without its error on a loop of links before Python 3.13."""
    return Path(os.path.realpath(path))


@contextmanager
def blamed_on(path: Path) -> Iterator[None]:
    """Turn the system's errors into a refusal to write `path`."""
    try:
        yield
    except OSError as error:
        raise CrossvoiceError(f"Cannot write {path}: {error.strerror or error}.") from error


def _copy_permissions(old: Path, new: Path) -> None:
    with suppress(OSError):  # some file systems have none to copy
        status = old.stat()
        with suppress(OSError, AttributeError):  # only root may give a file away, and Windows has no `chown`
            os.chown(new, -1, status.st_gid)
            os.chown(new, status.st_uid, -1)
        shutil.copystat(old, new)  # unlike `copymode`, it keeps access control lists
        os.utime(new)
