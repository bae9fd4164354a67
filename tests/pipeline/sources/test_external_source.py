import functools
import itertools
import threading
import traceback

import numpy as np
import pytest

from dalliance import Pipeline, fn, types
from tests.running import make, pictures

DATA = np.arange(10 * 6, dtype=np.int16).reshape(10, 2, 3)
BATCHES = [DATA[:4], DATA[4:8], DATA[8:]]


def source(*args, **arguments):
    settings = {k: arguments.pop(k) for k in ("last_batch", "batch_size") if k in arguments}
    return make(lambda: fn.external_source(*args, **arguments), **settings)


def epoch(pipe, output=0):
    return [outputs[output].as_array().tolist() for outputs in pipe]


def listed(batches):
    return [batch.tolist() for batch in batches]


def by_sample(info):
    if info.idx_in_epoch >= len(DATA):
        raise StopIteration
    return DATA[info.idx_in_epoch]


def by_batch(iteration):
    if iteration == len(BATCHES):
        raise StopIteration
    return BATCHES[iteration]


def generate(items):
    yield from items


class Restarting:
    """Its own iterator, as in DALI's tutorial."""

    def __iter__(self):
        self.left = list(BATCHES)
        return self

    def __next__(self):
        if not self.left:
            raise StopIteration
        return self.left.pop(0)


SOURCES = {
    "list of arrays": (BATCHES, {}),
    "list of lists": ([list(batch) for batch in BATCHES], {}),
    "empty batches between": ([BATCHES[0], [], DATA[:0], *BATCHES[1:]], {}),
    "generator function": (functools.partial(generate, BATCHES), {}),
    "own iterator": (Restarting(), {}),
    "callable": (by_batch, {}),
    "callable with info": (lambda info: by_batch(info.iteration), {"batch_info": True}),
    "default parameter": (lambda iteration=None: by_batch(iteration), {}),
    "array of samples": (DATA, {"batch": False}),
    "generator of samples": (functools.partial(generate, DATA), {"batch": False}),
    "callable of samples": (by_sample, {"batch": False}),
    "parallel": (by_sample, {"parallel": True, "prefetch_queue_depth": 3}),
}


@pytest.mark.parametrize("name", SOURCES)
def test_every_kind_of_source_gives_whole_epochs_with_their_tail(name):
    data, arguments = SOURCES[name]
    pipe = source(data, **arguments)
    assert epoch(pipe) == epoch(pipe) == listed(BATCHES)
    assert pipe.epoch == 2
    next(iter(pipe))
    assert epoch(pipe) == listed(BATCHES)


@pytest.mark.parametrize("name", ["list of arrays", "array of samples", "callable of samples"])
def test_the_last_batch_is_dropped_or_padded(name):
    data, arguments = SOURCES[name]
    assert epoch(source(data, last_batch="drop", **arguments)) == listed(BATCHES[:2])
    *_, (last,) = source(data, last_batch="pad", **arguments)
    assert last.padded.tolist() == [False, False, True, True]
    np.testing.assert_array_equal(last, DATA[[8, 9, 8, 9]])


def test_length():
    assert len(source(BATCHES)) == len(source(DATA, batch=False)) == 3
    assert len(source(BATCHES, cycle=True)) == 3
    assert len(source(DATA, batch=False, last_batch="drop")) == 2
    with pytest.raises(TypeError, match="no length"):
        len(source(by_batch))


@pytest.mark.parametrize("cycle", [None, False, "no", "raise"])
def test_run_stops_once_at_the_end(cycle):
    pipe = source(BATCHES, cycle=cycle)
    for _ in range(2):
        assert [len(pipe.run()[0]) for _ in BATCHES] == [4, 4, 2]
        with pytest.raises(StopIteration):
            pipe.run()
        pipe.reset()


@pytest.mark.parametrize("cycle", [True, "quiet"])
def test_run_goes_on_when_the_source_cycles(cycle):
    pipe = source(functools.partial(generate, BATCHES), cycle=cycle)
    batches = [pipe.run()[0] for _ in range(7)]
    assert [(batch.epoch, len(batch)) for batch in batches[2:]] == [
        (0, 2), (1, 4), (1, 4), (1, 2), (2, 4),
    ]  # fmt: skip
    with pytest.raises(StopIteration):
        source([], cycle=cycle).run()


@pytest.mark.parametrize(
    "leader", [lambda: fn.readers.dataset(DATA), lambda: fn.external_source(BATCHES)]
)
def test_a_cycling_source_repeats_beside_a_longer_one(leader):
    def graph():
        samples = fn.external_source([7, 8, 9], batch=False, cycle=True)
        return leader(), samples, fn.external_source([np.arange(4)], cycle=True)

    pipe = make(graph)
    assert len(pipe) == 3
    assert epoch(pipe) == listed(BATCHES)
    assert epoch(pipe, 1) == [[7, 8, 9, 7], [8, 9, 7, 8], [9, 7]]
    assert epoch(pipe, 2) == [[0, 1, 2, 3], [0, 1, 2, 3], [0, 1]]


