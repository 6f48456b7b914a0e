"""The errors and warnings that sincfit raises on purpose."""


class InputError(ValueError):
    """Data or options that cannot be used. The message names the cause and the cure."""


class FitWarning(UserWarning):
    """A result was found, but the data may not support it."""


class SimulationError(ValueError):
    """A solution could not be followed past `time`. `states` holds the rows reached before it."""

    def __init__(self, message: str, time: float = float("nan"), states: object = None) -> None:
        super().__init__(message)
        self.time, self.states = time, states
