"""Each expression runs in real DALI and here, on pictures, and must give the same."""

import itertools
import operator

import numpy as np
import pytest
from PIL import Image

import dalliance
from tests.running import DATA, make, pictures

pytestmark = [pytest.mark.peers, pytest.mark.filterwarnings("ignore::DeprecationWarning")]

FUNCTIONS = """sqrt rsqrt cbrt exp log log2 log10 abs fabs floor ceil sin cos tan asin acos atan
    sinh cosh tanh asinh atanh""".split()  # noqa: SIM905
POLICIES = "pad constant edge clamp reflect reflect_1001 reflect_101 wrap trim_to_shape"
# DALI 2.4 misplaces elements in large results of indexing with a step, so those here are small.
EXPRESSIONS = [
    *(f"math.{name}((x + 0.5) / 257)" for name in FUNCTIONS),
    *(
        f"fn.slice(x, start=[-700, 9], shape=[1500, 600], out_of_bounds_policy={policy!r})"
        for policy in POLICIES.split()
    ),
    *(
        f"fn.reductions.{name}(x, {axes})"
        for name in ("sum", "min", "max", "mean", "rms", "mean_square")
        for axes in ("axis_names='HW'", "axes=[0, 2], keep_dims=True", "axes=[-1]")
    ),
    *"""
    math.acosh(x + 1)
    math.pow(x, 2) + math.min(x, 9) - math.max(x, 99.0) * math.fpow(x, 0.3)
    math.atan2(x - 128, x[:1] - 99)
    math.clamp(x * np.array([0.5, 1, 2]), 30, 200)
    (x[:, :, :1] > 128) * x + types.Constant(9).uint8()
    x * types.Constant([1, 2, 3]) // 7 % 5
    x[3:18:2, 1:17:3]
    x[15:2:-1, 17::-3]
    x[x.shape()[0] // 2, :, ::-1]
    x[newaxis('F'), :, :, 1]
    fn.slice(x, rel_start=[0.35, 0.125], rel_shape=[0.35, 0.5])
    fn.slice(x, rel_start=[0.35, 0.125], rel_end=[0.55, 0.9], axis_names='HW', dtype=types.FLOAT)
    fn.slice(x, [0.1, 0.3], [0.45, 0.65])
    fn.slice(x, [1.5, 2.4], [9.5, 7.2], normalized_anchor=False, normalized_shape=False)
    fn.slice(x, [1, 2], [9, 7], axes=[0, 1])
    fn.slice(x, start=[-3, -4], rel_shape=1.2, out_of_bounds_policy='pad', fill_values=[1, 2, 3])
    x.shape()
    fn.shapes(x, dtype=types.FLOAT)
    fn.transpose(x)
    fn.transpose(x, perm=[2, 0, 1])
    fn.transpose(x, perm=[1, 0, 2], transpose_layout=False)
    fn.transpose(x, perm=[1, 0, 2], output_layout='ABC')
    fn.reshape(x, shape=[-1, 3])
    fn.reshape(x, rel_shape=[1, 3, -1])
    fn.reshape(x, src_dims=[1, 0, -1], rel_shape=[1, 3, 1], layout='WHC')
    fn.reinterpret(x * 1.0, dtype=types.INT16)
    fn.expand_dims(x, axes=[4, 0], new_axis_names='AB')
    fn.expand_dims(x, axes=1)
    fn.squeeze(x[:, :, :1], axis_names='C')
    fn.cat(x, x[:, :, :1], axis_name='C')
    fn.cat(x, x[:9])
    fn.stack(x, ~x, axis=2, axis_name='S')
    fn.stack(x, x, axis=-1)
    fn.one_hot(x[:, :, 0] // 40, num_classes=5, axis=0, axis_name='C', dtype=types.UINT8)
    fn.one_hot(x[0, 0, :1], num_classes=256, on_value=0.9, off_value=0.1)
    fn.one_hot(x[0, 0, :1], num_classes=256, axis=-1)
    fn.normalize(x)
    fn.normalize(x, axis_names='HW', ddof=1, epsilon=3.0)
    fn.normalize(x, axis_names='HW', batch=True)
    fn.normalize(x, axes=[1], scale=64, shift=128, dtype=types.UINT8)
    fn.normalize(x, mean=np.float32([[[120, 110, 100]]]))
    fn.normalize(x, mean=128, stddev=50, epsilon=9.0)
    fn.lookup_table(x, keys=list(range(200)), values=np.sqrt(range(200)).tolist(), default_value=-1)
    fn.cast_like(x * 1.7, x)
    fn.cast(x * 1.5 - 100, dtype=types.INT8)
    fn.cast(x, dtype=types.BOOL)
    fn.copy(x)
    -x + x**2 - x**0.5
    (x > 3) & (x <= 200) | (x != 7) ^ (x >= 99)
    fn.cat(x[0, 0] * 1.0, np.array([0.5]))
    fn.constant(idata=3)
    fn.constant(fdata=[1.5, 300], shape=[2, 1], layout='HW', dtype=types.UINT8)
    types.Constant(np.arange(6).reshape(2, 3))
    fn.zeros(shape=[2, 3], layout='HW')
    fn.ones(shape=x.shape(dtype=types.INT32), dtype=types.FLOAT)
    fn.full(np.float32([1, 2, 3]), shape=[2, 3])
    fn.zeros_like(x)
    fn.ones_like(x, dtype=types.INT16)
    fn.full_like(x, np.float32([1.5, 2, 300]))
    fn.reductions.sum(x / 255)
    fn.reductions.mean(x, axes=[1], dtype=types.FLOAT)
    fn.reductions.std_dev(x, fn.reductions.mean(x, axes=[0, 1]), axes=[0, 1], ddof=1)
    fn.reductions.variance(x, 100.0)
    """.strip().splitlines(),
]


