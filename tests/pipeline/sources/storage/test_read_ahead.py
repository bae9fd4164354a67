"""How much is requested, and when; and the cache on disk."""

import threading

import pytest

from dalliance import fn
from tests.pipeline.sources.storage.data_sets import (
    content,
    first_outputs,
    write_archives,
    write_numbered,
    write_parquet,
)
from tests.running import make

pytestmark = pytest.mark.storage


def numbered(server, count, settings=(), **arguments):
    files = f"{server.url}/{{0000..{count - 1:04}}}.jpg"
    return make(lambda: fn.readers.file(files=files, **arguments), **dict(settings))


def test_one_worker_has_many_requests_in_flight(data, server):
    write_numbered(data, 80)
    server.gathering = threading.Barrier(60)  # none of these is answered until all have come
    for number in range(20, 80):
        server.faults[f"{number:04}.jpg"] = ["gather"]
    assert first_outputs(numbered(server, 80)) == [content(k) for k in range(80)]
    assert not server.gathering.broken


@pytest.mark.parametrize("early", [0, 10])
def test_reading_ahead_is_bounded_in_bytes(data, server, early):
    write_numbered(data, 100, 1000)
    pipe = numbered(server, 100, {"prefetch_queue_depth": 2}, read_ahead_bytes=1000 * early)
    for step in range(10):
        pipe.run()
        server.wait_for(4 * (step + 3) + early)
        assert len(server.requests) == 4 * (step + 3) + early


def test_a_move_to_another_place_is_followed(data, server):
    write_numbered(data, 40)
    pipe = numbered(server, 40, random_shuffle=True, read_ahead_bytes=3000)
    local = make(lambda: fn.readers.file(files=f"{data}/{{0000..0039}}.jpg", random_shuffle=True))
    for epoch in 3, 0, 7:
        for each in pipe, local:
            each.run()
            each.set_epoch(epoch)
            each.run()
            each.restore(each.checkpoint())
        assert first_outputs(pipe) == first_outputs(local)


def test_neighbouring_records_share_a_request(data, server):
    write_archives(data, [40])
    pipe = make(
        lambda: fn.readers.webdataset(paths=f"{server.url}/00.tar", ext=["jpg", "cls"]),
        batch_size=10,
    )
    server.requests.clear()
    assert first_outputs(pipe) == [content(k) for k in range(40)]
    assert len(server.requests) <= 4 + 3  # and the next epoch's first batches


def tar(server, rank, ranks, **arguments):
    return make(
        lambda: fn.readers.webdataset(
            paths=f"{server.url}/{{00..31}}.tar", ext="jpg", random_shuffle=True, **arguments
        ),
        batch_size=2,
        shard_id=rank,
        num_shards=ranks,
    )


def test_counted_archives_start_at_once_and_each_rank_reads_its_own(data, server):
    write_archives(data, [10] * 32)
    seen = []
    for rank in range(4):
        server.requests.clear()
        pipe = tar(server, rank, 4, samples_per_archive=[10] * 32, interleave=4)
        pipe.build()
        assert not server.requests
        seen += first_outputs(pipe)
        pipe.close()
        assert 8 <= len(server.requests) <= 8 + 2  # the next epoch's start is read ahead
    assert sorted(seen) == sorted(content(k) for k in range(320))


def test_listing_many_remote_archives_is_warned_of(data, server):
    write_archives(data, [1] * 32)
    with pytest.warns(UserWarning, match="all 32 archives .* give samples_per_archive"):
        tar(server, 0, 1)


def test_archives_are_kept_between_the_turns_of_many_lanes(data, server):
    write_archives(data, [8] * 32)
    pipe = tar(server, 0, 1, samples_per_archive=[8] * 32, interleave=16, read_ahead_bytes=0)
    assert len(set(first_outputs(pipe))) == 256
    assert len(server.requests) <= 32 + 6  # and the next epoch's first batches


@pytest.mark.parametrize(("interleave", "next_epoch"), [(None, 0), (8, 3)])
def test_a_shuffled_epoch_requests_each_row_group_once(data, server, interleave, next_epoch):
    write_parquet(data / "a.parquet", range(240), 10)  # no group lies across two lanes
    arguments = {"random_shuffle": True, "interleave": interleave, "read_ahead_bytes": 0}
    url = f"{server.url}/a.parquet"
    pipe = make(lambda: fn.readers.parquet(path=url, columns="image", **arguments), batch_size=1)
    server.requests.clear()
    assert len(set(first_outputs(pipe))) == 240
    assert 24 <= len(server.requests) <= 24 + next_epoch


def test_indexed_archives_are_read_by_the_sample(data, server):
    write_archives(data, [4] * 32, 100_000)
    pipe = tar(server, 1, 4, index_paths=f"{server.url}/{{00..31}}.idx")
    assert sum(request.size for request in server.requests) < 32 * 400_000 / 6
    server.requests.clear()
    assert len(first_outputs(pipe)) == 32
    assert sum(request.size for request in server.requests) <= (32 + 8) * 100_000


def test_ranks_share_a_cache_and_a_damaged_entry_is_read_again(data, server, tmp_path):
    write_numbered(data, 16)
    cache = {"cache_dir": tmp_path / "cache", "cache_bytes": 1 << 20}
    ranks = [numbered(server, 16, shard_id=rank, num_shards=2, **cache) for rank in (0, 1)]
    for pipe in ranks:
        first_outputs(pipe)
    for pipe in ranks:
        pipe.close()
    entry = max((tmp_path / "cache").iterdir(), key=lambda path: path.suffix == "")
    entry.write_bytes(entry.read_bytes()[:100])
    server.requests.clear()
    pipe = numbered(server, 16, random_shuffle=True, **cache)
    assert sorted(first_outputs(pipe)) == sorted(content(k) for k in range(16))
    assert len(server.requests) == 1
