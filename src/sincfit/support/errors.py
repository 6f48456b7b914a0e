"""The errors and warnings that sincfit raises on purpose."""


class InputError(ValueError):
    """Data or options that cannot be used. The message names the cause and the cure."""


class FitWarning(UserWarning):
    """A result was found, but the data may not support it."""
