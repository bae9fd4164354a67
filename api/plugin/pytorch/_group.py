"""Makes the pipelines of a torch.distributed group, or of one process, shards of one order."""

import contextlib
import os
import socket
import warnings
from collections.abc import Sequence
from typing import Any

import torch
import torch.distributed as distributed

from dalliance.pipeline import ranks
from dalliance.pipeline.pipeline import Pipeline
from dalliance.plugin._shards import common_seeds, described


def _is_running() -> bool:
    return bool(distributed.is_available() and distributed.is_initialized())


def _world_size(group: Any) -> int:
    return distributed.get_world_size(group) if _is_running() else 1


def _rank_gpu(pipe: Pipeline, group: Any) -> int:
    """Return this rank's GPU. PyTorch's current one is 0 both by choice and before any choice."""
    bound = (group or distributed.group.WORLD).bound_device_id
    if bound is not None:
        return int(bound.index)
    if current := torch.cuda.current_device():
        return int(current)
    if pipe.device_id is not None:
        return pipe.device_id
    if torch.cuda.memory_reserved(0):
        return 0
    return int(os.environ.get("LOCAL_RANK", distributed.get_rank())) % int(
        torch.cuda.device_count()
    )


def _gathered(own: list[Any], pipe: Pipeline, group: Any) -> list[Any]:
    # NCCL sends objects through the current GPU, and fails or hangs if two ranks use the same.
    backends = distributed.get_backend_config(group)
    on_gpu = "cuda:" in backends and "cpu:" not in backends
    gathered: list[Any] = [None] * _world_size(group)
    with torch.cuda.device(_rank_gpu(pipe, group)) if on_gpu else contextlib.nullcontext():
        distributed.all_gather_object(gathered, own, group)
    return [item for each in gathered for item in each]


class Membership:
    """Keeps a loader's pipelines in step with a process group, which may start after the loader."""

    def __init__(self, pipes: Sequence[Pipeline], group: Any = None, takes_shard: bool = False):
        """With `takes_shard`, a pipeline that was given no shard takes this rank's."""
        self._pipes, self._group = pipes, group
        self._takes_shard = takes_shard and ranks.requested_shard(pipes[0]) == (None, None)
        self._seeded = list(map(ranks.is_seeded, pipes))
        self._rank = 0, 1
        """The rank and the number of ranks that the pipelines were last fitted to."""
        self._has_joined = self._has_compared_counts = False

    @property
    def _count(self) -> int:
        return ranks.requested_shard(self._pipes[0])[1] or 1

    @property
    def _spans_ranks(self) -> bool:
        """This depends on `num_shards` alone, so that no rank waits for the others in vain."""
        return self._rank[1] > 1 and self._count == len(self._pipes) * self._rank[1]

    def find_rank(self) -> None:
        """Follow the group as it is now. This waits for no other rank, so one may call it alone."""
        size = _world_size(self._group)
        rank = distributed.get_rank(self._group) if size > 1 else 0, size
        if rank == self._rank:
            return
        self._rank, self._has_joined, self._has_compared_counts = rank, False, False
        if self._takes_shard:
            ranks.adopt(self._pipes[0], shard=rank if size > 1 else (None, None))
        if self._spans_ranks:
            for pipe in self._pipes:  # their own seeds serve until `join`, before the first batch
                ranks.adopt(pipe, seeds=ranks.seeds(pipe))

    def join(self) -> None:
        """Give all shards the first one's seeds, if they are these pipelines or the group's.

        In the second case every rank must call this. Only the first call in a group does anything.
        """
        self.find_rank()
        if self._has_joined:
            return
        if self._spans_ranks or self._count == len(self._pipes) > 1:
            shards = list(map(described, self._pipes, self._seeded))
            if self._spans_ranks:
                shards = _gathered(shards, self._pipes[0], self._group)
            seeds = common_seeds(shards)
            neighbours = sum(shard.host == socket.gethostname() for shard in shards)
            for pipe in self._pipes:
                ranks.share_cores(pipe, neighbours // len(self._pipes))
                ranks.adopt(pipe, seeds=seeds)
        self._has_joined = True

    def require_one_count(self) -> None:
        """Raise if the ranks differ in `num_shards`, which would hang `join`. All must call it."""
        self.find_rank()
        if self._rank[1] == 1 or self._has_compared_counts:
            return
        counts = _gathered([self._count], self._pipes[0], self._group)
        if len(set(counts)) > 1:
            raise ValueError(
                f"the ranks must agree on num_shards, but they have {counts}. Leave out shard_id "
                "and num_shards, and each loader takes its rank's shard"
            )
        self._has_compared_counts = True

    def warn_if_not_started(self) -> None:
        """Warn if a launcher has started several ranks, but they have formed no group."""
        launched = os.environ.get("WORLD_SIZE", "1")
        if self._takes_shard and launched != "1" and not _is_running():
            warnings.warn(
                f"WORLD_SIZE is {launched}, but torch.distributed has no process group, so this "
                "loop gives every rank all samples. Start the group first, or give the pipeline "
                "shard_id and num_shards, or num_shards=1 if that is meant",
                stacklevel=2,
            )
