"""Which model, and which calibration of it, gave an answer."""

from dataclasses import dataclass
from pathlib import Path

_SHOWN = 12  # digits of a hash that name it in a line of text


@dataclass(frozen=True)
class Origin:
    """Where a model was read from. One that was just trained or calibrated has the defaults."""

    path: Path | None = None  # absolute, of its file or of the gallery that holds it
    checksum: int | None = None  # that the file had, which shows whether it has been replaced since
    built_in: bool = False  # whether it is the built-in model, or a copy with its calibration


@dataclass(frozen=True)
class ModelIdentity:
    """The model behind an answer, and what it was calibrated on. As a string, it is one line that says so.

    >>> cv.compare("ana-1.opus", "ben.opus").model == model.identity, model.identity.built_in
    (True, True)
    """

    name: str  # of its systems, joined with +
    id: str  # a hash of the systems, which calibrating again keeps
    built_in: bool
    file: str | None  # the model file or gallery that it was read from; None if it is built in or not yet saved
    calibration_id: str | None  # a hash that differs for each calibration; None if it is not calibrated
    calibrated_on: str | None  # the name of the corpus

    @property
    def model_in_words(self) -> str:
        """As in `neural 3fa2c1d09b7e (built-in)`."""
        place = "built-in" if self.built_in else f"from {self.file}" if self.file else "not from a file"
        return f"{self.name} {self.id[:_SHOWN]} ({place})"

    @property
    def calibration_in_words(self) -> str:
        """As in `calibration 90c4e1f7a2b3 on mine.csv`."""
        if self.calibration_id is None:
            return "not calibrated"
        return f"calibration {self.calibration_id[:_SHOWN]} on {self.calibrated_on}"

    def __str__(self) -> str:
        return f"{self.model_in_words}, {self.calibration_in_words}"
