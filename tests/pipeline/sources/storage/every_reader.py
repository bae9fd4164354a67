"""A data set for every reader of files, and the calls that read them."""

import io
import json
import os
from pathlib import Path

import numpy as np
from PIL import Image

from dalliance import fn, tfrecord
from tests.pipeline.sources.readers import record_files as records
from tests.pipeline.sources.storage.data_sets import (
    content,
    write,
    write_archives,
    write_parquet,
)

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


def placed(arguments, root):
    return {k: v.replace("@", root) if isinstance(v, str) else v for k, v in arguments.items()}
