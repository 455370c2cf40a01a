"""Downloading a large file whose hash is known, over as many attempts as it takes."""

import hashlib
import sys
from pathlib import Path
from typing import NamedTuple

from crossvoice.errors import CrossvoiceError
from crossvoice.runtime.extras import require

_RETRIES = 3
_PATIENCE_SECONDS = 60  # with a server that has gone silent


class Download(NamedTuple):
    """A published file."""

    url: str
    sha256: str


def download(file: Download, path: Path, *, remedy: str) -> None:
    """Bring the file to `path`, unless it is there. An interrupted download goes on from where it stopped."""
    gdown = require("gdown", "neural")
    path.parent.mkdir(parents=True, exist_ok=True)
    if path.is_file() and _sha256(path) == file.sha256:
        return
    path.unlink(missing_ok=True)
    try:
        gdown.download(
            file.url,
            str(path),
            resume=True,
            retries=_RETRIES,
            timeout=_PATIENCE_SECONDS,
            use_cookies=False,
            user_agent="crossvoice",
            quiet=not sys.stderr.isatty(),
        )
    except (gdown.DownloadError, OSError) as error:
        cause = str(error).partition("\n")[0].rstrip(".")
        raise CrossvoiceError(
            f"{file.url} cannot be downloaded ({cause}). Run again to go on from where it stopped, or first remove "
            f"any .part file in {path.parent} to start afresh. {remedy}"
        ) from error
    if _sha256(path) != file.sha256:
        path.unlink()
        raise CrossvoiceError(f"What came from {file.url} has the wrong hash, and was removed. Run again. {remedy}")


def _sha256(path: Path) -> str:
    """The SHA-256 of a file of any size."""
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
