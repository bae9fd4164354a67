import io
import threading
import traceback

import numpy as np
import pytest
from PIL import Image

from dalliance import fn
from tests.running import make, pictures, run

IMAGES = np.random.default_rng(0).integers(0, 256, (11, 6, 5, 3), np.uint8)
LABELS = np.arange(11) * 3


class Items:
    def __init__(self, load, size=11):
        self.load, self.size = load, size

    def __len__(self):
        return self.size

    def __getitem__(self, index):
        return self.load(index)


def epoch(pipe):
    batches = [[output.as_array() for output in outputs] for outputs in pipe]
    return [np.concatenate(column) for column in zip(*batches, strict=True)]


@pytest.mark.parametrize(
    "data", [(IMAGES, LABELS), list(zip(IMAGES, LABELS.tolist(), strict=True))], ids=type
)
def test_shards_of_a_shuffled_epoch_hold_each_item_once(data):
    def graph():
        return fn.readers.dataset(data, layout="HWC", random_shuffle=True)

    shards = [epoch(make(graph, shard_id=rank, num_shards=2)) for rank in range(2)]
    images, labels = (np.concatenate(parts) for parts in zip(*shards, strict=True))
    assert sorted(labels) == LABELS.tolist() != labels.tolist()
    np.testing.assert_array_equal(images, IMAGES[labels // 3])
    assert [output.layout() for output in make(graph).run()] == ["HWC", ""]


@pytest.mark.parametrize(
    "array",
    [
        IMAGES[::-2],
        IMAGES[:, ::2],
        IMAGES.transpose(0, 3, 1, 2),
        IMAGES.astype(">i4"),
        np.asfortranarray(IMAGES),
        np.broadcast_to(IMAGES[0], IMAGES.shape),
        IMAGES[:, 0, 0, 0],
        IMAGES[:, :0],
        np.frombuffer(bytes(range(45)), np.int32, offset=1),
    ],
)
def test_arrays_of_any_strides_and_byte_order(array):
    np.testing.assert_array_equal(epoch(make(lambda: fn.readers.dataset(array)))[0], array)


def test_a_read_only_memory_map_gives_batches_that_may_be_written(tmp_path):
    np.save(tmp_path / "x.npy", IMAGES)
    mapped = np.load(tmp_path / "x.npy", mmap_mode="r")
    samples = run(lambda: fn.readers.dataset(mapped))
    samples[0][:] = 0
    np.testing.assert_array_equal(samples[1:], IMAGES[1:4])
    np.testing.assert_array_equal(mapped, IMAGES)


def test_rows_are_taken_without_a_python_call_for_each():
    class Counting(np.ndarray):
        calls = 0

        def __getitem__(self, index):
            Counting.calls += 1
            return super().__getitem__(index)

    pipe = make(lambda: fn.readers.dataset(IMAGES.view(Counting)))
    before = Counting.calls
    np.testing.assert_array_equal(epoch(pipe)[0], IMAGES)
    assert Counting.calls == before


@pytest.mark.parametrize(
    "data", [{"x": IMAGES, "y": LABELS}, Items(lambda i: {"x": IMAGES[i], "y": 3 * i})], ids=type
)
def test_dicts_give_dicts_and_keys_give_tuples(data):
    np.testing.assert_array_equal(run(lambda: fn.readers.dataset(data)["y"]), LABELS[:4])
    labels, images = run(lambda: fn.readers.dataset(data, keys=["y", "x"]))
    np.testing.assert_array_equal(labels, LABELS[:4])
    np.testing.assert_array_equal(images, IMAGES[:4])


def test_values_of_every_kind(tmp_path):
    (tmp_path / "file").write_bytes(b"abc")
    encoded = [{"bytes": b"xy", "path": None}, {"bytes": None, "path": str(tmp_path / "file")}]
    data = Items(lambda i: (b"\0" * i, "é", i / 2, i > 0, [[i, 1]], encoded[i]), 2)
    raw, text, real, flag, rows, files = run(lambda: fn.readers.dataset(data))
    assert [each.tobytes() for each in raw + text[:1] + files] == [
        *(b"", b"\0", b"\xc3\xa9", b"xy", b"abc")
    ]
    assert (real[1], flag[1].dtype, rows[1].tolist()) == (0.5, bool, [[1, 1]])
    assert run(lambda: fn.readers.dataset([[1, 2, 3], [4]]))[1].tolist() == [4]


def test_pil_pictures_become_hwc_in_their_own_mode_or_a_given_one():
    photo = Image.fromarray(pictures()[0])
    modes = [photo, photo.convert("L"), photo.quantize(5), photo.convert("RGBA")]
    for found, picture in zip(run(lambda: fn.readers.dataset(modes)), modes, strict=True):
        np.testing.assert_array_equal(found, np.atleast_3d(picture))
    (batch,) = make(lambda: fn.readers.dataset(modes, mode="RGB")).run()
    assert batch.layout() == "HWC"
    np.testing.assert_array_equal(batch.as_array(), [each.convert("RGB") for each in modes])
    (bilevel,) = run(lambda: fn.readers.dataset([photo.convert("1")]))
    assert np.unique(bilevel.view(np.uint8)).tolist() == [0, 1]


def test_items_load_on_the_workers_and_none_early_if_the_structure_is_given():
    threads = set()
    data = Items(lambda i: (threads.add(threading.current_thread()), (i, i))[1])
    epoch(make(lambda: fn.readers.dataset(data, num_outputs=2)))
    assert threads and threading.current_thread() not in threads


@pytest.mark.parametrize("kind", [ValueError, KeyError, FileNotFoundError])
@pytest.mark.parametrize("bad", [0, 5])
def test_errors_keep_their_type_message_and_traceback(kind, bad):
    def my_loader(index):
        if index == bad:
            raise kind("mine")
        return index

    with pytest.raises(kind) as caught:
        epoch(make(lambda: fn.readers.dataset(Items(my_loader))))
    assert type(caught.value) is kind and caught.value.args == ("mine",)
    assert traceback.extract_tb(caught.tb)[-1].name == "my_loader"
    assert "readers.dataset" in " ".join(caught.value.__notes__)


def test_stop_iteration_does_not_pass_for_the_end_of_an_epoch():
    data = Items(lambda i: next(iter([i] * (i < 5))))
    with pytest.raises(RuntimeError, match="StopIteration"):
        epoch(make(lambda: fn.readers.dataset(data)))


def test_pictures_that_do_not_open_or_load_are_skipped():
    file = io.BytesIO()
    Image.fromarray(pictures()[0]).save(file, "PNG")
    files = [b"junk", file.getvalue(), file.getvalue()[:300], *[file.getvalue()] * 3]
    data = Items(lambda i: (Image.open(io.BytesIO(files[i])), i), 6)
    pipe = make(lambda: fn.readers.dataset(data), on_error="skip")
    assert epoch(pipe)[1].tolist() == [1, 3, 4, 5]
    assert sorted(each.path for each in pipe.errors) == [f"item {i} of the Items" for i in (0, 2)]


def test_a_checkpoint_resumes_and_refuses_other_arrays():
    def pipeline(labels, **settings):
        return make(lambda: fn.readers.dataset((IMAGES, labels), random_shuffle=True), **settings)

    pipe = pipeline(LABELS)
    pipe.run()
    state = pipe.checkpoint()
    np.testing.assert_array_equal(
        epoch(pipeline(LABELS.copy(), checkpoint=state))[1], epoch(pipe)[1]
    )
    with pytest.raises(ValueError, match="data set"):
        pipeline(LABELS[::-1], checkpoint=state).run()


@pytest.mark.parametrize(
    ("data", "arguments", "message"),
    [
        (iter([1]), {}, "external_source"),
        ("photos", {}, "no string"),
        ([], {}, "empty"),
        ((IMAGES, LABELS[1:]), {}, "one length"),
        ((IMAGES, LABELS.tolist()), {}, "numpy.asarray"),
        ({"train": [1], "test": [2]}, {}, "splits"),
        (np.array(["a"]), {}, "booleans, integers or floats"),
        (IMAGES, {"layout": "HW"}, "does not fit"),
        (IMAGES, {"num_outputs": 2}, "one output"),
        ([(1, 2)], {"layout": ["", "", ""]}, "one per output"),
        ([(1, 2), (1, 2, 3)], {}, "tuple of 2"),
        ([{"a": 1}], {"keys": ["b"]}, r"not \['a'\]"),
        ([{"a": None}], {}, "keys="),
    ],
)
def test_bad_arguments(data, arguments, message):
    def graph():
        nodes = fn.readers.dataset(data, **arguments)
        return list(nodes.values()) if isinstance(nodes, dict) else nodes

    with pytest.raises((TypeError, ValueError), match=message):
        run(graph)


@pytest.mark.peers
def test_pytorch_data_sets():
    import torch
    from torch.utils.data import Subset, TensorDataset
    from torchvision.datasets import FakeData

    tensors = Subset(TensorDataset(torch.tensor(IMAGES), torch.tensor(LABELS)), [7, 2])
    images, labels = run(lambda: fn.readers.dataset(tensors))
    np.testing.assert_array_equal(images, IMAGES[[7, 2]])
    assert labels == [21, 6]
    fake = FakeData(3, (3, 8, 9))
    expected = [np.asarray(fake[index][0]) for index in range(3)]
    np.testing.assert_array_equal(run(lambda: fn.readers.dataset(fake))[0], expected)
