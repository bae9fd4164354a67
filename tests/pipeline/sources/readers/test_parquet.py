import functools
import hashlib
import io
import sys
import weakref

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from PIL import Image

from dalliance import BadFileError, fn
from dalliance.pipeline.operators.errors import BadSample
from dalliance.pipeline.operators.keys import derive_key
from dalliance.pipeline.sources.readers.parquet_file import ParquetFile
from tests.running import make, pictures


def write(path, rows=4, options=None, **columns):
    pq.write_table(pa.table(columns), path, row_group_size=rows, **options or {})
    return path


def reading(path, columns, settings=None, **arguments):
    graph = functools.partial(fn.readers.parquet, path=path, columns=columns, **arguments)
    return make(graph, **settings or {})


def read(pipe):
    """Return the samples of an epoch, a list for each output."""
    return [[x.at(k) for x in output for k in range(len(x))] for output in zip(*pipe, strict=True)]


def numbers(pipe):
    return [int(x) for x in read(pipe)[0]]


def encoded(picture):
    Image.fromarray(picture).save(stream := io.BytesIO(), "png")
    return stream.getvalue()


@pytest.fixture
def shards(tmp_path):
    """The numbers up to 100, in 16 row groups of 7 rows or fewer, and a file without rows."""
    for k, (start, stop) in enumerate([(0, 30), (30, 30), (30, 59), (59, 100)]):
        write(tmp_path / f"train-{k}.parquet", 7, n=np.arange(start, stop))
    write(tmp_path / "test-0.parquet", n=[-1])
    return str(tmp_path / "train-*.parquet")


def test_matches_in_several_folders_have_one_order_on_every_system(tmp_path):
    for number, folder in enumerate(["a-", "a", "a1", "aa"]):  # "/" sorts before digits, "\" after
        (tmp_path / folder).mkdir()
        write(tmp_path / folder / "0.parquet", n=[number])
    assert numbers(reading(tmp_path / "*" / "0.parquet", "n")) == [0, 1, 2, 3]


@pytest.mark.parametrize("objects_first", [False, True])
def test_pictures_and_objects(tmp_path, objects_first):
    boxes = [[[1.0 + k, 2, 3, 4]] * (k % 3) for k in range(5)]
    objects = [{"name": ["a"] * len(b), "bbox": b, "category": [7] * len(b)} for b in boxes]
    if objects_first:
        objects = [[{"name": "a", "bbox": box, "category": 7} for box in b] for b in boxes]
    images = [{"path": "a.png", "bytes": encoded(picture)} for picture in pictures()]
    path = write(tmp_path / "a.parquet", 2, objects=objects, image=images, label=range(5))

    def graph():
        columns = ["image", "label", "objects.bbox", "objects.category"]
        files, labels, boxes, classes = fn.readers.parquet(path=path, columns=columns)
        boxes = fn.as_boxes(boxes, classes, format="xywh", relative=False)
        return fn.decoders.image(files), labels, *boxes

    images, labels, found, classes = read(make(graph, num_threads=2))
    for k, picture in enumerate(pictures()):
        np.testing.assert_array_equal(images[k], picture, strict=True)
        np.testing.assert_array_equal(labels[k], np.int64(k), strict=True)
        assert (found[k].shape, found[k].tolist()) == ((k % 3, 4), boxes[k])
        assert classes[k].tolist() == [7] * (k % 3)