class SetUpBesideAReader(Pipeline):
    def define_graph(self):
        return fn.readers.dataset(DATA), fn.external_source(name="x")

    def iter_setup(self):
        self.feed_input("x", np.arange(4))


def beside_a_reader(data):
    return make(lambda: (fn.readers.dataset(DATA), fn.external_source(data)))


@pytest.mark.parametrize(
    "build",
    [
        lambda: beside_a_reader(lambda: np.arange(4)),
        lambda: beside_a_reader(itertools.repeat(np.arange(4))),
        lambda: SetUpBesideAReader(batch_size=4),
    ],
)
def test_a_full_batch_is_cut_to_the_last_one_of_a_reader(build):
    pipe = build()
    with pytest.warns(UserWarning, match="last batch has 2 of 4 samples"):
        assert epoch(pipe) == listed(BATCHES)
        assert epoch(pipe, 1) == [[0, 1, 2, 3], [0, 1, 2, 3], [0, 1]]


def test_a_batch_of_any_other_size_does_not_fit_a_reader():
    with pytest.raises(ValueError, match=r"one number of samples.*\[2, 3\]"):
        epoch(beside_a_reader([DATA[:4], DATA[:4], DATA[:3]]))


def test_cycling_sources_of_two_lengths_lose_nothing():
    pipe = make(lambda: [fn.external_source(np.c_[:n], cycle=True) for n in (2, 3)])
    pairs = [tuple(output.at(0).item() for output in pipe.run()) for _ in range(8)]
    assert pairs == [(step % 2, step % 3) for step in range(8)]


def test_an_iterator_loses_nothing_to_a_break_and_has_one_epoch():
    pipe = source(iter(BATCHES))
    next(iter(pipe))
    assert epoch(pipe) == listed(BATCHES[1:])
    with pytest.raises(RuntimeError, match="run out"):
        epoch(pipe)


def test_a_callable_without_parameters_runs_on_the_callers_thread_and_not_far_ahead():
    threads = []

    def load():
        threads.append(threading.current_thread())
        return np.full(4, len(threads))

    pipe = make(lambda: fn.external_source(load), prefetch_queue_depth=2)
    assert [pipe.run()[0].at(0) for _ in range(5)] == [1, 2, 3, 4, 5]
    assert threads == [threading.current_thread()] * 7
    assert source(itertools.count().__next__, batch=False).run()[0].at(3) == 3


def test_sample_info_counts_over_shards_and_epochs():
    def load(info):
        by_sample(info)
        return np.array([info.idx_in_epoch, info.idx_in_batch, info.iteration, info.epoch_idx])

    pipe = make(lambda: fn.external_source(load, batch=False), shard_id=1, num_shards=2)
    pipe.set_epoch(3)
    first = [[1, 0, 0, 3], [3, 1, 0, 3], [5, 2, 0, 3], [7, 3, 0, 3]]
    assert epoch(pipe) == [first, [[9, 0, 1, 3]]]
    assert pipe.run()[0].at(0).tolist() == [1, 0, 0, 4]


@pytest.mark.parametrize("batch", [True, False])
def test_several_outputs_with_their_layouts(batch):
    images, labels = pictures()[:4], np.arange(4)
    items = [(images, labels)] if batch else list(zip(images, range(4), strict=True))
    for layout in "HWC", ["HWC"], ("HWC", ""):
        declared = {"layout": layout, "dtype": [types.UINT8, types.INT64], "ndim": [3, 0]}
        first, second = source(items, 2, batch=batch, **declared).run()
        assert (first.layout(), second.layout()) == ("HWC", "")
        assert second.as_array().tolist() == [0, 1, 2, 3]
        for index, image in enumerate(images):
            np.testing.assert_array_equal(first.at(index), image)


def test_one_output_in_a_tuple():
    with Pipeline(4, 1) as pipe:
        (node,) = fn.external_source([(DATA[:4],)], num_outputs=1)
        pipe.set_outputs(node)
    assert epoch(pipe) == listed(BATCHES[:1])


class OnlyDLPack:
    def __init__(self, array):
        self.__dlpack__, self.__dlpack_device__ = array.__dlpack__, array.__dlpack_device__


