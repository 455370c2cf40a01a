"""What a model makes of one recording that a user hands it. Nothing here is cached."""

from collections.abc import Sequence
from dataclasses import dataclass
from os import PathLike
from typing import IO, Any, cast

from numpy.typing import NDArray

from crossvoice.arrays import Floats
from crossvoice.audio.file import AudioBytes, AudioFile
from crossvoice.audio.signal import Samples, Source
from crossvoice.errors import AudioError
from crossvoice.frontend.extraction import extract
from crossvoice.model.model import Model, Probe
from crossvoice.model.talkers import seems_two_talkers
from crossvoice.runtime.parallel import one_blas_thread, parallel_map

Clip = str | PathLike[str] | bytes | bytearray | memoryview | IO[bytes] | tuple[NDArray[Any], int] | Source
"""A recording as `compare` and a `Gallery` take it.

It is a path, which may end in `#side,start-end`; a file's bytes; a file that is open in mode `rb`; a pair of samples
and their rate in Hz; or any `Source`. `AudioError` is raised if it cannot be read or holds too little speech.

>>> cv.compare("ana-1.opus#0-10", Path("ana-2.opus").read_bytes()).decision
'accept'
"""
Clips = Clip | Sequence[Clip]
_BYTES = (bytes, bytearray, memoryview)


@dataclass(frozen=True)
class ProbedClip:
    """One recording with its probe, and what the user should know about it."""

    source: Source
    probe: Probe
    condition: str  # the likeliest
    spans: Floats  # [spans, 2] where its speech starts and ends, in seconds
    two_talkers: bool | None  # None if there is too little speech to tell
    unfamiliar: bool  # whether it is of a quality that the calibration corpus lacks

    @property
    def seconds(self) -> float:
        """The length of its speech."""
        return self.probe.seconds

    @property
    def warnings(self) -> list[str]:
        """Why its evidence may mislead, in sentences for the user."""
        name = self.source.name
        two = f"{name} seems to hold two talkers. Choose one's time ranges, as in call.wav#0-12,30-41."
        odd = (
            f"{name} sounds unlike any condition that the model was calibrated on, so its evidence is less sure. "
            "Listen for noise, clipping, a narrow band or another language, or calibrate on such speech."
        )
        return [text for text, applies in ((two, self.two_talkers), (odd, self.unfamiliar)) if applies]


def probe_clips(model: Model, clips: Sequence[Clip]) -> list[ProbedClip]:
    """Read each clip, find its speech and detect its condition."""

    def probed(source: Source) -> ProbedClip:
        utterance = extract(source, model.front_ends, use_cache=False)
        (probe,) = model.probe([utterance], [None])
        two_talkers, (unfamiliar,) = seems_two_talkers(model, utterance, probe), model.unfamiliar([probe])
        return ProbedClip(source, probe, model.condition_of(probe), utterance[0].spans, two_talkers, unfamiliar)

    with one_blas_thread():
        return list(parallel_map(probed, [source_of(clip) for clip in clips]))


def source_of(clip: Clip) -> Source:
    """The source that reads a clip of any kind."""
    if isinstance(clip, str | PathLike):
        return AudioFile.parse(str(clip))
    if _is_samples(clip) and isinstance(clip, tuple):
        return Samples(*clip)
    if isinstance(clip, _BYTES):
        return AudioBytes(bytes(clip))
    if hasattr(clip, "fingerprint"):
        return cast("Source", clip)
    if hasattr(clip, "read"):
        return AudioBytes.from_file(cast("IO[bytes]", clip))
    raise AudioError(
        f"A {type(clip).__name__} is not a recording. Give a path, a file's bytes, an open file, or (samples, rate)."
    )


def clip_list(clips: Clips) -> list[Clip]:
    """One clip or many, as a list that is not empty."""
    if isinstance(clips, Sequence) and not isinstance(clips, (str, *_BYTES)) and not _is_samples(clips):
        if not clips:
            raise AudioError("There is no recording of the known speaker. Give at least one.")
        return list(clips)  # type: ignore[arg-type]
    return [clips]  # type: ignore[list-item]


def _is_samples(clip: object) -> bool:
    return isinstance(clip, tuple) and len(clip) == 2 and hasattr(clip[1], "__float__")
