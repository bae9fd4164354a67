import gc

import numpy as np
import pytest

from dalliance import fn
from tests.running import make, python


def takes_batches_without_a_copy_and_keeps_them(take, address):
    pipe = make(lambda: fn.random.normal(shape=(64, 64)))
    (batch,) = pipe.run()
    expected = batch.as_array().copy()
    whole, sample = take(batch), take(batch[2])
    assert address(whole) == batch.as_array().ctypes.data
    del batch
    gc.collect()
    for _ in range(20):
        pipe.run()
    np.testing.assert_array_equal(np.asarray(whole), expected, strict=True)
    np.testing.assert_array_equal(np.asarray(sample), expected[2], strict=True)


def test_numpy():
    takes_batches_without_a_copy_and_keeps_them(np.from_dlpack, lambda array: array.ctypes.data)


@pytest.mark.peers
def test_jax():
    import jax.numpy as jnp

    takes_batches_without_a_copy_and_keeps_them(
        jnp.from_dlpack, lambda array: array.unsafe_buffer_pointer()
    )
    samples = list(np.arange(15, dtype=np.uint8).reshape(5, 3))
    (batch,) = make(lambda x: x, samples).run()
    assert jnp.from_dlpack(batch[1]).tolist() == [3, 4, 5]


@pytest.mark.peers
def test_frameworks_are_imported_only_when_used():
    script = """
        import sys
        import dalliance.plugin.base_iterator
        print(sorted({"jax", "torch"} & sys.modules.keys()))
        import dalliance.plugin.pytorch
        print(sorted({"jax", "torch"} & sys.modules.keys()))
    """
    assert python(script).stdout == "[]\n['torch']\n"
