from . import lifting as lifting
from . import theory as theory
from .dynamics.discovery import discover as discover
from .dynamics.model import Model as Model
from .embedding.embedding import embed as embed
from .embedding.result import Attractor as Attractor
from .fitting import fit as fit
from .images.fitting import fit_image as fit_image
from .images.result import Image as Image
from .loading import load as load
from .scattered.result import ScatteredFit as ScatteredFit
from .signals.result import Fit as Fit
from .support.errors import FitWarning as FitWarning
from .support.errors import InputError as InputError
from .support.errors import SimulationError as SimulationError
from .support.errors import TrainingError as TrainingError
from .surfaces.reconstruction import reconstruct as reconstruct
from .surfaces.result import Surface as Surface

__version__: str
