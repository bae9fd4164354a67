"""The plain recipe on JPEGs of several kinds, beside DALI. The files are made from the folder's."""

import functools
import itertools
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from nvidia import dali
from PIL import Image

from benchmarks.entrants import nvidia, ours
from benchmarks.graphs import FIRST_EPOCH, plain
from benchmarks.timing import BATCH_SIZE, OURS, Job
from dalliance import fn

_LARGE_COUNT = 4
"""The number of large files, and the size of their batches."""
_TILE, _ACROSS, _DOWN = (500, 375), 8, 8
_EPOCH = 5000  # samples, so that epochs' ends are as rare as in training


def write_files(files: Sequence[Path], folder: Path) -> None:
    """Save the photographs as progressive files, as thumbnails, and tiled into large ones."""
    for kind in ("progressive", "small", "large"):
        (folder / kind).mkdir()
    tiles = []
    for number, path in enumerate(files[:256]):
        with Image.open(path) as image:
            image.save(folder / f"progressive/{number}.jpg", progressive=True, quality="keep")
            tiles.append(image.convert("RGB").resize(_TILE))
        tiles[-1].resize((64, 64)).save(folder / f"small/{number}.jpg", quality=90)
    remaining = itertools.cycle(tiles)
    for number in range(_LARGE_COUNT):
        mosaic = Image.new("RGB", (_ACROSS * _TILE[0], _DOWN * _TILE[1]))
        for y, x in itertools.product(range(_DOWN), range(_ACROSS)):
            mosaic.paste(next(remaining), (x * _TILE[0], y * _TILE[1]))
        mosaic.save(folder / f"large/{number}.jpg", quality=90)


def decoding_jobs(files: Sequence[Path], threads: int, scratch: Path) -> list[Job]:
    if not any(scratch.iterdir()):
        write_files(files, scratch)

    def job(name: str, paths: Sequence[Path], size: int = BATCH_SIZE, **decoding: Any) -> Job:
        listed = list(paths) * -(-_EPOCH // len(paths))
        graph = functools.partial(plain, files=listed)
        entrants = {
            OURS: ours(lambda: graph(fn, **decoding), threads, size),
            "DALI": nvidia(lambda: graph(dali.fn), threads, prefetch=True, batch_size=size),
        }
        return Job(name, entrants, batches_checked=4, batch_size=size)

    progressive, small, large = (
        sorted((scratch / kind).iterdir()) for kind in ("progressive", "small", "large")
    )
    return [
        job("photographs, first epoch", files, **FIRST_EPOCH),
        job("photographs, later epochs", files),
        job("progressive", progressive),
        job("64x64, first epoch", small, **FIRST_EPOCH),
        job("12 megapixels, first epoch", large, _LARGE_COUNT, **FIRST_EPOCH),
        job("12 megapixels, later epochs", large, _LARGE_COUNT),
    ]
