"""Batches are complete when a consumer reads them, and stay intact for as long as it may."""

import gc
import sys
from contextlib import contextmanager
from types import SimpleNamespace

import numpy as np
import pytest

from dalliance import fn
from dalliance.kernels.cuda.device import open_device
from tests.running import make

STEPS = 12


def noise(device):
    return make(lambda: fn.random.normal(shape=5000), device=device, num_threads=2)


def expected(count=STEPS):
    pipe = noise("cpu")
    return [pipe.run()[0].as_array() for _ in range(count)]


def by_interface(cupy, batch):
    interface = batch.__cuda_array_interface__
    return cupy.asarray(SimpleNamespace(__cuda_array_interface__=interface, batch=batch))


WAYS_OUT = {
    "dlpack": lambda cupy, batch: cupy.from_dlpack(batch),
    "copy": lambda cupy, batch: cupy.from_dlpack(batch, copy=True),
    "tensor": lambda cupy, batch: cupy.from_dlpack(batch.as_tensor()),
    "as_array": lambda cupy, batch: batch.as_array(),
    "interface": by_interface,
}


@pytest.mark.parametrize("way", WAYS_OUT)
@pytest.mark.parametrize("side_stream", [False, True])
def test_a_slow_consumer_reads_a_batch_that_it_has_dropped(cupy, stall, way, side_stream):
    pipe, copies = noise("gpu"), []
    with cupy.cuda.Stream(null=not side_stream, non_blocking=side_stream):
        for step in range(STEPS):
            array = WAYS_OUT[way](cupy, pipe.run()[0])
            if step % 4 == 0:
                stall()
            copies.append(array.copy())
            del array
        pipe.run()[0].as_cpu()  # the pipeline's stream gets as far as it may
        np.testing.assert_array_equal([each.get() for each in copies], expected())


@pytest.mark.parametrize("way", WAYS_OUT)
def test_a_quick_consumer_waits_for_a_slow_pipeline(cupy, stall, way):
    with cupy.cuda.Stream(non_blocking=True):
        x = cupy.asarray(np.zeros((4, 1000), np.float32))
        stall()
        x.fill(3)
        pipe = make(lambda: fn.external_source(name="x"), device="gpu")
        (batch,) = pipe.run(x=x)
        with cupy.cuda.Stream(non_blocking=True):
            assert (WAYS_OUT[way](cupy, batch).get() == 3).all()


def test_a_batch_taken_on_a_side_stream_may_go_on_on_the_default_stream(cupy, stall):
    pipe, side = noise("gpu"), cupy.cuda.Stream(non_blocking=True)
    with side:
        array = cupy.from_dlpack(pipe.run()[0])
    side.synchronize()
    stall()
    copy = array.copy()
    del array, side  # a stream that was destroyed must not be asked for an event
    for _ in range(STEPS):
        pipe.run()[0].as_cpu()
    np.testing.assert_array_equal(copy.get(), expected(1)[0])


def test_the_collector_does_not_hand_a_batch_to_work_that_is_being_queued(cupy):
    queue = open_device(0).queue()
    batch = queue.empty(4, [1000], np.dtype(np.float32))
    queue.flush()
    address, cycle = batch.addresses[0], [queue.publish(batch)]
    cycle[0].admit()
    cycle.append(cycle)
    del batch, cycle
    gc.collect()
    assert queue.empty(4, [1000], np.dtype(np.float32)).addresses[0] != address


def test_views_outlive_their_batch_and_pipeline(cupy):
    pipe = noise("gpu")
    views = [cupy.from_dlpack(pipe.run()[0][step % 4]) for step in range(STEPS)]
    pipe.close()
    del pipe
    gc.collect()
    for step, (view, wanted) in enumerate(zip(views, expected(), strict=True)):
        np.testing.assert_array_equal(view.get(), wanted[step % 4])


def test_the_host_copy_shows_what_the_user_wrote(cupy, stall):
    (batch,) = noise("gpu").run()
    with cupy.cuda.Stream(non_blocking=True):
        stall()
        batch.as_array().fill(7)
    assert (batch.as_cpu().as_array() == 7).all()


class Interfaced:
    """Another library's array, whose work goes to a stream that CuPy knows nothing of."""

    def __init__(self, array, stream):
        self.array, self.stream = array, stream

    @property
    def __cuda_array_interface__(self):
        with self.stream:
            return self.array.__cuda_array_interface__


class Packed(Interfaced):
    def __dlpack_device__(self):
        return self.array.__dlpack_device__()

    def __dlpack__(self, **options):
        with self.stream:
            return self.array.__dlpack__(**options)


class TorchLike(Packed):
    """PyTorch has its own idea of the current GPU, and exports from no other."""

    current = None

    @classmethod
    @contextmanager
    def device(cls, device_id):
        cls.current = device_id
        yield
        cls.current = None

    def __dlpack__(self, **options):
        if self.current != self.array.device.id:
            raise BufferError("Can't export tensors on a different CUDA device index")
        return super().__dlpack__(**options)

    def contiguous(self):
        return self

    def clone(self):
        with self.stream:
            return TorchLike(self.array.copy(), self.stream)


@pytest.mark.parametrize("library", [None, Interfaced, Packed, TorchLike])
def test_a_source_may_refill_its_device_array(cupy, stall, library, monkeypatch):
    monkeypatch.setitem(sys.modules, "torch", SimpleNamespace(Tensor=TorchLike, cuda=TorchLike))
    own, current = (cupy.cuda.Stream(non_blocking=True) for _ in range(2))
    own = own if library else current

    def refilled():
        with own:
            array = cupy.asarray(np.zeros((4, 1000), np.int32))
        for step in range(STEPS):
            with own:
                array.fill(step)
            if step % 4 == 0:
                stall()
            yield library(array, own) if library else array

    with current:
        batches = [batch for (batch,) in make(lambda: fn.external_source(refilled), device="gpu")]
        own.synchronize()
        found = [np.unique(batch.as_cpu().as_array()).tolist() for batch in batches]
    assert found == [[step] for step in range(STEPS)]


def test_inputs_and_staging_are_kept_until_a_stalled_stream_has_read_them(cupy, stall):
    def graph():
        return [fn.external_source(name=name, no_copy=True) for name in ("held", "sent")]

    pipe, batches = make(graph, device="gpu"), []
    with cupy.cuda.Stream(non_blocking=True):
        stall()
        for step in range(STEPS):
            sent = np.full((4, 1000), step, np.int32)
            batches.append(pipe.run(held=cupy.asarray(sent), sent=sent))
        cupy.cuda.get_current_stream().synchronize()
    for step, outputs in enumerate(batches):
        assert all((output.as_cpu().as_array() == step).all() for output in outputs)


@pytest.mark.gpu
def test_pytorch_reads_and_feeds_on_a_side_stream():
    import torch

    pipe, copies = noise("gpu"), []
    with torch.cuda.stream(torch.cuda.Stream()):
        for _ in range(STEPS):
            tensor = torch.from_dlpack(pipe.run()[0])
            torch.cuda._sleep(50_000_000)
            copies.append(fn.dropout(tensor.T, dropout_prob=0.5, seed=1))
            del tensor
        found = torch.stack(copies).cpu().numpy()
    wanted = [fn.dropout(each.T, dropout_prob=0.5, seed=1) for each in expected()]
    np.testing.assert_array_equal(found, wanted)
