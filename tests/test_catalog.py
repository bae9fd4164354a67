"""The properties that every operator has, checked on each example graph of the catalog."""

import copy
import inspect
import itertools

import numpy as np
import pytest

import dalliance
from dalliance.pipeline.sources.base import Reader
from tests.catalog import all_cases

CASES = all_cases()
_GENERATED = 5  # samples of a graph without inputs


def samples_of(case, data, **settings):
    """Return, by position, the bytes and description of each output of each sample."""
    count = len(data[0]) if data else _GENERATED
    settings = {"batch_size": count} | settings
    steps = -(-count // settings["batch_size"])
    return {
        position: [_described(output, at) for output in outputs]
        for outputs in itertools.islice(case.pipeline(data, **settings), steps)
        for at, position in enumerate(outputs[0].positions.tolist())
        if position < count
    }


def _described(output, at):
    sample = output.at(at)
    return output.layout(), sample.dtype, sample.shape, sample.tobytes()


def differing(found, wanted):
    return [at for at in found.keys() | wanted.keys() if found.get(at) != wanted.get(at)]


@pytest.mark.parametrize("case", CASES, ids=lambda case: case.name)
def test_a_sample_is_the_same_in_any_setting_and_inputs_stay_untouched(case):
    data = case.data()
    before = copy.deepcopy(data)
    wanted = samples_of(case, data)
    assert wanted
    for settings in {"fuse": False}, {"num_threads": 3, "prefetch_queue_depth": 1}:
        assert not differing(samples_of(case, data, **settings), wanted), settings
    if not case.mixes:
        for size in 1, 3:
            assert not differing(samples_of(case, data, batch_size=size), wanted), size
        shards = {}
        for rank in range(2):
            settings = {"batch_size": 2, "num_threads": 2, "last_batch": "partial"}
            shards |= samples_of(case, data, shard_id=rank, num_shards=2, **settings)
        assert not differing(shards, wanted)
    np.testing.assert_equal(data, before)


def public_operators(module):
    for name, value in vars(module).items():
        if inspect.ismodule(value) and value.__name__ == f"{module.__name__}.{name}":
            yield from public_operators(value)
        elif inspect.isfunction(value) and hasattr(value, "operator"):
            yield value.operator


def test_every_operator_has_a_case():
    used = {
        type(identity.operator)
        for case in CASES
        for identity in case.pipeline(case.data())._written
    }
    operators = {*public_operators(dalliance.fn), *public_operators(dalliance.math)}
    # Readers take no input and compute nothing, and have tests of their own on files.
    assert not [each.kind for each in operators - used if not issubclass(each, Reader)]