@pytest.fixture(scope="module")
def images():
    paths = sorted(path for path in (DATA / "photos").rglob("*") if path.is_file())[:2]
    return [np.asarray(Image.open(path).convert("RGB")) for path in paths] or pictures()


def in_both(graph, *inputs, layout=None):
    """Give the outputs of `graph(library, *nodes)` here, paired with those of DALI."""
    from nvidia import dali
    from nvidia.dali import math  # noqa: F401

    with dali.Pipeline(len(inputs[0]), 1, None) as pipe:
        nodes = [dali.fn.external_source([each], cycle=True, layout=layout) for each in inputs]
        pipe.set_outputs(*graph(dali, *nodes))
    ours = make(lambda *nodes: graph(dalliance, *nodes), *inputs, layout=layout)
    return zip(ours.run(), pipe.run(), strict=True)


@pytest.mark.parametrize("expression", [each.strip() for each in EXPRESSIONS])
def test_against_dali(expression, images):
    def graph(library, x):
        return [eval(expression, vars(library) | {"np": np, "x": x})]

    ((found, wanted),) = in_both(graph, images, layout="HWC")
    assert found.layout() == wanted.layout()
    for index in range(len(images)):
        a, b = found.at(index), np.array(wanted.at(index))
        if b.dtype.kind == "f":
            np.testing.assert_allclose(a, b, rtol=1e-5, atol=1e-5, strict=True)
        else:
            rounds = "normalize" in expression
            np.testing.assert_allclose(a, b, rtol=0, atol=int(rounds), strict=True)


def test_stepped_indexing_of_photographs_is_numpys(images):
    """The test above leaves this out, since DALI's own result is wrong."""
    (found,) = make(lambda x: x[::-2], images).run()
    for index, image in enumerate(images):
        np.testing.assert_array_equal(found.at(index), image[::-2])


@pytest.mark.parametrize("dtypes", list(itertools.combinations_with_replacement("?BbHiIQqfd", 2)))
def test_promotion(dtypes):
    left, right = np.array([[-100, 7, 0, 99], [3, 7, 5, 1]])
    names = ["mul", "lt", "eq"]
    if dtypes != ("?", "?"):
        names += ["add", "sub", "truediv", "floordiv", "mod"]
    if not {"f", "d"} & set(dtypes):
        names += ["and_", "xor", "lshift", "rshift"]

    def graph(library, x, y):
        return [getattr(operator, name)(x, y) for name in names]

    results = in_both(graph, [left.astype(dtypes[1])], [right.astype(dtypes[0])])
    for name, (found, wanted) in zip(names, results, strict=True):
        np.testing.assert_array_equal(found.at(0), np.array(wanted.at(0)), name, strict=True)
