"""The number of axes that `Loader` gives does not depend on the number of objects."""

import numpy as np
import pytest

from dalliance import fn
from tests.running import make

pytestmark = pytest.mark.peers


def shapes(graph, counts, batch_size, **options):
    from dalliance.plugin.pytorch import Loader

    stacks = [np.ones((count, 6, 8), np.uint8) for count in counts]
    loader = Loader(make(graph, stacks, layout="CHW", batch_size=batch_size), **options)
    return [tuple(sample.shape) for (batch,) in loader for sample in batch]


@pytest.mark.parametrize("batch_size", [1, 2])
def test_a_stack_of_instance_masks_keeps_its_axes(batch_size):
    found = shapes(lambda x: fn.as_mask(x, instances=True), [1, 1, 2, 0], batch_size)
    assert found == [(1, 6, 8), (1, 6, 8), (2, 6, 8), (0, 6, 8)]


def test_channels_stay_once_any_sample_has_had_several():
    assert shapes(fn.as_mask, [1, 2, 1, 1], 2) == [(1, 6, 8), (2, 6, 8), (1, 6, 8), (1, 6, 8)]
    assert shapes(fn.as_mask, [1, 1], 2) == [(6, 8)] * 2


def test_an_axis_that_comes_back_gets_a_warning():
    with pytest.warns(UserWarning, match="instances=True"):
        assert shapes(fn.as_mask, [1, 2, 1], 1)[1:] == [(2, 6, 8), (1, 6, 8)]


def test_stacks_in_a_list_keep_their_axes_from_the_first_batch():
    found = shapes(fn.as_mask, [1, 1, 2, 1], 2, ragged=[0])
    assert found == [(1, 6, 8), (1, 6, 8), (2, 6, 8), (1, 6, 8)]
