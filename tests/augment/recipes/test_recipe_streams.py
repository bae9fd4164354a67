"""What a seed gives is a format. The digests are golden: this code made them, and they stay."""

import hashlib
import itertools

import numpy as np
import pytest

from dalliance import fn, types
from dalliance.augment.recipes.operations import NAMES
from tests.augment.color.comparing import replays
from tests.running import make

COUNT = 6
RAMP = (np.arange(24 * 40 * 3) * 7 % 251).astype(np.uint8).reshape(24, 40, 3)
IMAGES = [np.roll(RAMP, shift, axis=0) // 2 for shift in range(COUNT)]


def uniforms(name, count):
    """Return an operator's draws, to 24 bits, by way of a generator that has its name."""
    pipe = make(lambda: fn.random.uniform(range=(0, 1), shape=count, name=name), batch_size=COUNT)
    return pipe.run()[0].as_array().astype(float)


def reported(graph, name):
    return np.array([drawn[name] for _, drawn in replays(graph, IMAGES)])


def test_each_recipe_uses_its_draws_as_the_manual_says():
    u = uniforms("random_apply#0/choice#0", 1)[:, 0]
    found = reported(lambda x: fn.random_apply(x, fn.invert, 0.4), "random_apply#0/choice#0")
    np.testing.assert_array_equal(found, u < 0.4)

    u = uniforms("color_jitter#0", 5)
    orders = np.array(["".join(each) for each in itertools.permutations("bcsh")])
    np.testing.assert_array_equal(
        reported(fn.color_jitter, "order"), orders[(24 * u[:, 0]).astype(int)]
    )
    found = reported(lambda x: fn.color_jitter(x, saturation=(1, 3)), "saturation")
    np.testing.assert_allclose(found, 1 + 2 * u[:, 3], atol=1e-6)

    u = uniforms("rand_augment#0", 4)
    wanted = np.array(NAMES)[(14 * u[:, ::2]).astype(int)]
    np.testing.assert_array_equal(reported(fn.rand_augment, "operations"), wanted)

    u, others = uniforms("trivial_augment#0", 3), [name for name in NAMES if name != "rotate"]
    found = reported(lambda x: fn.trivial_augment(x, excluded=others), "amounts")[:, 0]
    np.testing.assert_allclose(found, np.sign(u[:, 1] - 0.5) * np.floor(31 * u[:, 2]) * 4.5)

    u = uniforms("random_erasing#0", 5)
    np.testing.assert_array_equal(reported(fn.random_erasing, "erased"), u[:, 4] < 0.5)


def mixing(op):
    return lambda x: op(x, types.Constant(np.float32([0, 1])), probability=0.8)[0]


GRAPHS = {
    "random_apply": lambda x: fn.random_apply(x, fn.invert),
    "one_of": lambda x: fn.one_of(x, [None, fn.invert, fn.solarize], [1, 2, 3]),
    "color_jitter": lambda x: fn.color_jitter(x, 0.4, 0.4, 0.4, 0.1),
    "rand_augment": lambda x: fn.rand_augment(x, 5),
    "trivial_augment": fn.trivial_augment,
    "random_erasing": lambda x: fn.random_erasing(x, value="random"),
    "mixup": mixing(fn.mixup),
    "cutmix": mixing(fn.cutmix),
    "mixup_cutmix": lambda x: fn.mixup_cutmix(
        x, types.Constant(np.float32([0, 1])), cutmix_alpha=1, prob=0.8, mode="elem"
    )[0],
    "auto_augment": fn.auto_augment,
    "aug_mix": fn.aug_mix,
}


def digest(name):
    return hashlib.sha256(make(GRAPHS[name], IMAGES).run()[0].as_array()).hexdigest()[:16]


GOLDEN = {
    "random_apply": "3c236e25c1449b55",
    "one_of": "ada07a4f54fe1eda",
    "color_jitter": "f6ef8f589c6ae352",
    "rand_augment": "5e4c6bd166b8cb1b",
    "trivial_augment": "79c2144e5842e609",
    "random_erasing": "a6219d2c64a7a1c3",
    "mixup": "67fc62e315a80183",
    "cutmix": "566614fe97299534",
    "mixup_cutmix": "b1d09706df2d69fb",
    "auto_augment": "cf24f8e8b36ff49d",
    "aug_mix": "15c66fafdacde131",
}


@pytest.mark.parametrize("name", GRAPHS)
def test_golden_results(name):
    assert digest(name) == GOLDEN[name]
