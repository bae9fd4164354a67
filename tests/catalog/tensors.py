import numpy as np

from dalliance import fn, math, sparse, types
from tests.catalog import Case
from tests.running import pictures, tensors

GAINS = np.float32([0.5, 1, 2])


def _arithmetic(x, y):
    return (x + y) * x - x // y + x % 7 + -abs(y) + x**2, (x < y) ^ (x == 3) | ~(y >= 0)


def _functions(x):
    names = sorted(set(math.__all__) - {"clamp", "min", "max", "pow", "fpow", "atan2"})
    names = [name for name in names if name not in ("round", "where")]  # see choosing.py
    # NaN has no fixed bits, so each function's is replaced.
    values = [getattr(math, name)(x * 4 - 1.5) for name in names]
    values += [getattr(math, name)(x, 2 - x) for name in ("min", "pow", "fpow", "atan2")]
    return sum(math.clamp(math.max(value, -9), -9, 9) for value in values)


def _windows(x):
    k = fn.random.uniform(range=(1, 9), dtype=types.INT32)
    outside = {"start": [-k, 3], "shape": [40, 30]}
    return [
        x[k:, ::-1],
        x[::2, k, ::-1],
        x[x.shape()[0] // 2],
        fn.slice(x, rel_start=0.25, rel_shape=0.5, dtype=types.FLOAT),
        fn.slice(x, out_of_bounds_policy="pad", fill_values=[1, 2, 3], **outside),
        fn.slice(x, out_of_bounds_policy="reflect_101", **outside),
    ]


def _listed(x):
    image, mask = fn.slice([x, fn.as_mask(x[:, :, 0])], -2, 20, out_of_bounds_policy="pad")
    return fn.normalize([image, mask], mean=GAINS, stddev=9)


def _rearranged(x):
    flat = fn.squeeze(fn.expand_dims(fn.reshape(x, [-1]), axes=0), axes=0)
    return [
        fn.transpose(x, perm=[2, 0, 1]),
        fn.cat(x, x[..., :1], axis_name="C"),
        fn.stack(x, x),
        fn.reinterpret(flat[1:9], dtype=types.UINT32),
        fn.shapes(x),
    ]


def _fills(x):
    shape = fn.shapes(x)
    filled = fn.zeros(shape=shape) + fn.ones() + fn.full(GAINS, shape=shape) + fn.zeros_like(x)
    return fn.cast_like(filled + fn.ones_like(x) + fn.full_like(x, 3) + fn.constant(idata=2), x)


def _codes(x):
    classes = fn.lookup_table(x, keys=range(256), values=np.arange(256) % 20, dtype=types.INT32)
    return fn.one_hot(classes + fn.epoch(), num_classes=19), fn.one_hot(x, num_classes=2, axis=0)


def _reductions(x):
    reductions = fn.reductions
    mean = reductions.mean(x, axis_names="HW")
    return [
        reductions.sum(x, axes=-1),
        reductions.min(x, axis_names="HW") + reductions.max(x, axis_names="HW"),
        reductions.std_dev(x, mean, axis_names="HW") + reductions.variance(x, mean, axes=[0, 1]),
        reductions.rms(x, axis_names="HW") + reductions.mean_square(x, axis_names="HW"),
        fn.normalize(x, axis_names="HW", scale=fn.random.uniform()),
    ]


def _masks(dtype):
    """Give pictures, and CSR masks whose row r holds r % 3 entries, some at one place."""
    images, parts = pictures(dtype), []
    for height, width, _ in (x.shape for x in images):
        indptr = np.r_[0, (np.arange(height) % 3).cumsum()]
        entries = np.arange(indptr[-1])
        parts.append((np.float32(entries / 7), entries**2 // 9 % width, indptr, [height, width]))
    return [images, *([np.asarray(each) for each in part] for part in zip(*parts, strict=True))]


def _sparse(x, *mask):
    product = x * sparse.CSRBatch(*mask)
    return product.data, product.to_dense()


def _images(dtype):
    return [pictures(dtype)]


IMAGES = (np.uint8, np.float32)
CASES = [
    Case(
        "arithmetic",
        _arithmetic,
        lambda dtype: [tensors(dtype), [x[::-1] for x in tensors(dtype)]],
        dtypes=(np.int16, np.uint8, np.int64, np.float32, np.float64),
    ),
    Case("math", _functions, lambda dtype: [tensors(dtype)], dtypes=(np.float32, np.float64)),
    Case(
        "broadcasting",
        lambda x: (x << 1) * GAINS * (x[:, :, :1] > 99) + x[:1] * fn.random.uniform(),
        lambda: [pictures()],
    ),
    Case("slice", _windows, _images, dtypes=IMAGES),
    Case("slice with a mask", _listed, lambda: [pictures()]),
    Case("rearranging", _rearranged, _images, dtypes=(np.uint8, np.float16)),
    Case("fills", _fills, _images, dtypes=(np.uint8, np.float16)),
    Case("codes", _codes, _images, dtypes=(np.uint8, np.int16)),
    Case("reductions", _reductions, _images, dtypes=IMAGES),
    Case(
        "normalize over the batch",
        lambda x: fn.normalize(x, axis_names="HW", batch=True),
        lambda: [pictures()],
        mixes=True,
    ),
    Case("sparse", _sparse, _masks, dtypes=IMAGES),
]
