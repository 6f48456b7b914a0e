"""The errors and warnings that sincfit raises on purpose."""

import shlex
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.util import find_spec
from pathlib import Path


class InputError(ValueError):
    """Data or options that cannot be used. The message names the cause and the cure."""


class MissingExtraError(ImportError):
    """An optional dependency is not installed. The message gives the command that installs it."""


class TrainingError(ValueError):
    """A network's training kept diverging."""


class FitWarning(UserWarning):
    """A result was found, but the data may not support it."""


class SimulationError(ValueError):
    """A solution could not be followed past `time`. `states` holds the rows reached before it."""

    def __init__(self, message: str, time: float = float("nan"), states: object = None) -> None:
        super().__init__(message)
        self.time, self.states = time, states


def require_extra(extra: str, module: str, feature: str) -> None:
    """Refuse a feature whose extra, which brings `module`, is not installed."""
    if find_spec(module) is None:
        # Only this Python's pip knows sincfit. Any other would look for that name on PyPI.
        command = shlex.join([sys.executable, "-m", "pip", "install", f"sincfit[{extra}]"])
        raise MissingExtraError(f"{feature} needs the {extra} extra; run: {command}")


@contextmanager
def naming(source: Path | str) -> Iterator[None]:
    """Put the name of a file, an option or a channel in front of any `InputError`."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{source}: {error}") from error
