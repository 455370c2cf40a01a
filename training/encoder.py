"""The finished encoder: the network's embedding, joined with the whitened long-term spectrum.

The fine detail of that spectrum tells voices apart, but a network that may lean on it memorises the devices of its
training speakers. A linear whitening has too few parameters to do so.
"""

from pathlib import Path

import msgspec
import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import normalize

from crossvoice.arrays import Floats
from crossvoice.audio.simulation.channels import TELEPHONE_RATE
from crossvoice.runtime.grouping import grouped
from training.augmentation import Scenes
from training.network import Network, long_term_spectrum
from training.settings import Settings
from training.speech import BANDS, RATE, SpeechStore, features

_SPEAKERS, _SECONDS = 800, 4  # that the whitening is fitted on
_LEAST_VARIANCE = 1e-3


class JoinedEncoder(nn.Module):
    """Filter banks [crops, frames, bands] in, vectors of length 1 out."""

    def __init__(self, network: Network, spectrum_share: float) -> None:
        super().__init__()
        self.network, self.whitening = network.cpu(), nn.Conv2d(BANDS, BANDS, 1)
        self.spectrum_share = spectrum_share
        self.eval()

    def forward(self, filter_banks: Tensor) -> Tensor:
        whitened = self.whitening(long_term_spectrum(filter_banks).transpose(1, 2)[..., None]).flatten(1)
        parts = (self.network(filter_banks), 1 - self.spectrum_share), (whitened, self.spectrum_share)
        return torch.cat([normalize(part) * share**0.5 for part, share in parts], dim=1)

    @torch.no_grad()
    def whiten(self, spectra: Floats) -> None:
        """Centre these spectra [speakers, examples, bands], and make their within-speaker covariance the identity."""
        within = np.cov((spectra - spectra.mean(axis=1, keepdims=True)).reshape(-1, BANDS).T)
        variances, axes = np.linalg.eigh(within)
        matrix = axes.T / np.sqrt(variances[:, None] + _LEAST_VARIANCE)
        bias = -matrix @ spectra.mean(axis=(0, 1))
        self.whitening.load_state_dict({"weight": torch.tensor(matrix)[..., None, None], "bias": torch.tensor(bias)})

    def save(self, path: Path, settings: Settings) -> None:
        torch.save({"settings": msgspec.to_builtins(settings), "state": self.state_dict()}, path)

    @classmethod
    def load(cls, path: Path) -> "JoinedEncoder":
        saved = torch.load(path, "cpu", weights_only=True)
        settings = msgspec.convert(saved["settings"], Settings)
        encoder = cls(Network(settings), settings.spectrum_share)
        encoder.load_state_dict(saved["state"])
        return encoder


def varied_spectra(speech: SpeechStore, scenes: Scenes, seed: int) -> Floats:
    """[speakers, 6, bands] two recordings of each speaker: as they are, in a scene, and in a telephone scene."""
    rng = np.random.default_rng(seed)
    speakers = grouped(np.argsort(-speech.seconds).tolist(), lambda i: speech.recordings[i].speaker)
    speakers = sorted((speakers[i] for i in rng.permutation(len(speakers))), key=lambda rows: len(rows) < 2)
    spectra = []
    for recording in np.ravel([np.resize(rows, 2) for rows in speakers[:_SPEAKERS]]):
        clip = speech.opening(recording, _SECONDS)
        staged = [scenes.heard(clip.resampled(rate), int(rng.integers(2**62)), rng) for rate in (RATE, TELEPHONE_RATE)]
        spectra += [long_term_spectrum(torch.from_numpy(features(audio))[None]) for audio in (clip, *staged)]
    return torch.cat(spectra).view(-1, 6, BANDS).numpy()
