"""Spreading tasks over local processes or a Dask cluster, and surviving the loss of a worker.

Both are driven as executors. `joblib.Parallel` would run a one-thread cluster's tasks in the
caller, and would wait for ever on a task that Dask has given up.
"""

import logging
import os
import signal
import warnings
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import FIRST_COMPLETED, BrokenExecutor, CancelledError, Future, wait
from contextlib import AbstractContextManager, contextmanager, nullcontext
from dataclasses import dataclass
from functools import partial
from tempfile import TemporaryDirectory

from sincfit.cli.batch.tasks import Outcome, Task, failure_of, perform, read_inputs
from sincfit.cli.printing import say
from sincfit.support.errors import InputError, require_extra

Work = Callable[[], Outcome]

ATTEMPTS = 3
CONNECT_SECONDS = 10
IDLE_SECONDS = 300  # Workers leave after this long, should the caller be killed outright.


@dataclass(frozen=True)
class Pool:
    submit: Callable[[Work], Future[Outcome]]
    capacity: Callable[[], int]
    """How many tasks to send out at once. Only their files are held in memory."""
    loss: type[Exception] = BrokenExecutor
    """What a task raises when its worker dies."""


def open_pool(jobs: int | None, scheduler: str | None, tasks: int) -> AbstractContextManager[Pool]:
    if jobs == 0:
        raise InputError("--jobs 0 would do nothing; give 1 or more, or -1 for one a core")
    if scheduler is not None:
        return _cluster(scheduler, None if jobs == -1 else jobs)
    if jobs in (None, 1) or tasks < 2:
        return nullcontext(Pool(_run_here, lambda: 1))
    return _processes(jobs, tasks)


def outcomes(tasks: Iterable[Task], pool: Pool) -> Iterator[tuple[Task, Outcome]]:
    """Each task's outcome, as it arrives."""
    capacity = pool.capacity
    for _ in range(ATTEMPTS):
        lost = []
        for task, outcome in _attempt(tasks, pool, capacity):
            if outcome is None:
                lost.append(task)
            else:
                yield task, outcome
        # Alone, a task has all of the memory, and takes no other down with it.
        tasks, capacity = lost, lambda: 1
    for task in tasks:
        yield task, Outcome(failure="its workers kept dying, perhaps out of memory; split the file")


def _attempt(
    tasks: Iterable[Task], pool: Pool, capacity: Callable[[], int]
) -> Iterator[tuple[Task, Outcome | None]]:
    """None stands for the outcome of a task whose worker was lost."""
    waiting = deque(tasks)
    running: dict[Future[Outcome], Task] = {}
    while waiting or running:
        for _ in range(min(len(waiting), capacity() - len(running))):
            task = waiting.popleft()
            running[_start(task, pool)] = task
        # The timeout lets workers that join a cluster be given work.
        for future in wait(running, timeout=1, return_when=FIRST_COMPLETED).done:
            task, error = running.pop(future), future.exception()
            if isinstance(error, pool.loss):
                yield task, None
            else:
                yield task, Outcome(failure=failure_of(error)) if error else future.result()


def _start(task: Task, pool: Pool) -> Future[Outcome]:
    try:
        return pool.submit(partial(perform, task, read_inputs(task)))
    except Exception as error:
        failed: Future[Outcome] = Future()
        failed.set_exception(error)
        return failed


def _run_here(work: Work) -> Future[Outcome]:
    done: Future[Outcome] = Future()
    done.set_result(work())
    return done


@contextmanager
def _processes(jobs: int, tasks: int) -> Iterator[Pool]:
    from joblib import cpu_count
    from joblib.externals.loky import get_reusable_executor

    count = min(cpu_count() if jobs == -1 else jobs, tasks)
    share = str(max(cpu_count() // count, 1))
    threads = {key: os.environ.get(key, share) for key in ("OMP_NUM_THREADS", "NUMBA_NUM_THREADS")}
    # A worker that is killed cannot clear its own scratch files.
    with TemporaryDirectory(prefix="sincfit-") as scratch, warnings.catch_warnings():
        warnings.filterwarnings("ignore", "A worker stopped")  # One that grew is replaced.
        # Each call gives the same executor, or a new one if that has lost a worker.
        executor = partial(
            get_reusable_executor,
            count,
            timeout=IDLE_SECONDS,
            initializer=_leave_interrupts_to_the_caller,
            env={"TMPDIR": scratch, **threads},
        )

        def submit(work: Work) -> Future[Outcome]:
            # This may start workers, which inherit deafness to Ctrl-C for as long as they load.
            handler = signal.signal(signal.SIGINT, signal.SIG_IGN)
            try:
                future: Future[Outcome] = executor().submit(work)
            finally:
                signal.signal(signal.SIGINT, handler)
            return future

        try:
            yield Pool(submit, lambda: count)
        finally:
            executor().shutdown(kill_workers=True)


def _leave_interrupts_to_the_caller() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)


@contextmanager
def _cluster(address: str, jobs: int | None) -> Iterator[Pool]:
    require_extra("dask", "distributed", "--scheduler")
    import dask.config
    from distributed import Client, KilledWorker
    from distributed.utils import silence_logging_cmgr

    try:
        client = Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(
            f"--scheduler {address}: no Dask scheduler answers; give an address such as "
            "tcp://HOST:8786, and check that it is running"
        ) from error
    # The bytes travel inside each task, as Dask's own advice, `scatter`, loses them with a worker.
    large_tasks = {"distributed.admin.large-graph-warning-threshold": "1 PB"}
    with silence_logging_cmgr(logging.CRITICAL), client, dask.config.set(large_tasks):
        if not client.nthreads():
            say(f"Waiting for a worker to join {address}", aside=True)

        def capacity() -> int:
            if client.status != "running":
                raise CancelledError
            return jobs or 2 * max(len(client.nthreads()), 1)  # One at work, one on its way.

        try:
            yield Pool(client.get_executor(pure=False).submit, capacity, KilledWorker)
        except BrokenPipeError:
            raise  # The reader of the report left.
        except (CancelledError, OSError) as error:
            raise InputError(
                f"--scheduler {address}: the connection was lost; run again with --resume"
            ) from error
