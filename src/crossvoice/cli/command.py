"""The library's refusals and notes, in the words of the command line.

The library names its arguments as Python does, as in `raw=True` or `trials=`.
"""

import logging
import re
from typing import Any

from typer.core import TyperCommand

from crossvoice.errors import CrossvoiceError

_ARGUMENT = re.compile(r"`([a-z_]+)=(?:True)?`")
_SENTENCE_START = re.compile(r"(?<=\.)(?=\s)")


class Command(TyperCommand):
    """A command whose errors and notes name its flags, such as `--raw`, in place of Python arguments."""

    def invoke(self, ctx: Any) -> Any:
        """Run the command, rewording its notes and any refusal."""
        notes = logging.getLogger("crossvoice")
        notes.addFilter(self._reword_note)
        try:
            return super().invoke(ctx)
        except CrossvoiceError as error:
            error.args = (self._reworded(str(error)),)
            raise
        finally:
            notes.removeFilter(self._reword_note)

    def _reword_note(self, record: logging.LogRecord) -> bool:
        record.msg, record.args = self._reworded(record.getMessage()), ()
        return True

    def _reworded(self, message: str) -> str:
        """Arguments become flags. After the cause, advice that needs a flag which this command lacks is left out."""
        flags = {parameter.name: parameter.opts[0] for parameter in self.params}
        cause, *advice = _SENTENCE_START.split(message)
        possible = (sentence for sentence in advice if flags.keys() >= set(_ARGUMENT.findall(sentence)))
        return _ARGUMENT.sub(lambda found: flags.get(found[1], found[0]), cause + "".join(possible))
