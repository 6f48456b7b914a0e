"""Running compiled loops, which release the interpreter's lock, on several cores."""

from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor

import numba

from sincfit.support.arrays import Ints


def in_threads(
    work: Callable[[Ints], None], parts: Iterable[Ints], done: Callable[[], object] = lambda: None
) -> None:
    """Do `work` on each part. This thread calls `done` after each."""
    with ThreadPoolExecutor(numba.config.NUMBA_NUM_THREADS) as pool:  # type: ignore[attr-defined]
        for _ in pool.map(work, parts):
            done()
