"""Data going to and from the GPU, as users move it."""

import numpy as np
import pytest
import scipy.sparse

from dalliance import fn, sparse
from dalliance.kernels.cuda import driver
from tests.cuda.comparing import assert_same_bits, assert_same_outputs
from tests.running import make, pictures, python, run

X = np.random.default_rng(0).random((4, 6, 5), np.float32)


def drop(x, **settings):
    return fn.dropout(x, dropout_prob=0.5, seed=1, **settings)


def test_nodes_move_between_devices_as_in_dali(cupy):
    def graph(x, moved=True):
        y = drop(x.gpu() if moved else x)
        back = drop(y.cpu() if moved else y)
        return y, back, fn.random.uniform(shape=9, device="gpu" if moved else "cpu"), x

    found = make(graph, pictures()).run()
    assert [output.device for output in found] == ["gpu", "cpu", "gpu", "cpu"]
    assert_same_outputs(found, make(lambda x: graph(x, False), pictures()).run())


def test_a_value_from_the_gpu_can_steer_the_graph(cupy):
    def graph(x, device):
        return fn.noise.gaussian(x, stddev=fn.random.uniform(range=(0, 9), device=device))

    found = make(lambda x: graph(x, "gpu"), pictures(), device="gpu").run()
    assert_same_outputs(found, make(lambda x: graph(x, "cpu"), pictures()).run())


@pytest.mark.parametrize("settings", [{"device": "gpu"}, {}], ids=["pipeline", "source"])
@pytest.mark.parametrize("batch", [True, False])
def test_device_arrays_enter_through_external_source(cupy, settings, batch):
    items = [cupy.asarray(X)[:, ::2]] if batch else [cupy.asarray(each)[::2] for each in X]

    def graph():
        x = fn.external_source(items, batch=batch, device=None if settings else "gpu")
        return drop(x), x.cpu()

    found, same = run(graph, **settings)
    assert_same_bits(np.array(found), drop(X[:, ::2]))
    assert_same_bits(np.array(same), X[:, ::2])


def test_operators_run_at_once_on_device_arrays(cupy):
    x = cupy.asarray(X)
    assert isinstance(drop(x), cupy.ndarray)
    assert_same_bits(drop(x).get(), drop(X))
    assert_same_bits(drop(x[0], layout="HW").get(), drop(X[0], layout="HW"))
    for found, wanted in zip(drop([x[0], x[1, :2]]), drop([X[0], X[1, :2]]), strict=True):
        assert_same_bits(found.get(), wanted)
    assert_same_bits(drop(X, device="gpu").get(), drop(X))
    assert_same_bits(x.get(), X)


def test_a_gpu_batch_feeds_another_operator(cupy):
    (batch,) = make(lambda x: x, pictures(), device="gpu").run()
    assert_same_outputs([drop(batch)], [drop(batch.as_cpu())])
    assert_same_bits(drop(batch[1], layout="HWC").get(), drop(pictures()[1], layout="HWC"))


def test_exports_share_the_batchs_memory(cupy):
    (batch,) = make(lambda x: x, list(X), device="gpu").run()
    address = batch.as_array().data.ptr
    assert cupy.from_dlpack(batch).data.ptr == address
    assert batch.__cuda_array_interface__["data"][0] == address
    assert batch[1].__cuda_array_interface__["data"][0] == address + X[0].nbytes
    with pytest.raises(TypeError, match="as_cpu"):
        np.asarray(batch)


def test_a_copy_by_dlpack_has_earlier_writes_and_its_own_memory(cupy):
    (batch,) = make(lambda x: x, list(X), device="gpu").run()
    with cupy.cuda.Stream(non_blocking=True):
        batch.at(0).fill(7)
    whole, sample = cupy.from_dlpack(batch, copy=True), cupy.from_dlpack(batch[2], copy=True)
    batch.as_array().fill(0)
    assert_same_bits(whole.get(), np.stack([np.full_like(X[0], 7), *X[1:]]))
    assert_same_bits(sample.get(), X[2])
    for samples in [X[0, :0]], [X[0, 0, 0]]:
        (batch,) = make(lambda x: x, samples, device="gpu").run()
        assert_same_bits(cupy.from_dlpack(batch[0], copy=True).get(), np.asarray(samples[0]))


def test_a_ragged_batch_leaves_sample_by_sample(cupy):
    (batch,) = make(lambda x: x, pictures(), device="gpu").run()
    with pytest.raises(ValueError, match="differ in shape"):
        cupy.from_dlpack(batch)
    for sample, wanted in zip(batch, pictures(), strict=True):
        assert_same_bits(cupy.from_dlpack(sample).get(), wanted)


