"""What score to expect of a trial, from its side information."""

import numpy as np

from crossvoice.arrays import Floats
from crossvoice.runtime.records import Record

_RIDGE = 5.0  # Judgement: the trials' worth by which a coefficient is drawn to 0


class Regression(Record, frozen=True):
    """A ridge regression with a free intercept, so that a pair of conditions with no trials gets the common mean."""

    coefficients: Floats  # [columns, outputs]
    intercepts: Floats  # [outputs]

    @classmethod
    def fitted(cls, design: Floats, values: Floats) -> "Regression":
        """From a `design` [trials, columns] to `values` [trials, outputs]."""
        centre = design.mean(axis=0)
        centred = design - centre
        coefficients = np.linalg.solve(centred.T @ centred + _RIDGE * np.eye(len(centre)), centred.T @ values)
        return cls(coefficients, values.mean(axis=0) - centre @ coefficients)

    def __call__(self, design: Floats) -> Floats:
        return np.asarray(design @ self.coefficients + self.intercepts)
