"""Every graph of the catalog gives on the GPU the bits that it gives on the CPU."""

import numpy as np
import pytest

from tests.catalog import all_cases
from tests.cuda.comparing import REFUSALS, assert_same_outputs, variants

pytestmark = pytest.mark.parametrize("case", all_cases(), ids=lambda case: case.name)


def first_batch(case, data, **settings):
    return case.pipeline(data, prefetch_queue_depth=1, **settings).run()


def unaligned(cupy, sample):
    """Copy a sample to the device, one element past an aligned address."""
    sample = np.asarray(sample)
    return cupy.asarray(np.insert(sample.ravel(), 0, 0))[1:].reshape(sample.shape)


def outcome(case, data, **settings):
    try:
        return [output.as_cpu() for output in first_batch(case, data, **settings)]
    except REFUSALS as error:
        return type(error)


def test_ragged_batches_of_every_dtype(case, cupy):
    inputs = [case.data(dtype) for dtype in case.dtypes or [None]]
    pipelines = [case.pipeline(data, device="gpu") for data in inputs]
    # All are queued before any is read, so the host device builds their kernels together.
    for data, found in zip(inputs, [pipe.run() for pipe in pipelines], strict=True):
        assert {output.device for output in found} == {"gpu"}
        assert_same_outputs(found, first_batch(case, data))


def test_unaligned_dense_tiny_and_empty_samples(case, cupy):
    data = case.data()
    shaped = variants(data)
    moved = [[unaligned(cupy, each) for each in samples] for samples in data] if shaped else data
    settings = {"device": "gpu", "num_threads": 2}
    assert_same_outputs(first_batch(case, moved, **settings), first_batch(case, data))
    for variant in shaped:
        found, wanted = outcome(case, variant, device="gpu"), outcome(case, variant)
        if isinstance(found, type) or isinstance(wanted, type):
            assert found is wanted and variant is not shaped[0]
        else:
            assert_same_outputs(found, wanted)
