"""What a front end measures in the speech of one recording."""

import numpy as np
from msgspec.structs import replace

from crossvoice.arrays import Floats, Ints
from crossvoice.runtime.records import Record
from crossvoice.transcript.record import Transcript

USUAL_CREST = 3.5  # Measured: about 99 unclipped recordings in 100 have a higher one

_CREST_SAMPLES = 100_000  # are enough to measure it


class Observation(Record, frozen=True):
    """The features of one recording's speech from one front end, with what VAD measured of that speech."""

    features: Floats  # [rows, dimensions]
    seconds: float  # of speech
    narrow_band: bool
    spectral_statistics: Floats  # long-term, of the whole recording
    spans: Floats  # [spans, 2] where this speech lies in the recording, in seconds
    transcript: Transcript | None = None  # timed as the features are, with the pauses taken out
    word_fit: float = 1.0  # less, down to 0, if its words are needed and few could be found
    crest: float = USUAL_CREST

    @property
    def said(self) -> Transcript:
        """The transcript, for a system whose front end is `TranscribedFrontEnd`."""
        return self.transcript or Transcript.of([])

    @property
    def phone_of_frame(self) -> Ints:
        """For each frame, the number of its phone in the transcript or else -1, [rows]."""
        rows = len(self.features)
        return self.said.phone_at((np.arange(rows) + 1) * self.seconds / (rows + 1))

    def opening(self, seconds: float) -> "Observation":
        """The first of equal parts that last about `seconds`, or the whole if it is too short to divide."""
        count = round(self.seconds / seconds)
        return self if count < 2 else self.part(np.zeros(1, int), count)

    def part(self, pieces: Ints, count: int) -> "Observation":
        """Cut the speech into `count` equal pieces, and keep those whose numbers are in `pieces`, in rising order."""
        rows, length = np.array_split(self.features, count), self.seconds / count
        spans = length * np.column_stack([pieces, pieces + 1])
        return replace(
            self,
            features=np.concatenate([rows[i] for i in pieces]),
            seconds=length * len(pieces),
            transcript=self.transcript and self.transcript.within(spans).joined_up(spans),
        )


def crest_factor(samples: Floats) -> float:
    """The magnitude that one sample in a thousand exceeds, over the RMS. Clipping lowers it, through any codec."""
    magnitudes = np.abs(samples[:: 1 + len(samples) // _CREST_SAMPLES])
    rank = int(0.999 * len(magnitudes))
    return float(np.partition(magnitudes, rank)[rank] / np.sqrt(magnitudes @ magnitudes / len(magnitudes) + 1e-20))
