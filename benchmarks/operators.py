"""Single operators on a batch of 224x224x3 pictures, ours through a pipeline."""

import functools
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import albumentations as A
import cv2
import numpy as np
import torch
from nvidia import dali
from nvidia.dali.auto_aug import auto_augment as dali_auto_augment
from PIL import Image
from timm.data import Mixup
from torchvision.transforms import InterpolationMode, v2
from torchvision.transforms.v2 import functional as F

from benchmarks.detection_operators import detection_jobs
from benchmarks.entrants import Start, nvidia, ours, per_sample
from benchmarks.timing import BATCH_SIZE, OURS, Entrant, Job
from benchmarks.warp_operators import warp_jobs
from dalliance import fn, math
from dalliance.auto_aug import auto_augment
from dalliance.kernels.batch import Batch
from dalliance.kernels.cpu.queue import HostQueue
from dalliance.kernels.kernel import Kernel
from dalliance.kernels.memory import Pool
from dalliance.rng.stream import Blocks

SHAPE = (224, 224, 3)
PHILOX, COPY = "limit: raw Philox words", "limit: memory copy, uint8"


def _raw_philox(threads: int) -> Start:
    """Write a batch's worth of words into buffers that stay in cache, with no pipeline."""
    kernel = Kernel("philox")
    blocks = Blocks(kernel.scalar("key", np.uint64), kernel.scalar("position", np.uint64))
    (word,) = kernel.quad(lambda index: blocks.block(index, 0))
    kernel.buffer("words", np.uint32)[kernel.column] = word

    def draw(slots: Any, words: Any) -> Any:
        queue = HostQueue(Pool())
        values = {"key": 1, "position": slots, "words": Batch.repeat(words, len(slots))}
        queue.launch(kernel, len(slots), 1, words.size, values)
        return words

    parts = np.array_split(np.arange(BATCH_SIZE), min(threads, BATCH_SIZE))
    return per_sample(draw, threads, parts, np.zeros((threads, *SHAPE), np.uint32))


class _Field:
    """Makes the entrants of jobs on one batch."""

    def __init__(self, batch: Any, threads: int):
        self.batch, self.threads = batch, threads

    def graphs(
        self, graph: Callable[[Any, Any], Any], theirs: Callable[[Any, Any], Any] | None = None
    ) -> dict[str, Start]:
        """`graph(fn, x)` is written once for both libraries, unless DALI needs another."""

        def defined(graph: Callable[[Any, Any], Any], fn: Any) -> Callable[[], Any]:
            source = {"source": lambda: self.batch, "layout": "HWC", "no_copy": True}
            return lambda: graph(fn, fn.external_source(**source))

        return {
            OURS: ours(defined(graph, fn), self.threads, depth=1),
            "DALI": nvidia(defined(theirs or graph, dali.fn), self.threads, prefetch=False),
        }

    def alone(self, graph: Callable[[Any], Any]) -> dict[str, Start]:
        """`graph(x)` is ours, for work that DALI does not offer on the CPU."""
        return {OURS: self.graphs(lambda _, x: graph(x))[OURS]}

    def each(self, function: Callable[[Any], Any]) -> Start:
        return per_sample(function, self.threads, self.batch)

    def albumentation(self, transform: Any) -> Start:
        return self.each(lambda image: transform(image=image)["image"])

    def into(self, function: Callable[[Any, Any], Any], shape: Any = SHAPE) -> Start:
        """`function(sample, output)` fills a buffer that is made once, and returns it."""
        outputs = np.zeros((BATCH_SIZE, *shape), self.batch.dtype)
        return per_sample(function, self.threads, self.batch, outputs)

    def tensors(self, function: Callable[[Any], Any]) -> Start:
        """torchvision gets channels-last tensors one at a time, which is its fastest way."""
        tensors = torch.from_numpy(self.batch).permute(0, 3, 1, 2)
        return per_sample(lambda x: function(x).permute(1, 2, 0), self.threads, tensors)


