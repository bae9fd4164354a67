"""Policies made of `auto_aug.core` and `auto_aug.augmentations`."""

import importlib

import numpy as np
import pytest
from PIL import Image

from dalliance.auto_aug import auto_augment, rand_augment, trivial_augment
from dalliance.auto_aug.core import Policy, augmentation
from tests.running import pictures, run


@augmentation(mag_range=(0, 30), randomly_negate=True)
def add(data, amount, scale=1):
    return data + amount * scale


hundred = augmentation(lambda data, _: data + 100, name="hundred")


def shares(graph):
    values, counts = np.unique(run(graph, [np.float32(0)] * 2000), return_counts=True)
    return dict(zip(values.tolist(), counts / 2000, strict=True))


def test_rand_augment_draws_an_augmentation_and_a_sign_in_each_round():
    found = shares(lambda x: rand_augment.apply_rand_augment([add, hundred], x, 2, 5, scale=2))
    wanted = {-20: 1 / 16, 0: 1 / 8, 20: 1 / 16, 90: 1 / 4, 110: 1 / 4, 200: 1 / 4}
    assert found == pytest.approx(wanted, abs=0.035)


def test_trivial_augment_draws_a_bin():
    found = shares(lambda x: trivial_augment.apply_trivial_augment([add], x, 3))
    assert found == pytest.approx({0: 1 / 3} | dict.fromkeys([-30, -15, 15, 30], 1 / 6), abs=0.035)


def test_a_policy_applies_each_stage_with_its_probability():
    plus = add.augmentation(randomly_negate=False)
    policy = Policy("own", 4, [[(plus, 1, 1), (hundred, 0.2, None)], [(plus, 0.6, 3)]])
    found = shares(lambda x: auto_augment.apply_auto_augment(policy, x))
    assert found == pytest.approx({0: 0.2, 10: 0.4, 30: 0.3, 110: 0.1}, abs=0.035)


@pytest.mark.parametrize(
    ("graph", "message"),
    [
        (lambda x: rand_augment.apply_rand_augment([add], x, 1, 1, scal=2), "argument scal"),
        (lambda x: rand_augment.apply_rand_augment([add], x, 1, 31), "m from 0 to 30"),
        (lambda x: trivial_augment.apply_trivial_augment([], x), "empty"),
        (lambda x: Policy("own", 4, [[(add, 1, 4)]]), "bin from 0 to 3"),
        (lambda x: add(x), "needs magnitude_bin"),
    ],
)
def test_mistakes_are_named(graph, message):
    with pytest.raises((TypeError, ValueError), match=message):
        run(graph, [np.float32(0)])


@pytest.mark.peers
@pytest.mark.filterwarnings("ignore::DeprecationWarning")
@pytest.mark.parametrize(
    ("module", "getter", "use_shape"),
    [
        ("rand_augment", "get_rand_augment_suite", True),
        ("rand_augment", "get_rand_augment_non_monotonic_suite", False),
        ("trivial_augment", "get_trivial_augment_wide_suite", False),
    ],
)
def test_each_augmentation_of_a_suite_is_dalis(module, getter, use_shape):
    dali = pytest.importorskip("nvidia.dali")
    image = np.array(Image.fromarray(pictures()[0][:4, :5]).resize((60, 50)))

    def suite(package, x, shape):
        core, library = (
            importlib.import_module(f"{package}.auto_aug.{n}") for n in ("core", module)
        )
        listed = getattr(library, getter)(use_shape)
        standard = importlib.import_module(f"{package}.auto_aug.augmentations")
        options = {"num_magnitude_bins": 31, "shape": shape}
        return {
            each.name: each(x, magnitude_bin=core.signed_bin(7, shape[0] // 50), **options)
            for each in [*listed, standard.invert, standard.solarize_add]
        }

    with dali.Pipeline(1, 1, None) as pipe:
        x = dali.types.Constant(image, layout="HWC", device="cpu")
        theirs = suite("nvidia.dali", x, x.shape(dtype=dali.types.INT32))
        pipe.set_outputs(*theirs.values())
    ours = run(lambda x: [*map(suite("dalliance", x, x.shape()).get, theirs)], [image])
    for name, (found,), wanted in zip(theirs, ours, pipe.run(), strict=True):
        gap = np.abs(found.astype(int) - wanted.at(0))[1:-1, 1:-1]  # sharpness keeps the border
        assert gap.max() <= 1, name
