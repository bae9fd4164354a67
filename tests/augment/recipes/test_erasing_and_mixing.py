import numpy as np
import pytest
from scipy import stats

from dalliance import fn
from tests.augment.color.comparing import assert_close, replays
from tests.running import make, pictures, run


def rectangle(drawn):
    top, left, height, width = drawn["window"]
    return np.s_[top : top + height, left : left + width]


@pytest.mark.parametrize("layout", ["HWC", "CHW"])
def test_erasing_fills_the_reported_rectangle_of_some_pictures(layout):
    samples = pictures() * 3
    axes = ["HWC".index(axis) for axis in layout]
    given = [each.transpose(axes) for each in samples]
    results = replays(lambda x: fn.random_erasing(x, value=(1, 2, 300)), given, layout=layout)
    for sample, ((found,), drawn) in zip(samples, results, strict=True):
        wanted = sample.copy()
        if drawn["erased"]:
            wanted[rectangle(drawn)] = 1, 2, 255
        np.testing.assert_array_equal(found, wanted.transpose(axes))
    assert {bool(drawn["erased"]) for _, drawn in results} == {False, True}


def test_erasing_follows_its_probability_scale_and_ratio():
    options = {"probability": 0.25, "scale": (0.1, 0.2), "ratio": (2, 4), "value": 1}
    blank = np.zeros((100, 100, 1), np.uint8)
    found = np.array(run(lambda x: fn.random_erasing(x, **options), [blank] * 1000))[..., 0]
    heights, widths = (found.any(axis).sum(1) for axis in (2, 1))
    heights, widths = heights[heights > 0], widths[widths > 0]
    assert stats.binomtest(len(heights), 1000, 0.25).pvalue > 1e-3
    assert stats.kstest(heights * widths, stats.uniform(1000, 1000).cdf).pvalue > 1e-3
    assert stats.kstest(heights / widths, stats.loguniform(2, 4).cdf).pvalue > 1e-3


@pytest.mark.parametrize(
    ("dtype", "distribution"), [(np.float32, stats.norm), (np.uint16, stats.uniform(0, 65536))]
)
def test_erasing_with_noise(dtype, distribution):
    (((found,), drawn),) = replays(
        lambda x: fn.random_erasing(x, probability=1, value="random"), [np.ones((99, 99, 3), dtype)]
    )
    assert stats.kstest(found[rectangle(drawn)].ravel(), distribution.cdf).pvalue > 1e-3
    found[rectangle(drawn)] = 1
    assert (found == 1).all()


COUNT = 7
CLASSES = [np.array([number], np.int32) for number in range(COUNT)]


@pytest.mark.parametrize(("dtype", "tolerance"), [(np.uint8, 0.501), (np.float16, 3e-4)])
def test_mixup_blends_images_and_labels_alike(dtype, tolerance):
    samples = pictures(dtype, sizes=[(9, 13)] * COUNT)
    images, labels = run(lambda x, y: fn.mixup(x, y, num_classes=COUNT), samples, CLASSES)
    assert (images[0].dtype, labels[0].dtype) == (dtype, np.float32)
    assert_close(images, np.tensordot(labels, np.array(samples, float), 1), tolerance)
    np.testing.assert_allclose(np.sum(labels, axis=1), 1, rtol=1e-6)
    partners = np.array(labels) * (1 - np.eye(COUNT)) > 0
    assert (partners.sum(axis=0) == 1).all() and (partners.sum(axis=1) == 1).all()


def test_mixup_draws_a_beta_weight_for_each_sample_that_it_mixes():
    eye = list(np.eye(1500, dtype=np.float32))
    pipe = make(lambda x: fn.mixup(x, x, alpha=2, probability=0.7), eye)
    weights = pipe.run()[1].as_array().diagonal()
    assert stats.binomtest((weights < 1).sum(), 1500, 0.7).pvalue > 1e-3
    assert stats.kstest(weights[weights < 1], stats.beta(2, 2).cdf).pvalue > 1e-3


@pytest.mark.parametrize("layout", ["HWC", "CHW"])
def test_cutmix_pastes_the_reported_rectangle_and_weighs_labels_by_area(layout):
    samples = pictures(np.float32, sizes=[(21, 45)] * COUNT)
    axes = ["HWC".index(axis) for axis in layout]
    given, eye = [each.transpose(axes) for each in samples], np.eye(COUNT, dtype=np.uint8)
    results = replays(fn.cutmix, given, list(eye), layout=[layout, None])
    for at, ((image, label), drawn) in enumerate(results):
        wanted, partner = samples[at].copy(), drawn["partner"]
        wanted[rectangle(drawn)] = samples[partner][rectangle(drawn)]
        np.testing.assert_array_equal(image, wanted.transpose(axes))
        kept = (wanted == samples[at]).mean()
        assert kept < 1
        np.testing.assert_allclose(label, kept * eye[at] + (1 - kept) * eye[partner], atol=1e-6)


def test_one_of_chooses_mixup_or_cutmix_for_each_sample():
    samples = [np.full((16, 16, 3), number, np.float32) for number in range(COUNT)] * 3

    def graph(*pair):
        ops = [lambda each, op=op: op(*each, num_classes=COUNT) for op in (fn.mixup, fn.cutmix)]
        return fn.one_of(list(pair), ops)

    images, labels = run(graph, samples, CLASSES * 3)
    np.testing.assert_allclose(np.mean(images, (1, 2, 3)), labels @ np.arange(COUNT), atol=1e-4)
    assert {len(np.unique(image)) for image in images} == {1, 2}


def test_a_batch_of_one_mixes_with_itself():
    (image,), (label,) = run(lambda x, y: fn.mixup(x, y, num_classes=2), pictures()[:1], [1])
    assert_close([image, label], [pictures()[0], np.array([0, 1])], 1e-6)


UNIFORM = pictures(sizes=[(4, 4)] * 5)


@pytest.mark.parametrize(
    ("graph", "samples", "message"),
    [
        (fn.mixup, UNIFORM, "give num_classes"),
        (lambda x, y: fn.cutmix(x, y, num_classes=4), UNIFORM, "a label is 4"),
        (lambda x, y: fn.mixup(x, y, num_classes=9), pictures(), "must have one shape"),
        (lambda x, y: fn.mixup(x, y, alpha=0), UNIFORM, "alpha must be above 0"),
        (lambda x, y: fn.mixup([x, x], y), UNIFORM, "not as a list"),
        (lambda x, y: fn.random_erasing(x, scale=(0.5, 2)), UNIFORM, "scale must have"),
        (lambda x, y: fn.random_erasing(x, value="noise"), UNIFORM, 'or "random"'),
        (lambda x, y: fn.random_erasing(x, value=(1, 2)), UNIFORM, "each of the 3 channels"),
    ],
)
def test_bad_input_is_refused_by_name(graph, samples, message):
    with pytest.raises((TypeError, ValueError), match=message):
        run(graph, samples, CLASSES[:5])
