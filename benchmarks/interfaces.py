"""Races the first recipe as written with `ops` against the same recipe written with `fn`.

python -m benchmarks.interfaces [FOLDER]
"""

import argparse
import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from benchmarks.entrants import ours
from benchmarks.graphs import FIRST_EPOCH, MEAN, SIZE, STD, plain
from benchmarks.report import recipe_table
from benchmarks.timing import OURS, Job, race
from dalliance import fn, ops
from samples.pictures import draw_pictures


def with_classes(files: Sequence[Path]) -> tuple[Any, Any]:
    labels = [index % 10 for index in range(len(files))]
    data, labels = ops.FileReader(files=list(map(str, files)), labels=labels, random_shuffle=True)()
    x = ops.Resize(size=SIZE)(ops.ImageDecoderRandomCrop(**FIRST_EPOCH)(data))
    return ops.CropMirrorNormalize(mean=MEAN, std=STD)(x, mirror=ops.CoinFlip()()), labels


def interface_job(files: Sequence[Path], threads: int) -> Job:
    entrants = {
        OURS: ours(lambda: with_classes(files), threads),
        "the same with fn": ours(lambda: plain(fn, files, **FIRST_EPOCH), threads),
    }
    return Job("the first recipe with ops", entrants, exact=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folder", nargs="?", type=Path, help="JPEGs; by default drawn pictures")
    parser.add_argument("--rounds", type=int, default=5, help="turns for each interface")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as temporary:
        files = sorted((options.folder or draw_pictures(temporary)).rglob("*.[jJ][pP]*[gG]"))
        job = interface_job(files * 20, 1)
        print(recipe_table("1 thread", {job.name: race(job, options.rounds, 0.8)}))


if __name__ == "__main__":
    main()
