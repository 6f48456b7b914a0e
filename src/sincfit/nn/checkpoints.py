"""A run's state on disk: a model file that also holds what the trainer needs to go on.

It is a whole model too, so it can be opened while training goes on.
"""

import json
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any, Protocol

from torch import Tensor

from sincfit.nn.tensors import arrays_under, tensors_under
from sincfit.support.errors import InputError
from sincfit.support.modelfiles import ModelFile, read_model, write_model

CURE = "delete it to start again, or choose another name"


class Resumable(Protocol):
    """A trainer. Besides the model, it needs a dataclass of numbers and some named tensors."""

    progress: Any

    def state(self) -> dict[str, Tensor]: ...

    def restore(self, state: dict[str, Tensor]) -> None: ...


@dataclass(frozen=True)
class Checkpoint:
    path: Path
    identity: object
    """The data's checksum and the options, which a run must share to resume from this file."""

    def write(self, model: ModelFile, trainer: Resumable) -> None:
        run = {"run": json.dumps(self.identity), "progress": asdict(trainer.progress)}
        arrays = {**model.arrays, **arrays_under("run.", trainer.state())}
        write_model(self.path, ModelFile(model.kind, model.settings | run, arrays))

    def read(self) -> ModelFile | None:
        """What this same run has saved, if anything."""
        if not self.path.exists():
            return None
        try:
            model = read_model(self.path)
        except InputError as error:
            raise InputError(f"{self.path}: not a readable checkpoint; {CURE}") from error
        if model.settings.get("run") != json.dumps(self.identity):
            raise self.refusal()
        return model

    def refusal(self) -> InputError:
        return InputError(f"{self.path}: not a checkpoint of these samples and options; {CURE}")


def resume(trainer: Resumable, saved: ModelFile) -> None:
    """Everything but the model's own weights."""
    trainer.progress = type(trainer.progress)(**saved.settings["progress"])
    trainer.restore(tensors_under("run.", saved.arrays))
