"""How large the files of a corpus may be. Each limit is checked before any parsing, so a refusal is quick."""

import gzip
from functools import partial
from pathlib import Path

import numpy as np

from crossvoice.errors import CrossvoiceError

MAX_FILE_GB = 16  # of any table, list or file of vectors, unpacked
MAX_CORPUS_LINES = 20_000_000
MAX_LIST_LINES = 200_000_000  # of trials or scores
MAX_PAIRS = 50_000_000  # that are scored without a trial list
MAX_LINE_MB = 16  # one Lhotse cut may hold hours of aligned words
MAX_COLUMNS = 1_000  # of trials or scores
MAX_EXPANSION = 200  # real lists unpack to under 50 times their size, and a run of one byte to 1,000 times

_ALWAYS_UNPACKED = 10**7  # bytes, however well they compress
_CHUNK = 1 << 18


def too_large(path: Path, limit: str, remedy: str = "Split it into smaller files.") -> CrossvoiceError:
    """The error for a file that is past a limit."""
    return CrossvoiceError(f"{path} is past the limit of {limit}. {remedy}")


def check_size(path: Path, stored: int, unpacked: int = 0) -> None:
    """Refuse `stored` bytes that are too many, or that unpack to too many."""
    if max(stored, unpacked) > MAX_FILE_GB * 10**9:
        raise too_large(path, f"{MAX_FILE_GB} GB")
    if unpacked > _ALWAYS_UNPACKED + MAX_EXPANSION * stored:
        raise too_large(
            path, f"{MAX_EXPANSION} times its size when unpacked", "If it is the right file, give it uncompressed."
        )


def check_text(path: Path, most_lines: int) -> None:
    """Refuse a text file, perhaps gzipped, with too many bytes or lines, or too long a line. Memory is constant."""
    check_size(path, path.stat().st_size)
    unpacked = lines = open_line = 0
    with path.open("rb") as stored, gzip.open(stored) if path.suffix == ".gz" else stored as file:
        for chunk in iter(partial(file.read, _CHUNK), b""):
            end = b"\n" if b"\n" in chunk else b"\r"
            unpacked += len(chunk)
            lines += int(np.count_nonzero(np.frombuffer(chunk, np.uint8) == end[0]))
            open_line = len(chunk) - chunk.rindex(end) if end in chunk else open_line + len(chunk)
            check_size(path, stored.tell(), unpacked)
            if lines > most_lines:
                raise too_large(path, f"{most_lines:,} lines")
            if open_line > MAX_LINE_MB * 10**6:
                raise too_large(path, f"{MAX_LINE_MB} MB in one line", "Give a text file with one entry on each line.")
