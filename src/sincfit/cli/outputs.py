"""The files that a command was asked for: checked first, written last, then announced."""

import re
import warnings
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from sincfit.cli.printing import say, say_notes, suggest
from sincfit.support.errors import FitWarning, InputError, naming
from sincfit.support.files import check_outputs, is_printed

Writer = Callable[[Any], Sequence[str | None] | None]
"""Writes a result to -o, and may return notes. Making one refuses what it could not write."""

_DATA_SUFFIX = re.compile(
    r"\.(csv|tsv|txt|xlsx?|parquet|np[yz]|json|png|jpe?g|tiff?|bmp|webp|pdf|svg|ply|obj|stl|glb|wav)"
)


@contextmanager
def working_on(source: Path | str) -> Iterator[None]:
    """Errors name the source. Warnings are left to the result's summary, which has them all."""
    with naming(source), warnings.catch_warnings(action="ignore", category=FitWarning):
        yield


@dataclass(frozen=True)
class Outputs:
    output: Path | None = None
    plot: Path | None = None
    save: Path | None = None
    others: Sequence[Path | None] = ()
    """Files that the command writes by itself."""

    @property
    def paths(self) -> list[Path]:
        return [path for path in (self.output, *self.others, self.plot, self.save) if path]

    @property
    def is_printed(self) -> bool:
        return any(map(is_printed, self.paths))

    def check(self, *inputs: Path | None) -> None:
        """Refuse outputs that could not be written, before any work is done."""
        from sincfit.support.plots import check_plot_path

        check_plot_path(self.plot)
        if is_printed(self.save):
            raise InputError("a model cannot be printed; give --save a file name")
        if sum(map(is_printed, self.paths)) > 1:
            raise InputError("only one output can be printed; give the other a file name")
        check_outputs(self.paths, inputs)
        if self.save and _DATA_SUFFIX.fullmatch(self.save.suffix.lower()):
            raise InputError(
                f"{self.save}: --save writes a model, not a {self.save.suffix} file; "
                "end the name in .safetensors, or use -o or --plot"
            )

    def write(
        self, result: Any, writer: Writer | None = None, plot: Callable[..., object] | None = None
    ) -> Sequence[str | None]:
        """Returns notes. The model goes first, as the rest can be made again from it."""
        from sincfit.support.plots import write_plot

        if self.save:
            result.save(self.save)
        notes = writer(result) if writer else None
        if self.plot:
            write_plot(self.plot, plot or result.plot)
        return notes or []

    def report(
        self, notes: Iterable[str | None], summary: str, *, hint: str = "", aside: bool = False
    ) -> None:
        """On standard output, unless that carries data. The hint is for a run with no files."""
        aside = aside or self.is_printed
        say_notes(notes, aside=aside)
        say(summary, aside=aside)
        if files := [str(path) for path in self.paths if not is_printed(path)]:
            say(f"Wrote {', '.join(files)}", aside=aside)
        if hint and not self.paths:
            suggest(hint)