def _filled(fill: Callable[..., Any], *arguments: Any) -> Callable[[Any, Any], Any]:
    return lambda _, out: fill(out.reshape(len(out), -1), *arguments).reshape(SHAPE)


def _random_jobs(pixels: _Field, floats: _Field) -> list[Job]:
    def masked(fn: Any, x: Any) -> Any:
        return x * fn.random.coin_flip(x, probability=0.9, dtype=dali.types.BOOL) * (1 / 0.9)

    integers = _Field(pixels.batch.astype(np.int32), pixels.threads)
    noise = A.GaussNoise(std_range=(20 / 255, 20 / 255), p=1)
    salt = A.SaltAndPepper(amount=(0.05, 0.05), salt_vs_pepper=(0.5, 0.5), p=1)
    shot = A.ShotNoise(scale_range=(12 / 255, 12 / 255), p=1)  # the same count of photons in white
    entrants = {
        "uniform, float32": floats.graphs(lambda fn, _: fn.random.uniform(shape=SHAPE))
        | {
            "OpenCV": floats.into(_filled(cv2.randu, -1, 1)),
            "PyTorch": floats.into(lambda _, out: torch.from_numpy(out).uniform_(-1, 1)),
        },
        "normal, float32": floats.graphs(lambda fn, _: fn.random.normal(shape=SHAPE))
        | {
            "OpenCV": floats.into(_filled(cv2.randn, 0, 1)),
            "PyTorch": floats.into(lambda _, out: torch.from_numpy(out).normal_()),
        },
        "coin flip, int32": floats.graphs(
            lambda fn, _: fn.random.coin_flip(shape=SHAPE, probability=0.3)
        )
        | {"PyTorch": integers.into(lambda _, out: torch.from_numpy(out).bernoulli_(0.3))},
        "Gaussian noise, uint8": pixels.graphs(lambda fn, x: fn.noise.gaussian(x, stddev=20.0))
        | {
            "Albumentations": pixels.albumentation(noise),
            "torchvision": pixels.tensors(lambda x: F.gaussian_noise(x, sigma=20 / 255)),
        },
        "salt and pepper, uint8": pixels.graphs(lambda fn, x: fn.noise.salt_and_pepper(x))
        | {"Albumentations": pixels.albumentation(salt)},
        "shot noise, uint8": pixels.graphs(lambda fn, x: fn.noise.shot(x, factor=12.0))
        | {"Albumentations": pixels.albumentation(shot)},
        "dropout, float32": floats.graphs(lambda fn, x: fn.dropout(x, dropout_prob=0.1), masked)
        | {"PyTorch": floats.each(lambda x: torch.dropout(torch.from_numpy(x), 0.1, True))},
    }
    return [Job(name, each, limit=PHILOX) for name, each in entrants.items()]


