"""What turns observations into one vector each: a pretrained network, or total variability."""

import hashlib
from collections.abc import Sequence
from functools import cached_property
from typing import Annotated

import numpy as np
from msgspec import Meta

from crossvoice.arrays import Floats
from crossvoice.audio.signal import Audio
from crossvoice.backend.vectors import length_normalise
from crossvoice.errors import CrossvoiceError
from crossvoice.frontend.cepstra import Cepstrum, FilterBank, Share
from crossvoice.frontend.encoder import CarriedEncoder, Encoder
from crossvoice.frontend.observation import Observation
from crossvoice.gmm.mixture import Mixture
from crossvoice.gmm.subspace import BaumWelchStatistics, Subspace
from crossvoice.runtime.parallel import batches, parallel_map
from crossvoice.runtime.records import Record
from crossvoice.systems.embedding.custom import CustomEncoder

_BATCH = 16


class Precomputed(Record, frozen=True, tag="precomputed", tag_field="kind"):
    """Stands in for the encoder of vectors that came ready made."""

    key: str  # what `embed` wrote of their origin, or empty

    def extract(self, audio: Audio) -> Floats:
        raise CrossvoiceError(
            "This model was trained on stored vectors, so it cannot embed audio. "
            "It scores trials between stored vectors only: for recordings, use a model that was trained on audio."
        )


class MeanPooling(Record, frozen=True, tag="mean-pooling", tag_field="kind"):
    """The mean of an encoder's embeddings of equal windows."""

    front_end: Encoder | CarriedEncoder | CustomEncoder | Precomputed

    @property
    def origin(self) -> str:
        """Equal for two embedders only if their vectors may be compared; empty if that is not known."""
        if isinstance(self.front_end, Precomputed):
            return self.front_end.key
        if isinstance(self.front_end, CustomEncoder):
            return self.front_end.origin
        return self.front_end.sha256[:16] + ("-8k" if self.front_end.rate == 8000 else "")

    def embed(self, observations: Sequence[Observation]) -> Floats:
        """Vectors [observations, dimensions]."""
        return np.array([observation.features.mean(axis=0) for observation in observations])

    def facts(self) -> dict[str, object]:
        if isinstance(self.front_end, Precomputed):
            return {"encoder": "none: trained on stored vectors"}
        if isinstance(self.front_end, CustomEncoder):
            return {"encoder": f"{self.front_end.name}, in Python"}
        return {"encoder": self.front_end.location, "encoder_sha256": self.front_end.sha256}


class Stream(Cepstrum, frozen=True, kw_only=True):
    """One view of the filter bank: cepstra of the bands from `bands[0]` up to, but without, `bands[1]`."""

    bands: tuple[int, int] = (0, 48)
    cepstra: Annotated[int, Meta(ge=1)] = 19
    with_c0: bool = True
    delta_reach: Annotated[int, Meta(ge=1, le=10)] = 2
    quiet_share: Share = 0.25

    def of(self, observation: Observation) -> Floats:
        """This stream's cepstra [frames, dimensions] of a recording."""
        return self.frames(observation.features[:, slice(*self.bands)])


class TotalVariability(Record, frozen=True, tag="total-variability", tag_field="kind"):
    """An i-vector for each stream, joined and reduced by PCA.

    One extractor overfits a small corpus, while extractors of different streams make different errors.
    """

    front_end: FilterBank
    streams: tuple[Stream, ...]
    ubms: tuple[Mixture, ...]
    frame_weight: float
    subspaces: tuple[Subspace, ...]
    projection: Floats  # [the sum of the ranks, dimensions]

    @cached_property
    def origin(self) -> str:
        """Equal for two embedders only if their vectors may be compared."""
        return hashlib.sha256(self.projection.tobytes()).hexdigest()[:16]

    def embed(self, observations: Sequence[Observation]) -> Floats:
        """Vectors [observations, dimensions]."""
        parts = parallel_map(lambda batch: self.joined(batch) @ self.projection, batches(observations, _BATCH))
        return np.concatenate(list(parts))

    def joined(self, observations: Sequence[Observation]) -> Floats:
        """The joined i-vectors [observations, the sum of the ranks], before PCA."""
        statistics = [
            stream_statistics(observation, self.streams, self.ubms, self.frame_weight) for observation in observations
        ]
        return joined_ivectors(self.subspaces, statistics)

    def facts(self) -> dict[str, object]:
        return {"streams": len(self.streams), "gaussians": [len(ubm.weights) for ubm in self.ubms]}


def stream_statistics(
    observation: Observation, streams: Sequence[Stream], ubms: Sequence[Mixture], frame_weight: float
) -> list[BaumWelchStatistics]:
    """One recording's Baum-Welch statistics in each stream."""
    return [
        BaumWelchStatistics.of(ubm, stream.of(observation), frame_weight)
        for stream, ubm in zip(streams, ubms, strict=True)
    ]


def joined_ivectors(subspaces: Sequence[Subspace], statistics: Sequence[Sequence[BaumWelchStatistics]]) -> Floats:
    """[recordings, the sum of the ranks] from each recording's `stream_statistics`. Streams weigh the same."""
    return np.hstack(
        [
            length_normalise(subspace.factors([streams[i] for streams in statistics]))
            for i, subspace in enumerate(subspaces)
        ]
    )


Embedder = MeanPooling | TotalVariability
"""What makes one vector of a recording, as `embedder_of` returns it and `embed_corpus` takes it.

>>> cv.embedder_of(model).origin == cv.embedder_of().origin  # so their vectors may be compared
True
"""
