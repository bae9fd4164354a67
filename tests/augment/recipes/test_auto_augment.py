"""AutoAugment and AugMix: their operations, their draws and their refusals."""

import numpy as np
import pytest

from dalliance import fn, types
from dalliance.augment.recipes.operations import NAMES
from dalliance.auto_aug import auto_augment
from tests.augment.color.comparing import assert_close, dull_pictures, replays
from tests.augment.recipes.test_recipe_streams import COUNT, IMAGES, reported, uniforms
from tests.running import make, run

GEOMETRIC = NAMES[:5]


def test_a_policy_of_ones_own_runs_its_steps_in_order():
    policy = [[("solarize_add", 1, 9), ("rotate", 0, 9), ("invert", 1, None), ("posterize", 1, 9)]]
    data = dull_pictures()
    wanted = [255 - np.where(x < 128, x + 110, x) & 0xF0 for x in data]
    assert_close(run(lambda x: fn.auto_augment(x, policy), data), wanted, 0)
    skipping = run(lambda x: fn.auto_augment(x, policy, excluded=["solarize_add"]), data)
    assert_close(skipping, [255 - x & 0xF0 for x in data], 0)


def test_a_mask_follows_auto_augments_geometry_and_not_its_colours():
    policy = [[("shear_y", 1, 9), ("invert", 1, None)], [("invert", 1, None), ("rotate", 1, 9)]]
    data = [x | 1 for x in IMAGES]
    images, masks = run(lambda x: fn.auto_augment([x, fn.as_mask(x)], policy), data)
    for image, mask in zip(images, masks, strict=True):
        assert 0.5 < (mask > 0).mean() < 0.95
        np.testing.assert_array_equal(255 - image[mask > 0], mask[mask > 0])


def test_auto_augment_uses_its_draws_as_the_manual_says():
    policy = [[(name, 0.6, 9), ("rotate", 0.7, 3)] for name in ("equalize", "invert", "color")]
    u = uniforms("auto_augment#0", 5)
    first = np.array(["equalize", "invert", "color"])[(3 * u[:, 0]).astype(int)]
    found = reported(lambda x: fn.auto_augment(x, policy), "operations")
    np.testing.assert_array_equal(found[:, 0], np.where(u[:, 1] < 0.6, first, "identity"))
    found = reported(lambda x: fn.auto_augment(x, policy), "amounts")
    np.testing.assert_allclose(found[:, 1], np.where(u[:, 3] < 0.7, 10 * np.sign(u[:, 4] - 0.5), 1))


def test_aug_mix_uses_its_draws_as_the_manual_says():
    u = uniforms("aug_mix#0", 20).reshape(COUNT, 2, 10)
    steps, taken = u[..., 1:].reshape(COUNT, 2, 3, 3), np.arange(3) <= (3 * u[..., :1]).astype(int)
    offered = np.array([name for name in NAMES if name != "identity"])
    names = np.where(taken, offered[(13 * steps[..., 0]).astype(int)], "identity")
    drawn = [each for _, each in replays(lambda x: fn.aug_mix(x, 7, mixture_width=2), IMAGES)]
    np.testing.assert_array_equal([each["operations"] for each in drawn], names.reshape(COUNT, 6))
    amounts = np.reshape([each["amounts"] for each in drawn], names.shape)
    slopes = np.sign(steps[..., 1] - 0.5) * np.floor(7 * steps[..., 2]) * 0.3 / 9
    shears = np.isin(names, ["shear_x", "shear_y"])
    assert slopes[shears].any()
    np.testing.assert_allclose(amounts[shears], slopes[shears])

    options = {"alpha": 0.3, "shape": 5, "dtype": types.FLOAT64, "name": "aug_mix#0"}
    g = make(lambda: fn.random.gamma(**options), batch_size=COUNT).run()[0].as_array()
    own = g[:, :1] / (g[:, :1] + g[:, 1:2])
    wanted = np.hstack([own, (1 - own) * g[:, 2:] / g[:, 2:].sum(1, keepdims=True)])
    found = reported(lambda x: fn.aug_mix(x, alpha=0.3), "weights")
    np.testing.assert_allclose(found, wanted, atol=1e-12)


def test_aug_mix_without_geometry_spares_masks_and_boxes():
    boxes = [np.float32([[0.1, 0.2, 0.5, 0.9]])] * COUNT

    def graph(x, boxes):
        sample = [x, fn.as_mask(x), fn.as_boxes(boxes, format="ltrb", relative=True)]
        return fn.aug_mix(sample, all_ops=False, excluded=GEOMETRIC)

    images, masks, found = run(graph, IMAGES, boxes)
    assert_close(masks + found, IMAGES + boxes, 0)
    assert all((image != x).any() for image, x in zip(images, IMAGES, strict=True))


@pytest.mark.parametrize(
    ("graph", "message"),
    [
        (lambda x: fn.auto_augment(x, "coco"), "policy must be one of 'imagenet'"),
        (lambda x: fn.auto_augment(x, []), "or a list of lists"),
        (lambda x: fn.auto_augment(x, [("rotate", 1, 3)]), "or a list of lists|a step of"),
        (lambda x: fn.auto_augment(x, [[("spin", 1, 3)]]), "names 'spin', but the operations"),
        (lambda x: fn.auto_augment(x, [[("rotate", 60, 3)]]), "probability of the step"),
        (lambda x: fn.auto_augment(x, [[("rotate", 1, 10)]]), "magnitude of the step.*9"),
        (lambda x: fn.auto_augment(x, [[("rotate", 1, None)]]), "magnitude of the step"),
        (lambda x: auto_augment.auto_augment(x, "imagenet"), "policy_name must be one of"),
        (lambda x: auto_augment.apply_auto_augment("svhn", x), "policy must come from"),
        (lambda x: fn.aug_mix(x, 11), "severity must be at most"),
        (lambda x: fn.aug_mix(x, chain_depth=0), "chain_depth must be -1 or"),
        (lambda x: fn.aug_mix(x, alpha=0), "alpha must be at least 0.01"),
        (lambda x: fn.aug_mix(x / 255), "must be uint8"),
        (lambda x: fn.aug_mix([x, fn.as_mask(x)]), "cannot follow.*'rotate'"),
    ],
)
def test_bad_arguments_are_named(graph, message):
    with pytest.raises((TypeError, ValueError), match=message):
        run(graph, IMAGES[:1])
