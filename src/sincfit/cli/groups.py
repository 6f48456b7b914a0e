"""Options that travel together: a dataclass in the code, and its fields on the command line."""

import inspect
from collections.abc import Callable, Iterable
from dataclasses import fields, is_dataclass
from functools import wraps
from typing import Any

Command = Callable[..., None]


def grouped(command: Command) -> Command:
    """Replace each parameter that is a dataclass by its fields, which are annotated as options."""
    parameters: list[inspect.Parameter] = []
    groups: dict[str, Any] = {}
    for name, parameter in inspect.signature(command).parameters.items():
        if isinstance(group := parameter.annotation, type) and is_dataclass(group):
            groups[name] = group
            parameters += inspect.signature(group).parameters.values()
        else:
            parameters.append(parameter)

    @wraps(command)
    def gathering(**options: Any) -> None:
        for name, group in groups.items():
            options[name] = group(**{each.name: options.pop(each.name) for each in fields(group)})
        command(**options)

    return declared(gathering, parameters)


def declared(command: Command, parameters: Iterable[inspect.Parameter]) -> Command:
    """Tell Typer what a function of `**options` takes."""
    signature = inspect.Signature([each.replace(kind=each.KEYWORD_ONLY) for each in parameters])
    command.__signature__ = signature  # type: ignore[attr-defined]
    command.__annotations__ = {name: each.annotation for name, each in signature.parameters.items()}
    return command


def given(*groups: Any) -> list[str]:
    """The options of these groups that the user typed, such as "--time-unit"."""
    return [
        "--" + each.name.replace("_", "-")
        for group in groups
        for each in fields(group)
        if getattr(group, each.name) is not each.default
    ]
