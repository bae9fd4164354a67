"""Each reader gives from a server what it gives from a local copy."""

import glob
import os

import numpy as np
import pytest

from dalliance import classes_of, fn
from dalliance.pipeline.sources.storage.files import matches
from dalliance.pipeline.sources.storage.urls import Url
from tests.pipeline.sources.readers import record_files as records
from tests.pipeline.sources.storage.data_sets import (
    content,
    first_outputs,
    write,
)
from tests.pipeline.sources.storage.every_reader import (
    CASES,
    placed,
    write_everything,
)
from tests.running import make

pytestmark = pytest.mark.storage


def history(reader, arguments, root, options):
    """Return two epochs, and the checkpoint after the first."""
    pipe = make(
        lambda: reader(**placed(arguments, root), random_shuffle=True, storage_options=options),
        batch_size=3,
        num_threads=2,
    )
    found = records.epoch(pipe), pipe.checkpoint(), records.epoch(pipe)
    pipe.close()
    return found


def test_batches_order_and_checkpoints_equal_a_local_copys(data, publish):
    write_everything(data)
    remote = publish()
    for case in CASES:
        wanted = history(*case, str(data), None)
        assert len(wanted[0]) > 1
        np.testing.assert_equal(history(*case, *remote), wanted, err_msg=str(case))


def test_wildcards_match_what_they_match_locally(data, publish):
    write(data, dict.fromkeys(["a.x", "._a.x", "b.y", "t/a.x", "t/u/b.x", "t-1/a.x", ".c/a.x"], ""))
    url, options = publish()
    for pattern in "*.x", "*/a.x", "**/*.x", "t/**", "t*/**/[ab].x", ".*/*", "*/*/*":
        local = filter(os.path.isfile, glob.glob(f"{data}/{pattern}", recursive=True))
        wanted = sorted(each.replace(os.sep, "/") for each in local)
        found = matches(Url(f"{url}/{pattern}", options))
        assert [each.replace(url, data.as_posix()) for each in found] == wanted != []


def test_a_listing_goes_on_after_a_thousand_keys(data, on_s3):
    write(data, {f"{k // 1010}/{k}.jpg": "" for k in range(1030)})
    url, options = on_s3()
    files, _ = fn.readers.file(file_root=url, storage_options=options)
    assert np.bincount(classes_of(files).labels).tolist() == [1010, 20]
    assert len(matches(Url(f"{url}/0/*.jpg", options))) == 1010


def test_one_list_may_mix_servers_and_local_files(data, server, on_s3):
    write(data, {f"{k}.jpg": content(k) for k in range(3)})
    url, options = on_s3()
    write(data, {"list.txt": f"{url}/0.jpg 0\n{server.url}/1.jpg?a=b 0\n2.jpg 0"})
    nested = {"s3": options, "http": {"headers": {"X-Name": "value"}}}
    pipe = make(lambda: fn.readers.file(file_list=data / "list.txt", storage_options=nested))
    assert first_outputs(pipe) == [content(k) for k in range(3)]
    assert server.requests[0].headers["X-Name"] == "value"


def test_readers_are_paired_by_stem(data, server):
    write(data, {"x/1.jpg": "1", "x/10.jpg": "10", "y/1_m.png": "m1", "y/10_m.png": "m10"})
    pipe = make(
        lambda: (
            fn.readers.file(file_root=f"{server.url}/y", pair_by_stem=True)[0],
            fn.readers.file(file_root=f"{server.url}/x")[0],
        )
    )
    assert first_outputs(pipe) == [b"m1", b"m10"]


def test_a_root_with_both_splits_is_reported(data, server):
    write(data, {"images/train/a.jpg": "", "images/val/b.jpg": "", "labels/val/b.txt": ""})
    with pytest.warns(UserWarning, match="the training and the validation pictures"):
        fn.readers.yolo(file_root=server.url)


def test_a_local_folder_may_be_given_as_a_url(data):
    write(data, {"a/0.jpg": content(0), "b/1.jpg": content(1), "list.txt": "b/1.jpg 0"})
    folder = make(lambda: fn.readers.file(file_root=data.as_uri()))
    assert first_outputs(folder) == [content(0), content(1)]
    listed = make(lambda: fn.readers.file(file_list=(data / "list.txt").as_uri()))
    assert first_outputs(listed) == [content(1)]


def test_a_file_system_that_blocks_is_read_too():
    import fsspec

    fsspec.filesystem("memory").pipe({f"/set/a/{k}.jpg": content(k) for k in range(5)})
    pipe = make(lambda: fn.readers.file(file_root="memory://set"))
    assert first_outputs(pipe) == [content(k) for k in range(5)]


def test_a_root_that_is_not_there_is_named(publish):
    url, options = publish()
    with pytest.raises((FileNotFoundError, ValueError), match=f"{url}/absent"):
        fn.readers.file(file_root=f"{url}/absent", storage_options=options)
