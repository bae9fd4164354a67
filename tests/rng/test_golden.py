"""Golden streams. These digests come from the code under test, and must never change.

A failure means that a seed no longer gives the numbers that it gave in the first release.
test_stream_format.py checks the same draws against an independent implementation.
"""

import hashlib
import json
from pathlib import Path

import numpy as np
import pytest

from dalliance import fn
from dalliance.pipeline.sources.base import Reader
from tests.augment.detection.test_detection_streams import GOLDEN as DETECTION
from tests.augment.geometry.test_distortion import GOLDEN as DISTORTIONS
from tests.augment.recipes.test_recipe_streams import GOLDEN as RECIPES
from tests.rng.windows import crop_windows
from tests.running import ROOT
from tests.test_catalog import public_operators

random, noise = fn.random, fn.noise
DIGESTS = json.loads(Path(__file__).with_name("golden.json").read_text())
PIXELS = (np.arange(2 * 40 * 50 * 3) * 37 % 256).astype(np.uint8).reshape(2, 40, 50, 3)
FLOATS = PIXELS.astype(np.float32)
MASKS = PIXELS.reshape(60, 10, 20) // 64


def drawn(function, *inputs, **arguments):
    return function, inputs, arguments | {"shape": 5003, "batch_size": 2}


def on(function, *inputs, **arguments):
    return function, inputs, arguments


def windows(function, size):
    def draw(seed):
        return crop_windows(function.operator.kind, size, seed=seed).astype(np.int64)

    draw.operator = function.operator
    return on(draw)


def joined(function, *inputs, **arguments):
    def draw(seed):
        return np.hstack(function(*inputs, **arguments, seed=seed))

    draw.operator = function.operator
    return on(draw)


CALLS = {
    "coin_flip": drawn(random.coin_flip, probability=0.3),
    "uniform": drawn(random.uniform, range=(-0.3, 7.1)),
    "uniform float64": drawn(random.uniform, range=(-0.3, 7.1), dtype="f8"),
    "uniform int8": drawn(random.uniform, range=(-9, 100), dtype="i1"),
    "uniform int32": drawn(random.uniform, range=(-5, 10**9), dtype="i4"),
    "uniform int64": drawn(random.uniform, range=(-7, 10**18), dtype="i8"),
    "uniform values": drawn(random.uniform, values=(1, 5, 9)),
    "normal": drawn(random.normal, mean=0.1, stddev=2.3),
    "normal float64": drawn(random.normal, mean=0.1, stddev=2.3, dtype="f8"),
    "normal int32": drawn(random.normal, stddev=1e8, dtype="i4"),
    "gamma small": drawn(random.gamma, alpha=0.3, scale=1.7),
    "gamma large": drawn(random.gamma, alpha=40, scale=1.7),
    "gamma float64": drawn(random.gamma, alpha=0.3, scale=1.7, dtype="f8"),
    "beta": drawn(random.beta, alpha=0.2, beta=3),
    "beta float64": drawn(random.beta, alpha=0.2, beta=0.7, dtype="f8"),
    "truncated_normal": drawn(random.truncated_normal, mean=0.1, stddev=2.3),
    "truncated_normal tail": drawn(random.truncated_normal, range=(-6, -5)),
    "truncated_normal float64": drawn(random.truncated_normal, range=(-1, 1), dtype="f8"),
    "poisson small": drawn(random.poisson, lam=12.3),
    "poisson large": drawn(random.poisson, lam=1234.5),
    "multinomial": drawn(random.multinomial, n=500, p=(1, 5, 2, 0, 9)),
    "multinomial small": drawn(random.multinomial, n=20, p=(1, 5, 2, 0, 9)),
    "choice int64": drawn(random.choice, 10**17),
    "choice": drawn(random.choice, 1000),
    "choice weighted": drawn(random.choice, 3, p=(0.2, 0.7, 0.1)),
    "shuffle": on(random.shuffle, np.arange(2000).reshape(2, -1)),
    "batch_permutation": on(fn.batch_permutation, batch_size=99),
    "batch_permutation cycle": on(fn.batch_permutation, batch_size=99, no_fixed_points=True),
    "batch_permutation repeats": on(fn.batch_permutation, batch_size=99, allow_repetitions=True),
    "gaussian": on(noise.gaussian, PIXELS, stddev=20),
    "gaussian float32": on(noise.gaussian, FLOATS, mean=(0.1, 2, 3), stddev=2.3),
    "gaussian pixels": on(noise.gaussian, PIXELS, stddev=20, per_channel=False),
    "speckle": on(noise.speckle, FLOATS, mean=0.1, stddev=(0.1, 0.2, 0.3)),
    "uniform noise": on(noise.uniform, FLOATS, range=[(-0.3, 7.1)] * 3),
    "salt_and_pepper": on(noise.salt_and_pepper, PIXELS, prob=0.3, salt_vs_pepper=0.2),
    "shot": on(noise.shot, PIXELS, factor=2.3),
    "shot float32": on(noise.shot, FLOATS, factor=2.3),
    "dropout": on(fn.dropout, FLOATS, 0.3),
    "dropout pixels": on(fn.dropout, PIXELS, 0.3, shared_axes=-1),
    "dropout_backward": on(fn.dropout_backward, FLOATS, 0.3),
    "coarse_dropout": on(fn.coarse_dropout, PIXELS, num_holes=(2, 9)),
    "random_resized_crop": windows(fn.random_resized_crop, (375, 500)),
    "image_random_crop": windows(fn.decoders.image_random_crop, (375, 500)),
    "image_random_crop thin": windows(fn.decoders.image_random_crop, (50, 500)),
    "jitter": on(fn.jitter, PIXELS, nDegree=7),
    "roi_random_crop": on(
        fn.roi_random_crop, crop_shape=(90, 7), roi_start=(0, 5), roi_end=(9, 99), batch_size=99
    ),
    "random_crop_generator": joined(fn.random_crop_generator, np.array([(375, 500)] * 99)),
    "random_mask_pixel": on(fn.segmentation.random_mask_pixel, MASKS, foreground=1),
    "random_object_bbox": joined(fn.segmentation.random_object_bbox, MASKS, foreground_prob=0.8),
    "random_object_bbox weighted": joined(
        fn.segmentation.random_object_bbox, MASKS, class_weights=(1, 5, 2), k_largest=3
    ),
    "random_erasing float32": on(fn.random_erasing, FLOATS, probability=1, value="random"),
}


def digest(function, inputs, arguments):
    result = function(*inputs, **arguments, seed=2025)
    return hashlib.sha256(result.astype(result.dtype.newbyteorder("<")).tobytes()).hexdigest()[:16]


@pytest.mark.parametrize("name", CALLS)
def test_the_stream_is_unchanged(name):
    assert digest(*CALLS[name]) == DIGESTS[name]


def test_every_operator_that_draws_is_pinned_and_documented():
    seeded = [
        each
        for each in public_operators(fn)
        if any(f.name == "seed" for f in each.offered_fields())
    ]
    # A reader's seed is the order's, which test_stream_format.py pins exactly.
    kinds = {each.kind for each in seeded if not issubclass(each, Reader)}
    # These two are pinned in test_box_operators.py and test_python_function.py.
    elsewhere = {"random_bbox_crop", "python_function"}
    elsewhere |= {*RECIPES, *DISTORTIONS, *DETECTION} - {"class_share"}  # a form of random_crop
    assert kinds == {function.operator.kind for function, _, _ in CALLS.values()} | elsewhere
    page = (ROOT / "docs" / "streams.md").read_text(encoding="utf-8")
    assert not [kind for kind in kinds if f"`{kind}" not in page]
