"""Runs a list of launches as one program, which takes each sample through them all in turn."""

import ctypes
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, TypeAlias

import numpy as np

from dalliance.kernels.batch import Array, Batch
from dalliance.kernels.blocks import describe_blocks, grid_sizes
from dalliance.kernels.cpu.pointers import View, call, libc, span, view
from dalliance.kernels.cpu.translate import Translated
from dalliance.kernels.kernel import COLUMNS_SLOT, HEADER, ROWS_SLOT
from dalliance.kernels.memory import address_of

Spread: TypeAlias = Callable[[Sequence[Callable[[], None]]], None]
"""Runs tasks, on several threads if some are idle, and returns when all are done."""

BLOCK_SIZE = 1 << 20
"""Grid cells in a block. A sample of more than two blocks is shared among threads."""

_PROTOTYPE = (ctypes.c_int32, ctypes.c_int64, ctypes.c_int64, ctypes.c_int64)
_RELEASING_GIL, _HOLDING_GIL = ctypes.CFUNCTYPE(*_PROTOTYPE), ctypes.PYFUNCTYPE(*_PROTOTYPE)
_FUNCTION, _TABLE, _WIDTH, _COUNT, _NEXT, _NANOSECONDS, _FIELDS = range(7)  # of a launch
_clock_gettime = libc("clock_gettime", 32)


@dataclass(slots=True)
class Launch:
    name: str
    label: str
    function: int
    table: Array
    batches: list[tuple[Batch, int]]
    """Each with the slot of the table that holds its addresses."""
    splits: bool = False

    def out_of_bounds(self) -> IndexError:
        return IndexError(f"the kernel {self.name} used an index out of bounds")


def _now(timespec: View) -> Any:
    _clock_gettime(time.CLOCK_MONOTONIC, span(timespec, 0, 2))
    return timespec[0] * 1_000_000_000 + timespec[1]


@Translated
def _program(row: View) -> None:
    """Take the slots from `first` to `last` through the launches, and note one that fails."""
    count, first, last = row[0], row[1], row[2]
    timespec = view(span(row, 4, 2), 2, np.int64)
    before = _now(timespec)
    for slot in range(first, last + 1):
        for index in range(count):
            launch = view(span(row, 6 + index * _FIELDS, _FIELDS), _FIELDS, np.int64)
            address = launch[_TABLE] + 8 * launch[_WIDTH] * launch[_NEXT]
            header = view(address, HEADER, np.int64)
            if launch[_NEXT] < launch[_COUNT] and header[0] == slot:
                launch[_NEXT] += 1
                size = header[ROWS_SLOT] * (header[COLUMNS_SLOT] + 3 & ~3)
                if size > 0 and call(launch[_FUNCTION], address, 0, size) & 1 == 0:
                    row[3] = index
                    return
                after = _now(timespec)
                launch[_NANOSECONDS] += after - before
                before = after


def run(launches: Sequence[Launch], seconds: dict[str, float], *, brief: bool = False) -> None:
    """Run launches and add up their times by label. Unless they are brief, release the GIL."""
    first = min([launch.table.item(0) for launch in launches])
    last = max([launch.table.item(-1, 0) for launch in launches])
    fields = [0, 1, 6 + _FIELDS * len(launches), len(launches), first, last, -1, 0, 0]
    for launch in launches:
        count, width = launch.table.shape
        fields += (launch.function, address_of(launch.table), width, count, 0, 0)
    program = np.array(fields, np.int64)
    (_HOLDING_GIL if brief else _RELEASING_GIL)(_program.address)(address_of(program), 0, 0)
    row = program[HEADER:].tolist()
    if row[3] >= 0:
        raise launches[row[3]].out_of_bounds()
    for launch, nanoseconds in zip(launches, row[6 + _NANOSECONDS :: _FIELDS], strict=True):
        seconds[launch.label] += nanoseconds * 1e-9


def _run_block(launch: Launch, row: Array, offset: int, count: int) -> None:
    if count and not _RELEASING_GIL(launch.function)(address_of(row), offset, count):
        raise launch.out_of_bounds()


def run_split(launches: Sequence[Launch], spread: Spread, seconds: dict[str, float]) -> None:
    """Run sample by sample, offering the blocks of large grids to idle threads."""
    rows = [(launch, row) for launch in launches for row in launch.table]
    for launch, row in sorted(rows, key=lambda pair: int(pair[1][0])):
        start = time.perf_counter()
        if launch.splits:
            blocks = describe_blocks(row[None], BLOCK_SIZE).tolist()
            spread([partial(_run_block, launch, row, offset, count) for _, offset, count in blocks])
        else:
            _run_block(launch, row, 0, int(grid_sizes(row[None])[0]))
        seconds[launch.label] += time.perf_counter() - start
