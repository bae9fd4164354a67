"""Races dalliance against FFCV and PyTorch's DataLoader on all cores, on the same pictures.

    python -m benchmarks.ffcv_loader FOLDER

It needs Linux, torchvision and FFCV, whose install is in docs/benchmarks.md.
"""

import multiprocessing
import os
import sys
import tempfile
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import torch
from PIL import Image
from torchvision import io
from torchvision.transforms import v2

from benchmarks import report
from benchmarks.compare import _COMMON
from benchmarks.entrants import Start, data_loader, ours
from benchmarks.graphs import FIRST_EPOCH, MEAN, SIZE, STD, cropped, plain
from benchmarks.photographs import chosen_files, command_line, positive
from benchmarks.timing import BATCH_SIZE, OURS, Entrant, Job, race
from dalliance import fn

try:
    import ffcv
    from ffcv import fields, transforms
    from ffcv.fields import decoders, rgb_image
except ModuleNotFoundError as error:
    sys.exit(f"{error}. docs/benchmarks.md tells how to install FFCV.")

_QUALITY = 90
_EPOCH = 100_000
"""The pictures repeat to fill an epoch, so that epochs' ends are as rare as in training."""


def _shrink(files: Sequence[Path], side: int) -> list[Any]:
    return [rgb_image.resizer(np.array(Image.open(path).convert("RGB")), side) for path in files]


def _write_files(pictures: Sequence[Any], folder: Path) -> list[Path]:
    """FFCV's own encoder writes the plain files, so they hold the same bytes as its pack."""
    folder.mkdir()
    paths = [folder / f"{at}.jpg" for at in range(len(pictures))]
    for picture, path in zip(pictures, paths, strict=True):
        path.write_bytes(rgb_image.encode_jpeg(picture, _QUALITY))
    return paths


def _write_pack(pictures: Sequence[Any], path: Path, mode: str) -> Path:
    image = fields.RGBImageField(write_mode=mode, jpeg_quality=_QUALITY)
    writer = ffcv.DatasetWriter(str(path), {"x": image, "label": fields.IntField()}, num_workers=1)
    writer.from_indexed_dataset([(picture, at % 10) for at, picture in enumerate(pictures)])
    return path


def _ffcv(pack: Path, count: int, threads: int, normalise: bool) -> Start:
    def start() -> Entrant:
        steps = [decoders.RandomResizedCropRGBImageDecoder(SIZE), transforms.RandomHorizontalFlip()]
        if normalise:
            steps.append(transforms.NormalizeImage(np.array(MEAN), np.array(STD), np.float32))
        loader = ffcv.Loader(
            str(pack),
            BATCH_SIZE,
            num_workers=threads,
            order=ffcv.loader.OrderOption.RANDOM,
            seed=1,
            indices=np.arange(_EPOCH, dtype=np.uint64) % count,
            pipelines={"x": [*steps, transforms.ToTensor()], "label": [decoders.IntDecoder()]},
        )
        batches = _endless(loader)
        # FFCV leaves the channels last, and reuses its buffers. One batch waits outside its queue.
        order = (0, 3, 1, 2) if normalise else (0, 1, 2, 3)
        ahead = loader.batches_ahead + 1
        return Entrant(lambda: next(batches)[0], ahead, lambda x: x.numpy().transpose(order).copy())

    return start


def _endless(loader: Any) -> Iterator[Any]:
    while True:
        yield from loader


def _torchvision(read: Callable[[Any], Any], normalise: bool) -> Callable[[Any], Any]:
    last = [v2.ToDtype(torch.float32), v2.Normalize(MEAN, STD, inplace=True)]
    first = [read, v2.RandomResizedCrop(SIZE), v2.RandomHorizontalFlip()]
    return v2.Compose(first + (last if normalise else [lambda x: x.permute(1, 2, 0)]))


def _our_bytes(files: Sequence[Path], **decoding: Any) -> Any:
    x, labels = cropped(fn, files, **decoding)
    return fn.flip(x, horizontal=fn.random.coin_flip()), labels


def ffcv_jobs(files: Sequence[Path], threads: int, scratch: Path) -> list[Job]:
    def job(name: str, side: int, mode: str, normalise: bool) -> Job:
        graph = partial(plain, fn) if normalise else _our_bytes
        if mode == "raw":
            megabytes = 1 + 2 * sum(picture.nbytes for picture in pictures[side]) // 2**20
            decoding = {"cache_size": megabytes}
            items, read = pictures[side], lambda x: torch.from_numpy(x).permute(2, 0, 1)
        else:
            decoding = FIRST_EPOCH
            items, read = paths[side], partial(io.decode_image, mode="RGB")
        entrants = {
            OURS: ours(lambda: graph(paths[side], **decoding), threads, samples_per_epoch=_EPOCH),
            "DataLoader": data_loader(_torchvision(read, normalise), items, threads),
            "FFCV": _ffcv(packs[side, mode], len(files), threads, normalise),
        }
        return Job(name, entrants, batches_checked=4)

    pictures = {side: _shrink(files, side) for side in (500, 256)}
    paths = {side: _write_files(each, scratch / str(side)) for side, each in pictures.items()}
    packs = {
        (side, mode): _write_pack(pictures[side], scratch / f"{side}-{mode}.beton", mode)
        for side, mode in ((500, "jpg"), (256, "jpg"), (256, "raw"))
    }
    return [
        job("JPEG of side 500, to float32", 500, "jpg", normalise=True),
        job("JPEG of side 256, to float32", 256, "jpg", normalise=True),
        job("JPEG of side 256, to uint8", 256, "jpg", normalise=False),
        job("decoded pictures of side 256, to uint8", 256, "raw", normalise=False),
    ]


def _measure(files: Sequence[Path], threads: int, rounds: int) -> report.Rates:
    multiprocessing.set_start_method("fork", force=True)  # as PyTorch's loaders have it on Linux
    with tempfile.TemporaryDirectory() as scratch:
        return {
            job.name: race(job, rounds, 0.6) for job in ffcv_jobs(files, threads, Path(scratch))
        }


def main() -> None:
    parser = command_line(__doc__, photographs=1000)
    parser.add_argument("--rounds", type=positive, default=4, help="turns for each library")
    options = parser.parse_args()
    cores = len(os.sched_getaffinity(0))
    os.environ.update(_COMMON)  # Only a new process heeds these.
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        rates = pool.submit(_measure, chosen_files(options), cores, options.rounds).result()
    print(report.recipe_table(f"{cores} core(s)", rates))


if __name__ == "__main__":
    main()
