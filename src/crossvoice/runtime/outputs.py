"""The one rule for outputs: a file is replaced only if it is as crossvoice wrote it, or the user says to overwrite."""

import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Literal

from crossvoice.errors import CrossvoiceError
from crossvoice.runtime.files import blamed_on, is_stream, real_path, replacing, streaming
from crossvoice.runtime.ledger import enter, is_entered

# Side files are of their output's kind. One kind never replaces another, so scores cannot take a model's place.
Kind = Literal[
    "case",
    "corpus",
    "encoder",
    "evaluation",
    "gallery",
    "model",
    "scores",
    "simulation",
    "study",
    "transcript",
    "trials",
    "vectors",
]

_PRIVATE: tuple[Kind, ...] = ("gallery", "vectors")  # they identify people
_SHOWN = 10


def check_outputs(kind: Kind, paths: Iterable[Path], inputs: Iterable[Path | None] = (), *, overwrite: bool) -> None:
    """Before any work, refuse outputs that cannot be written, that are inputs, or that would destroy something."""
    files: dict[Path, Path] = {}
    for path in paths:
        with blamed_on(path):
            if not is_stream(path):
                _check_place(path)
                if (target := real_path(path)) in files:
                    raise CrossvoiceError(f"Two outputs would be written to {path}. Give each a file of its own.")
                files[target] = path
    if taken := [path for path in files.values() if path.exists()]:
        read = {_identity(path) for path in inputs if path} - {None}
        for path in taken:
            if _identity(path) in read:
                raise CrossvoiceError(f"{path} is one of the inputs, and would be overwritten. Give another name.")
            if _identity(real_path(path).parent) in read and _would_be_lost(kind, path):
                raise CrossvoiceError(
                    f"{path} lies in an input's folder, and may be part of it. Give another name, or remove it."
                )
        if not overwrite and (lost := [str(path) for path in taken if _would_be_lost(kind, path)]):
            more = f" and {len(lost) - _SHOWN:,} more" * (len(lost) > _SHOWN)
            raise CrossvoiceError(
                f"{', '.join(lost[:_SHOWN])}{more} would be lost: crossvoice replaces only what it has a record of "
                "writing as this kind of output, unchanged and not read-only. "
                "Give another name, or pass `overwrite=True`."
            )


@contextmanager
def writing(kind: Kind, path: Path, *, overwrite: bool, durable: bool = True) -> Iterator[Path]:
    """Yield a temporary path that becomes the output `path` if the block ends without an error."""
    check_outputs(kind, [path], overwrite=overwrite)  # again, as the work since the first check may have been long
    if is_stream(path):
        with streaming(path) as whole:
            yield whole
    else:
        private = kind in _PRIVATE and not _is_own(kind, path)  # ours was private, unless the user chose to share it
        with replacing(path, durable=durable, private=private) as partial:
            yield partial
            enter(kind, real_path(path).name, partial)  # first, so that no interruption leaves it unknown


def remove_outdated(kind: Kind, path: Path) -> None:
    """Remove what an earlier run wrote and this one has no use for. Anything else stays."""
    with blamed_on(path):
        if not path.is_symlink() and _is_own(kind, path):
            path.unlink(missing_ok=True)


def _check_place(path: Path) -> None:
    target = real_path(path)
    folder = next((parent for parent in target.parents if parent.exists()), target)
    if (os.path.lexists(target) and not target.is_file()) or not folder.is_dir() or not os.access(folder, os.W_OK):
        raise CrossvoiceError(f"Cannot write {path}. Give the name of a file in a folder that you may write to.")


def _would_be_lost(kind: Kind, path: Path) -> bool:
    return path.stat().st_size > 0 and not _is_own(kind, path)


def _is_own(kind: Kind, path: Path) -> bool:
    return path.is_file() and os.access(path, os.W_OK) and is_entered(kind, real_path(path))


def _identity(path: Path) -> tuple[int, int] | None:
    """Equal for all the names of one file, and None if there is no such file."""
    with suppress(OSError, ValueError):
        status = path.stat()
        return status.st_dev, status.st_ino
    return None
