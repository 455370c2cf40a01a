"""LibriSpeech's dev and test sets (Panayotov, Chen, Povey and Khudanpur, 2015; CC BY 4.0), from OpenSLR."""

import shutil
import tarfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

from crossvoice.corpus.read import read_corpus
from crossvoice.corpus.recording import Corpus
from crossvoice.corpus.text import read_lines
from crossvoice.errors import CrossvoiceError
from crossvoice.runtime.download import Download, download
from crossvoice.runtime.progress import tracked

# The hashes are those that torchaudio checks.
ARCHIVES = {
    name: Download(f"https://www.openslr.org/resources/12/{name}", sha256)
    for name, sha256 in {
        "dev-clean.tar.gz": "76f87d090650617fca0cac8f88b9416e0ebf80350acb97b343a85fa903728ab3",
        "dev-other.tar.gz": "12661c48e8c3fe1de2c1caa4c3e135193bfb1811584f11f569dd12645aa84365",
        "test-clean.tar.gz": "39fde525e59672dc6d1551919b1478f724438a95aa55f874b576be21967e6c23",
        "test-other.tar.gz": "d09c181bba5cf717b3dee7d4d592af11a3ee3a09e08ae025c5506f6ebe961c29",
    }.items()
}
PEAK_BYTES = 2_900_000_000  # the archives take 1.33 GB, and their FLAC files a little more

_SPEAKER_LIST = "SPEAKERS.TXT"


@contextmanager
def librispeech(folder: Path) -> Iterator[Corpus]:
    """The four sets, downloaded into `folder` and unpacked for the length of the block.

    The archives are removed once the block has ended well, so a run that fails need not download them again.
    """
    for name, archive in ARCHIVES.items():
        download(archive, folder / name, remedy="Or give speech that you have with `speech=`.")
    unpacked = folder / "unpacked"
    try:
        for name in tracked(ARCHIVES, "Unpacking", len(ARCHIVES)):
            _unpack(folder / name, unpacked)
        yield replace(read_speech(unpacked / "LibriSpeech"), name="LibriSpeech dev and test")
    finally:
        shutil.rmtree(unpacked, ignore_errors=True)
    for name in ARCHIVES:
        (folder / name).unlink()


def read_speech(path: Path) -> Corpus:
    """Any corpus. For LibriSpeech, or a folder just above or below it, each speaker's sex comes from its list."""
    corpus, folder = read_corpus(path), path.resolve()
    lists = (place / _SPEAKER_LIST for place in (folder, folder.parent, folder / "LibriSpeech"))
    if not path.is_dir() or (found := next(filter(Path.is_file, lists), None)) is None:
        return corpus
    rows = (line.text.split("|") for line in read_lines(found) if not line.text.startswith(";"))
    sexes = {row[0].strip(): row[1].strip() for row in rows if len(row) > 1}
    recordings = (
        replace(recording, labels={"sex": sexes.get(recording.speaker or "", ""), **recording.labels})
        for recording in corpus
    )
    return Corpus(corpus.name, tuple(recordings))


def _unpack(archive: Path, folder: Path) -> None:
    try:
        with tarfile.open(archive, "r|gz") as members:
            members.extractall(folder, filter="data")  # which lets nothing out of the folder
    except tarfile.TarError as error:
        raise CrossvoiceError(f"Cannot unpack {archive}: {error}. Give speech that you have with `speech=`.") from error
