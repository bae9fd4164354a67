"""The recipes as graphs. Those that take `fn` serve DALI too."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from dalliance import fn, types

MEAN, STD = [123.675, 116.28, 103.53], [58.395, 57.12, 57.375]
SIZE = [224, 224]
FIRST_EPOCH = {"index_size": 0}
"""The files repeat, so with a kept index every epoch that is timed would be a later one."""


def cropped(fn: Any, files: Sequence[Path], **decoding: Any) -> tuple[Any, Any]:
    labels = [index % 10 for index in range(len(files))]
    data, labels = fn.readers.file(files=list(map(str, files)), labels=labels, random_shuffle=True)
    return fn.resize(fn.decoders.image_random_crop(data, **decoding), size=SIZE), labels


def normalised(fn: Any, x: Any) -> Any:
    return fn.crop_mirror_normalize(x, mean=MEAN, std=STD, mirror=fn.random.coin_flip())


def plain(fn: Any, files: Sequence[Path], **decoding: Any) -> tuple[Any, Any]:
    x, labels = cropped(fn, files, **decoding)
    return normalised(fn, x), labels


def noisy(
    fn: Any, files: Sequence[Path], dropout: Callable[[Any], Any], **decoding: Any
) -> tuple[Any, Any]:
    x, labels = cropped(fn, files, **decoding)
    x = fn.noise.gaussian(x, stddev=fn.random.uniform(range=(0, 20)))
    return normalised(fn, dropout(x)), labels


def heavy(files: Sequence[Path], **decoding: Any) -> Any:
    x, labels = cropped(fn, files, **decoding)
    x = fn.rand_augment(x, n=2, m=9, interp_type=types.INTERP_LINEAR)
    x = fn.random_erasing(normalised(fn, x), probability=0.25)
    return fn.mixup(x, labels, num_classes=10, alpha=0.2)


def padded_crop(x: Any) -> Any:
    x = fn.paste(x, ratio=1.25, fill_value=0)
    place = {f"crop_pos_{axis}": fn.random.uniform(range=(0, 1)) for axis in "xy"}
    mirror = fn.random.coin_flip()
    return fn.crop_mirror_normalize(x, crop=(32, 32), mean=MEAN, std=STD, mirror=mirror, **place)


def small_pictures() -> Any:
    pictures = np.random.default_rng(0).integers(0, 256, (50_000, 32, 32, 3), np.uint8)
    data = pictures, np.arange(len(pictures)) % 10
    x, labels = fn.readers.dataset(data, layout="HWC", random_shuffle=True)
    return padded_crop(x), labels
