"""What only the host device can observe, and that it notices the faults it is there to find."""

import ast
import functools
import gc
import inspect
import re
import threading

import numpy as np
import pytest

from benchmarks import gpu as benchmark
from dalliance import fn, math
from dalliance.kernels.cuda import driver, render
from dalliance.kernels.expr import F32
from dalliance.kernels.kernel import Kernel
from tests.catalog import all_cases
from tests.cuda import host_kernels
from tests.cuda.comparing import launched
from tests.cuda.host_kernels import KernelFault
from tests.running import make, pictures
from tests.test_catalog import public_operators

pytestmark = pytest.mark.cuda_host


def augment(x):
    x = fn.noise.gaussian(x, stddev=fn.random.uniform(range=(0, 20)))
    return fn.dropout(x, dropout_prob=0.1)


def endless(images, **settings):
    def graph():
        return augment(fn.external_source(lambda: images, layout="HWC"))

    return make(graph, batch_size=len(images), device="gpu", **settings)


def test_a_batch_takes_one_copy_and_one_launch_and_no_wait_or_new_memory(host_device):
    pipe = endless(pictures(sizes=[(200, 300), (301, 150), (1, 1)]))

    def work(steps):
        before = host_device.calls.copy()
        for _ in range(steps):
            pipe.explain(code=False)  # it fills the queue, so counts do not depend on timing
            for entry in pipe._state.runtime.schedule._entries:
                entry.job.done.wait()
            pipe._state.runtime.device.driver._stream.synchronize()
            pipe.run()[0].at(0).get()
        return host_device.calls - before

    work(6)
    assert work(10) == {"uploads": 10, "launches": 10}


_ON_THE_HOST = re.compile(
    r"(readers|decoders|transforms)\..*|.*(box|bb_).*|batch_permutation|constant|epoch"
    r"|external_source|peek_image_shape|python_function|shapes"
    r"|as_keypoints|get_property|io\.file\.read"
    r"|random_crop_generator|roi_random_crop|segmentation\.(random_mask_pixel|select_masks)"
)
_READ_GPU_MASKS = {"copy_paste", "objects_from_the_batch", "class_share"}
"""The cases in which the host chooses boxes or a window from a mask that the GPU has computed."""


def test_the_catalog_puts_every_operator_on_the_gpu():
    """One that is only ever an argument there would pass the other suites on the CPU."""
    graphs = [case.pipeline(case.data(), device="gpu")._state.graph for case in all_cases()]
    used = {type(step.identity.written.operator) for graph in graphs for step in graph.on_gpu}
    used |= {type(step.operator) for graph in graphs for step in graph.on_gpu}
    others = {*public_operators(fn), *public_operators(math)} - used
    assert not [each.kind for each in others if not _ON_THE_HOST.fullmatch(each.kind)]


@pytest.mark.parametrize("case", all_cases(), ids=lambda case: case.name)
def test_only_batch_statistics_and_choices_from_masks_wait_for_the_gpu(host_device, case):
    pipe = case.pipeline(case.data(), device="gpu")
    pipe.run()
    assert bool(host_device.calls["downloads"]) == (
        case.name in {"normalize over the batch", *_READ_GPU_MASKS}
    )


def test_pinned_memory_is_bounded_when_the_host_runs_ahead(host_device):
    pipe = endless(pictures())
    for _ in range(60):
        pipe.run()
    assert sum(chunk.device_id is None for chunk in host_device.chunks) < 12


def test_no_thread_touches_another_gpu(host_device):
    pipe = endless(pictures(), device_id=1, num_threads=3)
    for _ in range(5):
        (batch,) = pipe.run()
        batch.at(0), batch.as_cpu()
    pipe.close()
    assert host_device.contexts == {1}


def test_workers_are_on_the_pipelines_gpu_before_their_first_task(host_device):
    def current(x):
        return np.int32(host_device.cuda.runtime.getDevice())

    def graph(x):
        return fn.python_function(x, function=current)

    (found,) = make(graph, pictures(), device="gpu", device_id=1, num_threads=3).run()
    assert found.as_cpu().as_array().tolist() == [1] * 5


