import datetime
import io
import multiprocessing
import pickle
import sys
import threading
from collections import namedtuple
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

import dalliance
from dalliance import BadFileError, Pipeline, Transform, fn
from dalliance.pipeline.operators.keys import derive_key
from tests.systems import needs_posix

RNG = np.random.default_rng(0)
PICTURES = [RNG.integers(0, 256, (30 + k, 50 - k, 3), np.uint8) for k in range(8)]
PICTURE = PICTURES[0]


def recipe(image, mask, boxes, labels):
    boxes, labels = fn.as_boxes(boxes, labels, format="ltrb", relative=False)
    sample = fn.random_resized_crop([image, fn.as_mask(mask), boxes, labels], size=16)
    image, *others = fn.random_apply(sample, fn.flip)
    return fn.noise.gaussian(image, stddev=fn.random.uniform(range=(0, 9))), *others


def item(index):
    picture, corners = PICTURES[index], np.arange(index)[:, None] * 4 + np.array([0, 0, 5, 5])
    return picture, picture[..., 0] // 64, corners.astype(np.float32), np.arange(index)


def draw(x):
    return fn.random.uniform(shape=2) + x


@Transform(seed=3)
def decorated(x):
    return draw(x)


def three_draws(transform):
    return [transform(np.float32(0)).tobytes() for _ in range(3)]


def test_at_gives_the_draws_of_a_pipeline():
    with Pipeline(8, seed=5) as pipe:
        items = [item(index) for index in range(8)]
        pipe.set_outputs(*recipe(*fn.readers.dataset(items, layout="HWC")))
    transform = Transform(recipe, seed=5)
    for epoch in range(4):
        batches = pipe.run()
        for index in [*range(8), 3, 3, 3]:
            for ours, batch in zip(transform.at(index, epoch)(*item(index)), batches, strict=True):
                np.testing.assert_array_equal(ours, batch.at(index), strict=True)


def test_calls_are_the_positions_in_turn_and_results_are_never_reused():
    transform = Transform(recipe, seed=1)
    results = [transform(*item(k % 8)) for k in range(40)]
    for position, found in enumerate(results):
        for ours, again in zip(found, transform.at(position)(*item(position % 8)), strict=True):
            np.testing.assert_array_equal(ours, again)
            assert ours.flags.writeable


def test_results_of_one_size_may_differ_in_shape():
    transform, shapes = Transform(lambda x: x + 1), [(2, 6)] * 3 + [(3, 4), (0, 4), (5, 5), (2, 6)]
    arrays = [RNG.random(shape, np.float32) for shape in shapes]
    for array, result in zip(arrays, list(map(transform, arrays)), strict=True):
        np.testing.assert_array_equal(result, array + 1, strict=True)


def test_the_function_runs_once_for_each_kind_of_input_and_no_thread_starts():
    calls, threads = [], threading.active_count()
    transform = Transform(lambda x: calls.append(x) or fn.flip(x))
    for picture in [*PICTURES, PICTURE.astype(">f4"), PICTURE[::2, ::-1], PICTURE[..., 0]]:
        np.testing.assert_array_equal(transform(picture), picture[:, ::-1])
    assert len(calls) == 3 and threading.active_count() <= threads


def test_structures_come_back_as_the_function_returns_them():
    pair = namedtuple("pair", "left right")

    def augment(image, target, missing=None):
        assert missing is None
        flipped = fn.flip(image)
        return pair(flipped, [flipped, target | {"area": target["area"] * 2}, "text"])

    transform = Transform(augment)
    for name, label in ("a.jpg", 3), ("b.jpg", 4):
        target = {"area": [1, 2], "path": name, "label": label}
        found = transform(Image.fromarray(PICTURE), target=target, missing=None)
        np.testing.assert_array_equal([found.left, found.right[0]], [PICTURE[:, ::-1]] * 2)
        assert found.right[1].pop("area").tolist() == [2, 4]
        assert found.right[1:] == [{"path": name, "label": label}, "text"]
        assert type(found.right[1]["label"]) is int


def test_an_input_that_is_returned_is_a_copy():
    found = Transform(lambda x: x)(PICTURE)
    assert np.array_equal(found, PICTURE) and not np.shares_memory(found, PICTURE)


