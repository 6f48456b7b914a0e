"""The errors that sincfit raises on purpose."""


class InputError(ValueError):
    """Data or options that cannot be used. The message names the cause and the cure."""
