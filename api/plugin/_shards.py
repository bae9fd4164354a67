"""Checks that some pipelines are shards of one order, and finds the seeds that they share."""

import socket
import warnings
from typing import NamedTuple

from dalliance.pipeline import ranks
from dalliance.pipeline.epochs.checkpoint import Checkpoint
from dalliance.pipeline.pipeline import Pipeline


class Shard(NamedTuple):
    shard_id: int
    seeds: tuple[int, int]
    seeded: bool
    data: tuple[int | None, str]
    sampling: dict[str, object]
    """The settings that shape the order, by name."""
    host: str


def described(pipe: Pipeline, seeded: bool) -> Shard:
    place = Checkpoint.loads(pipe.checkpoint())
    shard_id = ranks.requested_shard(pipe)[0] or 0
    sampling: dict[str, object] = {
        "sample_weights": place.weights,
        "random_shuffle": place.order_seed is None,
        "repeats": place.repeats,
        "samples_per_epoch": place.samples_per_epoch,
    }
    data = place.size, place.data
    return Shard(shard_id, ranks.seeds(pipe), seeded, data, sampling, socket.gethostname())


def common_seeds(shards: list[Shard]) -> tuple[int, int]:
    """Return the first shard's seeds, or raise if the shards are not parts of one order."""
    if len({shard.data for shard in shards}) > 1:
        raise ValueError(
            "the shards must read one data set, but their readers list different items "
            f"(in number, {[shard.data[0] for shard in shards]}). If each rank has its own part "
            "already, give its pipeline num_shards=1"
        )
    if len({shard.shard_id for shard in shards}) < len(shards):
        raise ValueError(
            f"each of the {len(shards)} shards needs its own shard_id, such as the global rank, "
            f"but they have {[shard.shard_id for shard in shards]}"
        )
    for name in shards[0].sampling:
        if len({shard.sampling[name] for shard in shards}) > 1:
            raise ValueError(f"the shards must divide one order, but they differ in {name}")
    seeds = shards[0].seeds
    if any(shard.seeded and shard.seeds != seeds for shard in shards):
        warnings.warn(
            f"the shards were given different seeds, so all now use the first one's, {seeds[0]}. "
            "They need one seed to divide one order, and each sample still gets its own draws",
            stacklevel=4,
        )
    return seeds