def test_bytes_are_decoded_and_bad_ones_name_their_input():
    file = io.BytesIO()
    Image.fromarray(PICTURE).save(file, "PNG")
    transform = Transform(lambda encoded: fn.decoders.image(encoded))
    with pytest.raises(BadFileError, match=r"^encoded cannot be decoded"):
        transform(file.getvalue()[:200])
    np.testing.assert_array_equal(transform(file.getvalue()), PICTURE)


@pytest.mark.parametrize("layouts", ["CHW", ["CHW"], {"image": "CHW"}])
def test_layouts(layouts):
    planes = PICTURE.transpose(2, 0, 1)
    found = Transform(lambda image: fn.flip(image), layouts=layouts)(planes)
    np.testing.assert_array_equal(found, planes[..., ::-1])


def test_conditionals_choose_for_each_call():
    @Transform(enable_conditionals=True)
    def sign(x):
        if x > 0:
            return x * 2
        return x * 3

    assert [sign(np.float32(x)) for x in (1, -1, 2)] == [2, -3, 4]


def test_a_pipeline_can_use_a_transform():
    with Pipeline(2, seed=3) as pipe:
        pipe.set_outputs(decorated(fn.external_source(lambda: np.zeros(2, np.float32))))
    np.testing.assert_array_equal(pipe.run()[0].at(1), decorated.at(1)(np.float32(0)))


def test_many_threads_take_each_position_once():
    transform = Transform(draw, seed=2)
    with ThreadPoolExecutor(4) as threads:
        found = threads.map(lambda _: transform(np.float32(0)).tobytes(), range(400))
    assert set(found) == {transform.at(k)(np.float32(0)).tobytes() for k in range(400)}


@pytest.mark.parametrize("transform", [Transform(draw, seed=3), decorated])
def test_a_pickled_copy_goes_on_where_its_original_is(transform):
    three_draws(transform)
    assert three_draws(pickle.loads(pickle.dumps(transform))) == three_draws(transform)


@pytest.mark.parametrize("method", [pytest.param("fork", marks=needs_posix("fork")), "spawn"])
def test_copies_in_other_processes_never_repeat_each_other(method):
    transforms = [Transform(draw, seed=3), Transform(draw), decorated]
    found = [three_draws(each) for each in transforms[:2]]
    with multiprocessing.get_context(method).Pool(2) as pool:
        found += pool.map(three_draws, transforms * 4, chunksize=1)
    assert len({each for draws in found for each in draws}) == 3 * 14


def test_manual_seed_repeats_a_run():
    def run(seed):
        dalliance.manual_seed(seed)
        return three_draws(Transform(draw))

    try:
        assert run(1) == run(1) != run(2)
    finally:
        dalliance.manual_seed(None)


def test_without_a_seed_two_transforms_differ(monkeypatch):
    monkeypatch.delitem(sys.modules, "torch", raising=False)
    assert three_draws(Transform(draw)) != three_draws(Transform(draw))


@pytest.mark.parametrize(
    ("function", "inputs", "message"),
    [
        (lambda x: fn.mixup(x, x, num_classes=2), [PICTURE], "works across a batch"),
        (lambda x: fn.flip(x, device="gpu"), [PICTURE], "runs on the CPU"),
        (lambda x: fn.external_source(name="y"), [PICTURE], "is given its inputs"),
        (lambda x: None, [PICTURE], "must return nodes"),
        (lambda x, t: x + t["a"], [PICTURE, {"a": object()}], r"input t\['a'\], which holds no"),
        (lambda self, x: x, [PICTURE], "cannot decorate a method"),
        (recipe, [*item(1)[:2], [np.ones(4)], [1]], r"the input boxes is a .* np.array"),
        (recipe, [*item(1)[:2], ((0, 0, 1, 1),), [1]], "the input boxes is a tuple"),
        (lambda x, t: x, [PICTURE, [[1, 2], [3]]], "the input t: "),
        (lambda x, mode: x if mode == "a" else -x, [PICTURE, "a"], "mode is no array"),
        (lambda x: fn.flip(x), [Path("a.jpg")], "the input x, which holds no numbers"),
        (lambda x, names: fn.flip([x, *names]), [PICTURE, ["cat"]], r"the input names\[0\], which"),
        (lambda x, mask: fn.flip([x, mask]), [PICTURE, None], "the input mask is None"),
        (lambda x: x, [PICTURE.astype(complex)], "the input x: .* not complex128"),
        (lambda x, masks: fn.flip([x, masks]), [PICTURE, [PICTURE] * 2], "unpack it"),
        (lambda x: fn.as_keypoints(x, relative=False, flip_pairs=[0, 1]), [[]], "list of tuples"),
    ],
)
def test_mistakes_are_named(function, inputs, message):
    with pytest.raises((TypeError, ValueError), match=message):
        Transform(function)(*inputs)


