"""From written text to the words as they are spoken, in the spelling of the pronouncing dictionary."""

import re
import unicodedata

from crossvoice.runtime.extras import require

_ANNOTATION = re.compile(r"\[[^\]\n]{0,40}\]|<[^>\n]{0,40}>|\(\d\)")  # [noise], <unk>, and the (2) of a variant
_NUMBER = re.compile(r"([0-9]{1,3}(?:,[0-9]{3}){1,3}|[0-9]{1,12})(st|nd|rd|th)?")
_WORD = re.compile(r"[^\W_]+(?:'[^\W_]+)*")
_SPELT_OUT = {"mr": "mister", "mrs": "missus", "dr": "doctor"}


def spoken_words(text: str) -> list[str]:
    """Lower-case words without accents, punctuation or annotations, and with numbers spelt out."""
    letters = unicodedata.normalize("NFKD", text.replace("\N{RIGHT SINGLE QUOTATION MARK}", "'")).casefold()
    plain = _ANNOTATION.sub(" ", "".join(letter for letter in letters if not unicodedata.combining(letter)))
    return [_SPELT_OUT.get(word, word) for word in _WORD.findall(_NUMBER.sub(_in_words, plain))]


def _in_words(number: re.Match[str]) -> str:
    digits, is_ordinal = number.groups()
    is_year = len(digits) == 4 and "1100" <= digits < "2000"
    kind = "ordinal" if is_ordinal else "year" if is_year else "cardinal"
    return f" {require('num2words', 'asr').num2words(int(digits.replace(',', '')), to=kind)} "
