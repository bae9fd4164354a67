"""Measure the time and memory that opening a large COCO file takes, beside pycocotools.

python -m benchmarks.coco [FILE]

Without a file it writes one of 270 MB. Each figure is from a fresh process. It needs Linux's /proc.
"""

import argparse
import contextlib
import importlib.util
import io
import json
import multiprocessing
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import Any

import numpy as np

from benchmarks.feeding_probes import megabytes
from benchmarks.report import table
from dalliance import Pipeline, fn

_PEER = "pycocotools, `COCO(file)`"
_READERS: dict[str, dict[str, Any]] = {
    "boxes": {},
    "`polygon_masks`": {"polygon_masks": True},
    "`pixelwise_masks`": {"pixelwise_masks": True},
}


def write_annotations(path: Path, pictures: int = 72_000, objects: int = 524_000) -> None:
    """Write a file with the proportions of COCO's training set: 27 vertices to an object."""
    rng = np.random.default_rng(0)
    images = [
        {"id": at, "file_name": f"{at:012}.jpg", "width": 640, "height": 480}
        for at in range(pictures)
    ]
    categories = [{"id": at, "name": f"class {at}"} for at in range(1, 81)]
    with path.open("w") as file:
        file.write(json.dumps({"images": images, "categories": categories})[:-1])
        for at in range(objects):
            points = rng.uniform(0, 480, (rng.integers(6, 49), 2)).round(2)
            entry = {
                "segmentation": [points.ravel().tolist()],
                "area": rng.uniform(0, 9999),
                "iscrowd": 0,
                "image_id": int(rng.integers(pictures)),
                "bbox": np.round([*points.min(axis=0), *np.ptp(points, axis=0)], 2).tolist(),
                "category_id": int(rng.integers(1, 81)),
                "id": at,
            }
            file.write(("," if at else ', "annotations": [') + json.dumps(entry).replace(", ", ","))
        file.write("]}")


def _opening(name: str, path: Path) -> tuple[float, float]:
    """Return the CPU seconds, and the process's peak memory."""
    start = time.process_time()
    if name == _PEER:
        from pycocotools.coco import COCO

        with contextlib.redirect_stdout(io.StringIO()):
            COCO(path)
    else:
        with Pipeline(batch_size=1):
            fn.readers.coco(annotations_file=path, **_READERS[name])
    return time.process_time() - start, megabytes("VmHWM")


def _row(name: str, path: Path) -> list[str]:
    context = multiprocessing.get_context("spawn")
    with ProcessPoolExecutor(1, context, max_tasks_per_child=1) as pool:
        seconds, peak = min(pool.map(_opening, [name] * 3, [path] * 3))
    return [name, f"{seconds:.1f}", f"{peak:,.0f}"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("file", nargs="?", type=Path, help="annotations in COCO's format")
    options = parser.parse_args()
    names = [*_READERS, *([_PEER] if importlib.util.find_spec("pycocotools") else [])]
    with tempfile.TemporaryDirectory() as temporary:
        path = options.file or Path(temporary) / "instances.json"
        if options.file is None:
            write_annotations(path)
        head = [f"a file of {path.stat().st_size / 1e6:.0f} MB", "CPU time, s", "peak memory, MB"]
        print(table(head, [_row(name, path) for name in names]))


if __name__ == "__main__":
    main()
