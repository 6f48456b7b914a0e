"""Progress of long runs, on standard error."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager

LOG_SECONDS = 10  # between updates, where each stays in a file


@contextmanager
def progress_bar(
    label: str | Callable[[], str], total: float, shown: bool
) -> Iterator[Callable[[float], object]]:
    """Yields a function that advances the bar, which appears only if the run takes a while."""
    if not shown:
        yield lambda amount: None
        return
    from tqdm.auto import tqdm

    layout = "{desc}: {percentage:3.0f}% {bar} {elapsed}, {remaining} left"
    # A hair more than the total, so that rounding in the sum never overruns the bar.
    total, pause = total * 1.000001, 0.1 if sys.stderr.isatty() else LOG_SECONDS
    with tqdm(total=total, delay=2, leave=False, bar_format=layout, mininterval=pause) as bar:

        def advance(amount: float) -> None:
            bar.set_description_str(label() if callable(label) else label, refresh=False)
            bar.update(amount)

        yield advance


@contextmanager
def progress_count(shown: bool) -> Iterator[Callable[[str], object]]:
    """For work of unknown length: yields a function that names the stage and counts one step."""
    if not shown:
        yield lambda stage: None
        return
    from tqdm.auto import tqdm

    with tqdm(delay=2, leave=False, bar_format="{desc}: step {n}, {elapsed}") as counter:

        def report(stage: str) -> None:
            counter.set_description_str(stage, refresh=False)
            counter.update()

        yield report
