"""The measurements of benchmarks/feeding.py. A process takes one, and prints it as JSON."""

import itertools
import json
import os
import re
import sys
import time
from pathlib import Path
from typing import Any

import numpy as np

from dalliance import Pipeline, fn, pipeline_def

MEAN, STD = [123.675, 116.28, 103.53], [58.395, 57.12, 57.375]


@pipeline_def(batch_size=64, seed=7)
def _train(noise: bool = True, cache_size: int = 0, **reading: Any) -> tuple[Any, Any]:
    data, labels = fn.readers.file(random_shuffle=True, **reading)
    x = fn.resize(fn.decoders.image_random_crop(data, cache_size=cache_size), size=(224, 224))
    if noise:
        x = fn.noise.gaussian(x, stddev=fn.random.uniform(range=(0, 20)))
        x = fn.dropout(x, dropout_prob=0.1)
    return fn.crop_mirror_normalize(x, mean=MEAN, std=STD, mirror=fn.random.coin_flip()), labels


def megabytes(field: str = "VmRSS") -> float:
    """Return the resident memory, or with "VmHWM" its peak."""
    return int(re.findall(rf"{field}:\s*(\d+)", Path("/proc/self/status").read_text())[0]) / 1024


def jpegs(folder: str) -> list[Path]:
    return sorted(Path(folder).rglob("[!.]*.[jJ][pP]*[gG]"))[:1000]


def first_batch(folder: str, threads: int) -> float:
    _train(file_root=folder, num_threads=threads).run()
    return time.time()


def long_list(folder: str, threads: int, listing: str, length: int) -> list[float]:
    """Return the seconds to the first batch of a file list, and the peak memory."""
    names = [os.path.relpath(each, folder) for each in jpegs(folder)]
    # As long as ImageNet's names, so that the list takes as much room as its does.
    names = ["./" * ((30 - len(name)) // 2) + name for name in names]
    with open(listing, "w") as file:
        file.writelines(f"{names[at % len(names)]} {at % 1000}\n" for at in range(length))
    start = time.perf_counter()
    _train(file_root=folder, file_list=listing, num_threads=threads).run()
    return [time.perf_counter() - start, megabytes("VmHWM")]


def churn(folder: str, threads: int, count: int) -> list[float]:
    """Return the growth in memory, threads and open files. Nothing is closed or collected."""

    def use(pipelines: int) -> Any:
        for _ in range(pipelines):
            _train(file_root=folder, num_threads=threads, batch_size=16).run()
        time.sleep(0.5)  # dropping a pipeline does not wait for its threads
        counts = [len(os.listdir(f"/proc/self/{name}")) for name in ("task", "fd")]
        return np.array([megabytes(), *counts])

    before = use(20)
    return list(use(count) - before)


def long_run(folder: str, threads: int, batches: int) -> list[float]:
    """Return the peak memory, and how much it grew in the second half."""
    pipe, peaks = _train(file_root=folder, num_threads=threads), []
    for _ in range(2):
        for _ in range(batches // 2):
            _held = pipe.run()  # as a training loop holds its batch
        peaks.append(megabytes("VmHWM"))
    return [peaks[1], peaks[1] - peaks[0]]


def cache_gain(folder: str, threads: int) -> float:
    """Compare the CPU time of epochs, which counts prefetching too."""

    def seconds(cache_size: int) -> float:
        pipe = _train(False, cache_size, files=jpegs(folder), num_threads=threads)
        return _best(pipe, len(pipe) * 3, time.process_time)

    return seconds(0) / seconds(2048)


def _best(pipe: Pipeline, batches: int, clock: Any) -> float:
    readings = []
    for _ in range(6):
        for _ in range(batches):
            pipe.run()
        readings.append(clock())
    pipe.close()
    return float(min(end - start for start, end in itertools.pairwise(readings)))


if __name__ == "__main__":
    print(json.dumps(globals()[sys.argv[1]](*json.loads(sys.argv[2]))))
