"""The other names by which a trial list may call a recording.

VoxCeleb's lists give the last parts of a path (`id10270/x6uYqmx31kE/00001.wav`). NIST's give a file's name,
with or without its extension, and a side (`tabcd#a`).
"""

import re
import unicodedata

from crossvoice.audio.file import AudioFile
from crossvoice.audio.signal import Source

_AUDIO_SUFFIX = re.compile(
    r"\.(3gp|aac|aif[cf]?|amr|au|awb|caf|flac|m4a|mka|mp[34]|og[ag]|opus|shn|sph|w64|wave?|webm|wma|wv[12]?)$",
    re.IGNORECASE,
)


def is_audio_name(name: str) -> bool:
    """Whether a name ends in the extension of an audio format."""
    return _AUDIO_SUFFIX.search(name) is not None


def alias_key(id: str) -> str:
    """An id without what varies between copies of a corpus: slashes, accent encoding and audio extension."""
    name, side = (id[:-2], id[-2:]) if id.endswith(("#a", "#b")) else (id, "")
    name = unicodedata.normalize("NFC", name).replace("\\", "/").removeprefix("./")
    return _AUDIO_SUFFIX.sub("", name) + side


def aliases(id: str, source: Source) -> set[str]:
    """Every `alias_key` by which a trial list may name this recording."""
    names, side = {alias_key(id)}, None
    if isinstance(source, AudioFile):
        parts = alias_key(source.path.as_posix()).split("/")
        names.update("/".join(parts[first:]) for first in range(len(parts)))
        side = source.side
    marks = {None: ("", "#a", "#b"), 1: ("", "#a"), 2: ("", "#b")}.get(side, ("",))
    return {name + mark for name in names for mark in marks}
