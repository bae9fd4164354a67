"""Lets a framework's loader give a pipeline its process group's shard, seed and thread count."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from dalliance.pipeline.epochs import sharding
from dalliance.pipeline.epochs.order import LastBatch
from dalliance.pipeline.execution.cores import usable_cores
from dalliance.pipeline.graph.graph import Graph
from dalliance.pipeline.pipeline import Pipeline


def _asked(pipe: Pipeline) -> tuple[Graph, sharding.OrderRequest]:
    state = pipe._defined()
    return state.planned(), state.request


def requested_shard(pipe: Pipeline) -> tuple[int | None, int | None]:
    """Return the shard_id and num_shards that the pipeline or its readers were given."""
    return sharding.requested_shard(*_asked(pipe))


def requested_last_batch(pipe: Pipeline) -> LastBatch | None:
    return pipe._state.request.last_batch


def wraps(pipe: Pipeline) -> bool:
    """Whether the pipeline or the environment has asked for DALI's epochs, which run over."""
    request = pipe._state.request
    return request.last_batch == "wrap" or (request.last_batch is None and request.like_dali)


def is_seeded(pipe: Pipeline) -> bool:
    """Whether the pipeline or its readers were given a seed, and did not take a fresh one."""
    order_seed = sharding.requested_order_seed(*_asked(pipe))
    return pipe._state.request.seed_is_common or order_seed is not None


def checkpoint_in(state: Any) -> str:
    """Return the checkpoint in a loader's `state_dict()`."""
    if not isinstance(state, Mapping) or "checkpoint" not in state:
        raise ValueError(f"the state must be a loader's state_dict(), not {state!r:.80}")
    checkpoint: str = state["checkpoint"]
    return checkpoint


def seeds(pipe: Pipeline) -> tuple[int, int]:
    """Return the seeds of the draws and of the order."""
    order_seed = sharding.requested_order_seed(*_asked(pipe))
    return pipe.seed, pipe.seed if order_seed is None else order_seed


def can_restart(pipe: Pipeline) -> bool:
    """Whether the pipeline can leave an epoch without losing what its sources gave ahead."""
    return all(feed.restartable for feed in pipe._running().schedule.feeds.values())


def share_cores(pipe: Pipeline, local_ranks: int) -> None:
    """Fit a default number of threads to the ranks on this machine, from the next `adopt` on."""
    if pipe._has_default_threads:
        pipe.num_threads = pipe._state.num_threads = usable_cores(local_ranks)


def adopt(
    pipe: Pipeline,
    seeds: tuple[int, int] | None = None,
    shard: tuple[int, int] | tuple[None, None] | None = None,
    last_batch: LastBatch | None = None,
) -> None:
    """Change a pipeline's seeds, its (shard_id, num_shards) or its last batch. Its place stays."""
    state = pipe._defined()
    cursor = state.cursor  # first, since it applies the checkpoint that the pipeline was given
    request = state.request
    if seeds is not None:
        request = replace(request, seed=seeds[0], order_seed=seeds[1], seed_is_common=True)
    if shard is not None:
        request = replace(request, shard_id=shard[0], num_shards=shard[1])
    if last_batch is not None:
        request = replace(request, last_batch=last_batch, overrides_padding=True)
    state.reorder(request, cursor)
