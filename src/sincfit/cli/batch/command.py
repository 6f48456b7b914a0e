"""Giving a command for one file the options for many."""

import inspect
import os
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import wraps
from pathlib import Path
from typing import Annotated, Any, get_args, get_origin

from typer import Option

from sincfit.cli.groups import Command, declared
from sincfit.cli.printing import say_notes

STEM = "{stem}"
OUTPUTS = {"output": "", "plot": ".png", "save": ".safetensors", "denoised": ".ply"}
"""The options that name an output, and its suffix in a folder. --format gives that of -o.

Any other option that is a path names a mask.
"""

_Jobs = Annotated[
    int | None,
    Option("--jobs", "-j", metavar="N", min=-1, help="Do N files at once; -1 is one a core."),
]
_Scheduler = Annotated[
    str | None, Option(metavar="ADDRESS", help="Run on a Dask cluster that you trust.")
]
_Resume = Annotated[
    bool, Option("--resume", help="Skip the files whose outputs exist and are up to date.")
]
_Each = Annotated[bool, Option("--each", help="Find one model for each file, not one for all.")]
_HELP = "For many files, give a folder to each output, as in -o DIR/. They take the inputs' stems."


@dataclass(frozen=True)
class Formats:
    """What -o can write. The default is the first, unless the input's own is among `kept`."""

    names: Sequence[str]
    kept: Sequence[str] = ()

    def default(self, file: Path) -> str:
        own = file.suffix.lower().lstrip(".")
        return own if own in self.kept else self.names[0]


TABLES = Formats(("csv", "tsv", "txt", "xlsx", "parquet", "npy", "npz"))


def many_files(formats: Formats) -> Callable[[Command], Command]:
    """Let a command take FILE..., --format, --jobs, --scheduler and --resume.

    Its first parameter is `file`, or `files` if it can take several as one; it then gains --each.
    Parameters that are not `Annotated` stay off the command line.
    """

    def decorate(single: Command) -> Command:
        original = inspect.signature(single)
        path_options = [name for name, p in original.parameters.items() if _is_path_option(p)]
        is_joint = "files" in original.parameters

        @wraps(single)
        def command(
            *,
            files: list[str],
            format: str | None,
            jobs: int | None,
            scheduler: str | None,
            resume: bool,
            each: bool = not is_joint,
            **options: Any,
        ) -> None:
            paths = list(map(Path, files))
            places = {name: options[name] for name in path_options if options[name] is not None}
            options |= {name: Path(place) for name, place in places.items()}
            if jobs not in (None, 1) and not each and len(paths) > 1:
                note = "the files are one system, and so one job; --each splits them"
                say_notes([note], aside=True)
            is_batch = each and (is_joint or len(paths) > 1)
            if not (
                is_batch or format or scheduler or resume or any(map(is_for_many, places.values()))
            ):
                return single(**options, **{"files": paths} if is_joint else {"file": paths[0]})

            from sincfit.cli.batch.planning import Plan
            from sincfit.cli.batch.running import run

            plan = Plan(command, options, places, formats, format, is_joint)
            tasks = plan.tasks([[path] for path in paths] if each else [paths])
            return run(tasks, jobs, scheduler, resume, is_batch=is_batch)

        command.__doc__ = f"{single.__doc__}\n\n{_HELP}"
        return declared(command, _extended(original, formats))

    return decorate


def is_for_many(place: str) -> bool:
    """Whether an option names a folder or a pattern, and not one file."""
    # Unlike Path.is_dir, os.path.isdir is just false for a name that is too long.
    return STEM in place or place.endswith(("/", os.sep)) or os.path.isdir(place)  # noqa: PTH112


def _extended(signature: inspect.Signature, formats: Formats) -> list[inspect.Parameter]:
    first, *others = (p for p in signature.parameters.values() if _is_shown(p))
    # Names stay text, as a Path would drop the slash that marks a folder.
    parameters = [
        _retyped(first.replace(name="files"), list[str]),
        *(_retyped(p, str | None) if _is_path_option(p) else p for p in others),
    ]
    choices = f"The format in -o DIR/: {', '.join(formats.names)}. The first is the default."
    added = [
        *([("each", _Each, False)] if first.name == "files" else []),
        ("format", Annotated[str | None, Option(metavar="F", help=choices)], None),
        ("jobs", _Jobs, None),
        ("scheduler", _Scheduler, None),
        ("resume", _Resume, False),
    ]
    for name, annotation, default in added:
        parameters.append(first.replace(name=name, annotation=annotation, default=default))
    return parameters


def _is_shown(parameter: inspect.Parameter) -> bool:
    return get_origin(parameter.annotation) is Annotated


def _is_path_option(parameter: inspect.Parameter) -> bool:
    return get_args(parameter.annotation)[:1] == (Path | None,)


def _retyped(parameter: inspect.Parameter, kind: object) -> inspect.Parameter:
    return parameter.replace(annotation=Annotated[kind, get_args(parameter.annotation)[1]])
