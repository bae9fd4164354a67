"""Measure the host's work and memory for each image, alone or beside another version.

    python -m benchmarks.overhead [FOLDER] [--beside SITE]

SITE is a folder that `pip install --no-deps --target SITE` has put the other version in. Each
figure is taken in a fresh process by benchmarks/overhead_probes.py. It needs Linux's /proc.
"""

import argparse
import json
import os
import re
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

from benchmarks.report import table
from samples.pictures import draw_pictures

_ROOT = Path(__file__).parent.parent
_FIRST, _SMALL = "first recipe, batch 64", "32x32 pictures from memory, batch 512"
_PROBES: dict[str, list[Any]] = {
    "first batch with import, cold kernel cache, s": ["first_batch", 2],
    "first batch with import, warm kernel cache, s": ["first_batch", 2],
    f"calls per image: {_FIRST}, 16 threads": ["calls", "plain", 64, 16, 8],
    f"GIL time per image, µs: {_FIRST}, 16 threads": ["gil_microseconds", "plain", 64, 16, 32],
    f"GIL time per image, µs: {_FIRST}, 1 thread": ["gil_microseconds", "plain", 64, 1, 16],
    f"GIL time per image, µs: {_SMALL}, 1 thread": ["gil_microseconds", "small", 512, 1, 300],
    f"peak memory, MB: {_FIRST}, 16 threads": ["peak_megabytes", 16],
    "CPU time per image, µs: first recipe": ["cpu_microseconds", "plain", 64, 8],
    "CPU time per image, µs: with noise and dropout": ["cpu_microseconds", "noisy", 64, 8],
    "CPU time per image, µs: from decoded pictures": ["cpu_microseconds", "decoded", 64, 48],
    "CPU time per image, µs: RandAugment, erasing, mixup": ["cpu_microseconds", "heavy", 64, 8],
}


def _probe(folder: Path, environment: dict[str, str], name: str, *arguments: Any) -> float:
    request = json.dumps([str(folder.resolve()), *arguments])
    module = "benchmarks.feeding_probes" if name == "first_batch" else "benchmarks.overhead_probes"
    command, start = [sys.executable, "-m", module, name, request], time.time()
    figure = float(subprocess.check_output(command, cwd=_ROOT, env=os.environ | environment))
    return figure - start if name == "first_batch" else figure


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folder", nargs="?", type=Path, help="a folder of class folders of JPEGs")
    parser.add_argument("--beside", type=Path, help="a folder that holds another version")
    parser.add_argument("--only", default="", help="take the figures that match this pattern")
    parser.add_argument("--rounds", type=int, default=2, help="turns for each version")
    options = parser.parse_args()
    versions = {"measured": os.environ.get("PYTHONPATH", "")}
    versions |= {"other version": str(options.beside.resolve())} if options.beside else {}
    rows = []
    with tempfile.TemporaryDirectory() as scratch:
        folder = options.folder or draw_pictures(Path(scratch) / "in")
        environments = [
            {"PYTHONPATH": path, "DALLIANCE_CACHE_DIR": f"{scratch}/{name}"}
            for name, path in versions.items()
        ]
        for name, probe in _PROBES.items():
            if re.search(options.only, name):
                rounds = range(1 if "cold" in name else options.rounds)
                turns = [[_probe(folder, each, *probe) for each in environments] for _ in rounds]
                best = [min(each) for each in zip(*turns, strict=True)]
                rows.append([name, *(f"{x:.3g}" if x < 100 else f"{x:,.0f}" for x in best)])
                print(*rows[-1], sep=" | ", file=sys.stderr)
    print(table(["", *versions], rows))


if __name__ == "__main__":
    main()
