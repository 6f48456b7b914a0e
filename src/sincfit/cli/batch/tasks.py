"""One run of a command, packed so that a worker needs none of the caller's paths."""

import threading
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from tempfile import TemporaryDirectory, gettempdir
from typing import Any

from sincfit.cli.batch.command import OUTPUTS
from sincfit.cli.failures import explain
from sincfit.cli.groups import Command
from sincfit.cli.printing import Said, recording
from sincfit.support.errors import InputError
from sincfit.support.files import is_disk_full, make_folder, safe_path

_WRITTEN = *OUTPUTS, "tables"
# A Dask worker has threads, but Matplotlib and the filters of warnings are not safe in them.
_ONE_AT_A_TIME = threading.Lock()


@dataclass(frozen=True, eq=False)
class Task:
    command: Command
    arguments: Mapping[str, Any]

    @property
    def name(self) -> str:
        return ", ".join(map(str, self._paths(["file", "files"])))

    @property
    def inputs(self) -> list[Path]:
        return self._paths(name for name in self.arguments if name not in _WRITTEN)

    @property
    def outputs(self) -> list[Path]:
        return self._paths(_WRITTEN)

    def is_done(self) -> bool:
        """Outputs appear whole or not at all, so their dates tell."""
        try:
            written = min(path.stat().st_mtime_ns for path in self.outputs)
            return all(path.stat().st_mtime_ns <= written for path in self.inputs)
        except OSError:
            return False

    def moved(self, places: Mapping[Path, Path]) -> "Task":
        def move(value: object) -> object:
            if isinstance(value, list):
                return list(map(move, value))
            return places[value] if isinstance(value, Path) else value

        return replace(self, arguments={key: move(value) for key, value in self.arguments.items()})

    def _paths(self, names: Iterable[str]) -> list[Path]:
        values = map(self.arguments.get, names)
        lists = (value if isinstance(value, list) else [value] for value in values)
        return [item for items in lists for item in items if isinstance(item, Path)]


@dataclass(frozen=True)
class Outcome:
    said: list[Said] = field(default_factory=list)
    files: Mapping[Path, bytes] = field(default_factory=dict)
    failure: str | None = None


def read_inputs(task: Task) -> dict[Path, bytes]:
    try:
        return {path: path.read_bytes() for path in task.inputs}
    except OSError as error:
        raise InputError(
            f"{error.filename}: cannot read it ({error.strerror}); check the name and the file"
        ) from error


def perform(task: Task, contents: Mapping[Path, bytes]) -> Outcome:
    """Run the command on copies of its inputs, in a folder that lasts no longer."""
    with _ONE_AT_A_TIME, TemporaryDirectory(prefix="sincfit-") as folder, recording() as said:
        paths = dict.fromkeys([*task.inputs, *task.outputs])
        copies = {path: Path(folder, str(i), path.name) for i, path in enumerate(paths)}

        def in_users_terms(text: str) -> str:
            for path, copy in copies.items():
                text = text.replace(str(copy), str(path))
            return text

        try:
            for copy in copies.values():
                copy.parent.mkdir()
            for path, content in contents.items():
                copies[path].write_bytes(content)
            single = task.command.__wrapped__  # type: ignore[attr-defined]
            single(**task.moved(copies).arguments)
            files = {path: copies[path].read_bytes() for path in task.outputs}
        except Exception as error:  # Whatever one file sets off, the others go on.
            if is_disk_full(error) or is_disk_full(error.__cause__):
                cure = "free some space, or name another in TMPDIR"
                return Outcome(failure=f"the temporary folder {gettempdir()} is full; {cure}")
            failure = in_users_terms(failure_of(error))
            if failure.startswith(f"{task.arguments['output']}: ") and "end the name" in failure:
                failure += " (in a folder, --format sets the suffix)"
            return Outcome(failure=failure)
        return Outcome([Said(in_users_terms(text), aside) for text, aside in said], files)


def write_outputs(outcome: Outcome) -> Outcome:
    """Returns the outcome without its files, or the failure to write them."""
    try:
        for path, content in outcome.files.items():
            make_folder(path.parent)
            with safe_path(path) as temporary:
                temporary.write_bytes(content)
    except InputError as error:
        return Outcome(failure=str(error))
    return replace(outcome, files={})


def failure_of(error: BaseException) -> str:
    defect = f"unexpected {type(error).__name__} ({error}); run it alone to see where"
    return explain(error) or defect