def test_memory_is_given_back_when_batches_outlive_their_pipeline(host_device):
    before = set(threading.enumerate())
    pipe = make(lambda: fn.random.normal(shape=16384), device="gpu", num_threads=2)
    kept, *others = (pipe.run()[0].as_array() for _ in range(20))
    del others
    workers = set(threading.enumerate()) - before
    del pipe
    for worker in workers:
        worker.join()
    gc.collect()
    assert 1 <= host_device.held / (4 * 4 * 16384) <= 5  # a few batches were in flight
    del kept
    assert host_device.held == 0


def test_idle_memory_makes_room_on_a_full_gpu(host_device):
    host_device.capacity = 1 << 20
    allocate = driver.Driver(0).allocate
    for size in 1 << 18, 1 << 19, 1 << 20:
        allocate(size)
    with pytest.raises(RuntimeError, match="MemoryAllocation"):
        allocate(1 << 21)


def test_data_stays_on_its_own_gpu(host_device):
    host_device.cuda.runtime.setDevice(1)
    x = host_device.asarray(np.ones((2, 3), F32))
    assert fn.random.normal(batch_size=2, device="gpu").device.id == 1
    host_device.cuda.runtime.setDevice(0)
    assert fn.dropout(x, dropout_prob=0.5).device.id == 1
    with pytest.raises(ValueError, match="data is on GPU 1, but the work is on GPU 0"):
        make(lambda: fn.external_source([x]), device="gpu").run()
    with pytest.raises(ValueError, match="on GPU 0 and on GPU 1"):
        fn.dropout([x, host_device.asarray(np.ones((2, 3), F32))], dropout_prob=0.5)


@pytest.mark.parametrize(
    ("read", "write", "fault"), [(1, 0, "read outside"), (-1, 0, "read outside"), (0, 1, "wrote")]
)
def test_one_element_out_of_bounds_is_noticed(host_device, read, write, fault):
    kernel = Kernel("shift")
    kernel.buffer("y", F32)[kernel.column + write] = kernel.buffer("x", F32)[kernel.column + read]
    with pytest.raises(KernelFault, match=fault):
        launched("gpu", kernel, 1, 7, x=[np.zeros(7, F32)], y=[np.zeros(7, F32)])
    host_device.faults.clear()


def test_a_misaligned_vector_is_noticed(host_device, monkeypatch):
    careless = render.PRELUDE.replace(" && u64(from) % P::bytes == 0", "")
    monkeypatch.setattr(host_kernels, "PRELUDE", careless)
    monkeypatch.setattr(host_kernels, "_functions", {})
    kernel = Kernel("shift")
    kernel.buffer("y", F32)[kernel.column] = kernel.buffer("x", F32)[kernel.column + 1]
    with pytest.raises(KernelFault, match="misaligned"):
        launched("gpu", kernel, 1, 8, x=[np.zeros(9, F32)], y=[np.zeros(8, F32)])
    host_device.faults.clear()


def test_every_name_that_the_driver_uses_is_in_the_installed_cupy():
    import cupy

    roots = {"cupy": cupy, "cuda": cupy.cuda, "runtime": cupy.cuda.runtime}
    roots |= {"pinned": cupy.cuda.PinnedMemoryPool, "module": cupy.cuda.Module}
    tree = ast.parse(inspect.getsource(driver))
    paths = [ast.unparse(node) for node in ast.walk(tree) if isinstance(node, ast.Attribute)]
    paths = {path.removeprefix("self.").lstrip("_") for path in paths if "(" not in path}
    used = [path.split(".") for path in paths if path.split(".")[0] in roots]
    assert len(used) > 25
    for root, *names in used:
        functools.reduce(getattr, names, roots[root])


def test_the_benchmark_times_one_launch_for_each_of_its_graphs(host_device, monkeypatch):
    def one_second(work, stream):
        work()
        return 1

    monkeypatch.setattr(benchmark, "_seconds", one_second)
    images = host_device.asarray(np.ones((2, 5, 7, 3), np.uint8))
    for graph in benchmark.dropout, benchmark.fused, fn.random.normal:
        assert benchmark._kernel_seconds(graph, images) == 1
