"""Makes the pipelines of a torch.distributed group, or of one process, shards of one order."""

import contextlib
import os
import warnings
from collections.abc import Sequence
from typing import Any, NamedTuple

import torch
import torch.distributed as distributed

from dalliance.pipeline import ranks
from dalliance.pipeline.epochs.checkpoint import Checkpoint
from dalliance.pipeline.pipeline import Pipeline


class _Shard(NamedTuple):
    shard_id: int
    seeds: tuple[int, int]
    seeded: bool
    data: tuple[int | None, str]


def _described(pipe: Pipeline) -> _Shard:
    place = Checkpoint.loads(pipe.checkpoint())
    shard_id = ranks.requested_shard(pipe)[0] or 0
    return _Shard(shard_id, ranks.seeds(pipe), ranks.is_seeded(pipe), (place.size, place.data))


def _world_size(group: Any) -> int:
    running = distributed.is_available() and distributed.is_initialized()
    return distributed.get_world_size(group) if running else 1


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


def _gathered(shards: list[_Shard], pipe: Pipeline, group: Any) -> list[_Shard]:
    # NCCL sends objects through the current GPU, and fails or hangs if two ranks use the same.
    backends = distributed.get_backend_config(group)
    on_gpu = "cuda:" in backends and "cpu:" not in backends
    gathered: list[Any] = [None] * _world_size(group)
    with torch.cuda.device(_rank_gpu(pipe, group)) if on_gpu else contextlib.nullcontext():
        distributed.all_gather_object(gathered, shards, group)
    return [shard for each in gathered for shard in each]


def take_shard(pipe: Pipeline, group: Any) -> None:
    """Make a pipeline that was given no shard this rank's."""
    if _world_size(group) > 1 and ranks.requested_shard(pipe) == (None, None):
        ranks.adopt(pipe, shard=(distributed.get_rank(group), _world_size(group)))


def share_seeds(pipes: Sequence[Pipeline], group: Any = None) -> None:
    """Give all shards the first one's seeds, if they are these pipelines or the group's.

    In the second case every rank must call this. The choice depends on `num_shards` alone, which
    ranks agree on, so that none waits for the others in vain.
    """
    count = ranks.requested_shard(pipes[0])[1] or 1
    if count == 1 or count not in (len(pipes), len(pipes) * _world_size(group)):
        return
    shards = list(map(_described, pipes))
    if count > len(pipes):
        shards = _gathered(shards, pipes[0], group)
    if len({shard.data for shard in shards}) > 1:
        raise ValueError(
            "the shards must read one data set, but their readers list different items "
            f"(in number, {[shard.data[0] for shard in shards]}). If each rank has its own part "
            "already, give its pipeline num_shards=1"
        )
    if len({shard.shard_id for shard in shards}) < count:
        raise ValueError(
            f"each of the {count} shards needs its own shard_id, such as the global rank, but "
            f"they have {[shard.shard_id for shard in shards]}"
        )
    seeds = shards[0].seeds
    if any(shard.seeded and shard.seeds != seeds for shard in shards):
        warnings.warn(
            f"the shards were given different seeds, so all now use the first one's, {seeds[0]}. "
            "They need one seed to divide one order, and each sample still gets its own draws",
            stacklevel=3,
        )
    for pipe in pipes:
        ranks.adopt(pipe, seeds=seeds)
