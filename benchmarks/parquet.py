"""Races `readers.parquet` and Hugging Face's `datasets` with torchvision, on the same cores.

Run it as `python -m benchmarks.parquet [FOLDER]`, with a folder of JPEGs. Each entrant delivers
whole shuffled epochs, cropped, resized, mirrored and normalised, and its best epoch counts.
"""

import argparse
import itertools
import multiprocessing
import os
import tempfile
import time
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import torch
from torchvision.transforms import v2

from benchmarks.graphs import MEAN, SIZE, STD, normalised
from benchmarks.timing import BATCH_SIZE, OURS, settle
from dalliance import fn, pipeline_def
from dalliance.plugin.pytorch import Loader
from samples.pictures import draw_pictures

_FILES, _GROUP_ROWS, _MIXED_GROUPS = 4, 100, 2  # so the reader cannot keep an epoch's groups
_AUGMENT = v2.Compose([
    v2.RandomResizedCrop(SIZE),
    v2.RandomHorizontalFlip(),
    v2.PILToTensor(),
    v2.ToDtype(torch.float32),
    v2.Normalize(MEAN, STD, inplace=True),
])  # fmt: skip


def _write(pictures: Sequence[Path], rows: int, folder: Path) -> list[str]:
    chosen = itertools.cycle(pictures)
    paths = [str(folder / f"train-{number}.parquet") for number in range(_FILES)]
    for path in paths:
        part = list(itertools.islice(chosen, rows // _FILES))
        images = [{"bytes": each.read_bytes(), "path": each.name} for each in part]
        table = pa.table({"image": images, "label": np.arange(len(part)) % 10})
        pq.write_table(table, path, _GROUP_ROWS, compression="none", use_dictionary=False)
    return paths


def _ours(paths: list[str], threads: int) -> Loader:
    @pipeline_def(batch_size=BATCH_SIZE, num_threads=threads, seed=1)
    def train() -> Any:
        files, labels = fn.readers.parquet(
            path=paths,
            columns=["image", "label"],
            random_shuffle=True,
            interleave=_MIXED_GROUPS,
        )
        # The index of a large data set's JPEGs would not fit in memory either.
        x = fn.resize(fn.decoders.image_random_crop(files, index_size=0), size=SIZE)
        return {"image": normalised(fn, x), "label": labels}

    return Loader(train())


def _augmented(rows: dict[str, Any]) -> dict[str, Any]:
    return rows | {"image": [_AUGMENT(image.convert("RGB")) for image in rows["image"]]}


def _theirs(paths: list[str], threads: int, cache: str) -> dict[str, Iterable[Any]]:
    os.environ.update(HF_DATASETS_OFFLINE="1", HF_HUB_OFFLINE="1", HF_HOME=cache)
    import datasets

    datasets.disable_progress_bars()
    features = datasets.Features({"image": datasets.Image(), "label": datasets.Value("int64")})
    converted = datasets.Dataset.from_parquet(paths, features=features, cache_dir=cache)
    streamed = datasets.IterableDataset.from_parquet(paths, features=features)
    streamed = streamed.shuffle(seed=1, buffer_size=_MIXED_GROUPS * _GROUP_ROWS)
    workers = {"num_workers": threads, "persistent_workers": True} if threads > 1 else {}
    return {
        "datasets, converted to Arrow beforehand": torch.utils.data.DataLoader(
            converted.with_transform(_augmented), BATCH_SIZE, shuffle=True, **workers
        ),
        "datasets, streaming": torch.utils.data.DataLoader(
            streamed.map(_augmented, batched=True, batch_size=BATCH_SIZE), BATCH_SIZE, **workers
        ),
    }


def _cpu_seconds() -> float:
    children = [Path(f"/proc/{child.pid}/stat") for child in multiprocessing.active_children()]
    ticks = [each.read_text().rpartition(")")[2].split()[11:13] for each in children]
    return time.process_time() + np.int64(ticks).sum() / os.sysconf("SC_CLK_TCK")


def _epoch(name: str, loader: Iterable[Any], rows: int) -> tuple[float, float]:
    """Return the images for each second of the clock, and for each second of CPU time."""
    start, busy, count = time.perf_counter(), _cpu_seconds(), 0
    if isinstance(loader, Loader):
        loader.set_epoch(loader.epoch + 1)  # which drops what was computed between the turns
    for batch in loader:
        if (batch["image"].shape[1:], batch["image"].dtype) != ((3, *SIZE), torch.float32):
            raise ValueError(f"{name} gives {batch['image'].dtype} {batch['image'].shape}")
        count += len(batch["label"])
    rates = count / (time.perf_counter() - start), count / (_cpu_seconds() - busy)
    if count != rows:
        raise ValueError(f"{name} gives {count} of the {rows} rows")
    settle()
    return rates


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", nargs="?", type=Path, help="by default, pictures that it draws")
    parser.add_argument("--threads", type=int, default=2)
    parser.add_argument("--rows", type=int, default=1200)
    parser.add_argument("--rounds", type=int, default=3)
    options = parser.parse_args()
    os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[: options.threads])
    multiprocessing.set_start_method("fork", force=True)
    torch.set_num_threads(1)
    rows = options.rows // _FILES * _FILES
    with tempfile.TemporaryDirectory() as scratch:
        folder = options.folder or draw_pictures(Path(scratch, "photos"))
        pictures = sorted(p for p in folder.rglob("*") if p.suffix.lower() in (".jpg", ".jpeg"))
        paths = _write(pictures, rows, Path(scratch))
        loaders = {OURS: _ours(paths, options.threads), **_theirs(paths, options.threads, scratch)}
        rounds = [
            [_epoch(name, loader, rows) for name, loader in loaders.items()]
            for _ in range(options.rounds)
        ]
    best = np.max(rounds, axis=0)
    print(f"| {rows:,} rows, {options.threads} core(s) | images/s | our speed-up | by CPU time |")
    print("|---|---:|---:|---:|")
    for name, rates in zip(loaders, best, strict=True):
        by_clock, by_cpu = best[0] / rates
        print(f"| {name} | {rates[0]:,.0f} | {by_clock:.1f}x | {by_cpu:.1f}x |")


if __name__ == "__main__":
    main()
