"""`mixup_cutmix` against timm, which is given the draws that the manual specifies; and masks."""

import importlib.util
import runpy
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from dalliance import fn
from tests.running import make, pictures, run

COUNT = 6
IMAGES = pictures(np.float32, sizes=[(21, 34)] * COUNT)
CLASSES = list(np.arange(COUNT, dtype=np.int32))
FLAT = [np.full((21, 34, 3), each, np.uint8) for each in range(COUNT)]


def timm_draws(seed, settings):
    """Return stand-ins for NumPy's functions that give our draws, in the order that timm asks."""

    def graph():
        alphas = settings["mixup_alpha"] or 1, settings["cutmix_alpha"] or 1
        return fn.random.uniform(range=(0, 1), shape=6, name="mixup_cutmix#0"), *(
            fn.random.beta(alpha=alpha, beta=alpha, name=f"mixup_cutmix#0/random.beta#{at}")
            for at, alpha in enumerate(alphas)
        )

    u, *weights = (each.as_array() for each in make(graph, batch_size=COUNT, seed=seed).run())
    mode, both = settings["mode"], settings["mixup_alpha"] > 0
    leaders = {"batch": 0, "pair": slice(COUNT // 2), "elem": slice(None)}[mode]
    cuts = (u[:, 1] < 0.5) | (not both)
    coins, betas = [u[leaders, 0], u[leaders, 1]], [weights[1][leaders], weights[0][leaders]]
    if mode == "batch":
        betas = betas[:1] if cuts[0] else betas[1:]
    elif both:
        coins.reverse()
    columns = [4, 5, 2, 3] if "cutmix_minmax" in settings else [2, 3]
    places = list(u[cuts & (u[:, 0] < settings["prob"])][:, columns].flat)
    return SimpleNamespace(
        rand=lambda *_: coins.pop(0),
        beta=lambda *_, **__: betas.pop(0),
        randint=lambda low, high, size: low + int(places.pop(0) * (high - low)),
    )


@pytest.fixture(scope="module")
def timm_mixup():
    """Return the class from its own file, since the whole package is slow to import."""
    path = Path(importlib.util.find_spec("timm").origin).parent / "data" / "mixup.py"
    return runpy.run_path(str(path))["Mixup"]


@pytest.mark.peers
@pytest.mark.parametrize("mode", ["batch", "pair", "elem"])
@pytest.mark.parametrize(
    "changes",
    [{}, {"correct_lam": False}, {"cutmix_minmax": (0.2, 0.8)}, {"mixup_alpha": 0}],
    ids=str,
)
def test_it_gives_what_timm_gives(mode, changes, timm_mixup, monkeypatch):
    import torch

    settings = {"mixup_alpha": 0.8, "cutmix_alpha": 1.0, "prob": 0.8, "mode": mode} | changes
    for seed in range(4):
        found = run(
            lambda x, y: fn.mixup_cutmix(x, y, num_classes=9, **settings),
            IMAGES,
            CLASSES,
            seed=seed,
        )
        drawing = SimpleNamespace(**vars(np) | {"random": timm_draws(seed, settings)})
        monkeypatch.setitem(timm_mixup.__call__.__globals__, "np", drawing)
        given = torch.tensor(np.array(IMAGES)).permute(0, 3, 1, 2), torch.arange(COUNT)
        images, labels = timm_mixup(num_classes=9, **settings)(*given)
        assert_allclose(found[0], images.permute(0, 2, 3, 1), atol=1e-6)
        assert_allclose(found[1], labels, atol=1e-6)


@pytest.mark.parametrize(("count", "partners"), [(2, [1, 0]), (3, [2, 0, 0]), (1, [0])])
def test_small_and_odd_batches_are_mixed_and_smoothed(count, partners):
    def graph(x, y):
        return fn.mixup_cutmix(x, y, mixup_alpha=9, cutmix_alpha=9, mode="elem", num_classes=4)

    eye = np.eye(4, dtype=np.float32)
    given = [np.tile(each, (21, 34, 1)) for each in eye[:count]]
    for seed in range(3):
        images, labels = run(graph, given, CLASSES[:count], seed=seed)
        for own, (image, label) in enumerate(zip(images, labels, strict=True)):
            shares = image.mean(axis=(0, 1), dtype=np.float64)
            assert set(np.flatnonzero(shares)) == {own, partners[own]}
            assert_allclose(label, 0.9 * shares + 0.1 / 4, atol=1e-6)


def test_independent_labels_are_smoothed_towards_a_half():
    given = [np.float32([1, 1, 0])]
    _, labels = run(lambda x, y: fn.mixup_cutmix(x, y, multi_label=True), FLAT[:1], given)
    assert_allclose(labels, [[0.95, 0.95, 0.05]], atol=1e-6)


def test_unmixed_pictures_keep_their_bits():
    given = [np.full((4, 4, 1), each, np.float32) for each in (1.5, np.nan)]
    images, labels = run(
        lambda x, y: fn.mixup_cutmix(x, y, prob=fn.epoch() > 0, num_classes=2), given, CLASSES[:2]
    )
    assert_array_equal(images, given)
    assert_allclose(labels, [[0.95, 0.05], [0.05, 0.95]], atol=1e-7)


@pytest.mark.parametrize(
    "cut", [fn.cutmix, lambda x, y: fn.mixup_cutmix(x, y, mixup_alpha=0, cutmix_alpha=9)]
)
def test_a_mask_gets_its_pictures_rectangle_and_stays_a_mask(cut):
    def graph(x, masks):
        x, masks = cut(x, fn.as_mask(masks))
        return x, masks, fn.invert(masks)  # which spares a mask

    images, masks, spared = run(graph, FLAT, [each[..., 0] for each in FLAT])
    assert_array_equal(masks, np.array(images)[..., 0], strict=True)
    assert_array_equal(spared, masks)
    assert {len(np.unique(each)) for each in masks} == {2}


@pytest.mark.parametrize(
    ("graph", "message"),
    [
        (lambda x, y: fn.mixup_cutmix(x, y), "give num_classes"),
        (lambda x, y: fn.mixup_cutmix(x, y, mixup_alpha=0), "give mixup_alpha or cutmix_alpha"),
        (lambda x, y: fn.mixup_cutmix(x, y, cutmix_minmax=(0.8, 0.2)), r"\(least, most\)"),
        (lambda x, y: fn.mixup_cutmix(x, y * 1.0), "give label_smoothing=0"),
        (lambda x, y: fn.mixup_cutmix(x, fn.as_mask(x)), "masks cannot be blended"),
        (lambda x, y: fn.mixup(x, fn.as_mask(x)), "marked as mask"),
        (lambda x, y: fn.cutmix(fn.as_mask(x), y * 1.0), "first input must be pictures"),
        (lambda x, y: fn.cutmix(x, fn.as_mask(x[1:])), r"picture's size, \(21, 34\)"),
    ],
)
def test_bad_calls_name_their_cause(graph, message):
    with pytest.raises(ValueError, match=message):
        run(graph, FLAT, CLASSES)
