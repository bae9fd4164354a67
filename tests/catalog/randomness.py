import numpy as np

from dalliance import fn, types
from dalliance.rng import Arg, Elementwise, as_function, where
from tests.catalog import Case
from tests.running import pictures, tensors

random, noise = fn.random, fn.noise
IMAGE_TYPES = (np.uint8, np.float32, np.float16, np.int16, np.int64)


class Lift(Elementwise):
    amount: Arg = 10.0

    def apply(self, x):
        return where(x < 128, x + self.amount, x)


def level(low, high):
    return random.uniform(range=(low, high))


def uniforms(x):
    return [
        random.uniform(x, range=(level(-2, -1), 3)),
        random.uniform(x, dtype=types.FLOAT64),
        random.uniform(x, range=(3, 200), dtype=types.UINT8),
        random.uniform(x, range=(-(2**62), 2**62), dtype=types.INT64),
        random.uniform(shape=(2, 3), values=random.normal(shape=5)),
    ]


def picks(x):
    return [
        random.choice(7, x),
        random.choice([0.5, 2.0, 4.0], p=random.gamma(shape=3)),
        random.multinomial(n=random.choice([3, 900]), p=[1, 0, 2, 4, 1], shape=9),
        random.shuffle(x),
    ]


def regenerated(x):
    settings = {"dropout_prob": level(0, 1), "seed": 5}
    y, mask = fn.dropout(x, return_mask=True, **settings)
    return y, mask, fn.dropout_backward(x, **settings), fn.dropout_backward(x, mask=mask)


def flat():
    return [tensors()]


def images(dtype):
    return [pictures(dtype)]


CASES = [
    Case("uniform", uniforms, flat),
    Case(
        "normal and coin_flip",
        lambda x: [
            random.normal(x, mean=x, stddev=level(0, 2)),
            random.normal(x, dtype=types.FLOAT64),
            random.coin_flip(x, probability=level(0, 1)),
        ],
        flat,
    ),
    Case("gamma", lambda x: random.gamma(x, alpha=level(0.1, 3), scale=2), flat),
    Case("beta", lambda x: random.beta(x, alpha=level(0.1, 2), beta=0.5), flat),
    Case(
        "truncated_normal",
        lambda x: random.truncated_normal(x, mean=level(-2, 4), range=(0, 4)),
        flat,
    ),
    Case("poisson", lambda x: random.poisson(lam=x * 130), flat),
    Case("picks", picks, flat),
    Case(
        "Elementwise",
        lambda x: as_function(Lift)(x, amount=level(0, 200)),
        images,
        dtypes=IMAGE_TYPES,
    ),
    Case(
        "picks of rows",
        lambda x: [random.choice(x, shape=2), random.shuffle(x)],
        images,
        dtypes=(np.uint8, np.float16),
    ),
    Case(
        "permute_batch",
        lambda x: fn.permute_batch(x, indices=fn.batch_permutation(no_fixed_points=True)),
        flat,
        mixes=True,
    ),
    Case(
        "additive noise",
        lambda x: noise.uniform(
            noise.gaussian(x, mean=(1, 2, 3), stddev=level(0, 20)), range=(-3, level(0, 9))
        ),
        images,
        dtypes=IMAGE_TYPES,
    ),
    Case(
        "noise for each pixel",
        lambda x: noise.speckle(
            noise.salt_and_pepper(x, prob=level(0, 1)), per_channel=False, return_noise=True
        ),
        images,
        dtypes=IMAGE_TYPES,
    ),
    Case(
        "shot noise",
        lambda x: noise.shot(x, factor=level(1, 9)),
        images,
        dtypes=(np.uint8, np.float32, np.uint16),
    ),
    Case("dropout", regenerated, lambda dtype: [tensors(dtype)], dtypes=IMAGE_TYPES[1:]),
    Case(
        "dropout of pixels and rectangles",
        lambda x: fn.coarse_dropout(
            fn.dropout(x, 0.3, shared_axes="C", fill_value=(1, 2, 3)),
            num_holes=random.choice(5),
            hole_height=(0.1, level(0.2, 1)),
        ),
        images,
        dtypes=IMAGE_TYPES,
    ),
]
