"""Running a batch: writing each result as it arrives, and reporting in the order of the inputs."""

import json
from collections.abc import Iterator, Mapping, Sequence

from tqdm import tqdm

from sincfit.cli.batch.tasks import Outcome, Task, write_outputs
from sincfit.cli.batch.workers import Pool, open_pool, outcomes
from sincfit.cli.printing import say, suggest
from sincfit.support.errors import InputError


def run(
    tasks: Sequence[Task], jobs: int | None, scheduler: str | None, resume: bool, *, is_batch: bool
) -> None:
    """Unless `is_batch`, the one task reports as the command would by itself."""
    if resume and not tasks[0].outputs:
        raise InputError("--resume skips the files whose outputs exist; add -o DIR/")
    due = [task for task in tasks if not (resume and task.is_done())]
    if skipped := len(tasks) - len(due):
        say(f"Skipped {skipped:,} of {len(tasks):,}: already done", aside=True)
    results: dict[Task, Outcome] = {}
    with open_pool(jobs, scheduler, len(due)) as pool:
        for task, outcome in _written_in_order(due, pool):
            results[task] = outcome
            if is_batch:
                _report_one_of_many(task, outcome)
            else:
                for text, aside in outcome.said:
                    say(text, aside=aside)
    failures = [_naming(task, end.failure) for task, end in results.items() if end.failure]
    if is_batch:
        _sum_up(tasks, results, failures)
    elif failures:
        raise InputError(failures[0])


def _written_in_order(tasks: Sequence[Task], pool: Pool) -> Iterator[tuple[Task, Outcome]]:
    early: dict[Task, Outcome] = {}
    reported = 0
    with tqdm(total=len(tasks), unit="file", delay=2, leave=False, disable=None) as bar:
        for task, outcome in outcomes(tasks, pool):
            early[task] = write_outputs(outcome)
            bar.clear()
            while reported < len(tasks) and tasks[reported] in early:
                yield tasks[reported], early.pop(tasks[reported])
                reported += 1
            bar.update()


def _report_one_of_many(task: Task, outcome: Outcome) -> None:
    is_json, is_latex = task.arguments.get("json"), task.arguments.get("latex")
    if outcome.failure:
        say(f"== {task.name} failed", aside=True)
        return
    say(f"== {task.name}", aside=bool(is_json or is_latex))
    if is_latex:
        say(f"% {task.name}")
    for text, aside in outcome.said:
        if aside or not is_json:
            say(text, aside=aside)


def _sum_up(tasks: Sequence[Task], results: Mapping[Task, Outcome], failures: list[str]) -> None:
    if tasks[0].arguments.get("json"):
        printed = {
            t.name: text for t, end in results.items() for text, aside in end.said if not aside
        }
        say(json.dumps({name: json.loads(text) for name, text in printed.items()}, indent=2))
    if failures:
        count = f"{len(failures):,} of {len(tasks):,} files failed:"
        raise InputError("\n  ".join([count, *failures]))
    if not tasks[0].outputs:
        suggest("Add -o DIR/ to write the results.")


def _naming(task: Task, failure: str) -> str:
    return failure if failure.startswith(f"{task.name}: ") else f"{task.name}: {failure}"
