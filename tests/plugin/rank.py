"""One of two ranks, which notes what its loaders give: `python -m tests.plugin.rank DIR RANK`."""

import json
import os
import sys
import warnings
from pathlib import Path

import numpy as np

from dalliance import fn, pipeline_def


@pipeline_def(batch_size=3, num_threads=1)
def numbers(size=12, order_seed=None):
    data = np.arange(size, dtype=np.float32)
    x = fn.readers.dataset(data, random_shuffle=True, seed=order_seed, name="Reader")
    return fn.noise.gaussian(x, stddev=0.1)


def observed(pipe, iterator=False):
    from dalliance.plugin.pytorch import DALIGenericIterator, Loader

    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        try:
            loader = DALIGenericIterator(pipe, ["x"], -1, "Reader") if iterator else Loader(pipe)
        except ValueError as error:
            return str(error)
    values = [x for (batch,) in loader for x in (batch["x"] if iterator else batch).tolist()]
    return {"seed": pipe.seed, "values": values, "warnings": len(caught)}


def main(folder, rank):
    import torch.distributed as distributed

    from dalliance.plugin.pytorch import DALIGenericIterator, Loader

    os.environ["GLOO_SOCKET_IFNAME"] = "lo"
    shard = {"shard_id": rank, "num_shards": 2}
    early = DALIGenericIterator(numbers(seed=12 + rank, **shard), ["x"], -1, "Reader")
    distributed.init_process_group("gloo", (folder / "store").as_uri(), rank=rank, world_size=2)
    with warnings.catch_warnings(action="ignore"):
        early_values = [x for (batch,) in early for x in batch["x"].tolist()]
    results = {
        "no seed": observed(numbers()),
        "seed + rank": observed(numbers(seed=12 + rank, **shard)),
        "reader's seed": observed(numbers(order_seed=40 + rank)),
        "iterator": observed(numbers(seed=12 + rank, **shard), iterator=True),
        "one shard": observed(numbers(seed=12 + rank, num_shards=1)),
        "unsharded iterator": observed(numbers(seed=12 + rank), iterator=True),
        "other data": observed(numbers(size=12 + rank)),
        "one shard_id": observed(numbers(shard_id=0, num_shards=2)),
        "other repeats": observed(numbers(repeats=1 + rank)),
        "early iterator": early_values,
    }
    kept = Loader(numbers())
    distributed.destroy_process_group()
    results["after the group"] = sorted(round(x) for (batch,) in kept for x in batch.tolist())
    (folder / f"{rank}.json").write_text(json.dumps(results))


if __name__ == "__main__":
    main(Path(sys.argv[1]), int(sys.argv[2]))
