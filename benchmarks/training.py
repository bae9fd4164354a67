"""Trains one small network through our recipe and through torchvision's, over several seeds.

    python -m benchmarks.training FOLDER

The task needs no labels: each photograph is cut into tiles, and the network learns to tell which
photograph a tile is from. It is tested on tiles that it has never seen. Two spoiled recipes show
how far a fault moves the accuracy. It needs the extra `peers`, and fails if the two recipes' mean
accuracies differ by more than the standard deviation between seeds.
"""

import itertools
import os
import statistics
import sys
import tempfile
import time
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import torch
from torch import nn
from torch.utils.data import DataLoader, RandomSampler
from torchvision import io
from torchvision.datasets import ImageFolder
from torchvision.datasets.folder import pil_loader
from torchvision.transforms import v2

from benchmarks.graphs import MEAN, STD, normalised
from benchmarks.photographs import chosen_files, command_line, positive
from benchmarks.report import table
from benchmarks.timing import BATCH_SIZE, OURS
from dalliance import fn, pipeline_def
from dalliance.plugin.pytorch import Loader

_GRID, _SIDE = 6, 32
_PEER = "torchvision"

Batches = Iterable[tuple[Any, Any]]


class Run(NamedTuple):
    accuracy: float
    """In percent."""
    seconds: float


def cut_tiles(files: Sequence[Path], root: Path) -> None:
    """Write a class folder for each photograph. Tiles go to train/ and test/ as on a chessboard."""
    for label, path in enumerate(files):
        picture = pil_loader(path)
        width, height = picture.width // _GRID, picture.height // _GRID
        for row, column in itertools.product(range(_GRID), repeat=2):
            folder = root / ("train", "test")[(row + column) % 2] / f"{label:04}"
            folder.mkdir(parents=True, exist_ok=True)
            box = column * width, row * height, (column + 1) * width, (row + 1) * height
            picture.crop(box).save(folder / f"{row}{column}.jpg", quality=90)


def our_batches(root: Path, seed: int, steps: int, spoil: str = "") -> Batches:
    @pipeline_def(batch_size=BATCH_SIZE, seed=seed, samples_per_epoch=steps * BATCH_SIZE)
    def recipe() -> Any:
        jpegs, labels = fn.readers.file(file_root=root, random_shuffle=True)
        area = (0.02, 0.08) if spoil == "crops" else (0.08, 1.0)
        x = fn.resize(fn.decoders.image_random_crop(jpegs, random_area=area), size=_SIDE)
        if spoil == "labels":
            labels = fn.permute_batch(labels, indices=fn.batch_permutation())
        return normalised(fn, x), labels

    return Loader(recipe())


def _image_folder(root: Path, *steps: Any) -> ImageFolder:
    transform = v2.Compose([*steps, v2.ToDtype(torch.float32), v2.Normalize(MEAN, STD)])
    return ImageFolder(root, transform, loader=partial(io.decode_image, mode="RGB"))


def torchvision_batches(root: Path, seed: int, steps: int) -> Batches:
    tiles = _image_folder(root, v2.RandomResizedCrop(_SIDE), v2.RandomHorizontalFlip())
    generator = torch.Generator().manual_seed(seed)
    # One long pass, as ours is, so that the workers do not stall at the ends of short epochs.
    order = RandomSampler(tiles, num_samples=steps * BATCH_SIZE, generator=generator)
    workers = len(os.sched_getaffinity(0))
    return DataLoader(tiles, BATCH_SIZE, sampler=order, num_workers=workers, generator=generator)


def _network(classes: int) -> nn.Module:
    layers = []
    for before, after in itertools.pairwise((3, 16, 32, 64)):
        layers += [nn.Conv2d(before, after, 3, 2, 1, bias=False), nn.BatchNorm2d(after), nn.ReLU()]
    return nn.Sequential(*layers, nn.AdaptiveAvgPool2d(1), nn.Flatten(), nn.Linear(64, classes))


def train(batches: Callable[..., Batches], root: Path, seed: int, steps: int, test: Any) -> Run:
    images, labels = test
    torch.manual_seed(seed)
    model = _network(int(labels.max()) + 1)
    optimizer = torch.optim.AdamW(model.parameters(), fused=True)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimizer, 0.01, total_steps=steps)
    start = time.perf_counter()
    for x, y in batches(root, seed, steps):
        optimizer.zero_grad()
        nn.functional.cross_entropy(model(x), y).backward()
        optimizer.step()
        schedule.step()
    seconds = time.perf_counter() - start
    with torch.inference_mode():
        return Run(100 * float((model.eval()(images).argmax(1) == labels).float().mean()), seconds)


def measure(root: Path, seeds: int, steps: int) -> dict[str, list[Run]]:
    # All networks are tested on torchvision's pixels, so a fault of ours cannot cancel itself out.
    held_out = _image_folder(root / "test", v2.Resize(_SIDE * 256 // 224), v2.CenterCrop(_SIDE))
    test = next(iter(DataLoader(held_out, len(held_out))))
    recipes = {OURS: our_batches, _PEER: torchvision_batches}
    controls = {
        "control: ours with crops that are too small": partial(our_batches, spoil="crops"),
        "control: ours with mismatched labels": partial(our_batches, spoil="labels"),
    }
    for batches in recipes.values():  # compiles the kernels and reads the files
        list(batches(root / "train", 0, 4))
    runs: dict[str, list[Run]] = {}
    for seed in range(seeds):
        for name, batches in (recipes if seed else recipes | controls).items():
            run = train(batches, root / "train", seed, steps, test)
            runs.setdefault(name, []).append(run)
            print(f"seed {seed}, {name}: {run.accuracy:.1f}%, {run.seconds:.1f} s", file=sys.stderr)
    return runs


def _row(name: str, runs: Sequence[Run]) -> list[str]:
    accuracies, seconds = zip(*runs, strict=True)
    mean = f"{statistics.mean(accuracies):.1f}"
    if len(runs) == 1:
        return [name, mean, "", ""]
    return [
        name,
        f"{mean} ± {statistics.stdev(accuracies):.1f}",
        f"{min(accuracies):.1f} to {max(accuracies):.1f}",
        f"{statistics.median(seconds):.1f}",
    ]


def main() -> None:
    parser = command_line(__doc__, photographs=50)
    parser.add_argument("--seeds", type=positive, default=5)
    parser.add_argument("--steps", type=positive, default=400, help="batches in one run")
    options = parser.parse_args()
    if options.seeds < 2:
        parser.error("a spread needs at least 2 seeds")
    files = chosen_files(options)
    torch.set_num_threads(1)  # The network is too small for more, and the loaders need the cores.
    with tempfile.TemporaryDirectory() as temporary:
        cut_tiles(files, Path(temporary))
        runs = measure(Path(temporary), options.seeds, options.steps)
    heading = [f"{len(files)} classes, {options.seeds} seeds", "accuracy, %", "range", "a run, s"]
    chance = ["chance", f"{100 / len(files):.1f}", "", ""]
    print(table(heading, [*itertools.starmap(_row, runs.items()), chance]))
    ours, theirs = ([run.accuracy for run in runs[name]] for name in (OURS, _PEER))
    gap = abs(statistics.mean(ours) - statistics.mean(theirs))
    spread = statistics.mean(map(statistics.variance, (ours, theirs))) ** 0.5
    print(f"\nThe means differ by {gap:.2f} points. The seeds' standard deviation is {spread:.2f}.")
    if gap > spread:
        sys.exit("the recipes differ by more than the spread between seeds")


if __name__ == "__main__":
    main()
