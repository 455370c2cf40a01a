"""Wu's figure 1: a root UBM, and a UBM for each condition adapted from it."""

from collections.abc import Sequence

import numpy as np

from crossvoice.arrays import Floats
from crossvoice.gmm.adaptation import adapt
from crossvoice.gmm.em import total_statistics
from crossvoice.gmm.mixture import Mixture
from crossvoice.runtime.records import Record

_DETECTION_FRAMES = 400  # Judgement: the most frames that detection reads, to keep it quick
_DETECTION_COMPONENTS = 5  # Judgement: the root UBM's best components that it scores for each frame


class ConditionUbms(Record, frozen=True):
    """A root UBM and its MAP adaptation to each condition. Component i corresponds across all of them."""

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
        adapt(root, total_statistics(root, group, "Condition models"), relevance) if group else root for group in groups
    )
    return ConditionUbms(root, tuple(adapted))
