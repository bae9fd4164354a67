import contextlib
import copy
import gc
import pickle
import threading
import time
import weakref

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from dalliance import fn
from dalliance.pipeline.execution.executor import Job
from dalliance.pipeline.execution.table import BatchTable
from dalliance.pipeline.execution.threads import ThreadPool
from dalliance.pipeline.execution.worker import Worker
from tests.pipeline.numbered import numbered
from tests.running import make, python
from tests.systems import needs_posix

BUSY = """
    import os, signal, sys, threading, time
    from dalliance import fn, pipeline_def
    define = pipeline_def(lambda: fn.random.normal(shape=100_000), batch_size=8, num_threads=3)
    pipe = define(seed=1)
    first = pipe.run()[0].at(0)[0]
"""


def test_a_kept_batch_is_never_overwritten():
    pipe = make(lambda: fn.random.normal(shape=20_000))
    view = pipe.run()[0].at(1)[5:]
    before = view.copy()
    for _ in range(30):
        pipe.run()
    pipe.close()
    del pipe
    gc.collect()
    assert_array_equal(view, before)


def test_buffers_are_recycled_without_the_cycle_collector():
    settings = {"batch_size": 16, "num_threads": 3, "prefetch_queue_depth": 2}
    pipe = make(lambda: fn.noise.gaussian(fn.random.normal(shape=20_000)), **settings)
    gc.disable()
    try:
        addresses = {pipe.run()[0].as_array().ctypes.data for _ in range(100)}
    finally:
        gc.enable()
    assert len(addresses) <= 3  # the batch that is delivered, and two ahead


def test_outputs_may_be_written_without_touching_inputs_or_each_other():
    data = np.zeros((2, 3))
    batch = make(lambda x: [x, fn.copy(x)], data).run()
    batch[0].as_array()[...] = 1
    assert not data.any() and not batch[1].as_array().any()


@pytest.mark.parametrize("duplicate", [pickle.dumps, copy.deepcopy])
def test_what_holds_addresses_refuses_to_be_copied(duplicate):
    pipe = numbered()
    for value in numbered(), pipe.run()[0], pipe.run()[0][0]:
        with pytest.raises(TypeError, match="cannot be pickled or copied"):
            duplicate(value)


def test_a_batch_takes_the_index_of_one_sample():
    batch = numbered(shuffle=False).run()[0]
    assert batch.at(-1) == np.asarray(batch[np.int8(3)]) == 3
    with pytest.raises(TypeError, match="as_array"):
        batch[:2]
    with pytest.raises(IndexError, match="a batch of 4"):
        batch.at(4)


def test_prefetching_is_bounded():
    asked = []

    def source(iteration):
        asked.append(iteration)
        return np.zeros((4, 1))

    make(lambda: fn.external_source(source), prefetch_queue_depth=3).run()
    assert asked == [0, 1, 2, 3]


@pytest.mark.parametrize("end", ["drop", "close"])
def test_threads_end_with_their_pipeline(end):
    before = set(threading.enumerate())
    pipe = numbered(num_threads=3)
    for _ in pipe:
        break
    workers = set(threading.enumerate()) - before
    if end == "drop":
        del pipe
    else:
        pipe.close()
        with pytest.raises(RuntimeError, match="closed"):
            pipe.run()
    deadline = time.monotonic() + 60
    for worker in workers:
        worker.join(deadline - time.monotonic())
    assert len(workers) == 3 and not any(worker.is_alive() for worker in workers)


@pytest.mark.parametrize("restores", [False, True])
def test_no_worker_is_in_the_source_after_close(restores):
    inside, entered = [], threading.Semaphore(0)

    class Slow(list):
        def __getitem__(self, index):
            if index >= 4:
                inside.append(index)
                entered.release()
                time.sleep(0.2)
                inside.remove(index)
            return index

    pipe = numbered(Slow(range(26)), shuffle=False, num_threads=3)
    pipe.run()
    assert entered.acquire(timeout=60)
    if restores:
        pipe.restore(pipe.checkpoint())
    pipe.close()
    assert not inside


class Failing:
    def __init__(self, error=None):
        self.error = error

    def __len__(self):
        return 64

    def __getitem__(self, index):
        if index % 2 and self.error:
            raise self.error("bad")
        return np.zeros(100, np.uint8)


def moving_parts():
    kinds = Worker, BatchTable, Job, ThreadPool
    return {id(each) for each in gc.get_objects() if type(each) in kinds}


