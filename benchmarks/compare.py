"""Races dalliance against its peers, and writes tables and a chart.

    python -m benchmarks.compare [FOLDER] [--parts decoding]

It needs Linux and the extras `dali` and `peers`. Run nothing else meanwhile.
"""

import argparse
import inspect
import multiprocessing
import os
import pkgutil
import re
import sys
import tempfile
from collections.abc import Callable, Sequence
from concurrent.futures import ProcessPoolExecutor
from importlib.metadata import version
from pathlib import Path
from typing import Any, NamedTuple
from unittest import mock

from benchmarks import report
from benchmarks.timing import race
from samples.pictures import draw_pictures

_COMMON = {
    "NO_ALBUMENTATIONS_UPDATE": "1",
    "OMP_NUM_THREADS": "1",
    "OPENCV_FOR_THREADS_NUM": "1",
    # glibc then keeps freed memory, which spares the peers a page fault for every fresh page.
    "MALLOC_MMAP_MAX_": "0",
    "MALLOC_TRIM_THRESHOLD_": str(1 << 32),
}
_AVX2 = {
    "NUMBA_CPU_NAME": "x86-64-v3",
    "NUMBA_CPU_FEATURES": "",
    "ATEN_CPU_CAPABILITY": "avx2",
    "OPENCV_CPU_DISABLE": "AVX512-SKX",
    "OPENCV_IPP": "avx2",
}
_PACKAGES = "nvidia-dali-cuda120 torchvision albumentations opencv-python-headless pillow"
_MOST_FILES = 1000


def _measure(name: str, files: Sequence[Path], threads: int, only: str, options: Any) -> Any:
    """Run one pass, in a process of its own that may use `threads` cores."""
    os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[:threads])
    multiprocessing.set_start_method("fork", force=True)  # as PyTorch's loaders have it on Linux
    part, scratch = _PARTS[name], options.scratch / name
    scratch.mkdir(exist_ok=True)
    make = pkgutil.resolve_name(f"benchmarks.{part.jobs}")
    offered, wanted = {"scratch": scratch, "rounds": options.rounds}, inspect.signature(make)
    jobs = make(files, threads, **{k: v for k, v in offered.items() if k in wanted.parameters})
    if isinstance(jobs, dict):
        return jobs
    rates = {}
    for job in jobs:
        is_chosen = only in job.name and re.search(options.only, job.name)
        if is_chosen or job.name.startswith("limit"):
            rates[job.name] = race(job, options.rounds, part.seconds)
            shown = ", ".join(f"{name} {rate:.1f}" for name, rate in rates[job.name].items())
            print(f"{threads} thread(s), {job.name}: batches/s: {shown}", file=sys.stderr)
    return rates, {job.name: job.limit for job in jobs}


def _one_core(run: Callable[..., Any], cores: int, output: Path) -> list[str]:
    return [report.recipe_table("1 core", run(1)[0])]


def _operators(run: Callable[..., Any], cores: int, output: Path) -> list[str]:
    one, limits = run(1)
    others = {f"{cores} threads": run(cores)[0], "AVX2 only": run(1, _AVX2)[0]}
    return [report.operator_table(one, others, limits)]


def _recipes(run: Callable[..., Any], cores: int, output: Path) -> list[str]:
    one, many = run(1)[0], run(cores)[0]
    report.draw_chart(one, output / "benchmarks.png")
    return [report.recipe_table("1 core", one), report.recipe_table(f"{cores} cores", many)]


def _decoding(run: Callable[..., Any], cores: int, output: Path) -> list[str]:
    avx2 = run(1, _AVX2, only="photographs")[0]
    rates = run(1)[0] | {f"{job}, AVX2 only": each for job, each in avx2.items()}
    return [report.recipe_table("1 core", rates)]


def _scaling(run: Callable[..., Any], cores: int, output: Path) -> list[str]:
    return [report.table(["ours", "measured"], run(cores).items())]


class _Part(NamedTuple):
    jobs: str
    """`module:function`, which takes the files, the threads and, if it names them, `scratch` and
    `rounds`. It returns jobs, or a dict of figures that it has measured itself."""
    tables: Callable[[Callable[..., Any], int, Path], list[str]] = _one_core
    seconds: float = 0.8
    """The length of a turn."""


_PARTS = {
    "recipes": _Part("recipes:recipe_jobs", _recipes),
    "tasks": _Part("tasks:task_jobs"),
    "transform": _Part("single:single_jobs", seconds=0.3),
    "decoding": _Part("decoding:decoding_jobs", _decoding),
    "records": _Part("records:record_jobs"),
    "ssd": _Part("dali_operators:ssd_jobs"),
    "volumes": _Part("volumes:volume_jobs"),
    "volume-operators": _Part("volumes:volume_operator_jobs", seconds=0.2),
    "dali-operators": _Part("dali_operators:dali_operator_jobs", seconds=0.2),
    "operators": _Part("operators:operator_jobs", _operators, seconds=0.2),
    "scaling": _Part("scaling:scaling_figures", _scaling),
}


def compare(folder: Path, options: argparse.Namespace) -> str:
    files = sorted(path for path in folder.rglob("*") if path.suffix.lower() in (".jpg", ".jpeg"))
    if len(files) < 64:
        sys.exit(f"{folder} must hold at least 64 JPEG files, and has {len(files)}")
    files = files[:: -(-len(files) // _MOST_FILES)]
    processor = re.findall("model name.*: (.*)", Path("/proc/cpuinfo").read_text()) or ["CPU"]
    versions = ", ".join(f"{name} {version(name)}" for name in _PACKAGES.split())
    sections = [f"{processor[0]}; {len(files)} JPEG files; {versions}"]
    for part in options.parts:

        def run(threads: int, environment: Any = (), only: str = "", part: str = part) -> Any:
            with (
                mock.patch.dict(os.environ, _COMMON | dict(environment)),
                ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool,
            ):
                return pool.submit(_measure, part, files, threads, only, options).result()

        sections += _PARTS[part].tables(run, len(os.sched_getaffinity(0)), options.output)
    return "\n\n".join(sections) + "\n"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folder", nargs="?", type=Path, help="JPEGs; by default drawn pictures")
    parser.add_argument("--parts", nargs="+", choices=_PARTS, default=list(_PARTS))
    parser.add_argument("--only", default="", help="run the jobs that match this pattern")
    parser.add_argument("--rounds", type=int, default=5, help="turns for each library")
    parser.add_argument("--output", type=Path, default=Path("results"), help="a folder")
    options = parser.parse_args()
    options.output.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory() as temporary, tempfile.TemporaryDirectory() as scratch:
        options.scratch = Path(scratch)
        text = compare(options.folder or draw_pictures(temporary), options)
    (options.output / "benchmarks.md").write_text(text, "utf-8")
    print(text)


if __name__ == "__main__":
    main()
