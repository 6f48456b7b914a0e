"""Why a command did not finish, in one line."""

import signal
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager

from sincfit.support.errors import InputError, MissingExtraError, TrainingError
from sincfit.support.files import is_disk_full

RETRY_SECONDS = 0.05


class Stopped(Exception):
    """Ctrl-C, or a request to end. The message says how to go on, if there is a way."""


def explain(error: BaseException) -> str | None:
    """The cause and the cure; None for a defect of ours."""
    if isinstance(error, InputError | MissingExtraError | TrainingError):
        return str(error)
    if _is_out_of_memory(error):
        return "out of memory; give it less data, ask for a smaller result, or run less at once"
    if is_disk_full(error):
        return f"cannot write ({error.strerror}); free some space"
    if isinstance(error, RuntimeError) and "cannot cache function" in str(error):
        return "there is nowhere to keep compiled code; set NUMBA_CACHE_DIR to a writable folder"
    return None


@contextmanager
def stopping_on_signals() -> Iterator[None]:
    """Ctrl-C and SIGTERM unwind the block as a `KeyboardInterrupt`, and leave it as `Stopped`."""
    received = []

    def interrupt(number: int, frame: object) -> None:
        received.append(number)
        raise KeyboardInterrupt

    def retry(lost: "sys.UnraisableHookArgs") -> None:
        """Python drops what is raised in a finaliser or a callback from C."""
        if isinstance(lost.exc_value, KeyboardInterrupt):
            threading.Timer(RETRY_SECONDS, signal.raise_signal, received[-1:]).start()
        else:
            sys.__unraisablehook__(lost)

    # A job in the background inherits the wish to ignore Ctrl-C.
    numbers = [n for n in (signal.SIGINT, signal.SIGTERM) if signal.getsignal(n) != signal.SIG_IGN]
    sys.unraisablehook = retry
    for number in numbers:
        signal.signal(number, interrupt)
    try:
        yield
    except Stopped:
        raise
    except (KeyboardInterrupt, Exception) as error:
        # A library that is interrupted while it loads may raise anything in its place.
        if received or isinstance(error, KeyboardInterrupt):
            raise Stopped("stopped") from error
        raise
    finally:
        for number in numbers:  # Nothing is left to tidy.
            signal.signal(number, signal.SIG_DFL)


def _is_out_of_memory(error: BaseException) -> bool:
    # PyTorch raises a RuntimeError, worded in one way for a GPU and in another for the CPU.
    return isinstance(error, MemoryError) or (
        isinstance(error, RuntimeError)
        and any(words in str(error) for words in ("out of memory", "can't allocate memory"))
    )
