"""Neighbourhoods of marked pixels."""

from sincfit.support.arrays import Mask


def grown(mask: Mask, reach: int) -> Mask:
    """True within `reach` rows and columns of a true pixel; far faster than SciPy's filters."""
    mask = mask.copy()
    for view in mask, mask.T:
        for _ in range(reach):
            view[1:] |= view[:-1]
            view[:-1] |= view[1:]
    return mask