def test_replay_and_explain_work_on_the_gpu(cupy):
    pipe = make(drop, pictures(), device="gpu")
    assert "__global__" in pipe.explain()
    assert_same_bits(pipe.replay(0, 2).outputs[0], run(drop, pictures())[2])


def test_unusable_device_arrays_are_refused(cupy):
    x = cupy.asarray(X)
    with pytest.raises(ValueError, match="all be on the GPU"):
        drop([x[0], X[1]])
    with pytest.raises(ValueError, match="all be on the GPU"):
        run(lambda: fn.external_source([X[0], x[1]], batch=False), device="gpu")
    with pytest.raises(ValueError, match="agree in dtype"):
        drop([x[0], x[1, 0]])
    with pytest.raises(ValueError, match="at least one sample"):
        drop(x[:0])
    with pytest.raises(TypeError, match="complex64"):
        drop(cupy.asarray(X.astype(np.complex64)))
    with pytest.raises(ValueError, match='device="gpu"'):
        run(lambda: drop(fn.external_source([x])))


def test_a_gpu_that_is_not_there_is_named(cupy):
    with pytest.raises(ValueError, match="device_id is 99"):
        run(drop, pictures(), device="gpu", device_id=99)


def test_the_last_gpu_can_be_chosen(cupy):
    last = cupy.cuda.runtime.getDeviceCount() - 1
    cupy.cuda.runtime.setDevice(0)
    found = make(drop, pictures(), device="gpu", device_id=last, num_threads=3).run()
    assert found[0].at(0).device.id == last
    assert_same_outputs(found, make(drop, pictures()).run())
    assert cupy.cuda.runtime.getDevice() == 0


@pytest.mark.gpu
def test_a_batch_may_pass_four_gibibytes():
    def graph():
        return fn.random.uniform(shape=2**28)

    last = make(graph, batch_size=5, prefetch_queue_depth=1, device="gpu").run()[0].at(4)
    wanted = make(graph, batch_size=1, shard_id=4, num_shards=5).run()[0].at(0)
    assert_same_bits(driver.library().asnumpy(last[-1000:]), wanted[-1000:])


@pytest.mark.gpu
def test_cupy_arrays_multiply_cupyx_matrices():
    from cupyx.scipy.sparse import csr_matrix

    dense, stored = X[0], np.where(X[1] > 0.5, X[1], 0)
    x, mask = driver.library().asarray(dense), csr_matrix(scipy.sparse.csr_matrix(stored))
    np.testing.assert_array_equal(sparse.elemwise_mul(x, mask).get().toarray(), dense * stored)
    of_dense, of_mask = sparse.elemwise_mul_backward(mask, x, mask)
    np.testing.assert_array_equal(of_dense.get(), stored * stored)
    np.testing.assert_array_equal(of_mask.get().toarray(), stored * dense)


@pytest.mark.gpu
@pytest.mark.parametrize("stored", [bool, np.complex64])
@pytest.mark.parametrize("dtype", [bool, np.uint8, np.int16, np.int64, np.float16, np.complex128])
def test_cupyx_matrices_of_other_types(stored, dtype):
    from cupyx.scipy.sparse import csr_matrix

    dense, values = (X[0] * 5).astype(dtype), (X[1] > 0.5).astype(stored)
    x, mask = driver.library().asarray(dense), csr_matrix(scipy.sparse.csr_matrix(values))
    product, (of_dense, _) = sparse.elemwise_mul(x, mask), sparse.elemwise_mul_backward(x, x, mask)
    np.testing.assert_array_equal(product.get().toarray(), dense * values)
    np.testing.assert_array_equal(of_dense.get(), dense * values, strict=True)


_ASK_FOR_A_GPU = """
    from dalliance import fn, pipeline_def
    pipeline_def(lambda: fn.random.normal())(batch_size=1, device="gpu").run()
"""


def test_without_cupy_the_error_names_the_extra():
    script = "\n    import sys; sys.modules['cupy'] = None" + _ASK_FOR_A_GPU
    assert "RuntimeError: the GPU needs CuPy" in python(script, check=False).stderr


@pytest.mark.cuda_host
def test_without_a_gpu_nothing_runs_on_the_cpu_instead():
    result = python(_ASK_FOR_A_GPU, check=False, CUDA_VISIBLE_DEVICES="")
    assert "RuntimeError: no NVIDIA GPU can be used" in result.stderr
