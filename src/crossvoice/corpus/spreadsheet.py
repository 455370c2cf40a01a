"""Text that is safe to open in a spreadsheet, which runs a cell that starts with `=`, `+`, `-` or `@`."""

import re

# Some spreadsheets also start a new cell at a semicolon, a tab or a line break.
_CELL_START = r"(^|[;\t\r\n])"
# Apostrophes are passed over too, so that those which were typed survive `unescaped`.
_FORMULA = r"""(?=(?:['"]|[^\S\t\r\n])*+[=+\-@])"""
_BARE, _ESCAPED = re.compile(_CELL_START + _FORMULA), re.compile(f"{_CELL_START}'{_FORMULA}")


def escaped(text: str) -> str:
    """The text with an apostrophe before anything that could be taken for a formula."""
    return _BARE.sub(r"\1'", text)


def unescaped(text: str) -> str:
    """The text without the apostrophes that `escaped` added."""
    return _ESCAPED.sub(r"\1", text) if "'" in text else text