def _picture_jobs(pixels: _Field) -> list[Job]:
    def resized(size: int) -> dict[str, Start]:
        filter = Image.Resampling.BILINEAR
        return pixels.graphs(lambda fn, x: fn.resize(x, size=[size, size])) | {
            "torchvision": pixels.tensors(lambda x: F.resize(x, [size, size])),
            "Pillow": pixels.each(lambda x: Image.fromarray(x).resize((size, size), filter)),
        }

    turn = cv2.getRotationMatrix2D((111.5, 111.5), 20, 1)
    twist: dict[str, Any] = {"hue": 20.0, "saturation": 1.2, "brightness": 0.9}
    matrix = fn.color_twist(np.eye(3, dtype=np.float32)[None], layout="HWC", **twist)[0].T.copy()
    entrants = {
        "resize to 160, antialiased": resized(160),
        "resize to 256, linear": resized(256)
        | {"OpenCV": pixels.into(lambda x, out: cv2.resize(x, (256, 256), out), (256, 256, 3))},
        "rotate, linear": pixels.graphs(
            lambda fn, x: fn.rotate(x, angle=20.0, keep_size=True, fill_value=0)
        )
        | {
            "OpenCV": pixels.into(lambda x, out: cv2.warpAffine(x, turn, SHAPE[:2], out)),
            "torchvision": pixels.tensors(lambda x: F.rotate(x, 20, InterpolationMode.BILINEAR)),
        },
        "colour twist": pixels.graphs(lambda fn, x: fn.color_twist(x, **twist))
        | {"OpenCV": pixels.into(lambda x, out: cv2.transform(x, matrix, out))},
        "Gaussian blur, 7x7": pixels.graphs(
            lambda fn, x: fn.gaussian_blur(x, sigma=1.5, window_size=7)
        )
        | {
            "OpenCV": pixels.into(lambda x, out: cv2.GaussianBlur(x, (7, 7), 1.5, out)),
            "torchvision": pixels.tensors(lambda x: F.gaussian_blur(x, [7, 7], [1.5, 1.5])),
        },
    }
    return [Job(name, each, exact=True, limit=COPY) for name, each in entrants.items()]


def _clahe(x: Any, out: Any) -> Any:
    equalize = cv2.createCLAHE(2.0, (8, 8)).apply
    if x.shape[2] == 1:
        return equalize(x, out)
    lab = cv2.cvtColor(x, cv2.COLOR_RGB2LAB)
    cv2.insertChannel(equalize(cv2.extractChannel(lab, 0)), lab, 0)
    return cv2.cvtColor(lab, cv2.COLOR_LAB2RGB, out)


def _filter_jobs(pixels: _Field) -> list[Job]:
    def clahe(field: _Field) -> dict[str, Start]:
        return field.graphs(lambda fn, x: fn.clahe(x, tiles_x=8, tiles_y=8, clip_limit=2.0)) | {
            "OpenCV": field.into(_clahe, field.batch.shape[1:])
        }

    def median(size: int) -> dict[str, Start]:
        return pixels.alone(lambda x: fn.median_blur(x, size)) | {
            "OpenCV": pixels.into(lambda x, out: cv2.medianBlur(x, size, out))
        }

    def filter2d(weights: Any) -> dict[str, Start]:
        return {"OpenCV": pixels.into(lambda x, out: cv2.filter2D(x, -1, weights, out))}

    def dense(size: int) -> dict[str, Start]:
        weights = np.random.default_rng(0).dirichlet(np.ones(size * size))
        weights = weights.astype(np.float32).reshape(size, size)
        return pixels.graphs(lambda fn, x: fn.filter(x, weights)) | filter2d(weights)

    def through_jpeg(x: Any) -> Any:
        bgr = cv2.cvtColor(x, cv2.COLOR_RGB2BGR)
        _, data = cv2.imencode(".jpg", bgr, [cv2.IMWRITE_JPEG_QUALITY, 50])
        return cv2.imdecode(data, cv2.IMREAD_COLOR_RGB)

    def through_hsv(x: Any, out: Any) -> Any:
        hsv = cv2.LUT(cv2.cvtColor(x, cv2.COLOR_RGB2HSV), gains)
        return cv2.cvtColor(hsv, cv2.COLOR_HSV2RGB, out)

    # One picture of the three planes has as many elements as the other jobs' pictures.
    stacked = pixels.batch.transpose(0, 3, 1, 2).reshape(BATCH_SIZE, -1, SHAPE[1], 1)
    levels = np.arange(256)
    gains = np.dstack([(levels + 5) % 180, 1.3 * levels + 0.5, 0.8 * levels + 0.5])
    gains = gains.clip(0, 255).astype(np.uint8)
    entrants = {
        "CLAHE, RGB": clahe(pixels),
        "CLAHE, grey, 672x224": clahe(_Field(stacked, pixels.threads)),
        "JPEG distortion": pixels.graphs(lambda fn, x: fn.jpeg_compression_distortion(x))
        | {"OpenCV": pixels.each(through_jpeg)},
        "motion blur, 7": pixels.alone(lambda x: fn.motion_blur(x, 7))
        | filter2d(np.full((1, 7), 1 / 7, np.float32)),
        **{f"median, {size}x{size}": median(size) for size in (3, 5, 15)},
        **{f"filter, {size}x{size}": dense(size) for size in (3, 7, 21)},
        "HSV gains": pixels.alone(lambda x: fn.adjust_hsv(x, hue=10, saturation=1.3, value=0.8))
        | {"OpenCV": pixels.into(through_hsv)},
    }
    return [Job(name, each, exact=True, limit=COPY) for name, each in entrants.items()]


