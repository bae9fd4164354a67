"""Times the CUDA back end on batches of 256 pictures of 224x224x3.

    python -m benchmarks.gpu           # kernels against CuPy and PyTorch; needs both, and a GPU
    python -m benchmarks.gpu --host    # the host's work for each batch; needs neither

It exits with 1 if a target is missed.
"""

import argparse
import contextlib
import sys
import time
from collections.abc import Callable, Iterator
from types import SimpleNamespace
from typing import Any
from unittest import mock

import numpy as np

from dalliance import Pipeline, fn
from dalliance.kernels.batch import Batch
from dalliance.kernels.cuda import device, driver
from dalliance.kernels.memory import Pool

COUNT, SHAPE = 256, (224, 224, 3)
MEAN, STD = (123.675, 116.28, 103.53), (58.395, 57.12, 57.375)
_REPEATS = 30

Graph = Callable[[Any], Any]
Row = tuple[str, str, str, bool]
"""What was measured, the figure, the target, and whether it was met."""


def dropout(x: Any) -> Any:
    return fn.dropout(x, dropout_prob=0.1)


def fused(x: Any) -> Any:
    x = dropout(fn.noise.gaussian(x, stddev=fn.random.uniform(range=(0, 20))))
    return (x - np.array(MEAN, np.float32)) / np.array(STD, np.float32)


def imagenet(x: Any) -> Any:
    x = fn.resize(x, size=SHAPE[:2])
    return fn.crop_mirror_normalize(x, mean=MEAN, std=STD, mirror=fn.random.coin_flip())


def pipeline(graph: Graph, images: Any) -> Pipeline:
    with Pipeline(COUNT, num_threads=1, seed=0, device="gpu") as pipe:
        pipe.set_outputs(graph(fn.external_source(lambda: images, layout="HWC", no_copy=True)))
    return pipe


def _seconds(work: Callable[[], object], stream: Any = None) -> float:
    """Time calls that are queued back to back on one stream, by CUDA events."""
    cuda = driver.library().cuda
    start, end = cuda.Event(), cuda.Event()
    for step in range(-3, _REPEATS):
        if step == 0:
            start.record(stream)
        work()
    end.record(stream)
    end.synchronize()
    return float(cuda.get_elapsed_time(start, end)) / 1000 / _REPEATS


def _kernel_seconds(graph: Graph, images: Any) -> float:
    """Add up the times of all launches of one batch, each repeated on the pipeline's stream."""
    times = []
    launch = driver.Driver.launch

    def timed(self: driver.Driver, *arguments: Any) -> None:
        times.append(_seconds(lambda: launch(self, *arguments), SimpleNamespace(ptr=self.stream)))

    with Pipeline(COUNT, num_threads=1, seed=0, device="gpu") as pipe:
        pipe.set_outputs(graph(fn.external_source(name="x", layout="HWC", no_copy=True)))
    with mock.patch.object(driver.Driver, "launch", timed):
        pipe.run(x=images)  # a pipeline that is fed by name computes no batch ahead
    pipe.close()
    return sum(times)


def kernel_rows() -> Iterator[Row]:
    import torch

    cupy = driver.library()
    size = (COUNT, *SHAPE)
    print(torch.cuda.get_device_name())
    pixels = torch.randint(256, size, dtype=torch.uint8, device="cuda")
    floats, target = pixels.float(), torch.empty(size, device="cuda")
    mean, std = (torch.tensor(each, device="cuda") for each in (MEAN, STD))

    def eager() -> Any:
        stddev = torch.rand(COUNT, 1, 1, 1, device="cuda") * 20
        x = (pixels + torch.randn(size, device="cuda") * stddev).round_().clamp_(0, 255)
        return (torch.nn.functional.dropout(x, 0.1).round_().clamp_(0, 255) - mean) / std

    generator = cupy.random.default_rng(0)
    races: list[tuple[str, Graph, Any, float, dict[str, Callable[[], object]]]] = [
        ("float32 dropout", dropout, floats, 0.8, {"a copy": lambda: target.copy_(floats)}),
        ("noise + dropout + normalise", fused, pixels, 4, {"eager PyTorch": eager}),
    ]
    for name, graph, ours, theirs in [
        ("uniform", fn.random.uniform, target.uniform_, generator.random),
        ("normal", fn.random.normal, target.normal_, generator.standard_normal),
    ]:
        peers = {"PyTorch": ours, "CuPy": lambda draw=theirs: draw(size, dtype=np.float32)}
        races.append((name, graph, floats, 1, peers))
    for name, graph, images, least, peers in races:
        seconds = _kernel_seconds(graph, images)
        for peer, work in peers.items():
            ratio = _seconds(work) / seconds
            figure = f"{seconds * 1e6:.0f} us, {ratio:.2f}x"
            yield f"{name} against {peer}", figure, f"{least}x", ratio >= least


class _IdleDriver:
    """Takes the driver's place and does nothing, so that only the host's own work is left."""

    def __init__(self, device_id: int):
        self.device_id, self.stream = device_id, 0
        self._pool = Pool()
        self._event = SimpleNamespace(done=True, synchronize=lambda: None)
        self.selected = contextlib.nullcontext
        self.load = self.launch = self.copy_in = self.free_idle = lambda *_: None
        self.record = lambda stream: self._event
        self.allocate = lambda nbytes: SimpleNamespace(address=1 << 40)

    def allocate_pinned(self, nbytes: int) -> Any:
        memory = self._pool.allocate(nbytes)
        return SimpleNamespace(ptr=memory.address, memory=memory)


def _host_seconds(graph: Graph, images: Any) -> float:
    """Return the CPU time of all threads for one batch."""
    with mock.patch.object(device, "Driver", _IdleDriver):
        pipe = pipeline(graph, images)
        times = []
        for _ in range(10):
            start = time.process_time()
            for _ in range(_REPEATS):
                pipe.run()
            times.append((time.process_time() - start) / _REPEATS)
        pipe.close()
    return min(times)


def host_rows() -> Iterator[Row]:
    def resident(dtype: str, *extents: Any) -> list[Batch]:
        addresses = np.arange(COUNT, dtype=np.int64) << 32
        return [Batch(addresses, extents, np.dtype(dtype), (), device="gpu")]

    heights, widths = np.random.default_rng(0).integers(150, 500, (2, COUNT))
    for name, graph, images in [
        ("float32 dropout", dropout, resident("float32", *SHAPE)),
        ("normal", fn.random.normal, resident("float32", *SHAPE)),
        ("noise + dropout + normalise", fused, resident("uint8", *SHAPE)),
        ("the same, ragged", fused, resident("uint8", heights, widths, 3)),
        ("resize + mirror + normalise, ragged", imagenet, resident("uint8", heights, widths, 3)),
    ]:
        seconds = _host_seconds(graph, images)
        yield name, f"{seconds * 1e3:.2f} ms", "1 ms", seconds < 1e-3
    seconds = _host_seconds(dropout, np.ones((COUNT, *SHAPE), np.uint8))
    yield "dropout with the copy of 39 MB to pinned memory", f"{seconds * 1e3:.2f} ms", "", True


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--host", action="store_true", help="time the host's work, with no GPU")
    rows = list(host_rows() if parser.parse_args().host else kernel_rows())
    print("| for a batch | measured | target |\n|---|---|---|")
    for name, figure, target, met in rows:
        print(f"| {name} | {figure} | {target}{'' if met else ', missed'} |")
    return 0 if all(row[-1] for row in rows) else 1


if __name__ == "__main__":
    sys.exit(main())
