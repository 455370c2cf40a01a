"""The files behind corpora, which no output may replace."""

from collections.abc import Iterator
from pathlib import Path

from crossvoice.audio.file import AudioFile
from crossvoice.corpus.recording import Corpus


def files_of(*corpora: Corpus | None) -> Iterator[Path]:
    """Each corpus's own file or folder, and the audio that it lists."""
    for corpus in filter(None, corpora):
        listing = Path(corpus.name)
        yield listing.parent if listing.name.lower() == "wav.scp" else listing
        yield from (recording.source.path for recording in corpus if isinstance(recording.source, AudioFile))
