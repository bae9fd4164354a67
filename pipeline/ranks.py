"""Lets a framework's loader give a pipeline its process group's shard and seed."""

from dataclasses import replace

from dalliance.pipeline import sharding
from dalliance.pipeline.order import LastBatch
from dalliance.pipeline.pipeline import Pipeline


def requested_shard(pipe: Pipeline) -> tuple[int | None, int | None]:
    """Return the shard_id and num_shards that the pipeline or its readers were given."""
    return sharding.requested_shard(pipe._planned(), pipe._request)


def seeds(pipe: Pipeline) -> tuple[int, int]:
    """Return the seeds of the draws and of the order."""
    order_seed = sharding.requested_order_seed(pipe._planned(), pipe._request)
    return pipe.seed, pipe.seed if order_seed is None else order_seed


def adopt(
    pipe: Pipeline,
    seeds: tuple[int, int] | None = None,
    shard: tuple[int, int] | None = None,
    last_batch: LastBatch | None = None,
) -> None:
    """Change a pipeline's seeds, its (shard_id, num_shards) or its last batch. Its place stays."""
    request = pipe._request
    if seeds is not None:
        request = replace(request, seed=seeds[0], order_seed=seeds[1], seed_is_common=True)
    if shard is not None:
        request = replace(request, shard_id=shard[0], num_shards=shard[1])
    if last_batch is not None:
        request = replace(request, last_batch=last_batch, overrides_padding=True)
    pipe._reconfigure(request)
