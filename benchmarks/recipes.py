"""Whole training recipes, from JPEG files or decoded pictures to normalised float32 batches."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import albumentations as A
import numpy as np
import simplejpeg
import torch
from nvidia import dali
from nvidia.dali.auto_aug.rand_augment import rand_augment
from PIL import Image
from torchvision import io
from torchvision.transforms import InterpolationMode, v2

from benchmarks.entrants import Start, data_loader, nvidia, ours
from benchmarks.graphs import FIRST_EPOCH, MEAN, SIZE, STD, cropped, heavy, noisy, normalised, plain
from benchmarks.timing import BATCH_SIZE, OURS, Job
from dalliance import fn

PLAIN = "decode, random resized crop, flip, normalise"


def _dali_dropout(x: Any) -> Any:
    return x * dali.fn.random.coin_flip(x, probability=0.9, dtype=dali.types.BOOL)


def _dali_decoded(pictures: Sequence[Any]) -> Any:
    def batch(iteration: int) -> list[Any]:
        return [pictures[(iteration * BATCH_SIZE + at) % len(pictures)] for at in range(BATCH_SIZE)]

    x = dali.fn.external_source(batch, layout="HWC", no_copy=True)
    return normalised(dali.fn, dali.fn.random_resized_crop(x, size=SIZE))


def _dali_heavy(files: Sequence[Path]) -> Any:
    fn = dali.fn
    x, labels = cropped(fn, files)
    x = normalised(fn, rand_augment(x, n=2, m=9, fill_value=0))
    extent = fn.random.uniform(range=(0.14, 0.57), shape=2) * fn.random.coin_flip(probability=0.25)
    anchor = fn.random.uniform(range=(0, 1), shape=2) * (1 - extent)
    x = fn.erase(x, anchor=anchor, shape=extent, normalized=True)
    share, partner = fn.random.beta(alpha=0.2, beta=0.2), fn.batch_permutation()
    return tuple(
        each * share + fn.permute_batch(each, indices=partner) * (1 - share)
        for each in (x, fn.one_hot(labels, num_classes=10))
    )


def _torchvision(
    read: Callable[[Any], Any], middle: Sequence[Any] = (), last: Sequence[Any] = ()
) -> Callable[[Any], Any]:
    first = [v2.RandomResizedCrop(SIZE), v2.RandomHorizontalFlip()]
    normalise = [v2.ToDtype(torch.float32), v2.Normalize(MEAN, STD, inplace=True)]
    transform = v2.Compose([*first, *middle, *normalise, *last])
    return lambda item: transform(read(item))


def _torch_noise(x: Any) -> Any:
    x = v2.functional.gaussian_noise(x, sigma=float(torch.rand(())) * 20 / 255)
    return x * (torch.rand(x.shape) >= 0.1)


def _albumentations(read: Callable[[Any], Any], *middle: Any) -> Callable[[Any], Any]:
    first = [A.RandomResizedCrop(size=tuple(SIZE)), A.HorizontalFlip()]
    transform = A.Compose([*first, *middle, A.Normalize(), A.ToTensorV2()])
    return lambda item: transform(image=read(item))["image"]


def recipe_jobs(files: Sequence[Path], threads: int) -> list[Job]:
    def torch_read(path: Path) -> Any:
        return io.decode_image(str(path), io.ImageReadMode.RGB)

    def numpy_read(path: Path) -> Any:
        return simplejpeg.decode_jpeg(path.read_bytes())

    def loader(load: Callable[[Any], Any], items: Sequence[Any] = files, **more: Any) -> Start:
        return data_loader(load, items, threads, **more)

    def theirs(graph: Callable[[], Any], **settings: Any) -> Start:
        return nvidia(graph, threads, prefetch=True, **settings)

    pictures = [np.array(Image.open(path).convert("RGB")) for path in files]
    megabytes = 1 + 2 * sum(picture.nbytes for picture in pictures) // 2**20
    listed = list(files) * 20  # so that epochs' ends are as rare as in training
    noise = A.GaussNoise(std_range=(0, 20 / 255), p=1)
    dropout = A.PixelDropout(0.1, per_channel=True, p=1)
    policy = v2.RandAugment(2, 9, interpolation=InterpolationMode.BILINEAR)
    mixup = v2.MixUp(alpha=0.2, num_classes=10)
    entrants = {
        PLAIN: {
            OURS: ours(lambda: plain(fn, listed, **FIRST_EPOCH), threads),
            "DALI": theirs(lambda: plain(dali.fn, listed)),
            "torchvision": loader(_torchvision(torch_read)),
            "Albumentations": loader(_albumentations(numpy_read)),
        },
        "the same with noise and dropout": {
            OURS: ours(
                lambda: noisy(fn, listed, lambda x: fn.dropout(x, 0.1), **FIRST_EPOCH), threads
            ),
            "DALI": theirs(lambda: noisy(dali.fn, listed, _dali_dropout)),
            "torchvision": loader(_torchvision(torch_read, [_torch_noise])),
            "Albumentations": loader(_albumentations(numpy_read, noise, dropout)),
        },
        "the first, from decoded pictures": {
            OURS: ours(lambda: plain(fn, files, cache_size=megabytes), threads),
            "DALI": theirs(lambda: _dali_decoded(pictures)),
            "torchvision": loader(
                _torchvision(lambda x: torch.from_numpy(x).permute(2, 0, 1)), pictures
            ),
            "Albumentations": loader(_albumentations(np.asarray), pictures),
        },
        "the first with RandAugment, erasing and mixup": {
            OURS: ours(lambda: heavy(listed, **FIRST_EPOCH), threads),
            "DALI": theirs(lambda: _dali_heavy(listed), enable_conditionals=True),
            "torchvision": loader(
                _torchvision(torch_read, [policy], [v2.RandomErasing(0.25, inplace=True)]),
                collate=lambda samples: mixup(*torch.utils.data.default_collate(samples)),
            ),
        },
    }
    return [Job(name, each, batches_checked=4) for name, each in entrants.items()]
