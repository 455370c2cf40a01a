"""A corpus as a folder for each speaker, or as one flat folder of recordings without speakers."""

import os
from collections.abc import Iterator
from pathlib import Path

from crossvoice.audio.file import AudioFile
from crossvoice.corpus.aliases import is_audio_name
from crossvoice.corpus.recording import Recording
from crossvoice.corpus.text import read_lines
from crossvoice.errors import CrossvoiceError


def read_folder(root: Path) -> list[Recording]:
    """A recording for each audio file. Its id is its path from `root`, and folders below a speaker's are sessions."""
    recordings = []
    for folder, files in _walk(root):
        parts = folder.relative_to(root).parts
        # LibriSpeech's transcript names speaker and chapter, which sets apart any subset folder above them.
        named = parts[-2:] if folder / f"{'-'.join(parts[-2:])}.trans.txt" in files else parts
        session = "/".join(named) if len(named) > 1 else ""
        texts = _transcripts(files)
        for file in files:
            if is_audio_name(file.name):
                labels = {"session": session, "text": texts.get(file.stem, "")}
                id = "/".join((*parts, file.name))
                recordings.append(Recording(id, AudioFile(file), named[0] if named else None, labels))
    return recordings


def audio_files(root: Path) -> Iterator[Path]:
    """Every visible audio file in or under a folder."""
    return (file for _, files in _walk(root) for file in files if is_audio_name(file.name))


def _walk(root: Path) -> Iterator[tuple[Path, list[Path]]]:
    """Each folder with its visible files, sorted. Links are followed, but never back up the tree."""
    for name, folders, files in os.walk(root, onerror=_refuse, followlinks=True):
        folder = Path(name)
        plain = Path(os.path.normpath(folder.absolute()))  # as written, `a/..` would count `a` among its parents
        above = {ancestor.resolve() for ancestor in (plain, *plain.parents)} if folders else set()
        folders[:] = [child for child in _visible(folders) if (folder / child).resolve() not in above]
        yield folder, [folder / file for file in _visible(files)]


def _visible(names: list[str]) -> list[str]:
    return sorted(name for name in names if not name.startswith(".") and name != "__MACOSX")


def _transcripts(files: list[Path]) -> dict[str, str]:
    """The words of each utterance, from LibriSpeech's `*.trans.txt`."""
    lines = (line for file in files if file.name.endswith(".trans.txt") for line in read_lines(file))
    return {id: text for id, _, text in (line.text.partition(" ") for line in lines)}


def _refuse(error: OSError) -> None:
    raise CrossvoiceError(f"Cannot list {error.filename}: {error.strerror}. Check its permissions.") from error
