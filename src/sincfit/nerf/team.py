"""The processes that train one field together, as `torchrun` starts them; usually just one."""

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor, distributed, nn

from sincfit.nn.tensors import choose_device
from sincfit.support.errors import InputError


def is_leader() -> bool:
    """Whether this is the one process that writes files and reports."""
    if distributed.is_available() and distributed.is_initialized():
        return distributed.get_rank() == 0
    return "MASTER_ADDR" not in os.environ or os.environ.get("RANK", "0") == "0"


def device_for(wanted: str | torch.device | None) -> torch.device:
    """This process's own GPU, if there are several."""
    device = choose_device(wanted)
    if device.type == "mps":  # It has no double precision for the sums along rays.
        if wanted is not None:
            raise InputError("radiance fields run on cpu or cuda, not on mps")
        return torch.device("cpu")
    if device.type == "cuda" and device.index is None:
        return torch.device("cuda", int(os.environ.get("LOCAL_RANK", "0")))
    return device


@dataclass(frozen=True)
class Team:
    rank: int
    size: int
    device: torch.device

    @classmethod
    @contextmanager
    def joined(cls, device: torch.device) -> Iterator["Team"]:
        """It joins a process group that the caller has made, or else makes one for the while."""
        is_theirs = distributed.is_available() and distributed.is_initialized()
        is_ours = not is_theirs and {"MASTER_ADDR", "RANK", "WORLD_SIZE"} <= set(os.environ)
        if is_ours:
            if device.type == "cuda":
                torch.cuda.set_device(device)
            distributed.init_process_group("nccl" if device.type == "cuda" else "gloo")
        try:
            if is_ours or is_theirs:
                yield cls(distributed.get_rank(), distributed.get_world_size(), device)
            else:
                yield cls(0, 1, device)
        finally:
            if is_ours:
                distributed.destroy_process_group()

    def averaging(self, module: nn.Module) -> Callable[..., Any]:
        """The module, with its gradients averaged over the team."""
        if self.size == 1:
            return module
        return nn.parallel.DistributedDataParallel(module)

    def greatest(self, values: Tensor) -> Tensor:
        if self.size > 1:
            distributed.all_reduce(values, distributed.ReduceOp.MAX)
        return values

    def latest(self, share: float) -> float:
        if self.size == 1:
            return share
        return self.greatest(torch.tensor(share, dtype=torch.float64, device=self.device)).item()

    def leaders(self, value: Any) -> Any:
        """The first process's value."""
        box = [value]
        if self.size > 1:
            distributed.broadcast_object_list(box)
        return box[0]
