"""Ctrl-C at every instruction of a step, after which the same pipeline goes on."""

import contextlib
import itertools
import os
import re
import signal
import sys
import threading
import weakref

import numpy as np
import pytest

from dalliance import BadFileError, fn, pipeline_def
from dalliance.pipeline.execution import interrupts
from tests.running import python

SIZE = 6
define = pipeline_def(lambda graph: graph(), batch_size=2, num_threads=2, seed=1)
STATEFUL = re.compile(
    r"dalliance\.(plugin\..*|.*\.(pipeline|state|schedule|executor|threads|interrupts|recovery|"
    r"order|feeds|external_feeds|generators))"
)
"""The other modules keep nothing of a step, so an interrupt in them is one at their call."""


def in_finaliser(frame):
    by_weakref = frame.f_back.f_code is weakref.finalize.__call__.__code__
    return by_weakref or frame.f_code.co_name == "__del__"


class Interrupter:
    """Raises KeyboardInterrupt before each `stride`-th instruction of the package, once."""

    def __init__(self, stride=1, modules=STATEFUL):
        self.seen, self.stride, self.modules = set(), stride, modules

    def __call__(self, frame, event, argument):
        if event == "call":
            is_ours = self.modules.fullmatch(frame.f_globals["__name__"])
            # Python drops an error in a finaliser. The wrapper's end is the caller's next line.
            is_outermost = frame.f_globals is vars(interrupts) and frame.f_back.f_code is CALL
            if not is_ours or is_outermost or in_finaliser(frame):
                return None
            frame.f_trace_opcodes = True
        elif event == "opcode":
            place = id(frame.f_code), frame.f_lasti
            if place not in self.seen:
                self.seen.add(place)
                if len(self.seen) % self.stride == 0:
                    raise KeyboardInterrupt
        return self

    def call(self, step, *args, **kwargs):
        previous = sys.gettrace()
        sys.settrace(self)
        try:
            return step(*args, **kwargs)
        finally:
            sys.settrace(previous)


CALL = Interrupter.call.__code__


class Items:
    def __init__(self, bad=None):
        self.bad = bad

    def __len__(self):
        return SIZE

    def __getitem__(self, index):
        if index == self.bad:
            raise BadFileError("bad") if index % 2 else OSError("bad")
        return index


def batches():
    yield from np.arange(SIZE).reshape(-1, 2)


def refilled():
    sample = np.zeros((), int)
    for sample[()] in range(SIZE):
        yield sample


def counted():
    numbers = itertools.cycle([*range(SIZE), None])

    def source():
        if (number := next(numbers)) is None:
            raise StopIteration
        return number

    return fn.external_source(source, batch=False)


def in_a_loop(pipe):
    """Return the step of nested `for` loops over epochs."""
    loops = [None]

    def step(call):
        loops[0] = loops[0] or iter(pipe)
        try:
            return call(next, loops[0])
        except StopIteration:
            loops[0] = None
            raise

    return step


def by_run(pipe):
    return lambda call: call(pipe.run)


def by_feeding(pipe):
    """The caller gives the same batch again, as a cell that is run again does."""
    done = []

    def step(call):
        x, other = call(pipe.run, x=np.arange(2) + len(done) % 3 * 2)
        done.append(None)
        assert x.as_array().tolist() == other.as_array().tolist()
        return (x,)

    return step


def by_loader(pipe):
    from dalliance.plugin.pytorch import Loader

    return in_a_loop(Loader(pipe))


def by_iterator(pipe):
    from dalliance.plugin.pytorch import DALIGenericIterator

    steps = DALIGenericIterator(pipe, ["x"], reader_name="items", auto_reset=True)
    return lambda call: [call(next, steps)[0]["x"]]


def reader(bad=None):
    return lambda: fn.readers.dataset(Items(bad), name="items")


def cycled():
    return fn.external_source([0, 1, 2], batch=False, cycle=True)


def fed():
    return fn.external_source(name="x"), fn.external_source(batches, cycle=True)


EPOCH = [[0, 1], [2, 3], [4, 5]]
ENDED = [*EPOCH, StopIteration]
CASES = {
    "run": (reader(), by_run, EPOCH),
    "loop": (reader(), in_a_loop, ENDED),
    "bad file": (reader(2), by_run, [[0, 1], OSError, [4, 5]]),
    "generator": (lambda: fn.external_source(batches), by_run, ENDED),
    "refilled": (lambda: fn.external_source(refilled, batch=False), in_a_loop, ENDED),
    "callable": (counted, by_run, ENDED),
    "cycled": (lambda: (cycled(), reader()()), by_run, [[0, 1], [2, 0], [1, 2]]),
    "fed": (fed, by_feeding, EPOCH),
    "Loader": (reader(), by_loader, ENDED),
    "DALI": (reader(), by_iterator, ENDED),
}
PEERS = {"Loader": pytest.mark.peers, "DALI": pytest.mark.peers}


