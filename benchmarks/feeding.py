"""Measure what feeding a training loop costs: start-up, memory, leaks and the picture cache.

python -m benchmarks.feeding [FOLDER]

Each figure is taken in a fresh process by benchmarks/feeding_probes.py. It needs Linux's /proc.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any, TypeAlias

from benchmarks.report import table
from samples.pictures import draw_pictures

Row: TypeAlias = tuple[str, float, str, float]
"""What was measured, the figure, how it must compare with the target, and the target."""

_ROOT = Path(__file__).parent.parent
_LIST_LENGTH = 1_300_000


class Measurements:
    def __init__(self, folder: Path, scratch: Path, threads: int, batches: int):
        self._folder, self._scratch = folder.resolve(), scratch
        self._threads, self._batches = threads, batches

    def _probe(self, name: str, *arguments: Any) -> Any:
        request = json.dumps([str(self._folder), self._threads, *arguments])
        command = [sys.executable, "-m", "benchmarks.feeding_probes", name, request]
        environment = os.environ | {"DALLIANCE_CACHE_DIR": str(self._scratch / "cache")}
        return json.loads(subprocess.check_output(command, cwd=_ROOT, env=environment))

    def start(self) -> Iterator[Row]:
        """It must come first, while the kernel cache is empty."""

        def seconds() -> float:
            start = time.time()
            return float(self._probe("first_batch")) - start

        yield "first batch with import, cold kernel cache, s", seconds(), "<=", 10
        yield "first batch with import, warm kernel cache, s", min(seconds(), seconds()), "<=", 1.5

    def lists(self) -> Iterator[Row]:
        listing = str(self._scratch / "list.txt")
        _, base = self._probe("long_list", listing, 1000)
        for factor in 1, 10:
            seconds, peak = self._probe("long_list", listing, factor * _LIST_LENGTH)
            name = f"list of {factor * _LIST_LENGTH:,} files"
            yield f"{name}: first batch, s", seconds, "<=", 5 * factor
            yield f"{name}: peak memory beyond a short list's, MB", peak - base, "<=", 300 * factor

    def lifetimes(self) -> Iterator[Row]:
        megabytes, threads, files = self._probe("churn", 200)
        yield "200 pipelines made and dropped: growth, MB", megabytes, "<=", 30
        yield "200 pipelines made and dropped: threads left", threads, "<=", 0
        yield "200 pipelines made and dropped: open files left", files, "<=", 0
        peak, growth = self._probe("long_run", self._batches)
        yield f"{self._batches:,} batches of 64: peak memory, MB", peak, "<=", 600
        yield f"{self._batches:,} batches of 64: growth in the second half, MB", growth, "<=", 30

    def speeds(self) -> Iterator[Row]:
        yield "cached epochs: factor in speed", self._probe("cache_gain"), ">=", 4


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folder", nargs="?", type=Path, help="a folder of class folders of JPEGs")
    parser.add_argument("--threads", type=int, default=2)
    parser.add_argument("--batches", type=int, default=1000)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as temporary:
        scratch = Path(temporary)
        folder = options.folder or draw_pictures(scratch / "in")
        each = Measurements(folder, scratch, options.threads, options.batches)
        rows = [*each.start(), *each.lists(), *each.lifetimes(), *each.speeds()]
    lines = []
    for name, figure, relation, target in rows:
        met = figure <= target if relation == "<=" else figure >= target
        shown = f"{figure:,.0f}" if abs(figure) >= 100 else f"{figure:.3g}"
        lines.append([name, shown, f"{relation} {target:g}", "yes" if met else "**no**"])
    print(table([f"{options.threads} threads", "measured", "target", "met"], lines))


if __name__ == "__main__":
    main()
