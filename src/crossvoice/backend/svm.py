"""A linear support vector machine for each speaker, against one background of impostors."""

import numpy as np

from crossvoice.arrays import Floats
from crossvoice.backend.rows import Rows
from crossvoice.runtime.records import Record


class Background(Record, frozen=True):
    """The impostor vectors that are the negative examples of every speaker's SVM."""

    vectors: Rows
    speakers: tuple[str, ...]  # of each
    kernel: Floats  # [vectors, vectors] their inner products, which every speaker's machine shares
    cost: float  # the SVM's C, for vectors at a mean squared distance of 1 from their centre

    @classmethod
    def of(cls, vectors: Rows, speakers: tuple[str, ...], cost: float) -> "Background":
        """A background from vectors and the speaker of each."""
        return cls(vectors, speakers, vectors.products(vectors), cost)

    def separate(self, own: Rows, speaker: str | None) -> tuple[Floats, float]:
        """The weights and bias of a linear SVM for a speaker's `own` vectors against those of all other speakers."""
        from sklearn import config_context
        from sklearn.svm import SVC

        count, across = len(self.speakers), own.products(self.vectors)
        kernel = np.empty((count + len(own),) * 2)
        kernel[:count, :count], kernel[count:, count:] = self.kernel, own.products(own)
        kernel[count:, :count], kernel[:count, count:] = across, across.T
        members = np.flatnonzero([name != speaker for name in self.speakers] + [True] * len(own))
        if len(members) < len(kernel):
            kernel = kernel[np.ix_(members, members)]
        spread = float(kernel.diagonal().mean() - kernel.mean())  # the mean squared distance from the centre
        with config_context(assume_finite=True):
            machine = SVC(kernel="precomputed", C=self.cost / max(spread, 1e-9)).fit(kernel, members >= count)
        duals = np.zeros(count + len(own), np.float32)
        duals[members[machine.support_]] = machine.dual_coef_[0]
        return duals[:count] @ self.vectors.matrix + duals[count:] @ own.matrix, float(machine.intercept_[0])
