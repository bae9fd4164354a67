"""Each reader gives from a server what it gives from a local copy."""

import glob
import io
import json
import os
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from dalliance import classes_of, fn, tfrecord
from dalliance.pipeline.sources.storage.files import matches
from dalliance.pipeline.sources.storage.urls import Url
from tests.pipeline.sources.readers import record_files as records
from tests.pipeline.sources.storage.data_sets import (
    content,
    first_outputs,
    write,
    write_archives,
    write_parquet,
)
from tests.running import make

pytestmark = pytest.mark.storage
ESCAPED = "b/a b#%20?.jpg" if os.name == "posix" else "b/a b#%20.jpg"  # Windows allows no "?"
NAMES = ["b/z.jpg", "b/a/1.jpg", ESCAPED, "a/é.jpg", "a-1/0.jpg", "a/2.png", "d/3.jpg"]


def write_everything(data):
    write(data / "classes", {name: content(k) for k, name in enumerate(NAMES)})
    write(data / "classes", {"a/.hidden.jpg": "", ".git/x.jpg": "", "a/notes.txt": ""})
    (data / "classes/c").mkdir()
    write(data, {"classes/list.txt": "".join(f"./{name} {len(name)}\n" for name in NAMES)})
    write(data, {f"loose/{k}.jpg": content(k) for k in range(8, 13)})
    write(data, {"arrays/list.txt": "3.npy\n0.npy\n1.npy"})
    picture = io.BytesIO()
    Image.new("RGB", (50, 20)).save(picture, "JPEG")
    for k in range(5):
        np.save(data / f"arrays/{k}.npy", np.arange(12.0).reshape(3, 4) + k)
        write(data, {f"yolo/images/{k}.jpg": picture.getvalue() + content(k)})
    write(data / "yolo/labels", {"0.txt": "1 .5 .5 .2 .2", "1.TXT": "2 .4 .5 .2 .2", "3.txt": ""})
    document = {
        "images": [{"id": k, "file_name": f"images/{k}.jpg"} for k in range(5)],
        "annotations": [
            {"id": k, "image_id": k, "category_id": 4, "bbox": [k, 5, 9, 9]} for k in range(4)
        ],
        "categories": [{"id": 4, "name": "cat"}],
    }
    write(data, {"yolo/coco.json": json.dumps(document)})
    write_archives(data, [4, 4, 3])
    for part in 0, 1:
        write_parquet(data / f"rows/{part}.parquet", range(9 * part, 9 * part + 9), 2)
        samples = [(content(k + 9 * part, 100 + k), k) for k in range(4)]
        frames = [records.tf_frame(records.example(x=x, y=[y])) for x, y in samples]
        records.write_frames(data / f"tf{part}.tfrecord", frames)
        records.write_frames(data / f"mx{part}.rec", [records.mx_frame(*each) for each in samples])
    records.write_lmdb(data / "db", [records.datum(content(k, 3000 * k + 1), k) for k in range(6)])


def tf(**arguments):
    features = {
        "x": tfrecord.FixedLenFeature((), tfrecord.string, ""),
        "y": tfrecord.FixedLenFeature([1], tfrecord.int64, -1),
    }
    return tuple(fn.readers.tfrecord(features=features, **arguments).values())


TAR = {"paths": "@/{00..02}.tar", "ext": ["jpg", "cls"], "label_ext": "cls"}
ROWS = {"columns": ["image", "label", "objects.bbox"]}
CASES = [
    (fn.readers.file, {"file_root": "@/classes"}),
    (fn.readers.file, {"file_root": "@/loose/"}),
    (fn.readers.file, {"file_list": "@/classes/list.txt"}),
    (fn.readers.file, {"files": "@/loose/{8..12}.jpg"}),
    (fn.readers.file, {"files": NAMES, "file_root": "@/classes"}),
    (fn.readers.file, {"files": list(map(Path, NAMES)), "file_root": "@/classes"}),
    (fn.readers.numpy, {"file_root": "@/arrays"}),
    (fn.readers.numpy, {"file_list": "@/arrays/list.txt", "roi_start": [1, 2]}),
    (fn.readers.coco, {"annotations_file": "@/yolo/coco.json", "ratio": True}),
    (fn.readers.yolo, {"file_root": "@/yolo/images"}),
    (fn.readers.yolo, {"file_root": "@/yolo/images", "label_root": "@/yolo/labels"}),
    (fn.readers.yolo, {"file_root": "@/yolo/images", "skip_empty": True}),
    (fn.readers.webdataset, TAR),
    (fn.readers.webdataset, TAR | {"index_paths": "@/{00..02}.idx"}),
    (fn.readers.webdataset, TAR | {"samples_per_archive": 4, "interleave": 2}),
    (tf, {"path": "@/tf{0..1}.tfrecord"}),
    (tf, {"path": "@/tf{0..1}.tfrecord", "index_path": "@/tf{0..1}.idx"}),
    (fn.readers.mxnet, {"path": "@/mx{0..1}.rec"}),
    (fn.readers.mxnet, {"path": "@/mx{0..1}.rec", "index_path": "@/mx{0..1}.idx"}),
    (fn.readers.caffe, {"path": "@/db"}),
    (fn.readers.parquet, ROWS | {"path": "@/rows/*.parquet"}),
    (fn.readers.parquet, ROWS | {"path": "@/rows/{0..1}.parquet", "interleave": 2}),
]  # fmt: skip


def history(reader, arguments, root, options):
    """Return two epochs, and the checkpoint after the first."""
    placed = {k: v.replace("@", root) if isinstance(v, str) else v for k, v in arguments.items()}
    pipe = make(
        lambda: reader(**placed, random_shuffle=True, storage_options=options),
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
        wanted = sorted(filter(os.path.isfile, glob.glob(f"{data}/{pattern}", recursive=True)))
        found = matches(Url(f"{url}/{pattern}", options))
        assert [each.replace(url, str(data)) for each in found] == wanted != []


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
