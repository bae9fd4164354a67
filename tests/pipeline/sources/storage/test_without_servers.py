"""URLs as text, the order of counted archives, and the bound of the disk cache."""

import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest

from dalliance import BadFileError, Pipeline, fn
from dalliance.pipeline.sources.storage.disk_cache import DiskCache
from dalliance.pipeline.sources.storage.urls import Url, join, located, parent
from tests.pipeline.sources.storage.data_sets import content, write_archives
from tests.running import make


def test_a_url_shows_no_credential_and_passes_them_on():
    root = Url("https://me:p@ss@host/a%20b?sig=x/y", {})
    file = join(root, "./c/../d#1.jpg")
    assert (str(root), repr(file)) == ("https://host/a%20b", "'https://host/a%20b/d%231.jpg'")
    assert file.full == "https://me:p@ss@host/a%20b/d%231.jpg?sig=x/y"
    assert parent(file).full == root.full
    assert join(Url("s3://bucket", {}), "a b?.jpg").full == "s3://bucket/a b?.jpg"
    assert not any(isinstance(located(path, {}), Url) for path in ("C://a", "a/b://c", "s3:/a"))


def test_a_password_that_was_not_escaped_is_not_shown():
    for password in "a/b", "a?b=c", "a+b/c=":
        assert Url(f"https://me:{password}@host/x.jpg?sig=1", {}) == "https://host/x.jpg"
    for plain in "http://host:80/a@2x.jpg", "http://[::1]:80/a@2x.jpg", "s3://bucket/a:b@2x.jpg":
        assert Url(plain, {}) == plain


def test_a_question_mark_in_a_key_is_shown_unless_it_starts_parameters():
    assert Url("s3://bucket/train-?.parquet", {}) == "s3://bucket/train-?.parquet"
    assert Url("az://container/a.jpg?sig=hunter2", {}) == "az://container/a.jpg"


SIGNED = "http://127.0.0.1:1/a.jpg?sig=hunter2"


@pytest.mark.parametrize(
    ("graph", "message"),
    [
        (lambda: fn.readers.file(files=[Path(SIGNED)]), "not as a Path"),
        (lambda: fn.readers.file(file_root=Path(SIGNED)), "not as a Path"),
        (lambda: fn.readers.parquet(path=f"simplecache::{SIGNED}", columns="x"), "give cache_dir"),
        (lambda: fn.readers.webdataset(paths=f"pipe:curl {SIGNED}", ext="jpg"), "the URL alone"),
        (lambda: fn.io.file.read(np.frombuffer(SIGNED.encode(), np.uint8)), "only readers take"),
    ],
)
def test_a_url_is_not_taken_for_a_local_path(graph, message):
    with pytest.raises(ValueError, match=message) as caught:
        make(graph).run()
    assert "hunter2" not in str(caught.value)


@pytest.mark.parametrize(
    "arguments",
    [
        {"files": ["a.jpg", SIGNED]},
        {"files": np.array([SIGNED])},
        {"file_root": "http://me:hunter2@127.0.0.1:1"},
        {"storage_options": {"s3": {"anon": False, "secret": "hunter2"}}},
        {"storage_options": {"headers": {"Authorization": "hunter2"}}},
        {"storage_options": {"endpoint_url": "http://me:hunter2@127.0.0.1:1"}},
    ],
)
def test_a_credential_is_not_serialized(arguments):
    pipe = make(lambda: fn.readers.file(**{"files": ["a.jpg"]} | arguments))
    with pytest.raises(ValueError, match=f"since {next(iter(arguments))} may hold a credential"):
        pipe.serialize()


def test_public_options_are_serialized():
    options = {"s3": {"anon": True, "client_kwargs": {"endpoint_url": "http://127.0.0.1:1"}}}
    document = make(lambda: fn.readers.file(files="s3://b/a", storage_options=options)).serialize()
    assert b"http://127.0.0.1:1" in document
    assert Pipeline.deserialize(document).serialize() == document


