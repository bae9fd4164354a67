"""Measures reading from an HTTP server and from moto's S3 server, both on loopback.

Run `python -m benchmarks.storage [folder]` with the extras test-storage and peers. The servers
share the cores. Each figure is one epoch of a new pipeline, with the wait for its first batch.
"""

import argparse
import io
import itertools
import os
import resource
import subprocess
import sys
import tarfile
import tempfile
import time
import tracemalloc
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import Any
from urllib.error import HTTPError
from urllib.request import ProxyHandler, build_opener

import boto3
import webdataset
from torch.utils.data import DataLoader
from torchvision import transforms

from benchmarks.graphs import FIRST_EPOCH, MEAN, SIZE, STD, normalised
from benchmarks.report import table
from dalliance import Pipeline, fn, pipeline_def
from samples.pictures import draw_pictures

_FILES, _ARCHIVES, _PER_ARCHIVE, _THREADS, _BATCH = 1000, 16, 125, 2, 50
_MOTO = """
import logging, threading
from moto.server import ThreadedMotoServer
logging.disable()
server = ThreadedMotoServer("127.0.0.1", 0, verbose=False)
server.start()
print(server.get_host_and_port()[1], flush=True)
threading.Event().wait()
"""
Row = list[str]


@contextmanager
def _server(*arguments: str) -> Iterator[str]:
    with subprocess.Popen([sys.executable, *arguments], stdout=subprocess.PIPE) as process:
        try:
            yield f"http://127.0.0.1:{int(process.stdout.readline())}"
        finally:
            process.terminate()


def _pipeline(reader: Callable[..., Any], **arguments: Any) -> Pipeline:
    def graph() -> Any:
        data, labels = reader(random_shuffle=True, **arguments)
        x = fn.resize(fn.decoders.image_random_crop(data, **FIRST_EPOCH), size=SIZE)
        return normalised(fn, x), labels

    return pipeline_def(graph)(batch_size=_BATCH, num_threads=_THREADS, seed=1)


def _cpu_seconds() -> float:
    """Count this process and the loader's workers, but not the servers, which still run."""
    return time.process_time() + sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])


def _rates(start: Callable[[], Iterable[Any]], count: int, turns: int) -> tuple[float, float]:
    """Return the best images a second, by the clock and for each second of CPU time."""
    found = []
    for _ in range(turns):
        wall, cpu = time.perf_counter(), _cpu_seconds()
        if sum(len(batch[0]) for batch in start()) != count:
            raise RuntimeError(f"an epoch did not have {count} samples")
        found.append((count / (time.perf_counter() - wall), count / (_cpu_seconds() - cpu)))
    return max(wall for wall, _ in found), max(cpu for _, cpu in found)


def _row(name: str, ours: float, other: float, form: str) -> Row:
    return [name, format(ours, form), format(other, form), f"{ours / other:.2f}"]


def _compared(name: str, ours: tuple[float, float], other: tuple[float, float]) -> list[Row]:
    return [
        _row(f"{name}, {unit}", a, b, ",.0f")
        for unit, a, b in zip(("images/s", "images per CPU second"), ours, other, strict=True)
    ]


def _blocking_rate(urls: list[str]) -> float:
    """Return the files a second of threads that wait for each answer, and decode nothing."""

    def fetch(url: str) -> None:
        while True:
            with suppress(HTTPError), opener.open(url) as response:
                response.read()
                return

    opener, began = build_opener(ProxyHandler({})), time.perf_counter()
    with ThreadPoolExecutor(_THREADS) as pool:
        return len(list(pool.map(fetch, urls))) / (time.perf_counter() - began)


