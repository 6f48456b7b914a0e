"""`sincfit.load`: any saved result, whatever its kind."""

from os import PathLike
from pkgutil import resolve_name
from typing import Any

from sincfit.support.errors import InputError, naming
from sincfit.support.modelfiles import read_model

# The class for each kind, which is imported only when needed.
KINDS = {
    "series": "sincfit:Fit",
    "scattered": "sincfit:ScatteredFit",
    "equations": "sincfit:Model",
    "attractor": "sincfit:Attractor",
    "field": "sincfit.nn:Field",
    "denoiser": "sincfit.nn:Denoiser",
    "image": "sincfit:Image",
    "radiance": "sincfit.nerf:RadianceField",
    "surface": "sincfit:Surface",
    "band-limited": "sincfit.lifting:BandLimited",
    "learned": "sincfit.lifting:Learned",
}


def load(path: str | PathLike[str]) -> Any:
    """Open a file written by a result's `save`. Nothing in the file is executed."""
    model = read_model(path)
    if model.kind not in KINDS:
        raise InputError(f"{path}: holds a kind of model that needs a newer sincfit; upgrade")
    try:
        with naming(str(path)):
            return resolve_name(KINDS[model.kind]).from_file(model)
    except InputError:
        raise
    except (LookupError, TypeError, ValueError) as error:
        raise InputError(f"{path}: the model is damaged; fit and save it again") from error
