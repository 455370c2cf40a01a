"""Wu's figure 1: a root UBM, and a UBM for each condition adapted from it."""

from collections.abc import Sequence

import numpy as np

from crossvoice.arrays import Floats
from crossvoice.gmm.adaptation import adapt
from crossvoice.gmm.em import total_statistics
from crossvoice.gmm.mixture import Mixture
from crossvoice.runtime.records import Record

_DETECTION_FRAMES = 400
_DETECTION_COMPONENTS = 5


class ConditionUbms(Record, frozen=True):
    """Component i of every mixture here stands for the same sound."""

    root: Mixture
    adapted: tuple[Mixture, ...]

    def detect(self, frames: Floats) -> int:
        """The condition whose UBM best explains an even sample of the frames (section 4.2)."""
        if len(self.adapted) == 1:
            return 0
        sample = np.ascontiguousarray(frames[:: -(-len(frames) // _DETECTION_FRAMES)])
        top = self.root.top_components(sample, _DETECTION_COMPONENTS)
        return int(np.argmax([ubm.top_posteriors(sample, top)[1].sum() for ubm in self.adapted]))


def train_condition_ubms(root: Mixture, groups: Sequence[Sequence[Floats]], relevance: float) -> ConditionUbms:
    """Adapt the root to each group of recordings. With one condition, the root is that condition's UBM."""
    if len(groups) == 1:
        return ConditionUbms(root, (root,))
    adapted = (
        adapt(root, total_statistics(root, each, "Condition models"), relevance) if each else root for each in groups
    )
    return ConditionUbms(root, tuple(adapted))