def _policy_jobs(pixels: _Field) -> list[Job]:
    def torchvision(transform: Any) -> dict[str, Start]:
        pictures = [Image.fromarray(x) for x in pixels.batch]
        return {
            "torchvision": pixels.tensors(transform),
            "Pillow": per_sample(transform, pixels.threads, pictures),
        }

    def in_dali() -> Any:
        x = dali.fn.external_source(lambda: pixels.batch, layout="HWC", no_copy=True)
        return dali_auto_augment.auto_augment(x)

    entrants = {
        "AutoAugment": pixels.alone(fn.auto_augment) | torchvision(v2.AutoAugment()),
        "AutoAugment, DALI's policy": pixels.alone(auto_augment.auto_augment)
        | {"DALI": nvidia(in_dali, pixels.threads, prefetch=False, enable_conditionals=True)},
        "AugMix": pixels.alone(fn.aug_mix) | torchvision(v2.AugMix()),
    }
    return [Job(name, each, limit=COPY, batches_checked=8) for name, each in entrants.items()]


def _batch_jobs(floats: _Field) -> list[Job]:
    """timm mixes its batch in place, and we write a new one."""
    planes, labels = floats.batch.transpose(0, 3, 1, 2).copy(), np.arange(BATCH_SIZE)

    def mixed(**alphas: Any) -> dict[str, Start]:
        def graph() -> Any:
            x = fn.external_source(lambda: planes, layout="CHW", no_copy=True)
            y = fn.external_source(lambda: labels)
            return fn.mixup_cutmix(x, y, num_classes=1000, **alphas)

        def start() -> Entrant:
            np.random.seed(0)  # timm draws one share for a batch, and the check sees one batch
            mix, given = Mixup(num_classes=1000, **alphas), map(torch.tensor, (planes, labels))
            step = functools.partial(mix, *given)
            return Entrant(lambda: step()[0])

        return {OURS: ours(graph, floats.threads, depth=1), "timm": start}

    rounded = floats.alone(math.round) | {"NumPy": floats.into(lambda x, out: np.rint(x, out))}
    return [
        Job("round, float32", rounded, exact=True),
        Job("CutMix, float32", mixed(mixup_alpha=0, cutmix_alpha=1)),
        Job("mixup, float32", mixed(mixup_alpha=0.1)),
    ]


def operator_jobs(files: Sequence[Path], threads: int) -> list[Job]:
    chosen = [files[index % len(files)] for index in range(BATCH_SIZE)]
    batch = np.stack([Image.open(path).convert("RGB").resize(SHAPE[:2]) for path in chosen])
    pixels, floats = _Field(batch, threads), _Field(batch.astype(np.float32), threads)
    copy: Callable[[], Entrant] = pixels.into(lambda x, out: (np.copyto(out, x), out)[1])
    return [
        Job(PHILOX, {OURS: _raw_philox(threads)}),
        Job(COPY, {OURS: copy}),
        *_random_jobs(pixels, floats),
        *_picture_jobs(pixels),
        *warp_jobs(pixels, COPY),
        *detection_jobs(batch, threads),
        *_filter_jobs(pixels),
        *_policy_jobs(pixels),
        *_batch_jobs(floats),
    ]