@pytest.mark.parametrize(
    ("batch", "expected"),
    [
        (DATA[::-3], DATA[::-3]),
        (DATA[:3].transpose(0, 2, 1), DATA[:3].transpose(0, 2, 1)),
        (list(DATA[:3].astype(">f4")), DATA[:3].astype(np.float32)),
        (np.broadcast_to(DATA[0], (2, 2, 3)), DATA[[0, 0]]),
        (DATA[:2, :0], DATA[:2, :0]),
        ([b"ab", bytearray(b"cd")], np.uint8([[97, 98], [99, 100]])),
        ([[True], [False]], np.array([[True], [False]])),
        (OnlyDLPack(DATA[:2]), DATA[:2]),
        ([OnlyDLPack(DATA[0])], DATA[:1]),
    ],
)
@pytest.mark.parametrize("no_copy", [False, True])
def test_arrays_as_people_hold_them(batch, expected, no_copy):
    (output,) = source([batch], no_copy=no_copy).run()
    np.testing.assert_array_equal(output.as_array(), expected, strict=True)


@pytest.mark.parametrize("size", [3, 20_000])
@pytest.mark.parametrize("wrap", [lambda x: x, lambda x: x[None], lambda x: [x]])
def test_a_source_may_fill_one_array_again(size, wrap):
    buffer = np.zeros(size, np.uint8)

    def load():
        for value in range(8):
            buffer[:] = value
            yield wrap(buffer)

    pipe = source(load, batch=wrap(buffer) is not buffer)
    assert [sample[-1] for batch in epoch(pipe) for sample in batch] == list(range(8))


@pytest.mark.parametrize("no_copy", [False, True])
def test_inputs_are_not_written_to_even_through_outputs(no_copy):
    data = DATA[:4].copy()

    def graph():
        x = fn.external_source([data], no_copy=no_copy, cycle=True)
        return x, fn.noise.gaussian(x, stddev=9)

    pipe = make(graph)
    for _ in range(3):
        for output in pipe.run():
            output.as_array()[:] = -1
    np.testing.assert_array_equal(data, DATA[:4])


def test_draws_do_not_depend_on_how_samples_arrive():
    def noisy(data, batch_size=4, **arguments):
        def graph():
            return fn.noise.gaussian(fn.external_source(data, **arguments), stddev=9)

        return [sample for batch in epoch(make(graph, batch_size=batch_size)) for sample in batch]

    expected = noisy(BATCHES)
    assert expected != DATA.tolist()
    assert noisy([DATA[:1], DATA[1:4], DATA[4:]], 7) == noisy(by_sample, 3, batch=False) == expected


class Broken(Exception):
    def __init__(self, first, second):
        super().__init__(f"{first} {second}")


@pytest.mark.parametrize("batch", [True, False])
def test_an_error_keeps_its_type_and_traceback_and_sources_stay_aligned(batch):
    items = BATCHES if batch else DATA
    counter = itertools.count()

    def fragile():
        index = next(counter)
        if index == (1 if batch else 5):
            raise Broken("no", "data")
        return items[min(index, len(items) - 1)]

    pipe = make(lambda: [fn.external_source(each, batch=batch) for each in (fragile, items)])
    np.testing.assert_array_equal(*pipe.run())
    with pytest.raises(Broken) as caught:
        pipe.run()
    assert str(caught.value) == "no data"
    assert traceback.extract_tb(caught.tb)[-1].name == "fragile"
    assert "external_source#0" in caught.value.__notes__[-1]
    if batch:
        np.testing.assert_array_equal(*pipe.run())


def test_samples_after_an_error_stay_aligned():
    items = [np.int8(value) for value in range(12)]
    faulty = [(item, item) if index != 5 else None for index, item in enumerate(items)]

    def graph():
        return fn.external_source(faulty, 2, batch=False)[0], fn.external_source(items, batch=False)

    pipe = make(graph)
    pipe.run()
    with pytest.raises(ValueError, match="num_outputs=2"):
        pipe.run()
    assert [output.as_array().tolist() for output in pipe.run()] == [[8, 9, 10, 11]] * 2


def test_a_callable_of_samples_resumes_and_replays():
    def graph():
        return fn.noise.gaussian(fn.external_source(by_sample, batch=False), stddev=9)

    pipe = make(graph)
    pipe.run()
    state = pipe.checkpoint()
    rest = [sample for batch in epoch(pipe) for sample in batch]
    assert epoch(make(graph, checkpoint=state, batch_size=7, seed=5)) == [rest]
    assert pipe.replay(0, 6).outputs[0].tolist() == rest[2]


@pytest.mark.parametrize("name", ["list of arrays", "generator of samples", "callable"])
def test_other_sources_refuse_to_resume_or_replay(name):
    data, arguments = SOURCES[name]
    pipe = source(data, **arguments)
    pipe.run()
    with pytest.raises(ValueError, match=r"cannot be resumed.*readers\.dataset"):
        source(data, **arguments).restore(pipe.checkpoint())
    with pytest.raises(ValueError, match="cannot be replayed"):
        pipe.replay(0, 1)
    assert epoch(pipe) == listed(BATCHES[1:])