def test_what_holds_no_numbers_is_passed_on():
    transform = Transform(lambda x, other: (-x, other))
    for other in Path("a.jpg"), np.str_("a"), object(), datetime.date(2020, 1, 1), 1 << 100:
        assert transform(np.ones(2), other)[1] is other


def test_a_type_that_has_worked_is_not_blamed():
    transform = Transform(lambda boxes: fn.as_boxes(boxes, format="ltrb", relative=False))
    transform([]), transform([[1, 2, 3, 4]])
    with pytest.raises(ValueError, match=r"check the boxes' format$"):
        transform([[9, 2, 3, 4]])


def test_a_layout_must_fit():
    with pytest.raises(ValueError, match="layouts names 'imgae'"):
        Transform(lambda image: image, layouts={"imgae": "HWC"})
    with pytest.raises(ValueError, match="image has 3 axes, which its layout 'HW'"):
        Transform(lambda image: image, layouts=["HW"])(PICTURE)


def test_a_change_of_type_that_the_graph_cannot_take_names_the_input():
    transform = Transform(lambda image: fn.equalize(image))
    wanted = transform(PICTURE)
    with pytest.raises((TypeError, ValueError), match="image is 3-D float32, but was 3-D uint8"):
        transform(PICTURE.astype(np.float32))
    np.testing.assert_array_equal(transform(PICTURE), wanted)


class Draws:
    def __init__(self, transform):
        self.transform = transform

    def __len__(self):
        return 4

    def __getitem__(self, index):
        return self.transform(np.float32(0))


@pytest.mark.peers
@pytest.mark.parametrize("seed", [None, 4])
@pytest.mark.parametrize(
    "how",
    [
        {"num_workers": 2},
        {"num_workers": 2, "persistent_workers": True, "multiprocessing_context": "spawn"},
        {"num_workers": 0},
    ],
)
def test_workers_and_epochs_differ_and_torch_repeats_a_run(seed, how):
    import torch

    def run(torch_seed):
        torch.manual_seed(torch_seed)
        loader = torch.utils.data.DataLoader(Draws(Transform(draw, seed=seed)), **how)
        return [each.numpy().tobytes() for _ in range(2) for each in loader]

    first = run(0)
    assert len(set(first)) == 8 and run(0) == first
    if "multiprocessing_context" not in how:
        assert (run(1) == first) == (seed is not None and not how["num_workers"])


@pytest.mark.peers
def test_a_workers_seed_enters_the_key_as_the_format_says():
    import torch

    class Seeds(Draws):
        def __getitem__(self, index):
            return super().__getitem__(index), torch.utils.data.get_worker_info().seed

    data = Seeds(Transform(draw, seed=4))
    for position, (found, seed) in enumerate(torch.utils.data.DataLoader(data, num_workers=1)):
        wanted = Transform(draw, seed=derive_key(4, 0, f"worker {int(seed)}")).at(position)
        np.testing.assert_array_equal(found[0], wanted(np.float32(0)))


@pytest.mark.peers
def test_tensors_give_tensors():
    import torch

    flip = Transform(lambda x: fn.flip(x))
    planes = torch.from_numpy(PICTURE).permute(2, 0, 1)
    assert torch.equal(flip(planes), planes.flip(2))
    for shape, width in ((13, 20, 30), 2), ((40, 20, 20), 2), ((20, 30, 13), 1), ((2, 9, 3), 1):
        bands = torch.rand(shape)
        assert torch.equal(flip(bands), bands.flip(width))
    with pytest.raises(ValueError, match=r"the input x: .*detach"):
        flip(torch.ones(3, 5, 5, requires_grad=True))