FAILURES = {
    "bad file": lambda data: fn.decoders.image(fn.readers.dataset(data)),
    "item": lambda data: fn.readers.dataset(data),
    "operator": lambda data: fn.readers.dataset(data)[100],
    "batch stage": lambda data: fn.permute_batch(fn.readers.dataset(data), indices=[9] * 4),
    "source": lambda data: fn.external_source(lambda i: data[i.idx_in_epoch], batch=False),
    "iterator": lambda data: fn.external_source(data, batch=False),
}


@pytest.mark.parametrize("take", [lambda pipe: pipe.run(), list])
@pytest.mark.parametrize(
    ("failure", "error"),
    [
        *((name, None) for name in ("bad file", "operator", "batch stage")),
        *((name, KeyError) for name in ("item", "source", "iterator")),
        ("item", OSError),
        ("item", MemoryError),
    ],
)
def test_a_pipeline_dropped_after_an_error_is_freed_without_the_collector(failure, error, take):
    gc.freeze()  # so that moving_parts need not look through all tests' objects
    gc.disable()
    try:
        before, known = set(threading.enumerate()), moving_parts()
        pipe = make(lambda: FAILURES[failure](Failing(error)), num_threads=3)
        failed = False
        try:
            take(pipe)
        except (ValueError, LookupError, OSError, MemoryError):
            failed = True
        workers, state = set(threading.enumerate()) - before, weakref.ref(pipe._state)
        del pipe
        assert failed and state() is None
        while workers:
            workers.pop().join(60)
        assert moving_parts() <= known
    finally:
        gc.unfreeze()
        gc.enable()


def test_an_error_is_freed_when_its_batchs_other_tasks_never_run(monkeypatch):
    failures = []

    def run_one_task_and_stop(pool, task):
        thread = threading.Thread(target=task)
        thread.start()
        thread.join()
        failures.append(len(task.args[0].table.errors))
        raise KeyboardInterrupt

    gc.freeze()
    gc.disable()
    try:
        before, known = set(threading.enumerate()), moving_parts()
        pipe = make(lambda: FAILURES["operator"](Failing()), num_threads=3)
        pipe.build()
        monkeypatch.setattr(ThreadPool, "submit", run_one_task_and_stop)
        with contextlib.suppress(KeyboardInterrupt):
            pipe.run()
        assert failures == [1]
        workers = set(threading.enumerate()) - before
        del pipe
        while workers:
            workers.pop().join(60)
        assert moving_parts() <= known
    finally:
        gc.unfreeze()
        gc.enable()


def test_closing_ends_a_wait_for_a_batch():
    released = threading.Event()

    def stuck(x):
        pipe.close()
        released.wait(60)
        return x

    pipe = make(lambda: fn.python_function(fn.random.normal(), function=stuck))
    with pytest.raises(RuntimeError, match="closed"):
        pipe.run()
    released.set()


@pytest.mark.parametrize("when", [0, 1, 2])
def test_closing_while_batches_are_planned_raises_and_keeps_the_place(when):
    def source(iteration):
        if iteration == when:
            released.set()
            pipe.close()
        return np.zeros((4, 1))

    def stuck(x):
        released.wait(60)
        return x

    pipe = make(lambda: fn.python_function(fn.external_source(source), function=stuck))
    released = threading.Event()
    with pytest.raises(RuntimeError, match="closed"):
        pipe.run()
    assert '"position":0' in pipe.checkpoint()


def test_ctrl_c_interrupts_a_stuck_pipeline_and_the_process_exits():
    script = f"""{BUSY}
    def stuck(x):
        if os.name == "nt":  # where `os.kill` ends the process at once
            signal.raise_signal(signal.SIGINT)
        else:
            os.kill(os.getpid(), signal.SIGINT)
        time.sleep(1000)
    signal.signal(signal.SIGINT, signal.default_int_handler)
    graph = lambda: fn.python_function(fn.random.normal(), function=stuck)
    pipeline_def(graph, batch_size=1, num_threads=1)().run()
    """
    assert "KeyboardInterrupt" in python(script, check=False).stderr


@needs_posix("fork")
def test_a_forked_child_raises_for_a_started_pipeline_and_runs_a_new_one():
    script = f"""{BUSY}
    if os.fork() == 0:
        try:
            pipe.run()
        except RuntimeError as error:
            print(error)
        print(define(seed=1).run()[0].at(0)[0] == first)
        sys.exit()
    sys.exit(os.wait()[1])
    """
    assert python(script).stdout.endswith("create the pipeline in the child process\nTrue\n")
