"""Naming each file's outputs and masks, and refusing clashes before any work."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from sincfit.cli.batch.command import OUTPUTS, STEM, Formats, is_for_many
from sincfit.cli.batch.tasks import Task
from sincfit.cli.groups import Command
from sincfit.support.errors import InputError
from sincfit.support.files import check_outputs, is_stream

JOINT_STEM = "system"


@dataclass(frozen=True)
class Plan:
    command: Command
    options: Mapping[str, Any]
    places: Mapping[str, str]
    """The outputs and masks, as the user typed them."""
    formats: Formats
    format: str | None
    takes_lists: bool

    def tasks(self, groups: Sequence[Sequence[Path]]) -> list[Task]:
        """One task for each group of files that the command takes at once."""
        are_many = len(groups) > 1
        self._check_options(are_many)
        tasks = [self._task(files, are_many) for files in groups]
        inputs = [path for task in tasks for path in task.inputs]
        if Path("-") in inputs:
            raise InputError("standard input cannot be one of a batch; save it to a file first")
        outputs = [path for task in tasks for path in task.outputs]
        if (are_many and outputs) or "tables" in tasks[0].arguments:
            _check_stems([file for files in groups for file in files])
        check_outputs(outputs, inputs, new_folders=True)
        return tasks

    def _check_options(self, are_many: bool) -> None:
        for name, place in self.places.items():
            is_one_file = are_many and Path(place).suffix and not is_for_many(place)
            if name in OUTPUTS and (is_one_file or place == "-" or is_stream(Path(place))):
                flag = "-o" if name == "output" else f"--{name}"
                raise InputError(
                    f"{flag} {place}: each input gets a file of its own; give a folder, "
                    f"as in {flag} results/"
                )
            if STEM in place and place.endswith("/"):
                raise InputError(f"{place}: a pattern names a file, as in {place}result.csv")
        if self.format is None:
            return
        if self.format.lower().lstrip(".") not in self.formats.names:
            known = ", ".join(self.formats.names)
            raise InputError(f"--format {self.format}: unknown format; give one of {known}")
        folder = self.places.get("output")
        if folder is None or STEM in folder or not (are_many or is_for_many(folder)):
            raise InputError("--format sets the suffix of the files in a folder; give -o DIR/")

    def _task(self, files: Sequence[Path], are_many: bool) -> Task:
        arguments = dict(self.options)
        arguments |= {"files": list(files)} if self.takes_lists else {"file": files[0]}
        for name, place in self.places.items():
            if not (is_for_many(place) or (are_many and name in OUTPUTS)):
                continue
            if name not in OUTPUTS:
                arguments[name] = self._mask(name, files[0])
            elif len(files) == 1:
                arguments[name] = self._output(name, files[0])
            elif name == "output":
                arguments |= {name: None, "tables": [self._output(name, file) for file in files]}
            else:
                arguments[name] = self._output(name, Path(JOINT_STEM))
        return Task(self.command, arguments)

    def _output(self, name: str, file: Path) -> Path:
        place = self.places[name]
        if STEM in place:
            return Path(place.replace(STEM, _stem(file)))
        format = (self.format or self.formats.default(file)).lstrip(".")
        return Path(place, _stem(file) + (OUTPUTS[name] or f".{format}"))

    def _mask(self, name: str, file: Path) -> Path:
        place = self.places[name]
        if STEM in place:
            return Path(place.replace(STEM, _stem(file)))
        # A photograph's mask is seldom a JPEG itself, so any suffix will do.
        matches = self._masks_by_stem.get((name, file.stem), [])
        return matches[0] if len(matches) == 1 else Path(place, file.name)

    @cached_property
    def _masks_by_stem(self) -> dict[tuple[str, str], list[Path]]:
        masks: dict[tuple[str, str], list[Path]] = {}
        for name in self.places.keys() - OUTPUTS:
            for path in Path(self.places[name]).glob("*"):
                masks.setdefault((name, path.stem), []).append(path)
        return masks


def _stem(file: Path) -> str:
    return Path(file.stem).stem if file.suffix.lower() == ".gz" else file.stem


def _check_stems(files: Sequence[Path]) -> None:
    named: dict[str, Path] = {}
    for file in files:
        if other := named.get(_stem(file)):
            raise InputError(
                f"{other} and {file} have the same stem, so their outputs would overwrite each "
                "other; rename one, or give it a run and a folder of its own"
            )
        named[_stem(file)] = file
