"""Reading a corpus in any format."""

from pathlib import Path

from crossvoice.audio.file import AudioFile
from crossvoice.corpus.aliases import is_audio_name
from crossvoice.corpus.folder import read_folder
from crossvoice.corpus.kaldi import is_kaldi, read_kaldi
from crossvoice.corpus.lhotse import is_manifest, manifest_in, read_lhotse
from crossvoice.corpus.recording import Corpus, Recording
from crossvoice.corpus.rttm import read_rttm
from crossvoice.corpus.table import is_json_table, read_table, table_in, write_corpus_table
from crossvoice.corpus.text import some_of
from crossvoice.errors import CrossvoiceError

__all__ = ["read_audio_or_corpus", "read_corpus", "write_corpus_table"]

_CORPUS_SUFFIXES = {".csv", ".tsv", ".txt", ".scp", ".json", ".jsonl", ".list", ".gz", ".rttm"}
_FORMATS = "Give a table, a folder of audio, a Kaldi data directory, a Lhotse manifest or an RTTM file."


def read_corpus(path: Path | str, *, audio: bool = True) -> Corpus:
    """Read a table, a folder per speaker, a Kaldi data directory, Lhotse manifests or RTTM.

    No audio is opened. With `audio=False` none need be listed, for work on labels alone. Raises `CrossvoiceError` if
    the corpus is empty, malformed or ambiguous.

    >>> cv.read_corpus("test.csv").recordings[0].labels["condition"]
    'mic'
    """
    path = Path(path)
    recordings = _from_folder(path, audio) if path.is_dir() else _from_file(path, audio)
    if not recordings:
        raise CrossvoiceError(f"{path} holds no recordings. {_FORMATS}")
    return Corpus(str(path), tuple(recordings))


def read_audio_or_corpus(source: Path | str) -> Corpus:
    """A corpus, or one audio file with its side and time ranges as a corpus of one."""
    if Path(source).is_dir() or Path(source).suffix.lower() in _CORPUS_SUFFIXES:
        return read_corpus(source)
    file = AudioFile.parse(str(source))
    return Corpus(file.name, (Recording(Path(file.name).name.replace(file.path.suffix, "", 1), file),))


def _from_folder(folder: Path, audio: bool) -> list[Recording]:
    if is_kaldi(folder):
        return read_kaldi(folder, audio=audio)
    if manifest := manifest_in(folder):
        return read_lhotse(manifest, audio=audio)
    if turns := sorted(folder.glob("[!.]*.rttm")):
        return read_rttm(turns, audio=audio)
    if table := table_in(folder):
        return read_table(table, audio=audio)
    if tables := [str(table) for part in sorted(folder.glob("[!.]*/")) if (table := table_in(part))]:
        raise CrossvoiceError(
            f"The speakers of {folder} are listed in {some_of(tables)}, and its folders would be taken for speakers. "
            "Give one of these tables."
        )
    return read_folder(folder)


def _from_file(path: Path, audio: bool) -> list[Recording]:
    if path.name.lower() == "wav.scp":
        return read_kaldi(path.parent, audio=audio)
    if is_manifest(path) and not is_json_table(path):
        return read_lhotse(path, audio=audio)
    if path.name.lower().removesuffix(".gz").endswith("rttm"):
        return read_rttm([path], audio=audio)
    if is_audio_name(path.name):
        raise CrossvoiceError(f"{path} is one recording, not a corpus. {_FORMATS}")
    return read_table(path, audio=audio)
