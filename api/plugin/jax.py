"""DALI's iterator for JAX, for ported scripts."""

import functools
from collections.abc import Callable, Sequence
from typing import Any

import jax
import numpy as np

from dalliance.pipeline import ranks
from dalliance.pipeline.definition import pipeline_def
from dalliance.pipeline.pipeline import Pipeline
from dalliance.pipeline.sources.tensors import TensorList
from dalliance.plugin._shards import common_seeds, described
from dalliance.plugin.base_iterator import BaseIterator, LastBatchPolicy, Outputs

__all__ = ["DALIGenericIterator", "LastBatchPolicy", "data_iterator"]


class DALIGenericIterator(BaseIterator):
    """Yields a dict of JAX arrays. The batches of several pipelines are stacked on a new axis.

    The arguments are those of PyTorch's `DALIGenericIterator`, but PARTIAL is refused, since
    compiled functions need one shape. If these pipelines are all the shards, they take the first
    one's seed. Shards in other processes must be given the same seed.

    Args:
        sharding: Join the batches along their first axis, as one array with this sharding. It
            needs a pipeline for each of this process's devices, in the order of their ids.
        pmap_compatible: Add the axis of pipelines even if there is only one.
    """

    def __init__(
        self,
        pipelines: Pipeline | Sequence[Pipeline],
        output_map: Sequence[str],
        size: int = -1,
        reader_name: str | None = None,
        auto_reset: bool | str | None = False,
        last_batch_padded: bool = False,
        last_batch_policy: LastBatchPolicy | None = None,
        prepare_first_batch: bool = True,
        sharding: Any = None,
        pmap_compatible: bool | None = None,
    ):
        if sharding is not None and not isinstance(sharding, jax.sharding.Sharding):
            raise TypeError(f"sharding must be a jax.sharding.Sharding, not {sharding!r:.80}")
        super().__init__(
            pipelines, size, reader_name, auto_reset, None, last_batch_policy, last_batch_padded
        )
        if self._last_batch_policy is LastBatchPolicy.PARTIAL:
            raise ValueError("the iterator for JAX gives only full batches; choose FILL or DROP")
        self.output_map = self._checked_names(output_map)
        self._sharding, self._stacks = sharding, len(self._pipes) > 1 or bool(pmap_compatible)
        if sharding is not None:
            self._devices = sorted(sharding.addressable_devices, key=lambda device: device.id)
            if len(self._devices) != len(self._pipes):
                raise ValueError(
                    f"sharding has {len(self._devices)} devices in this process, and needs a "
                    f"pipeline for each, not {len(self._pipes)}"
                )
        if ranks.requested_shard(self._pipes[0])[1] == len(self._pipes) > 1:
            seeds = common_seeds([described(pipe, ranks.is_seeded(pipe)) for pipe in self._pipes])
            for pipe in self._pipes:
                ranks.adopt(pipe, seeds=seeds)

    def _deliver(self, batches: list[tuple[Outputs, int]]) -> dict[str, Any]:
        return {
            name: self._joined([_as_jax(name, outputs[place]) for outputs, _ in batches])
            for place, name in enumerate(self.output_map)
        }

    def _joined(self, parts: list[Any]) -> Any:
        if len(shapes := {part.shape for part in parts}) > 1:
            raise ValueError(f"the pipelines' batches must have one shape, not {sorted(shapes)}")
        if self._sharding is not None:
            return _sharded(jax.device_put(parts, self._devices), self._sharding)
        if not self._stacks:
            return parts[0]
        devices = [part.device for part in parts]
        if all(device.platform == "cpu" for device in devices):
            return jax.numpy.asarray(np.stack(parts))  # bound to no device, so `pmap` may move it
        if len(set(devices)) < len(devices):
            return jax.numpy.stack(jax.device_put(parts, devices[0]))
        mesh = jax.sharding.Mesh(np.array(devices), ("device",))
        sharding = jax.sharding.NamedSharding(mesh, jax.sharding.PartitionSpec("device"))
        return _sharded([part[None] for part in parts], sharding)


def _as_jax(name: str, batch: TensorList) -> Any:
    if not batch.is_dense_tensor():
        raise ValueError(
            f"the samples of {name!r} differ in shape, so they make no JAX array; resize, crop or "
            "pad them in the pipeline"
        )
    return jax.numpy.from_dlpack(batch)


def _sharded(parts: list[Any], sharding: Any) -> Any:
    shape = sharding.num_devices * parts[0].shape[0], *parts[0].shape[1:]
    return jax.make_array_from_single_device_arrays(shape, sharding, parts)


def data_iterator(
    pipeline_fn: Callable[..., Any] | None = None,
    output_map: Sequence[str] = (),
    size: int = -1,
    reader_name: str | None = None,
    auto_reset: bool | str | None = False,
    last_batch_padded: bool = False,
    last_batch_policy: LastBatchPolicy | None = None,
    prepare_first_batch: bool = True,
    sharding: Any = None,
    devices: Sequence[Any] | None = None,
    pmap_compatible: bool | None = None,
) -> Any:
    """Decorate a graph's function as `pipeline_def` does, so that it returns an iterator.

    With `sharding`, or with `devices` for `jax.pmap`, there is a pipeline for each device. They
    divide `batch_size`, and the function is also given `shard_id` and `num_shards`. The decorated
    function takes `checkpoints=`, as the iterator's `checkpoints()` returned them.
    """
    if sharding is not None and devices is not None:
        raise ValueError("give sharding or devices, but not both")
    stacks = devices is not None if pmap_compatible is None else pmap_compatible

    def decorate(function: Callable[..., Any]) -> Callable[..., DALIGenericIterator]:
        @functools.wraps(function)
        def make(*args: Any, checkpoints: Sequence[str] | None = None, **given: Any) -> Any:
            # Any shard's checkpoint serves all shards.
            given = {"checkpoint": checkpoints[0] if checkpoints else None} | given
            shards = _shard_settings(sharding, devices, given.get("batch_size"))
            pipes = [pipeline_def(function)(*args, **given | shard) for shard in shards]
            return DALIGenericIterator(
                pipes, output_map, size, reader_name, auto_reset, last_batch_padded,
                last_batch_policy, prepare_first_batch, sharding, stacks,
            )  # fmt: skip

        return make

    return decorate if pipeline_fn is None else decorate(pipeline_fn)


def _shard_settings(
    sharding: Any, devices: Sequence[Any] | None, batch_size: int | None
) -> list[dict[str, Any]]:
    """Return what differs between this process's pipelines."""
    if sharding is None and devices is None:
        return [{}]
    every = list(devices or sorted(sharding.device_set, key=lambda device: device.id))
    if batch_size is None or batch_size < len(every):
        raise ValueError(
            f"batch_size is divided among the {len(every)} devices, so it must be at least that, "
            f"not {batch_size}"
        )
    local = jax.local_devices()
    return [
        {
            "batch_size": batch_size // len(every),
            "device_id": local.index(device),
            "shard_id": shard_id,
            "num_shards": len(every),
        }
        for shard_id, device in enumerate(every)
        if device in local
    ]
