"""Settles a pipeline's one order from what it and its readers ask for."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np

from dalliance.kernels.batch import Array
from dalliance.pipeline.epochs.classes import item_weights
from dalliance.pipeline.epochs.order import LastBatch, Order
from dalliance.pipeline.graph.graph import Graph
from dalliance.pipeline.operators.errors import warn_user
from dalliance.pipeline.sources.base import Interleaving, Reader, Source
from dalliance.pipeline.sources.pairing import pair_readers


@dataclass(frozen=True)
class OrderRequest:
    """What the pipeline itself was given."""

    batch_size: int
    seed: int
    seed_is_common: bool
    """Whether other ranks can be expected to have this seed."""
    shard_id: int | None
    num_shards: int | None
    last_batch: LastBatch | None
    sample_weights: Any
    repeats: int = 1
    samples_per_epoch: int | None = None
    order_seed: int | None = None
    """From a checkpoint or another rank. It overrides the readers' seed."""
    overrides_padding: bool = False
    """Whether `last_batch` is a loader's policy, which overrides `pad_last_batch`."""
    like_dali: bool = False
    """Whether epochs end as DALI's do, if nothing has chosen a `last_batch`."""


def _agreed(subject: str, claims: Iterable[tuple[str, Any]]) -> Any:
    """Return the one value that all who gave one agree on."""
    given = [(who, value) for who, value in claims if value is not None]
    for who, value in given[1:]:
        if value != given[0][1]:
            raise ValueError(
                f"a pipeline has one order, but {given[0][0]} has {subject} {given[0][1]!r} "
                f"and {who} has {value!r}; make them agree"
            )
    return given[0][1] if given else None


def readers_of(graph: Graph) -> dict[str, Reader]:
    return {
        graph.culprit(step): step.operator
        for step in graph.steps
        if isinstance(step.operator, Reader)
    }


def requested_shard(graph: Graph, request: OrderRequest) -> tuple[int | None, int | None]:
    claimants: list[tuple[str, Any]] = [("the pipeline", request), *readers_of(graph).items()]
    return (
        _agreed("shard_id", ((who, each.shard_id) for who, each in claimants)),
        _agreed("num_shards", ((who, each.num_shards) for who, each in claimants)),
    )


def requested_order_seed(graph: Graph, request: OrderRequest) -> int | None:
    seed: int | None = _agreed("seed", ((who, r.seed) for who, r in readers_of(graph).items()))
    return seed if request.order_seed is None else request.order_seed


def _interleaving(graph: Graph, num_shards: int, is_weighted: bool) -> Interleaving | None:
    asked = [(who, each) for who, r in readers_of(graph).items() if (each := r.interleaving())]
    if not asked:
        return None
    who, first = asked[0]
    if is_weighted:
        raise ValueError(
            f"sample_weights draws from all archives at once, but {who} reads a few at a time; "
            f"give it {first.remedy}"
        )
    if not any(each.lanes for _, each in asked):
        return None
    for other, each in asked:
        if each.lanes != first.lanes or not np.array_equal(each.sizes, first.sizes):
            raise ValueError(
                f"a pipeline has one order, but {who} and {other} differ in samples_per_archive "
                "or interleave; make them agree"
            )
    if first.lanes % num_shards:
        warn_user(
            f"{who} has interleave={first.lanes}, which is no multiple of the {num_shards} ranks, "
            "so several ranks read each archive; give it a multiple"
        )
    return first


def _dalis_last_batch(graph: Graph) -> LastBatch:
    if readers_of(graph):
        return "wrap"
    sources = [step.operator for step in graph.steps if isinstance(step.operator, Source)]
    return "partial" if all(source.gives_batches for source in sources) else "drop"