@pytest.mark.parametrize(
    ("kind", "values", "dtype"),
    [
        (pa.bool_(), [True, False], "?"),
        (pa.uint64(), [2**64 - 1, 0], "u8"),
        (pa.float32(), [0.5, -2], "f4"),
        (pa.string(), ["né", ""], "u1"),
        (pa.large_binary(), [b"", b""], "u1"),
        (pa.binary(2), [b"ab", b"cd"], "u1"),
        (pa.dictionary(pa.int8(), pa.string()), ["cat", "dog"], "u1"),
        (pa.large_list(pa.int16()), [[], [1, 2]], "i2"),
        (pa.list_(pa.list_(pa.uint8(), 2)), [[[1, 2]], [[3, 4], [5, 6]]], "u1"),
    ],
    ids=str,
)
def test_types(tmp_path, kind, values, dtype):
    values = values * 150  # which is more than one piece
    path = write(tmp_path / "a", 300, a=range(300), **{"a.b": pa.array(values, kind)})
    for found, value in zip(*read(reading(path, "a.b", {"batch_size": 99})), values, strict=True):
        value = value.encode() if isinstance(value, str) else value
        expected = np.array(list(value) if isinstance(value, bytes) else value, dtype)
        np.testing.assert_array_equal(found, expected, strict=True)


def permute(place, n, key):
    """As docs/streams.md has it."""

    def splitmix(key, index):
        z = (key + (index + 1) * 0x9E3779B97F4A7C15) % 2**64
        for shift, factor in (30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB):
            z = (z ^ z >> shift) * factor % 2**64
        return z ^ z >> 31

    for round_key in (splitmix(key, number) for number in range(64)):
        partner = (round_key - place) % n
        place = partner if splitmix(round_key, max(place, partner)) >> 63 else place
    return place


