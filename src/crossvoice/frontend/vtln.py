"""Vocal tract length normalisation: the warp of the frequency axis under which a recording is likeliest."""

from collections.abc import Sequence

from crossvoice.arrays import Floats
from crossvoice.frontend.cepstra import FilterBank
from crossvoice.frontend.normalisation import standardise
from crossvoice.frontend.plp import plp
from crossvoice.gmm.em import UbmSettings, train_ubm
from crossvoice.gmm.mixture import Mixture
from crossvoice.runtime.parallel import parallel_map
from crossvoice.runtime.records import Record

# Judgement, for all of these: the warp factors that are searched, and how much work goes into the search.
WARPS = (0.85, 0.88, 0.91, 0.94, 0.97, 1.0, 1.03, 1.06, 1.09, 1.12, 1.15)

_FRAMES = 300  # of a recording are enough to choose its warp
_MIXTURE = UbmSettings(components=64, iterations=2)
_ROUNDS = 2


class Vtln(Record, frozen=True):
    """A mixture of speech whose vocal tract lengths are normalised, by which a recording's warp is chosen."""

    bank: FilterBank
    mixture: Mixture  # of warped speech

    def warp_of(self, energies: Floats) -> float:
        """The warp factor under which a recording's log energies [frames, bands] are likeliest."""

        def fit(warp: float) -> float:
            return self.mixture.statistics(_sample(energies, self.bank, warp), squares=False).log_likelihood

        return max(WARPS, key=fit)


def train_vtln(recordings: Sequence[Floats], bank: FilterBank, seed: int) -> Vtln:
    """Fit a mixture to the recordings as they are, and then again to each at the warp that the last one chose."""

    def fitted(warps: Sequence[float]) -> Vtln:
        frames = [_sample(energies, bank, warp) for energies, warp in zip(recordings, warps, strict=True)]
        return Vtln(bank, train_ubm(frames, _MIXTURE, seed).mixture)

    vtln = fitted([1.0] * len(recordings))
    for _ in range(_ROUNDS):
        vtln = fitted(list(parallel_map(vtln.warp_of, recordings, "Vocal tract lengths")))
    return vtln


def _sample(energies: Floats, bank: FilterBank, warp: float) -> Floats:
    """Evenly spaced frames. Their variance is normalised, so no warp gains by shrinking it."""
    return standardise(plp(energies[:: -(-len(energies) // _FRAMES)], bank, warp))
