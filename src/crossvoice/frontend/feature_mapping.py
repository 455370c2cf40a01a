"""Feature mapping (Reynolds, 2003)."""

import numpy as np

from crossvoice.arrays import Floats
from crossvoice.gmm.mixture import Mixture


def map_features(frames: Floats, source: Mixture, root: Mixture) -> Floats:
    """Map frames from a channel's UBM, `source`, to the channel-independent `root` that it was adapted from.

    y = (x - source mean_i) * root deviation_i / source deviation_i + root mean_i, for x's best component i.
    """
    best = source.top_components(frames, 1)[:, 0]
    return np.asarray((frames - source.means[best]) * (root.deviations / source.deviations)[best] + root.means[best])
