"""Starting the `sincfit` command, and how it ends when it fails or is stopped."""

import gc
import os
import sys
from contextlib import suppress

from sincfit.cli.failures import Stopped, explain, stopping_on_signals
from sincfit.cli.printing import say

INTERRUPTED = 130  # What Typer returns on Ctrl-C.


def main() -> None:
    # The matrices are small, so starting a pool of BLAS threads would only delay the command.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # Imports make many objects and no garbage; searching them takes a tenth of a short run.
    gc.set_threshold(500_000)
    try:
        with stopping_on_signals():
            status = _run()
    except Stopped as stop:
        say(f"sincfit: {stop}", aside=True)
        # Left uncaught, this ends Python by the signal, which stops a shell's loop too.
        sys.excepthook = lambda *_: None
        raise KeyboardInterrupt from None
    except Exception as error:
        if (cause := explain(error)) is None:
            raise
        say(f"sincfit: {cause}", aside=True)
        _abandon_unwritable_output()
        status = 1
    finally:
        gc.freeze()
    sys.exit(status)


def _run() -> int:
    # Imported here, where Ctrl-C is already taken care of.
    from typer import TyperException

    from sincfit.cli.app import app

    try:
        status: int | None = app(prog_name="sincfit", standalone_mode=False)
    except TyperException as error:
        context = getattr(error, "ctx", None)
        command = context.command_path if context else "sincfit"
        say(f"sincfit: {error.format_message().rstrip('.')}; see `{command} --help`", aside=True)
        return error.exit_code
    if status == INTERRUPTED:
        raise KeyboardInterrupt
    return status or 0


def _abandon_unwritable_output() -> None:
    """Python would try again as it leaves, and report that too."""
    try:
        sys.stdout.flush()
    except OSError:
        with suppress(OSError):
            sys.stdout.close()
