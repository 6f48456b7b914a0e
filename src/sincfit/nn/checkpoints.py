"""A run's state on disk: a model file that also holds what the trainer needs to go on."""

import json
from dataclasses import dataclass
from pathlib import Path

from sincfit.nn.field import tensors_under
from sincfit.nn.training import Trainer
from sincfit.support.errors import InputError
from sincfit.support.modelfiles import ModelFile, read_model, write_model

FOREIGN = "not a checkpoint of these samples and options"
CURE = "delete it to start again, or choose another name"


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
        model = read_checkpoint(self.path, json.dumps(self.identity))
        if model is None:
            return
        if not _same_loss(trainer, model):
            raise InputError(f"{self.path}: {FOREIGN}; {CURE}")
        trainer.network.load_state_dict(tensors_under("network.", model))
        trainer.restore(model.settings["progress"], lambda prefix: tensors_under(prefix, model))


def read_checkpoint(path: Path, run: str) -> ModelFile | None:
    """What this same run has saved, if anything."""
    if not path.exists():
        return None
    try:
        model = read_model(path)
    except InputError as error:
        raise InputError(f"{path}: not a readable checkpoint; {CURE}") from error
    if model.settings.get("run") != run:
        raise InputError(f"{path}: {FOREIGN}; {CURE}")
    return model


def _same_loss(trainer: Trainer, model: ModelFile) -> bool:
    """Code cannot be compared, but its result for the untrained network can, noise allowed for."""
    losses = [trainer.objective.watch() for _ in range(4)]
    stored = float(json.loads(model.settings["progress"])["first_loss"])
    return abs(losses[0] - stored) <= 1e-3 * abs(stored) + 10 * (max(losses) - min(losses))