def test_a_missing_extra_is_named(monkeypatch):
    monkeypatch.setitem(sys.modules, "dalliance.pipeline.sources.storage.fsspec_client", None)
    with pytest.raises(ImportError, match=r"pip install 'dalliance\[storage\]'"):
        fn.readers.file(file_root="absent://bucket")


def counted(data, counts, settings=(), **arguments):
    paths = f"{data}/{{00..{len(counts) - 1:02}}}.tar"
    arguments = {"samples_per_archive": counts, "ext": "cls", "label_ext": "cls"} | arguments
    return make(lambda: fn.readers.webdataset(paths=paths, **arguments), **dict(settings))


def labels(pipe):
    return [label for (batch,) in pipe for label in batch.as_array().ravel().tolist()]


def test_counted_archives_are_interleaved(data):
    write_archives(data, [3, 3, 3, 2])
    pipe = counted(data, [3, 3, 3, 2], interleave=2, samples_per_archive=3)
    assert labels(pipe) == [0, 6, 1, 7, 2, 8, 3, 9, 4, 10, 5]


def test_shuffled_archives_give_each_sample_once_in_one_order_for_all_ranks(data):
    counts = [7, 1, 12, 5, 9, 6, 3]
    write_archives(data, counts)
    arguments = {"interleave": 4, "random_shuffle": True}
    pipe = counted(data, counts, **arguments)
    first, second = labels(pipe), labels(pipe)
    assert sorted(first) == sorted(second) == list(range(43))
    assert first != second
    for rank in 0, 1:
        shard = {"shard_id": rank, "num_shards": 2, "last_batch": "partial", "batch_size": 3}
        assert labels(counted(data, counts, shard, **arguments)) == first[rank::2]
    with pytest.warns(UserWarning, match="no multiple of the 3 ranks"):
        counted(data, counts, {"num_shards": 3}, **arguments).build()


def test_mistakes_with_counted_archives_are_named(data):
    write_archives(data, [4, 5])
    with pytest.raises(ValueError, match=r"01\.tar has 5 samples, but samples_per_archive .* 4"):
        labels(counted(data, [4, 4]))
    with pytest.raises(ValueError, match="2 paths but 3 numbers"):
        counted(data, [4, 5], samples_per_archive=[1, 2, 3])
    with pytest.raises(ValueError, match="positive integer"):
        counted(data, [4, 0])
    with pytest.raises(ValueError, match="sample_weights draws from all archives"):
        counted(data, [4, 5], {"sample_weights": [1] * 9}).build()
    (data / "01.tar").write_bytes((data / "01.tar").read_bytes()[:2000])
    with pytest.raises(BadFileError, match=r"01\.tar is truncated"):
        labels(counted(data, [4, 5]))


def test_a_shared_cache_keeps_its_bound_and_other_peoples_files(tmp_path):
    (tmp_path / "notes.txt").write_bytes(bytes(50_000))
    url = Url("s3://bucket/key", {})

    def fill(rank):
        cache = DiskCache(tmp_path, 40_000)
        for number in range(rank, 600, 3):
            cache.put(url, number, 300, memoryview(content(number)))
        cache.put(url, 0, -1, memoryview(bytes(40_000)))
        return cache

    with ThreadPoolExecutor(3) as threads:
        cache, *_ = threads.map(fill, range(3))
    assert 30_000 < sum(path.stat().st_size for path in tmp_path.glob("dalliance-*")) <= 40_000
    assert (tmp_path / "notes.txt").exists()
    kept = {number: data for number in range(600) if (data := cache.get(url, number, 300))}
    assert all(data == content(number) for number, data in kept.items())
    assert max(kept) >= 597
    elsewhere = Url("s3://bucket/key", {"endpoint_url": "http://127.0.0.1:1"})
    assert cache.get(elsewhere, max(kept), 300) is None
