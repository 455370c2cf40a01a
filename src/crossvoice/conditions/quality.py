"""Quality measures: what is measured of a recording besides its voice."""

from crossvoice.arrays import Floats
from crossvoice.runtime.records import Record


class Quality(Record, frozen=True, array_like=True):
    """The measures of one recording. Galleries store them, so none may depend on a calibration."""

    seconds: float  # of speech
    word_fit: float  # 1, or less, down to 0, if a system needs its words and they do not fit the audio
    profile: Floats  # how it sounds; empty if that is not known, as for a stored vector