def test_the_shuffled_order_is_the_manuals(shards):
    def shuffled(values, key):
        return [values[permute(place, len(values), key)] for place in range(len(values))]

    def key(epoch, name):
        return derive_key(derive_key(1, epoch, name), 0, "")

    files = range(30), range(30, 59), range(59, 100)
    groups = [file[start : start + 7] for file in files for start in range(0, len(file), 7)]
    pipe = reading(shards, "n", {"num_threads": 2}, random_shuffle=True, interleave=3)
    for epoch in range(2):
        order = shuffled(range(16), key(epoch, "archives"))
        row = [n for k in order for n in shuffled(groups[k], key(epoch, f"archive {k}"))]
        lanes = row[:34], row[34:67], row[67:]
        expected = [lanes[position % 3][position // 3] for position in range(100)]
        assert numbers(pipe) == expected and sorted(expected) == list(range(100))
    in_memory = reading(shards, "n", random_shuffle=True)
    assert numbers(in_memory) == shuffled(range(100), derive_key(1, 0, ""))
    assert numbers(reading(shards.replace("*", "{0..3}"), "n")) == list(range(100))


@pytest.mark.parametrize("ranks", [1, 2])
def test_a_rank_reads_its_own_groups_once_and_keeps_few(shards, monkeypatch, ranks):
    original, alive, counts = ParquetFile.read, weakref.WeakSet(), []

    def counted(*arguments):
        alive.add(group := original(*arguments))
        counts.append(len(alive))
        return group

    monkeypatch.setattr(ParquetFile, "read", counted)
    settings = {"prefetch_queue_depth": 1, "batch_size": 2, "num_shards": ranks}
    pipe = reading(shards, "n", settings, random_shuffle=True, interleave=2)
    assert len(numbers(pipe)) == 100 // ranks
    pipe.close()
    # Two lanes share a group, the groups differ in size, and the next epoch has begun.
    assert 16 // ranks <= len(counts) <= 16 // ranks + 3 and max(counts) <= 4


def test_shards_and_checkpoints_keep_the_order(shards, tmp_path):
    def shuffled(groups=2, path=shards, **settings):
        return reading(path, "n", settings, random_shuffle=True, interleave=groups)

    whole, first = numbers(shuffled()), shuffled()
    first.run()
    moved = tmp_path.rename(f"{tmp_path}-moved") / "train-*.parquet"
    for rank in range(2):
        shard = {"shard_id": rank, "num_shards": 2, "checkpoint": first.checkpoint()}
        assert numbers(shuffled(2, moved, batch_size=3, **shard)) == whole[4 + rank :: 2]
    with pytest.raises(ValueError, match="another pipeline"):
        shuffled(4, moved, checkpoint=first.checkpoint()).run()
    with pytest.raises(ValueError, match="interleave=16"):
        shuffled(2, moved, sample_weights=np.ones(100)).run()
    with pytest.raises(ValueError, match="interleave=16"):
        reading(moved, "n", {"sample_weights": np.ones(100)}, interleave=2).run()
    in_order = reading(moved, "n", {"num_shards": 2}, interleave=2)
    assert numbers(in_order) == list(range(0, 100, 2))
    assert set(numbers(shuffled(16, moved, sample_weights=np.arange(100) == 42))) == {42}


@pytest.mark.parametrize(
    ("values", "reason"),
    [
        ([1, 2, None, 4], "is null"),
        ([[[1]], [], [[2], [None]], [[3]]], "holds a null"),
        ([[[1]], [], [[2], [3, 4]], [[3]]], "lists of 1 and of 2 values"),
        ([{"bytes": b, "path": "a"} for b in (b"a", b"b", None, b"c")], "not only its path"),
    ],
)
def test_a_bad_row_is_a_bad_file(tmp_path, values, reason):
    path = write(tmp_path / "a", n=range(4), x=values)
    with pytest.raises(BadFileError, match=f"row 2.*{reason}"):
        read(reading(path, ["n", "x"]))
    assert numbers(reading(path, ["n", "x"], {"on_error": "skip"})) == [0, 1, 3]


def test_damage_costs_one_row_group(tmp_path):
    values = [b"row %02d" % k for k in range(12)]
    options = {"write_page_checksum": True, "compression": "none", "write_statistics": False}
    path = write(tmp_path / "a", 4, options, n=range(12), x=values)
    path.write_bytes(path.read_bytes().replace(b"row 05", b"row 99"))
    pipe = reading(path, ["n", "x"], {"on_error": "skip"})
    assert numbers(pipe) == [0, 1, 2, 3, 8, 9, 10, 11]
    assert [error.path for error in pipe.errors] == [f"{path}, row {k}" for k in range(4, 8)]
    assert "row group 1 cannot be read" in pipe.errors[0].reason


def test_any_damage_to_the_footer_is_harmless_or_names_the_file(tmp_path):
    path = write(tmp_path / "a", 4, {"store_schema": False}, n=range(4), x=[[[1.0, 2]]] * 4)
    whole, rng, errors = path.read_bytes(), np.random.default_rng(0), 0
    for place in range(len(whole) - 8 - pq.read_metadata(path).serialized_size, len(whole), 2):
        path.write_bytes(whole[:place] + rng.bytes(1) + whole[place + 1 :])
        try:
            ParquetFile(str(path), ["n", "x"]).read(0)
        except BadSample:  # which the pipeline turns into an error with the path
            errors += 1
        except ValueError as error:
            errors += 1
            assert str(path) in str(error)
    assert errors > 50


@pytest.mark.parametrize(
    ("path", "columns", "message"),
    [
        ("a", "label", r"choose among \['n', 'o', 'day'\]"),
        ("a", "o", r"choose among \['o.names'\]"),
        ("a", "n.x", "no column 'n.x'"),
        ("a", "o.names", "lists of string"),
        ("a", "day", "holds date32"),
        ("a", [], "give 1 to"),
        ("a", [0], "list of names"),
        ("[ab]", "n", "holds int64 in .*a, but float64 in .*b"),
        ("cut", "n", "cut is not a whole Parquet file"),
        ("none", "n", "have no rows"),
        ("missing", "n", "no file at"),
        ("", "n", "is a folder"),
    ],
)
def test_mistakes_are_named_when_the_graph_is_built(tmp_path, path, columns, message):
    write(tmp_path / "a", n=[1], o=[{"names": ["x"]}], day=pa.array([1], pa.date32()))
    write(tmp_path / "b", n=[1.5])
    write(tmp_path / "none", n=np.arange(0))
    (tmp_path / "cut").write_bytes((tmp_path / "a").read_bytes()[:-9])
    with pytest.raises((ValueError, TypeError, FileNotFoundError), match=message):
        reading(tmp_path / path, columns)


def test_the_error_names_the_extra(monkeypatch):
    monkeypatch.setitem(sys.modules, ParquetFile.__module__, None)
    with pytest.raises(ImportError, match=r"dalliance\[parquet\]"):
        reading("a", "n")


@pytest.mark.storage
def test_urls_give_what_local_files_give(shards, tmp_path):
    from tests.pipeline.sources.storage.servers import FaultyServer

    for k in range(4):  # with a dictionary page, and a column that is not read
        n = pq.read_table(tmp_path / f"train-{k}.parquet")["n"]
        unread = [np.random.default_rng(row).bytes(9000) for row in range(len(n))]
        write(tmp_path / f"train-{k}.parquet", 7, n=n, x=pa.array(unread, pa.binary()), m=n)
    server, order = FaultyServer(tmp_path), {"random_shuffle": True, "interleave": 2}
    try:
        url = f"{server.url}/train-{{0..3}}.parquet?signature=secret"
        local = reading(shards, ["n", "m"], **order)
        remote, broken = (reading(url, ["n", "m"], {"on_error": "skip"}, **order) for _ in "ab")
        server.requests.clear()
        np.testing.assert_array_equal(read(remote), read(local))
        assert remote.checkpoint() == local.checkpoint()
        remote.close()
        assert sum(request.size for request in server.requests) < 16 * 1000
        (tmp_path / "train-0.parquet").unlink()
        assert sorted(numbers(broken)) == list(range(30, 100))
        assert "No such file" in broken.errors[0].reason and "secret" not in str(broken.errors)
        broken.close()
    finally:
        server.stop()


@pytest.mark.peers
def test_a_file_that_hugging_face_wrote(tmp_path, monkeypatch):
    for name in "HF_DATASETS_OFFLINE", "HF_HUB_OFFLINE":
        monkeypatch.setenv(name, "1")
    import datasets

    grids = np.arange(30, dtype=np.float32).reshape(5, 2, 3)
    features = {
        "image": datasets.Image(),
        "label": datasets.ClassLabel(names=["cat", "dog"]),
        "grid": datasets.Array2D((2, 3), "float32"),
    }
    columns = {"image": list(map(Image.fromarray, pictures())), "label": [1, 0, 0, 1, 1]}
    table = datasets.Dataset.from_dict(columns | {"grid": grids}, datasets.Features(features))
    table.to_parquet(tmp_path / "a.parquet", batch_size=2)
    files, labels, found = read(reading(tmp_path / "a.parquet", list(features)))
    for file, picture in zip(files, pictures(), strict=True):
        np.testing.assert_array_equal(Image.open(io.BytesIO(file)), picture)
    assert list(map(int, labels)) == columns["label"]
    np.testing.assert_array_equal(found, grids, strict=True)


@pytest.mark.peers
def test_a_row_group_over_two_gigabytes(tmp_path):
    """Its rows are mostly zeros, so the file is small. The test needs 3 GB of memory."""
    zeros, count = bytes(1 << 22), 520
    last = pa.array([{"bytes": b"last" + zeros, "path": None}])
    images = pa.chunked_array([pa.array([{"bytes": zeros, "path": None}])] * (count - 1) + [last])
    options = {"use_dictionary": False, "write_statistics": False, "compression": "lz4"}
    path = write(tmp_path / "a", count, options, image=images)
    assert pq.read_metadata(path).row_group(0).total_byte_size > 2**31
    digest = hashlib.md5(reading(path, "image").replay(0, count - 1).outputs[0])
    assert digest.digest() == hashlib.md5(b"last" + zeros).digest()
