"""Training runs that resume when their command is given again."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from sincfit.cli.failures import Stopped
from sincfit.cli.printing import say
from sincfit.support.errors import InputError
from sincfit.support.files import is_stream


def checkpoint_for(save: Path | None) -> Path | None:
    return None if save is None or is_stream(save) else Path(f"{save}.partial")


@contextmanager
def resumable(checkpoint: Path | None) -> Iterator[None]:
    """Keeps the checkpoint until the block has written every output, so no training is lost."""
    if checkpoint is None:
        yield
        return
    if checkpoint.exists():
        say(f"Found {checkpoint}, from an interrupted run", aside=True)
    cure = f"the same command resumes from {checkpoint}"
    try:
        yield
    except KeyboardInterrupt as error:
        if checkpoint.exists():
            raise Stopped(f"stopped; {cure}") from error
        raise
    except InputError as error:
        if isinstance(error.__cause__, OSError) and checkpoint.exists():
            raise InputError(f"{error}; {cure}") from error
        raise
    checkpoint.unlink(missing_ok=True)
