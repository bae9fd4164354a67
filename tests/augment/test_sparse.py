"""Sparse products and their gradients against dense NumPy."""

import sys
import types

import numpy as np
import pytest
import scipy.sparse as sp

from dalliance import fn, sparse
from tests.running import make, pictures, run

SHAPE = (6, 7)


def matrix(pattern, seed=0, shape=SHAPE, kind=sp.csr_array):
    rng = np.random.default_rng(seed)
    counts = rng.integers(0, shape[1], shape[0]) * (pattern != "no entries")
    counts[[0, 3, -1]] *= pattern != "empty rows"
    rows = [rng.choice(shape[1], count, replace=pattern == "duplicates") for count in counts]
    indices = np.concatenate(
        rows if pattern in ("unsorted", "duplicates") else [*map(np.sort, rows)]
    )
    data = rng.integers(-9, 10, len(indices)).astype(np.float32)
    csr = kind((data, indices, np.r_[0, counts.cumsum()]), shape=shape)
    width = np.int64 if pattern == "int64" else np.int32
    csr.indices, csr.indptr = csr.indices.astype(width), csr.indptr.astype(width)
    return csr


PATTERNS = ["plain", "empty rows", "no entries", "unsorted", "duplicates", "int64"]


def numbers(seed, shape=SHAPE):
    return np.random.default_rng(seed).integers(-9, 10, shape).astype(np.float32)


def assert_same_pattern(result, csr):
    assert type(result) is type(csr)
    for name in ("indices", "indptr"):
        np.testing.assert_array_equal(getattr(result, name), getattr(csr, name), strict=True)
        assert not np.shares_memory(getattr(result, name), getattr(csr, name))


@pytest.mark.parametrize("kind", [sp.csr_array, sp.csr_matrix])
@pytest.mark.parametrize("pattern", PATTERNS)
def test_product_in_either_order(pattern, kind):
    csr, dense = matrix(pattern, kind=kind), numbers(1)
    for operands in [(dense, csr), (csr, dense), (np.asfortranarray(dense), csr)]:
        result = sparse.elemwise_mul(*operands)
        assert_same_pattern(result, matrix(pattern, kind=kind))
        assert_same_pattern(result, csr)
        np.testing.assert_array_equal(result.toarray(), dense * csr.toarray(), strict=True)


def test_only_stored_places_are_read():
    """The dense operand has 10**12 elements, and the last index passes 32 bits."""
    size = 10**6
    dense = np.broadcast_to(np.arange(size, dtype=np.float32), (size, size))
    csr = sp.csr_array(([2.0, 3.0], ([5, size - 1], [7, size - 1])), shape=(size, size))
    assert sparse.elemwise_mul(dense, csr).data.tolist() == [14, 3 * (size - 1)]
    assert sparse.elemwise_mul(np.full(SHAPE, np.nan), matrix("no entries")).nnz == 0


@pytest.mark.parametrize("shape", [(0, 4), (4, 0)])
def test_matrices_without_elements(shape):
    dense, csr = np.ones(shape), sp.csr_array(shape)
    assert sparse.elemwise_mul(dense, csr).shape == shape
    assert [each.shape for each in sparse.elemwise_mul_backward(csr, dense, csr)] == [shape] * 2


@pytest.mark.parametrize("grad_pattern", ["dense", "the same", *PATTERNS])
@pytest.mark.parametrize("pattern", PATTERNS)
def test_gradients(pattern, grad_pattern):
    csr, dense = matrix(pattern), numbers(1)
    grad = {"dense": numbers(2), "the same": matrix(pattern)}.get(grad_pattern)
    grad = matrix(grad_pattern, seed=2) if grad is None else grad
    full = grad if grad_pattern == "dense" else grad.toarray()
    rows = np.repeat(np.arange(SHAPE[0]), np.diff(csr.indptr))
    for of_dense, of_csr in [
        sparse.elemwise_mul_backward(grad, dense, csr),
        sparse.elemwise_mul_backward(grad, csr, dense)[::-1],
    ]:
        np.testing.assert_array_equal(of_dense, full * csr.toarray(), strict=True)
        assert_same_pattern(of_csr, csr)
        np.testing.assert_array_equal(of_csr.data, (full * dense)[rows, csr.indices], strict=True)


class DeviceArray(np.ndarray):
    __cuda_array_interface__ = None


class DeviceMatrix(sp.csr_array):
    def __init__(self, *parts, **options):
        super().__init__(*parts, **options)
        if self.dtype.char not in "?fdFD":
            raise ValueError("cupyx stores no such type")


@pytest.fixture
def numpy_as_cupy(monkeypatch):
    """NumPy stands in for CuPy, offering only what the route is known to need of it."""

    def add_at(total, places, values):
        if total.dtype.name not in ["int32", "uint32", "uint64", "float16", "float32", "float64"]:
            raise TypeError("CuPy has no atomic sum of this type")
        np.add.at(total, places, values)

    names = "arange array_equal minimum searchsorted unique where zeros"
    cupy = types.SimpleNamespace(**{name: getattr(np, name) for name in names.split()})
    cupy.asarray, cupy.add = np.asanyarray, types.SimpleNamespace(at=add_at)
    monkeypatch.setitem(sys.modules, "cupy", cupy)


