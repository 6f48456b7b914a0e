"""A run's state on disk: a model file that also holds what the trainer needs to go on."""

import json
from dataclasses import dataclass
from pathlib import Path

from sincfit.nn.field import tensors_under
from sincfit.nn.training import Trainer
from sincfit.support.errors import InputError
from sincfit.support.modelfiles import ModelFile, read_model, write_model


@dataclass(frozen=True)
class Checkpoint:
    path: Path
    identity: object
    """The data's checksum and the options, which a run must share to resume from this file."""

    def save(self, trainer: Trainer) -> None:
        model, (progress, tensors) = trainer.objective.field.to_file(), trainer.state()
        settings = model.settings | {"run": json.dumps(self.identity), "progress": progress}
        arrays = {name: values.numpy(force=True) for name, values in tensors.items()}
        write_model(self.path, ModelFile(model.kind, settings, {**model.arrays, **arrays}))

    def restore(self, trainer: Trainer) -> None:
        if not self.path.exists():
            return
        model = read_model(self.path)
        if model.settings.get("run") != json.dumps(self.identity):
            raise InputError(
                f"{self.path}: not a checkpoint of these samples and options; "
                "delete it to start again, or choose another name"
            )
        trainer.network.load_state_dict(tensors_under("network.", model))
        trainer.restore(model.settings["progress"], lambda prefix: tensors_under(prefix, model))
