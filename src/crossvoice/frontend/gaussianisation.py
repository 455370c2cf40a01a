"""Short-time Gaussianisation (Xiang et al., 2002): a learned rotation, then feature warping."""

import hashlib
from collections.abc import Sequence

import numpy as np

from crossvoice.arrays import Floats
from crossvoice.audio.signal import Audio
from crossvoice.frontend.cepstra import Mfcc
from crossvoice.frontend.normalisation import warp
from crossvoice.gmm.em import UbmSettings, sample_frames, train_ubm
from crossvoice.gmm.semitied import class_covariances, semi_tied_transform
from crossvoice.runtime.records import Record

_CLASSES = 32  # Judgement: the Gaussians whose covariances the transform should make diagonal
_SAMPLE_FRAMES = 100_000  # Judgement


class Gaussianised(Record, frozen=True, tag="gaussianised", tag_field="kind"):
    """MFCCs that are decorrelated by a learned transform and then warped, as warping treats each dimension alone."""

    mfcc: Mfcc
    transform: Floats  # [dimensions, dimensions]

    @property
    def key(self) -> str:
        """Its settings and a hash of its transform, for the cache."""
        return f"{self.mfcc.key} {hashlib.sha256(self.transform.tobytes()).hexdigest()}"

    def extract(self, audio: Audio) -> Floats:
        """Gaussianised features [frames, dimensions]."""
        return warp(self.mfcc.extract(audio) @ self.transform.T)


def train_gaussianisation(mfcc: Mfcc, recordings: Sequence[Floats], seed: int) -> Gaussianised:
    """Learn the transform as the semi-tied covariance of a small mixture over `mfcc`'s frames."""
    frames = sample_frames(recordings, _SAMPLE_FRAMES, np.random.default_rng(seed))
    mixture = train_ubm([frames], UbmSettings(components=_CLASSES), seed).mixture
    counts, covariances = class_covariances(frames, mixture.top_components(frames, 1)[:, 0])
    return Gaussianised(mfcc, semi_tied_transform(counts, covariances).astype(np.float32))
