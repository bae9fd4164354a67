import contextlib
import ctypes
import gc
import json
import subprocess
import sys
from types import SimpleNamespace

import numpy as np
import pytest

from dalliance import fn
from tests.running import ROOT, make, pictures

pytestmark = pytest.mark.peers

IMAGES = np.random.default_rng(0).random((10, 64, 64), np.float32)
LABELS = np.arange(10, dtype=np.int32)[:, None]


def noisy():
    images, labels = fn.readers.dataset((IMAGES, LABELS), random_shuffle=True)
    return fn.noise.gaussian(images), labels


def loader(graph=noisy, *inputs, options=None, **settings):
    from dalliance.plugin.pytorch import Loader

    return Loader(make(graph, *inputs, **settings), **options or {})


def rows(batches):
    return [(x.numpy().tobytes(), int(y)) for batch in batches for x, y in zip(*batch, strict=True)]


def test_an_epoch_of_tensors_ready_for_cross_entropy():
    import torch

    batches = loader()
    assert len(batches) == 3
    for (images, labels), expected in zip(batches, make(noisy), strict=True):
        np.testing.assert_array_equal(images, expected[0].as_array(), strict=True)
        assert (labels.dtype, labels.shape) == (torch.int64, (len(images),))
        assert labels.tolist() == batches.samples.indices.tolist() == expected[1].indices.tolist()
        assert torch.nn.functional.cross_entropy(images[:, 0], labels) > 0
    assert batches.epoch == 1


def test_tensors_share_the_batchs_memory_and_keep_it():
    batches = loader()
    images, _ = next(iter(batches))
    assert np.shares_memory(images.numpy(), batches.samples._batch.as_array())
    before = images.clone()
    for _ in range(9):
        list(batches)
    del batches
    gc.collect()
    assert images.equal(before)


@pytest.mark.parametrize("dtype", "?bhiqBHIQefd")
def test_every_dtype(dtype):
    samples = list(np.arange(6).reshape(2, 3).astype(dtype))
    (tensor,) = next(iter(loader(lambda x: x, samples)))
    np.testing.assert_array_equal(tensor.numpy(), np.stack(samples), strict=True)


def test_ragged_outputs_are_lists():
    import torch

    classes = [np.int32([7]), np.int32([8]), np.int32([]), np.int32([1, 2])]
    batches = loader(lambda *x: x, pictures()[:4], classes, batch_size=2, options={"ragged": [-1]})
    for (images, labels), start in zip(batches, (0, 2), strict=True):
        assert [each.tolist() for each in labels] == [c.tolist() for c in classes[start:][:2]]
        assert {each.dtype for each in labels} == {torch.int32}
        for image, expected in zip(images, pictures()[start:], strict=False):
            np.testing.assert_array_equal(image, expected)


def test_masks_boxes_and_their_labels():
    import torch

    def graph(mask, boxes, labels):
        return fn.as_mask(mask), *fn.as_boxes(boxes, labels, format="ltrb", relative=True)

    inputs = [np.full((3, 1, 1), 5, np.uint8)], [np.float32([[0, 0, 1, 1]])], [np.int32([4])]
    masks, boxes, labels = next(iter(loader(graph, *inputs)))
    assert masks.dtype == torch.int64 and masks.tolist() == [[[5], [5], [5]]]
    assert isinstance(boxes, list) and boxes[0].tolist() == [[0, 0, 1, 1]]
    assert isinstance(labels, list) and labels[0].tolist() == [4] and labels[0].dtype == torch.int64


def test_labels_can_be_chosen():
    import torch

    inputs = [np.ones((2, 2, 1), np.uint8)], [np.int32([4])]
    masks, labels = next(iter(loader(lambda *x: x, *inputs, options={"labels": [0]})))
    assert (masks.shape, masks.dtype) == ((1, 2, 2), torch.int64)
    assert (labels.shape, labels.dtype) == ((1, 1), torch.int32)
    with pytest.raises(ValueError, match="among the 2 outputs"):
        loader(options={"labels": [2]})


