"""`external_source(parallel=True)`."""

import multiprocessing
import os
import sys
from types import ModuleType

import numpy as np
import pytest

from dalliance import fn
from dalliance.pickling import pickle_by_value
from tests.running import make


def parallel(source, workers=2, method=None, **arguments):
    def graph():
        return fn.external_source(source, parallel=True, **arguments)

    return make(graph, py_num_workers=workers, py_start_method=method)


def epoch(pipe):
    return np.concatenate([batch.as_array() for (batch,) in pipe])


def sample(info):
    if info.idx_in_epoch >= 14:
        raise StopIteration
    return np.array([info.idx_in_epoch, info.epoch_idx, np.random.randint(2**30), os.getpid()])


def test_samples_and_their_draws_do_not_depend_on_the_workers():
    one, three = (parallel(sample, count, batch=False) for count in (1, 3))
    epochs = np.array([epoch(three), epoch(three)])
    assert epochs[..., :2].tolist() == [[[at, e] for at in range(14)] for e in range(2)]
    assert os.getpid() not in epochs[..., 3] and len(np.unique(epochs[..., 2])) == 28
    np.testing.assert_equal(epoch(one)[:, :3], epochs[0, :, :3])
    np.testing.assert_equal(three.replay(1, 5).outputs[0][:2], [5, 1])
    one.close(), three.close()
    assert not {child.pid for child in multiprocessing.active_children()} & {*epochs[..., 3].flat}


def test_a_generator_may_fill_one_array_again():
    def batches():
        array = np.zeros(4, int)
        for number in range(5):
            array[:] = number
            yield array

    pipe = parallel(batches, cycle="raise", batch=True)
    assert epoch(pipe).tolist() == epoch(pipe).tolist() == np.repeat(range(5), 4).tolist()


def test_without_workers_the_source_stays_in_this_process():
    assert set(epoch(parallel(sample, 0, batch=False))[:, 3]) == {os.getpid()}


def test_a_spawned_worker_need_not_import_a_function_that_is_pickled_by_value(monkeypatch):
    module = ModuleType("only_in_this_process")
    exec("def source(iteration): return [iteration] * 4", vars(module))
    monkeypatch.setitem(sys.modules, module.__name__, module)
    pipe = parallel(pickle_by_value(module.source), 1, "spawn", batch=True)
    assert [pipe.run()[0].as_array().tolist() for _ in range(2)] == [[0] * 4, [1] * 4]
    with pytest.raises(TypeError, match="only a function"):
        pickle_by_value(module)


def test_a_spawned_worker_takes_a_lambda():
    pipe = parallel(lambda iteration: [iteration] * 4, 1, "spawn", batch=True)
    assert [pipe.run()[0].at(0) for _ in range(3)] == [0, 1, 2]


def test_an_error_arrives_at_its_batch_with_the_workers_traceback():
    pipe = parallel(lambda iteration: [1 // (iteration - 1)] * 4, batch=True)
    assert pipe.run()[0].at(0) == -1
    with pytest.raises(ZeroDivisionError, match="in a worker process"):
        pipe.run()
    assert pipe.run()[0].at(0) == 1


def test_a_worker_that_dies_is_an_error():
    with pytest.raises(RuntimeError, match="terminated abruptly"):
        parallel(lambda _: os._exit(1)).run()