def test_batches_fed_by_name_or_node():
    with Pipeline(4, 1) as pipe:
        unnamed = fn.external_source()
        pipe.set_outputs(fn.external_source(name="x"), unnamed)
    pipe.feed_input("x", BATCHES[0], layout="HW")
    for batch in BATCHES:
        pipe.feed_input(unnamed, -batch)
    outputs = [pipe.run(), *(pipe.run(x=batch) for batch in BATCHES[1:])]
    assert [x.layout() for x, _ in outputs] == ["HW", "", ""]
    for (x, y), batch in zip(outputs, BATCHES, strict=True):
        np.testing.assert_array_equal([x, y], [batch, -batch])
    with pytest.raises(ValueError, match="no batch was fed"):
        pipe.run()
    np.testing.assert_array_equal(source(name="x").run(x=outputs[0][0])[0], BATCHES[0])


@pytest.mark.parametrize("faulty", [{}, {"y": "text"}, {"y": [1], "z": [1]}])
def test_a_failed_run_leaves_nothing_queued(faulty):
    pipe = make(lambda: [fn.external_source(name=name) for name in "xy"])
    with pytest.raises((TypeError, ValueError)):
        pipe.run(x=[1], **faulty)
    assert [output.at(0) for output in pipe.run(x=[2], y=[3])] == [2, 3]


def test_repeat_last():
    pipe = source(name="x", repeat_last=True)
    assert [pipe.run(**fed)[0].at(0) for fed in ({"x": [1]}, {}, {"x": [2]}, {})] == [1, 1, 2, 2]


@pytest.mark.parametrize(
    ("data", "arguments", "message"),
    [
        ("photos", {}, "not a str"),
        ({"x": DATA}, {}, "not a dict"),
        (3, {}, "not a int"),
        (lambda a, b: a, {}, "one parameter or none"),
        (BATCHES, {"cycle": "yes"}, "cycle must be"),
        (iter(BATCHES), {"cycle": True}, "can start again"),
        (by_batch, {"cycle": True}, "can start again"),
        (BATCHES, {"repeat_last": True}, "no source"),
        (None, {"num_outputs": 2}, "needs a source"),
        ([DATA], {}, "10 samples, but batch_size is 4"),
        ([DATA], {"cycle": True}, "10 samples, but batch_size is 4"),
        ([1, 2], {}, "batch=False"),
        ([b"ab"], {}, "batch=False"),
        (lambda iteration: [], {}, "at least one sample"),
        ([[DATA[0], DATA[0, 0]]], {}, "number of axes"),
        ([[DATA[0], DATA[0] / 2]], {}, "agree in dtype"),
        ([["a", "b"]], {}, "booleans, integers or floats"),
        ([None], {"batch": False}, "booleans, integers or floats"),
        (BATCHES, {"num_outputs": 2}, "tuple of num_outputs=2"),
        ([(DATA[:2], DATA[:3])], {"num_outputs": 2}, "one number of samples"),
        (BATCHES, {"layout": "HWC"}, "does not fit"),
        (BATCHES, {"layout": ["HW", "HW"]}, "one for each output"),
        (BATCHES, {"dtype": types.FLOAT}, "declared as float32"),
        (BATCHES, {"ndim": 3}, "declared as 3"),
    ],
)
def test_bad_sources(data, arguments, message):
    with pytest.raises((TypeError, ValueError), match=message):
        source(data, **arguments).run()


def test_a_source_of_its_own_cannot_be_fed():
    with pytest.raises(ValueError, match="source of its own"):
        source(BATCHES, name="x").run(x=DATA[:4])


@pytest.mark.cuda_host
@pytest.mark.parametrize("batch", [True, False])
def test_device_arrays_as_batches_and_as_samples(host_device, batch):
    items = [host_device.asarray(each) for each in (BATCHES if batch else DATA)]
    pipe = make(lambda: fn.external_source(items, batch=batch, layout="HW", device="gpu"))
    outputs = [output for (output,) in pipe]
    assert {(output.device, output.layout()) for output in outputs} == {("gpu", "HW")}
    assert [output.as_cpu().as_array().tolist() for output in outputs] == listed(BATCHES)
    pipe.close()


@pytest.mark.peers
def test_pytorch_loaders_and_jax_arrays_are_sources():
    import jax.numpy as jnp
    import torch
    from torch.utils.data import DataLoader, IterableDataset, TensorDataset

    class Stream(IterableDataset):
        def __iter__(self):
            return iter(torch.tensor(DATA))

    pairs = TensorDataset(torch.tensor(DATA), torch.arange(10))
    pipe = source(DataLoader(pairs, 4), num_outputs=2)
    assert len(pipe) == 3
    assert epoch(pipe) == epoch(source(DataLoader(Stream(), 4))) == listed(BATCHES)
    assert epoch(source([jnp.asarray(batch) for batch in BATCHES])) == listed(BATCHES)