def test_padding_is_marked():
    batches = loader(last_batch="pad")
    with pytest.raises(RuntimeError, match="no batch"):
        batches.samples  # noqa: B018
    batches.set_epoch(2)
    first, _, last = (labels for _, labels in batches)
    samples = batches.samples
    assert (samples.epoch, samples.positions.tolist()) == (2, [8, 9, 10, 11])
    assert last[samples.padded].tolist() == first[:2].tolist()
    assert samples.sources == [f"item {index} of the tuple" for index in last]


def test_a_state_resumes_with_another_batch_size(tmp_path):
    import torch

    whole = loader()
    expected = rows(whole) + rows(whole)
    broken = loader()
    found = rows([next(iter(broken))])
    torch.save(broken.state_dict(), tmp_path / "state")
    resumed = loader(batch_size=3, seed=99)
    resumed.load_state_dict(torch.load(tmp_path / "state", weights_only=True))
    for epoch in range(resumed.epoch, 2):
        resumed.set_epoch(epoch)
        found += rows(resumed)
    assert found == expected
    with pytest.raises(ValueError, match="state_dict"):
        resumed.load_state_dict({"model": {}})


def test_a_loop_goes_on_after_an_error():
    def load(info):
        return np.int8(10 // (info.idx_in_epoch - 1))

    batches = iter(loader(lambda: fn.external_source(load, batch=False), batch_size=2))
    with pytest.raises(ZeroDivisionError):
        next(batches)
    assert next(batches)[0].tolist() == [10, 5]


def test_pinned_memory(monkeypatch):
    """PyTorch's pinning needs a GPU, so a copy stands in for it."""
    import torch

    inputs = lambda *x: x, pictures()[:2], [np.int32([7]), np.int32([8])]
    monkeypatch.setattr(torch.cuda, "is_available", lambda: False)
    with pytest.warns(UserWarning, match="no GPU"):
        plain = next(iter(loader(*inputs, options={"pin_memory": True})))
    copies = []
    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    monkeypatch.setattr(torch.Tensor, "pin_memory", lambda x: copies.append(x + 0) or copies[-1])
    images, labels = next(iter(loader(*inputs, options={"pin_memory": True})))
    assert list(map(id, [*images, labels])) == list(map(id, copies))
    assert labels.dtype == torch.int64 and labels.equal(plain[1])
    assert all(map(torch.equal, images, plain[0]))


def test_ranks_without_a_group_are_warned_of(monkeypatch, recwarn):
    monkeypatch.setenv("WORLD_SIZE", "2")
    assert len(rows(loader(num_shards=1))) == 10 and not recwarn
    with pytest.warns(UserWarning, match="every rank all samples"):
        assert len(rows(loader())) == 10


def test_feed_ndarray():
    import torch

    from dalliance.plugin.pytorch import feed_ndarray

    images, _ = make(noisy).run()
    np.testing.assert_array_equal(feed_ndarray(images.as_tensor(), torch.empty(4, 64, 64)), images)
    with pytest.raises(ValueError, match=r"shape \(64, 64\)"):
        feed_ndarray(images[0], torch.empty(4, 64, 64))


@pytest.mark.parametrize(
    ("stream", "expected"),
    [
        (77, (77, 1)),
        (np.uint64(77), (77, 1)),
        (ctypes.c_void_p(77), (77, 1)),
        (SimpleNamespace(ptr=77), (77, 1)),
        (SimpleNamespace(__cuda_stream__=lambda: (0, 77)), (77, 1)),
        (0, ("default", 1)),
        (ctypes.c_void_p(0), ("default", 1)),
        (None, None),
    ],
)
def test_feed_ndarray_takes_streams_and_handles(monkeypatch, stream, expected):
    """PyTorch's streams are mocked, and the target claims to be on GPU 1."""
    import torch

    from dalliance.plugin.pytorch import feed_ndarray

    images, _ = make(noisy).run()
    target, used = torch.empty(4, 64, 64), []
    np.testing.assert_array_equal(feed_ndarray(images, target, stream), images)
    with pytest.raises(TypeError, match="cuda_stream must be"):
        feed_ndarray(images, target, "default")
    monkeypatch.setattr(torch.cuda, "ExternalStream", lambda handle, device: (handle, device))
    monkeypatch.setattr(torch.cuda, "default_stream", lambda device: ("default", device))
    monkeypatch.setattr(torch.cuda, "stream", lambda s: contextlib.nullcontext(used.append(s)))
    on_gpu = SimpleNamespace(is_cuda=True, device=torch.device("cuda:1"), copy_=target.copy_)
    on_gpu.shape, on_gpu.dtype = target.shape, target.dtype
    feed_ndarray(images, on_gpu, stream)
    assert used == [expected]


@pytest.mark.parametrize(
    ("given", "expected"),
    [
        ({}, [1]),
        ({"LOCAL_RANK": "3"}, [3]),
        ({"LOCAL_RANK": "3", "count": 1}, [0]),
        ({"LOCAL_RANK": "3", "reserved": 512}, [0]),
        ({"LOCAL_RANK": "3", "device_id": 2}, [2]),
        ({"current": 3, "device_id": 0}, [3]),
        ({"bound": SimpleNamespace(index=2), "current": 3}, [2]),
        ({"backends": "cpu:gloo,cuda:nccl"}, []),
    ],
)
def test_seeds_travel_through_the_ranks_own_gpu(monkeypatch, given, expected):
    """This is rank 5 of 8 in a mocked NCCL group, on a machine with four GPUs."""
    import torch

    from dalliance.plugin.pytorch import Loader

    selected, used = [], []

    @contextlib.contextmanager
    def device(index):
        selected.append(index)
        yield
        selected.pop()

    def gather(gathered, shards, group):
        used.append(selected.copy())
        gathered[:] = [[shards[0]._replace(shard_id=rank)] for rank in range(8)]

    for module, name, value in [
        (torch.distributed, "is_initialized", True),
        (torch.distributed, "get_world_size", 8),
        (torch.distributed, "get_rank", 5),
        (torch.distributed, "get_backend_config", given.get("backends", "cuda:nccl")),
        (torch.cuda, "current_device", given.get("current", 0)),
        (torch.cuda, "device_count", given.get("count", 4)),
        (torch.cuda, "memory_reserved", given.get("reserved", 0)),
    ]:
        monkeypatch.setattr(module, name, lambda *_, value=value: value)
    monkeypatch.setattr(torch.distributed, "all_gather_object", gather)
    monkeypatch.setattr(torch.cuda, "device", device)
    monkeypatch.delenv("LOCAL_RANK", raising=False)
    if "LOCAL_RANK" in given:
        monkeypatch.setenv("LOCAL_RANK", given["LOCAL_RANK"])
    pipe = make(noisy, device_id=given.get("device_id"), last_batch="pad")
    Loader(pipe, group=SimpleNamespace(bound_device_id=given.get("bound")))
    assert used == [expected]


def test_ranks_take_shards_and_one_seed(tmp_path):
    command = [sys.executable, "-m", "tests.plugin.rank", tmp_path]
    processes = [subprocess.Popen([*command, str(rank)], cwd=ROOT) for rank in range(2)]
    try:
        assert [process.wait(200) for process in processes] == [0, 0]
    finally:
        for process in processes:
            process.kill()
    first, second = (json.loads((tmp_path / f"{rank}.json").read_text()) for rank in range(2))

    from tests.plugin.rank import numbers

    for name in "no seed", "seed + rank", "reader's seed", "iterator":
        assert first[name]["seed"] == second[name]["seed"]
        order_seed = {"order_seed": 40} if name == "reader's seed" else {}
        (alone,) = numbers(batch_size=12, seed=first[name]["seed"], **order_seed).run()
        assert first[name]["values"] == alone.as_array()[0::2].tolist()
        assert second[name]["values"] == alone.as_array()[1::2].tolist()
        assert first[name]["warnings"] == second[name]["warnings"] == (name != "no seed")
    assert first["seed + rank"]["seed"] == 12
    for name in "one shard", "unsharded iterator":
        assert len(first[name]["values"]) == len(second[name]["values"]) == 12
        assert (first[name]["seed"], second[name]["seed"]) == (12, 13)
    for each in first, second:
        assert "num_shards=1" in each["other data"]
        assert "its own shard_id" in each["one shard_id"]
        assert "differ in repeats" in each["other repeats"]
        assert each["early iterator"] == each["iterator"]["values"]
        assert each["after the group"] == list(range(12))
