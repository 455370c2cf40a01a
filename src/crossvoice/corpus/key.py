"""The key of a list of trials: which of them are targets."""

import numpy as np
from numpy.typing import ArrayLike

from crossvoice.arrays import Bools
from crossvoice.errors import CrossvoiceError


def as_key(is_target: ArrayLike, trials: int) -> Bools:
    """Check a key of booleans, or of 1 and 0, and return booleans: NumPy would take the numbers for positions."""
    key = np.asarray(is_target)
    if key.shape != (trials,):
        raise CrossvoiceError(f"The key has the shape {key.shape}, for {trials:,} trials. Give one value for each.")
    if key.dtype != bool and len(others := key[(key != 0) & (key != 1)]):
        raise CrossvoiceError(
            f"The key holds {others[:1].tolist()[0]!r}. Give True or 1 for a target, and False or 0 for a non-target."
        )
    return key.astype(bool, copy=False)
