"""Explicit modelling of session variability (Vogt and Sridharan, 2008).

    means = ubm means + deviations * (speaker + loadings @ session)

`speaker` is shared by all of a person's recordings, with the prior N(0, I / relevance) of MAP adaptation.
`session` is each recording's own, N(0, I), and the columns of `loadings` are the eigenchannels.
"""

from collections.abc import Sequence

import numpy as np

from crossvoice.gmm.subspace import BaumWelchStatistics, Subspace, train_subspace

_ITERATIONS = 1  # Judgement: EM starts from principal components, so one pass is taken to be enough


def train_eigenchannels(speakers: Sequence[Sequence[BaumWelchStatistics]], rank: int, seed: int) -> Subspace:
    """The subspace in which recordings of one speaker differ. Each speaker needs two recordings or more."""
    contrasts = [contrast for recordings in speakers for contrast in _contrasts(recordings)]
    return train_subspace(contrasts, rank, _ITERATIONS, seed)


def without_sessions(
    recordings: Sequence[BaumWelchStatistics], eigenchannels: Subspace, relevance: float
) -> list[BaumWelchStatistics]:
    """Each recording's statistics less its MAP session offset, which is estimated jointly with a speaker offset."""
    shares = [relevance / (recording.counts + relevance) for recording in recordings]  # what the speaker cannot explain
    sessions = eigenchannels.factors(
        [
            BaumWelchStatistics(recording.counts * share, recording.sums * share[:, None])
            for recording, share in zip(recordings, shares, strict=True)
        ]
    )
    return [
        BaumWelchStatistics(recording.counts, recording.sums - recording.counts[:, None] * offsets)
        for recording, offsets in zip(recordings, eigenchannels.offsets(sessions), strict=True)
    ]


def _contrasts(recordings: Sequence[BaumWelchStatistics]) -> list[BaumWelchStatistics]:
    """Each recording against the speaker's others, which cancels the speaker however few frames there are."""
    counts = np.sum([own.counts for own in recordings], axis=0) + np.float32(1e-6)
    means = np.sum([own.sums for own in recordings], axis=0) / counts[:, None]
    differing = recordings[:1] if len(recordings) == 2 else recordings  # of two, each is the other's mirror
    return [
        BaumWelchStatistics(own.counts * (1 - own.counts / counts), own.sums - own.counts[:, None] * means)
        for own in differing
    ]