def settle_order(graph: Graph, request: OrderRequest) -> Order:
    pair_readers(readers_of(graph))
    readers = readers_of(graph).items()
    size = _agreed("length", ((who, reader.size) for who, reader in readers))
    shuffle = _agreed(
        "random_shuffle", ((who, r.random_shuffle or r.shuffle_after_epoch) for who, r in readers)
    )
    seed = requested_order_seed(graph, request)
    padding = [(who, "pad") for who, reader in readers if reader.pad_last_batch]
    padding = [] if request.overrides_padding else padding
    last_batch = _agreed("last_batch", [("the pipeline", request.last_batch), *padding])
    if last_batch is None and request.like_dali:
        last_batch = _dalis_last_batch(graph)
    shard_id, num_shards = requested_shard(graph, request)
    shard_id, num_shards = shard_id or 0, num_shards or 1
    if shard_id >= num_shards:
        raise ValueError(
            f"shard_id must be below num_shards, which is {num_shards}, not {shard_id}"
        )
    if size is None and (request.repeats > 1 or request.samples_per_epoch):
        raise ValueError("repeats and samples_per_epoch need a reader in the graph")
    weights = _cumulative_weights(item_weights(request.sample_weights, graph), size)
    if not shuffle and weights is None:
        seed = None
    elif seed is None:
        seed = request.seed
    return Order(
        request.batch_size,
        request.samples_per_epoch or size,
        seed,
        shard_id,
        num_shards,
        last_batch or "partial",
        weights,
        size,
        request.repeats,
        interleaving=_interleaving(graph, num_shards, weights is not None),
    )


def would_overlap(graph: Graph, request: OrderRequest, order: Order) -> bool:
    """Whether this shard shuffles by a fresh seed, which the other shards cannot have."""
    seeded = request.seed_is_common or requested_order_seed(graph, request) is not None
    return order.seed is not None and order.num_shards > 1 and not seeded


def require_runnable(request: OrderRequest, order: Order, position: int) -> None:
    """Check what a loader may still put right after `build()`, before the first batch."""
    if order.steps_left() == 0:
        raise ValueError(
            f"an epoch would have no batch: shard {order.shard_id} of {order.num_shards} takes "
            f"batches of {order.batch_size} from {order.size} samples. Use a smaller batch, or "
            'last_batch="pad"'
        )
    if request.last_batch is None and order.last_batch == "partial":
        for start in 0, position:
            most, least = (order.steps_left(start, shard) for shard in (0, order.num_shards - 1))
            if most != least:
                raise ValueError(
                    f"some of the {order.num_shards} shards would take {most} steps and others "
                    f"{least}, which hangs distributed training. Give the pipeline "
                    'last_batch="drop" or "pad", or "partial" to allow it'
                )


def reader_meta(graph: Graph, order: Order, name: str | None) -> dict[str, Any]:
    size, stride = order.size or 0, order.batch_size * order.num_shards
    meta = {
        "epoch_size": size,
        "epoch_size_padded": -(-size // stride) * stride if order.last_batch == "pad" else size,
        "number_of_shards": order.num_shards,
        "shard_id": order.shard_id,
        "pad_last_batch": order.last_batch == "pad",
        "stick_to_shard": True,
    }
    names = [graph.labels[s.identity] for s in graph.steps if isinstance(s.operator, Reader)]
    if name is None:
        return {each: dict(meta) for each in names}
    if name not in names:
        raise ValueError(f"no reader is named {name!r}; the readers are {names}")
    return meta


def _cumulative_weights(weights: Any, size: int | None) -> Array | None:
    if weights is None:
        return None
    values = np.asarray(weights, np.float64)
    if size is None:
        raise ValueError("sample_weights needs a reader in the graph")
    if values.shape != (size,):
        raise ValueError(
            f"sample_weights must hold one number for each of the reader's {size} items, "
            f"but its shape is {values.shape}"
        )
    if not (np.isfinite(values).all() and values.min() >= 0 and values.max() > 0):
        raise ValueError("sample_weights must be finite and at least 0, and not all 0")
    cumulative: Array = np.cumsum(values / values.max())
    return cumulative
