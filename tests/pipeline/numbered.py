"""A pipeline over numbered items, and what its batches held."""

import numpy as np

from dalliance import fn, pipeline_def


@pipeline_def(batch_size=4, num_threads=1, seed=3)
def numbered(size=26, shuffle=True, stddev=1.0, **reader):
    items = np.arange(size) if isinstance(size, int) else size
    item = fn.readers.dataset(items, random_shuffle=shuffle, **reader)
    return item, fn.random.normal(stddev=stddev)


def rows(batches):
    """Return (epoch, position, item, draw) for every sample of some batches."""
    return [
        (item.epoch, *row)
        for item, draw in batches
        for row in zip(
            item.positions.tolist(), item.as_array().tolist(), draw.as_array().tolist(), strict=True
        )
    ]


def items(batches):
    return [row[2] for row in rows(batches)]
