"""One spelling for a speaker's name, wherever it was typed."""

import unicodedata

_INVISIBLE = dict.fromkeys(map(ord, "\u200b\u200e\u200f\u2060\ufeff"))  # these come with text that was pasted


def normal_name(name: str) -> str:
    """The name with its accents composed (NFC), and with single plain spaces between its words."""
    if not name.isascii():
        name = unicodedata.normalize("NFC", name.translate(_INVISIBLE))
    return " ".join(name.split())
