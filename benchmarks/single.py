"""One sample at a time, as in a data set's `__getitem__`: `Transform` against its peers."""

import itertools
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import albumentations as A
import numpy as np
import torch
from PIL import Image
from torchvision.transforms import v2

from benchmarks.entrants import Start
from benchmarks.graphs import MEAN, SIZE, STD, normalised, padded_crop
from benchmarks.timing import BATCH_SIZE, OURS, Entrant, Job
from dalliance import Transform, fn


def _in_turn(transform: Callable[[Any], Any], items: Sequence[Any]) -> Start:
    def start() -> Entrant:
        endless = itertools.cycle(items)
        return Entrant(lambda: list(map(transform, itertools.islice(endless, BATCH_SIZE))))

    return start


def _job(name: str, pictures: Sequence[Any], ours: Any, vision: Any, albu: Any) -> Job:
    normalise = [v2.ToDtype(torch.float32), v2.Normalize(MEAN, STD, inplace=True)]
    vision = v2.Compose([vision, v2.RandomHorizontalFlip(), *normalise])
    albu = A.Compose([albu, A.HorizontalFlip(), A.Normalize(), A.ToTensorV2()])
    entrants = {
        OURS: _in_turn(Transform(ours), pictures),
        "torchvision": _in_turn(vision, [torch.from_numpy(x).permute(2, 0, 1) for x in pictures]),
        "Albumentations": _in_turn(lambda x: albu(image=x)["image"], pictures),
    }
    return Job(name, entrants, batches_checked=4)


def single_jobs(files: Sequence[Path], threads: int) -> list[Job]:
    pictures = [Image.open(path).convert("RGB") for path in files]
    return [
        _job(
            "a photograph: random resized crop, flip, normalise",
            list(map(np.array, pictures)),
            lambda x: normalised(fn, fn.random_resized_crop(x, size=SIZE)),
            v2.RandomResizedCrop(SIZE),
            A.RandomResizedCrop(size=tuple(SIZE)),
        ),
        _job(
            "32x32: pad, crop, flip, normalise",
            [np.array(each.resize((32, 32))) for each in pictures],
            padded_crop,
            v2.RandomCrop(32, padding=4),
            A.Sequential([A.Pad(4), A.RandomCrop(32, 32)], p=1),
        ),
    ]
