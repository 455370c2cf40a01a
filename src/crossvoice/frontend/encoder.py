"""Neural speaker encoders, our own or in an ONNX file, each behind the filter bank that its family was trained with."""

import hashlib
import os
from pathlib import Path
from typing import Any, Literal, get_args

import numpy as np

from crossvoice.arrays import Floats
from crossvoice.audio.signal import Audio
from crossvoice.audio.spectrum import Framing, log_band_energies, mel_filters
from crossvoice.errors import CrossvoiceError
from crossvoice.frontend.network import Network
from crossvoice.frontend.normalisation import subtract_mean
from crossvoice.runtime.hub import locate, pinned_location, read_file
from crossvoice.runtime.networks import once, open_network, runtime_version
from crossvoice.runtime.records import Record

Family = Literal["3d-speaker", "wespeaker", "crossvoice"]
SampleRate = Literal[8000, 16000]

BUILT_IN_ENCODER = "built-in"  # the one that the built-in model carries
DEFAULT_ENCODER = "csukuangfj/speaker-embedding-models/3dspeaker_speech_campplus_sv_zh_en_16k-common_advanced.onnx"

_FAMILY_OF_INPUT: dict[str, Family] = {"feature": "3d-speaker", "feats": "wespeaker", "input_features": "wespeaker"}
_WIDE_BANDS = 80  # all families use these at 16 kHz. WeSpeaker's 8 kHz recipes have 40 or 64, and do not export a rate


class Encoder(Record, frozen=True, tag="encoder", tag_field="kind"):
    """A front end that runs a neural speaker encoder from an ONNX file, and gives an embedding for each window."""

    location: str  # a path, or OWNER/REPOSITORY/FILE on the Hugging Face hub
    sha256: str
    family: Family
    rate: int
    bands: int
    window_seconds: float

    @property
    def key(self) -> str:
        """What its embeddings depend on, for the cache."""
        return f"{self.sha256} {self.family} {self.rate} {self.window_seconds} {runtime_version()}"

    def filter_bank(self, audio: Audio) -> Floats:
        """Kaldi's log filter bank [frames, bands], without dither."""
        wespeaker = self.family == "wespeaker"
        framing = Framing(self.rate // 40, self.rate // 100, "hamming" if wespeaker else "povey")
        samples = audio.resampled(self.rate).samples * np.float32(32768 if wespeaker else 1)
        filters = mel_filters(self.bands, framing.fft_size, self.rate, 20, self.rate / 2)
        return log_band_energies(samples, framing, filters, float(np.finfo(np.float32).eps))

    def extract(self, audio: Audio) -> Floats:
        """Embeddings [windows, dimensions] of equal windows. Nothing is padded."""
        frames = self.filter_bank(audio)
        if self.family != "crossvoice":  # ours also listen to the long-term spectrum
            frames = subtract_mean(frames)
        windows = np.array_split(frames, max(1, round(len(frames) / (100 * self.window_seconds))))
        return np.array([self._embedding(window) for window in windows])

    def _embedding(self, window: Floats) -> Floats:
        session = _checked_session(self.location, self.sha256)
        embedding: Floats = session.run(None, {session.get_inputs()[0].name: window[None]})[-1][0]
        return embedding


class CarriedEncoder(Encoder, frozen=True, tag="carried-encoder"):
    """An encoder whose network is stored in the model, so that a model or a gallery needs no other file."""

    network: Network

    @property
    def key(self) -> str:
        """What its embeddings depend on, for the cache. ONNX Runtime has no part in them."""
        return f"{self.sha256} {self.family} {self.rate} {self.window_seconds}"

    def _embedding(self, window: Floats) -> Floats:
        return self.network(window)


def open_encoder(
    name: str, *, window_seconds: float, family: Family | None = None, sample_rate: SampleRate | None = None
) -> Encoder:
    """Describe the encoder at a path or a hub name. Its family and rate are read from the file unless given."""
    location = locate(name)
    session, digest = _session(location)
    metadata = session.get_modelmeta().custom_metadata_map
    inputs = session.get_inputs()
    stated = metadata.get("framework") or _FAMILY_OF_INPUT.get(inputs[0].name)
    family = family or (stated if stated in get_args(Family) else None)
    if family is None or len(inputs) != 1 or len(inputs[0].shape) != 3:
        raise CrossvoiceError(
            f"{location} does not look like a WeSpeaker or 3D-Speaker encoder with one input [batch, frames, "
            "bands]. If it is one, set `family` in the recipe."
        )
    outputs = session.get_outputs()
    if inputs[0].type != "tensor(float)" or isinstance(inputs[0].shape[1], int) or len(outputs[-1].shape) != 2:
        raise CrossvoiceError(
            f"{location} does not take float32 frames of any number and give [batch, dimensions]. Export it so."
        )
    bands = inputs[0].shape[2] if isinstance(inputs[0].shape[2], int) else _WIDE_BANDS
    return Encoder(location, digest, family, sample_rate or _rate_of(location, metadata, bands), bands, window_seconds)


def _rate_of(location: str, metadata: dict[str, str], bands: int) -> int:
    rate = metadata.get("sample_rate", "16000" if bands == _WIDE_BANDS else None)
    if rate is None:
        raise CrossvoiceError(
            f"{location} does not state its sample rate, and with {bands} bands it may be an 8 kHz encoder. "
            "Set `sample_rate` to 8000 or 16000, in the recipe or in the file's metadata."
        )
    if rate not in ("8000", "16000"):
        raise CrossvoiceError(f"{location} asks for a sample rate of {rate!r}. Give an encoder for 8000 or 16000 Hz.")
    return int(rate)


def _checked_session(location: str, sha256: str) -> Any:
    if moved := os.environ.get("CROSSVOICE_ENCODER"):
        location = locate(moved)
    elif (published := pinned_location(sha256)) and not Path(location).is_file():
        location = published  # the model comes from a machine that had its own copy
    session, digest = _session(location)
    if digest != sha256:
        raise CrossvoiceError(
            f"{location} is not the encoder that this model was trained with (SHA-256 {digest[:12]}, "
            f"not {sha256[:12]}). Set CROSSVOICE_ENCODER to the right file, or train again."
        )
    return session


@once
def _session(location: str) -> tuple[Any, str]:
    graph = read_file(location, remedy="Give the path of an ONNX encoder (CROSSVOICE_ENCODER for a trained model).")
    return open_network(graph, location), hashlib.sha256(graph).hexdigest()