def _over_http(pictures: list[bytes], scratch: Path) -> list[Row]:
    for number in range(_FILES):
        (scratch / f"{number:03}.jpg").write_bytes(pictures[number % len(pictures)])
    with _server("-m", "benchmarks.storage_server", str(scratch)) as url:
        remote, local = (
            partial(_pipeline, fn.readers.file, files=f"{root}/{{000..{_FILES - 1}}}.jpg")
            for root in (url, scratch)
        )
        for ours, wanted in zip(remote(), local(), strict=True):
            if not (ours[0].as_array() == wanted[0].as_array()).all():
                raise RuntimeError("the batches differ from the local ones")
        rates = _rates(remote, _FILES, 3), _rates(local, _FILES, 3)
        blocking = _blocking_rate([f"{url}/{number:03}.jpg" for number in range(_FILES // 10)])

        def listed(count: int) -> Pipeline:
            """More files than there are repeat the same ones."""
            files = [f"{number % _FILES:03}.jpg" for number in range(count)]
            return _pipeline(fn.readers.file, file_root=url, files=files, read_ahead_bytes=1 << 25)

        growth = _growth("files over HTTP", listed, 10 * _FILES)
    name, ours = "HTTP with 50 ms and 5% of 503", rates[0][0]
    return [
        *_compared(f"{name}, against local files", *rates),
        _row(f"{name}, against two blocking readers, images/s", ours, blocking, ",.0f"),
        *growth,
    ]


def _archive(pictures: Iterable[bytes]) -> bytes:
    with tarfile.open(fileobj=(packed := io.BytesIO()), mode="w") as tar:
        for number, picture in enumerate(pictures):
            for ext, data in ("jpg", picture), ("cls", b"%d" % (number % 10)):
                info = tarfile.TarInfo(f"{number:05}.{ext}")
                info.size = len(data)
                tar.addfile(info, io.BytesIO(data))
    return packed.getvalue()


def _peer(urls: list[str]) -> DataLoader[Any]:
    """It streams signed URLs through curl, which is its own way, and costs less than boto3."""
    mean, std = ([each / 255 for each in values] for values in (MEAN, STD))
    transform = transforms.Compose([
        transforms.RandomResizedCrop(SIZE), transforms.RandomHorizontalFlip(),
        transforms.ToTensor(), transforms.Normalize(mean, std),
    ])  # fmt: skip
    samples = webdataset.WebDataset(urls, shardshuffle=len(urls)).shuffle(_PER_ARCHIVE)
    samples = samples.decode("pil").to_tuple("jpg", "cls").map_tuple(transform, int)
    return DataLoader(samples.batched(_BATCH), batch_size=None, num_workers=_THREADS)


def _growth(name: str, start: Callable[[int], Pipeline], count: int) -> list[Row]:
    """Compare the first batch of `count` files with that of ten times as many."""

    def measured(files: int) -> tuple[float, float]:
        began = time.perf_counter()
        (pipe := start(files)).run()
        seconds = time.perf_counter() - began
        pipe.close()
        tracemalloc.start()
        (pipe := start(files)).run()
        peak = tracemalloc.get_traced_memory()[1] / 1e6
        tracemalloc.stop()
        pipe.close()
        return seconds, peak

    units = "seconds to the first batch", "MB at most until then"
    small, large = measured(count), measured(10 * count)
    return [
        _row(f"{10 * count:,} {name}, against {count:,}: {unit}", a, b, ".2f")
        for unit, a, b in zip(units, large, small, strict=True)
    ]


def _from_s3(pictures: list[bytes]) -> list[Row]:
    os.environ.update(
        AWS_EC2_METADATA_DISABLED="true",
        AWS_ACCESS_KEY_ID="made-up",
        AWS_SECRET_ACCESS_KEY="made-up",
    )
    with _server("-c", _MOTO) as endpoint:
        client = boto3.client("s3", endpoint_url=endpoint, region_name="us-east-1")
        client.create_bucket(Bucket="set")
        urls, cycle = [], itertools.cycle(pictures)
        for number in range(_ARCHIVES):
            place = {"Bucket": "set", "Key": f"{number:02}.tar"}
            client.put_object(Body=_archive(itertools.islice(cycle, _PER_ARCHIVE)), **place)
            urls.append(client.generate_presigned_url("get_object", place))

        def ours(count: int = _ARCHIVES, **arguments: Any) -> Pipeline:
            """More archives than there are repeat the same ones."""
            return _pipeline(
                fn.readers.webdataset,
                paths=[f"s3://set/{number % _ARCHIVES:02}.tar" for number in range(count)],
                samples_per_archive=[_PER_ARCHIVE] * count,
                interleave=_THREADS,  # as many as the peer's workers read
                ext=["jpg", "cls"],
                label_ext="cls",
                storage_options={"endpoint_url": endpoint},
                **arguments,
            )

        ours().run()  # compiles the kernels
        size = _ARCHIVES * _PER_ARCHIVE
        rates = _rates(ours, size, 2), _rates(partial(_peer, urls), size, 2)
        rows = _compared("tar shards from S3, against webdataset", *rates)
        return rows + _growth("tar shards", partial(ours, read_ahead_bytes=1 << 25), 1000)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folder", nargs="?", type=Path, help="a folder of class folders of JPEGs")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as temporary:
        folder = options.folder or draw_pictures(Path(temporary, "in"))
        pictures = [path.read_bytes() for path in sorted(folder.rglob("*.[jJ][pP]*[gG]"))[:_FILES]]
        rows = _over_http(pictures, Path(temporary)) + _from_s3(pictures)
    print(table(["work", "ours", "compared with", "ratio"], rows))


if __name__ == "__main__":
    main()
