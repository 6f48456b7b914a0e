"""`sincfit.load`: any saved result, whatever its kind."""

from os import PathLike
from typing import TYPE_CHECKING

import sincfit
from sincfit.support.errors import InputError
from sincfit.support.modelfiles import read_model

if TYPE_CHECKING:
    from sincfit import Fit, Model

# The public name of the class for each kind, which is imported only when needed.
KINDS = {"series": "Fit", "equations": "Model"}


def load(path: str | PathLike[str]) -> "Fit | Model":
    """Open a file written by a result's `save`. Nothing in the file is executed."""
    model = read_model(path)
    if model.kind not in KINDS:
        raise InputError(f"{path}: holds a kind of model that needs a newer sincfit; upgrade")
    try:
        result: Fit | Model = getattr(sincfit, KINDS[model.kind]).from_file(model)
        return result
    except (KeyError, TypeError, ValueError) as error:
        raise InputError(f"{path}: the model is damaged; fit and save it again") from error