@pytest.mark.parametrize("stored", "?fF")
@pytest.mark.parametrize("dtype", "?BbhiIlLefdFD")
def test_gpu_arrays_of_every_type(numpy_as_cupy, stored, dtype):
    csr, dense = matrix("duplicates"), numbers(1).astype(int).astype(dtype)
    dense = dense * (1 + 2j) if dtype in "FD" else dense
    rows = np.repeat(np.arange(SHAPE[0]), np.diff(csr.indptr))
    csr.data = csr.data.astype(stored)
    entries = dense[rows, csr.indices] * csr.data
    expected = np.zeros(SHAPE, entries.dtype)
    np.add.at(expected, (rows, csr.indices), entries)
    csr = DeviceMatrix((csr.data, csr.indices, csr.indptr), shape=SHAPE)
    csr.data, dense = csr.data.view(DeviceArray), dense.view(DeviceArray)
    np.testing.assert_array_equal(sparse.elemwise_mul(dense, csr).data, entries)
    of_dense, _ = sparse.elemwise_mul_backward(dense, dense, csr)
    np.testing.assert_array_equal(of_dense, expected, strict=True)
    assert sparse.elemwise_mul_backward(csr, dense, csr)[1].nnz == csr.nnz


def test_the_route_of_gpu_arrays(numpy_as_cupy):
    csr, grad, dense = matrix("empty rows"), matrix("duplicates", seed=2), numbers(1)
    expected = dense * csr.toarray(), grad.toarray() * csr.toarray()
    csr.data, grad.data = csr.data.view(DeviceArray), grad.data.view(DeviceArray)
    with pytest.raises(TypeError, match="different devices"):
        sparse.elemwise_mul(dense, csr)
    dense = dense.view(DeviceArray)
    np.testing.assert_array_equal(sparse.elemwise_mul(dense, csr).toarray(), expected[0])
    np.testing.assert_array_equal(sparse.elemwise_mul_backward(grad, dense, csr)[0], expected[1])


def broken(name, place, value):
    csr = matrix("plain")
    getattr(csr, name)[place] = value
    return csr


@pytest.mark.parametrize(
    ("csr", "message"),
    [
        (broken("indices", 2, 7), "index 7 is out of range"),
        (broken("indices", 2, -1), "index -1 is out of range"),
        (broken("indptr", 2, 99), "indptr must rise"),
        (broken("indptr", 0, 1), "indptr must rise"),
        (broken("indptr", -1, 99), "indptr must rise"),
        (matrix("plain", shape=(7, 6)), r"shape \(6, 7\)"),
    ],
)
def test_bad_matrices(csr, message):
    dense = numbers(1)
    parts = [[part] for part in (csr.data, csr.indices, csr.indptr, np.array(csr.shape))]
    for attempt in [
        lambda: sparse.elemwise_mul(dense, csr),
        lambda: sparse.elemwise_mul_backward(dense, dense, csr),
        lambda: run(lambda x: x * csr, [dense]),
        lambda: run(lambda x, *mask: x * sparse.CSRBatch(*mask), [dense], *parts),
    ]:
        with pytest.raises(ValueError, match=message):
            attempt()


def test_refused_operations():
    csr, dense = matrix("plain"), numbers(1)
    for attempt, message in [
        (lambda: sparse.elemwise_div(dense, csr), "only be multiplied"),
        (lambda: make(lambda x: x / csr, [dense]), "only be multiplied"),
        (lambda: make(lambda x: x * csr / x, [dense]), "only be multiplied"),
        (lambda: make(lambda x: x + x * csr, [dense]), "only be multiplied"),
        (lambda: sparse.elemwise_mul(csr, csr), "both are sparse"),
        (lambda: sparse.elemwise_mul(dense, dense), "both are dense"),
        (lambda: sparse.elemwise_mul(dense, csr.tocsc()), r"\.tocsr\(\)"),
    ]:
        with pytest.raises(TypeError, match=message):
            attempt()


@pytest.mark.parametrize("kind", [sp.csr_array, sp.csr_matrix])
def test_one_mask_for_all_samples(kind):
    csr, samples = matrix("duplicates", kind=kind), [numbers(1), numbers(2)]
    *parts, dense = run(lambda x: [*(x * csr), (np.ones(SHAPE) * (csr * x)).to_dense()], samples)
    for x, data, indices, indptr, shape, full in zip(samples, *parts, dense, strict=True):
        result = sp.csr_array((data, indices, indptr), shape=shape)
        np.testing.assert_array_equal(result.toarray(), x * csr.toarray())
        np.testing.assert_array_equal(full, x * csr.toarray())


def test_other_operators_do_not_take_its_parts_for_a_list_of_inputs():
    with pytest.raises(TypeError, match="to_dense"):
        make(lambda x: fn.noise.gaussian(x * matrix("unsorted")), [numbers(1)])


@pytest.mark.parametrize("channels", [3, 5])
def test_a_mask_for_each_picture(channels):
    images = pictures(channels=channels)
    masks = [
        matrix(pattern, shape=x.shape[:2]) for x, pattern in zip(images, PATTERNS, strict=False)
    ]
    parts = zip(*((m.data, m.indices, m.indptr, np.array(m.shape)) for m in masks), strict=True)

    def graph(x, *mask):
        once = sparse.elemwise_mul(sparse.CSRBatch(*mask[:3], (mask[3][0], x.shape()[1])), x)
        return once.to_dense(), (once * x).to_dense()

    for x, mask, once, twice in zip(images, masks, *run(graph, images, *parts), strict=True):
        expected = x * mask.toarray()[:, :, None]
        np.testing.assert_array_equal(once, expected, strict=True)
        np.testing.assert_array_equal(twice, expected * x)