def outcome(step, call):
    try:
        return np.from_dlpack(step(call)[0]).ravel().tolist()
    except (OSError, StopIteration) as error:
        return type(error)


def plainly(step, *args, **kwargs):
    return step(*args, **kwargs)


@pytest.mark.parametrize("name", [pytest.param(n, marks=PEERS.get(n, ())) for n in CASES])
def test_no_batch_is_lost_or_repeated(name):
    graph, driver, epoch = CASES[name]
    step = driver(define(graph))
    assert [outcome(step, plainly) for _ in epoch] == epoch
    interrupter, before = Interrupter(), -1
    while len(interrupter.seen) > before:  # until an epoch meets no new instruction
        before = len(interrupter.seen)
        for wanted in epoch:
            for call in interrupter.call, interrupter.call, plainly:
                with contextlib.suppress(KeyboardInterrupt):
                    assert outcome(step, call) == wanted
                    break
    assert before > 500


def test_a_start_from_a_checkpoint_may_be_interrupted():
    def graph():
        return fn.readers.dataset(np.arange(SIZE), random_shuffle=True)

    unbroken = define(graph)
    unbroken.run()
    saved, wanted = unbroken.checkpoint(), unbroken.run()[0].as_array().tolist()
    interrupter = Interrupter(11, re.compile(r"dalliance\..*"))
    while True:
        pipe = define(graph, checkpoint=saved)
        with contextlib.suppress(KeyboardInterrupt):
            interrupter.call(pipe.run)
            break
        assert pipe.run()[0].as_array().tolist() == wanted
    assert len(interrupter.seen) > 2000


@pytest.fixture
def sigint():
    previous = signal.signal(signal.SIGINT, signal.default_int_handler)
    if threading.current_thread() is not threading.main_thread():
        pytest.skip("signals go to the main thread")
    yield lambda: signal.raise_signal(signal.SIGINT)
    assert signal.signal(signal.SIGINT, previous) is signal.default_int_handler


def test_a_generator_survives_a_signal_and_a_new_loop_goes_on(sigint):
    def source():
        for number in range(12):
            if number == 9:
                sigint()
            yield number

    pipe, found = define(lambda: fn.external_source(source, batch=False)), []
    with pytest.raises(KeyboardInterrupt):
        for (x,) in pipe:
            found += x.as_array().tolist()
    assert found
    assert found + [number for (x,) in pipe for number in x.as_array()] == list(range(12))


def test_a_second_signal_ends_a_generator_and_the_loss_is_told(sigint):
    def source():
        sigint(), sigint()
        yield np.zeros(2)

    pipe = define(lambda: fn.external_source(source))
    with pytest.raises(KeyboardInterrupt):
        pipe.run()
    with pytest.raises(RuntimeError, match="rest of its epoch is lost"):
        pipe.run()


def test_a_worker_s_own_exit_takes_its_batch_s_place():
    def graph():
        return fn.python_function(reader()(), function=lambda x: x if x else sys.exit())

    pipe = define(graph)
    with pytest.raises(SystemExit):
        pipe.run()
    assert pipe.run()[0].as_array().tolist() == [2, 3]


@pytest.mark.skipif(os.name != "posix", reason="needs setitimer")
def test_real_signals_at_random_moments():
    script = """
    import random, signal
    import numpy as np
    from dalliance import fn, pipeline_def

    def interrupt(number, frame):
        outer = frame
        while outer and outer.f_code.co_name != "step":
            outer = outer.f_back
        if outer and frame.f_code.co_name != "__del__":
            raise KeyboardInterrupt

    def graph():
        items = fn.readers.dataset(np.arange(1000), random_shuffle=True)
        return items, fn.external_source(range(1000), batch=False)

    pipe = pipeline_def(graph, batch_size=2, num_threads=2, seed=1)()
    signal.signal(signal.SIGALRM, interrupt)
    random.seed(0)
    found, count = [], 0
    while len(found) < 500:
        try:
            signal.setitimer(signal.ITIMER_REAL, 10 ** random.uniform(-5, -2))
            found.append(pipe.run())
        except KeyboardInterrupt:
            count += 1
    signal.setitimer(signal.ITIMER_REAL, 0)
    items, fed = (np.concatenate([x.as_array() for x in each]).tolist() for each in zip(*found))
    print(sorted(items) == fed == list(range(1000)), count > 10)
    """
    assert python(script).stdout == "True True\n"
