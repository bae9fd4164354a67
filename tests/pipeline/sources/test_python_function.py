import traceback

import numpy as np
import pytest

from dalliance import fn
from dalliance.pipeline.operators.keys import derive_key
from tests.running import make, pictures, run


def test_several_inputs_and_outputs_with_layouts():
    def graph(x, y):
        return fn.python_function(
            x,
            y,
            function=lambda a, b: (a[::-1], a.sum() + b),
            num_outputs=2,
            output_layouts=["WHC"],
        )

    flipped, sums = make(graph, pictures(), list(range(5))).run()
    assert (flipped.layout(), sums.layout()) == ("WHC", "")
    for index, picture in enumerate(pictures()):
        np.testing.assert_array_equal(flipped.at(index), picture[::-1])
        assert sums.at(index) == picture.sum() + index


@pytest.mark.parametrize("batch_processing", [False, True])
def test_writing_to_an_input_reaches_no_one_else(batch_processing):
    def clear(x):
        for part in x:
            part[...] = 0
        return x

    def graph(x):
        return fn.python_function(x, function=clear, batch_processing=batch_processing), x

    data = pictures()
    cleared, kept = run(graph, data)
    assert not any(each.any() for each in cleared)
    for *found, expected in zip(kept, data, pictures(), strict=True):
        np.testing.assert_array_equal(found, [expected] * 2)


def test_a_function_may_fill_one_array_again_and_again():
    buffer = np.zeros(1)

    def graph(x):
        return fn.python_function(x, function=lambda a: np.add(a, 1, out=buffer))

    assert np.ravel(run(graph, [1, 2, 3])).tolist() == [2, 3, 4]


def test_batch_processing_sees_the_whole_batch_on_any_number_of_threads():
    def graph(x):
        return fn.python_function(x, function=lambda xs: np.cumsum(xs), batch_processing=True)

    assert run(graph, list(range(20)), num_threads=3) == np.cumsum(range(20)).tolist()


@pytest.mark.parametrize(
    ("whole", "settings"),
    [(False, {}), (True, {}), (False, {"batch_size": 3, "num_shards": 2, "shard_id": 1})],
)
def test_the_generator_is_philox_keyed_by_the_operator_and_the_position(whole, settings):
    def draw(rng):
        return [each.random(2) for each in rng] if whole else rng.random(2)

    pipe = make(
        lambda: fn.python_function(function=draw, rng=True, batch_processing=whole), **settings
    )
    pipe.set_epoch(2)
    pipe.run()
    (batch,) = pipe.run()
    for found, position in zip(batch.as_array(), batch.positions, strict=True):
        key = np.array([derive_key(1, 2, "python_function#0"), position], np.uint64)
        expected = np.random.Generator(np.random.Philox(key=key)).random(2)
        np.testing.assert_array_equal(found, expected)


def test_errors_keep_their_type_message_and_traceback_and_name_the_sample():
    def my_function(x):
        if x == 2:
            raise ValueError("mine")
        return x

    with pytest.raises(ValueError) as caught:
        run(lambda x: fn.python_function(x, function=my_function), [0, 1, 2])
    assert caught.value.args == ("mine",)
    assert traceback.extract_tb(caught.tb)[-1].name == "my_function"
    assert all(part in " ".join(caught.value.__notes__) for part in ("position 2", __file__))


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"function": 3}, "callable"),
        ({"function": lambda x: None}, "None"),
        ({"function": lambda x: (x, x)}, "num_outputs is 1"),
        ({"function": lambda x: x, "output_layouts": "HW"}, "does not fit"),
        ({"function": lambda x: x, "output_layouts": ["", ""]}, "more than"),
        ({"function": lambda x: x[:1], "batch_processing": True}, "got 2 samples"),
        ({"function": lambda x: next(iter(()))}, "StopIteration"),
        ({"function": lambda x: x, "device": "gpu"}, "NumPy"),
    ],
)
def test_bad_arguments_and_results(arguments, message):
    with pytest.raises((TypeError, ValueError, RuntimeError), match=message):
        run(lambda x: fn.python_function(x, **arguments), [0, 1])


@pytest.mark.parametrize("batch_processing", [False, True])
def test_a_function_without_outputs_sees_each_sample(batch_processing):
    seen = []

    def graph(x):
        keep = seen.extend if batch_processing else seen.append
        doubled = x * 2
        result = fn.python_function(
            doubled, function=keep, num_outputs=0, batch_processing=batch_processing
        )
        assert result == ()
        return doubled + 1

    assert [x for (batch,) in make(graph, [1, 2, 3]) for x in batch.as_array()] == [3, 5, 7]
    assert sorted(seen[:3]) == [2, 4, 6]


def test_a_function_without_outputs_is_never_dropped_silently():
    with pytest.raises(ValueError, match="inside its pipeline"):
        fn.python_function(fn.random.uniform(), function=print, num_outputs=0)
    pipe = make(lambda: [fn.random.uniform(), *fn.python_function(function=print, num_outputs=0)])
    with pytest.raises(TypeError, match=r"python_function.*cannot be serialized"):
        pipe.serialize()
