"""How long a run may take, and how much of that it has spent."""

import math
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Protocol

from sincfit.support.arrays import as_positive
from sincfit.support.options import as_count
from sincfit.support.progress import progress_bar

CHECKPOINT_SECONDS = 30


class Clock(Protocol):
    step: int
    seconds: float


@dataclass(frozen=True)
class Budget:
    """Training ends when either is spent. Seconds count from `began`, on `time.perf_counter`."""

    steps: float
    seconds: float
    began: float

    @classmethod
    def of(cls, steps: int | None, seconds: float | None) -> "Budget":
        return cls(
            math.inf if steps is None else as_count(steps, "steps"),
            math.inf if seconds is None else as_positive(seconds, "seconds"),
            time.perf_counter(),
        )

    @contextmanager
    def spending(
        self,
        clock: Clock,
        save: Callable[[], None],
        label: str | Callable[[], str],
        shown: bool,
        agreed: Callable[[float], float] = float,
    ) -> Iterator[Iterator[float]]:
        """Yields the shares that are spent before each step, and keeps `clock.seconds`.

        It saves now and then, on Ctrl-C and at the end, but not after an error. `agreed` makes one
        share of those of several processes.
        """
        earlier = clock.seconds
        with progress_bar(label, 1, shown) as advance:
            try:
                yield self._shares(clock, advance, save, agreed)
            except KeyboardInterrupt:
                save()
                raise
        clock.seconds = earlier + time.perf_counter() - self.began
        save()

    def _shares(
        self,
        clock: Clock,
        advance: Callable[[float], object],
        save: Callable[[], None],
        agreed: Callable[[float], float],
    ) -> Iterator[float]:
        earlier, pace, shown = clock.seconds, 0.0, 0.0
        saved = now = time.perf_counter()
        while True:
            clock.seconds = earlier + now - self.began
            # The last step, and the check after it, must also fit in the time.
            spent = agreed(max(clock.step / self.steps, (clock.seconds + pace) / self.seconds))
            if spent >= 1 and clock.step:
                return
            advance(min(spent, 1) - shown)
            shown = min(spent, 1)
            if now - saved > CHECKPOINT_SECONDS:
                save()
                saved = now
            yield shown
            previous, now = now, time.perf_counter()
            pace += 0.2 * (1.5 * (now - previous) - pace)
