"""`sincfit.load`: any saved result, whatever its kind."""

from os import PathLike

from sincfit.signals.result import Fit
from sincfit.support.errors import InputError
from sincfit.support.modelfiles import read_model


def load(path: str | PathLike[str]) -> Fit:
    """Open a file written by a result's `save`. Nothing in the file is executed."""
    model = read_model(path)
    if model.kind != "series":
        raise InputError(f"{path}: holds a kind of model that needs a newer sincfit; upgrade")
    try:
        return Fit.from_file(model)
    except (KeyError, TypeError, ValueError) as error:
        raise InputError(f"{path}: the model is damaged; fit and save it again") from error
