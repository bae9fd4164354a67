"""Times rival implementations of one job in turns, and checks that they do the same work."""

import multiprocessing
import os
import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

OURS = "dalliance"
BATCH_SIZE = 64


@dataclass(frozen=True)
class Entrant:
    step: Callable[[], Any]
    """Gives one batch: an array, or a list of samples."""
    ahead: int = 0
    """Batches that it prefetches between turns. They are thrown away before the clock starts."""
    arrange: Callable[[Any], Any] = np.asarray
    """Turns a batch into an array laid out as ours. It is not timed."""


@dataclass(frozen=True)
class Job:
    name: str
    entrants: Mapping[str, Callable[[], Entrant]]
    """Ours comes first."""
    exact: bool = False
    """Whether the outputs agree element by element, and not only in distribution."""
    limit: str = ""
    """The job that bounds this one's speed."""
    batches_checked: int = 1
    batch_size: int = BATCH_SIZE
    """Rates are reported as batches of `BATCH_SIZE` all the same."""


def require_comparable(job: Job, entrants: Mapping[str, Entrant]) -> None:
    def output(entrant: Entrant) -> Any:
        return np.concatenate([entrant.arrange(entrant.step()) for _ in range(job.batches_checked)])

    ours = output(entrants[OURS])
    for name in entrants.keys() - {OURS}:
        theirs = output(entrants[name])
        if (theirs.shape[1:], theirs.dtype) != (ours.shape[1:], ours.dtype):
            raise ValueError(f"{job.name}: {name} gives {theirs.dtype} {theirs.shape}")
        if job.exact:
            gap, allowed = np.abs(theirs.astype(np.float32) - ours).mean(), 1.0
        else:
            gap = max(abs(theirs.mean() - ours.mean()), abs(theirs.std() - ours.std()))
            allowed = 0.15 * ours.std()
        if not gap <= allowed:
            raise ValueError(f"{job.name}: {name} differs from ours by {gap:.3g}")


def _busy_ticks() -> int:
    pids = [os.getpid(), *(child.pid for child in multiprocessing.active_children())]
    fields = [Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split() for pid in pids]
    return sum(int(each[11]) + int(each[12]) for each in fields)  # user and system time


def settle() -> None:
    """Wait until prefetching has stopped, in worker processes too."""
    for _ in range(100):
        before = _busy_ticks()
        time.sleep(0.05)
        if _busy_ticks() == before:
            return


def batches_per_second(entrant: Entrant, seconds: float) -> float:
    # Workers deliver in bursts, so a turn is a whole number of their rounds.
    burst = entrant.ahead or 1
    for _ in range(entrant.ahead and entrant.ahead + 1):
        entrant.step()
    count, start = 0, time.perf_counter()
    while (elapsed := time.perf_counter() - start) < seconds or count % burst:
        entrant.step()
        count += 1
    if entrant.ahead:
        settle()
    return count / elapsed


def race(job: Job, rounds: int, seconds: float) -> dict[str, float]:
    """Return each entrant's batches per second in its best turn, the one least disturbed."""
    entrants = {name: start() for name, start in job.entrants.items()}
    require_comparable(job, entrants)
    settle()
    rates = [
        {name: batches_per_second(entrant, seconds) for name, entrant in entrants.items()}
        for _ in range(rounds)
    ]
    share = job.batch_size / BATCH_SIZE
    return {name: share * max(each[name] for each in rates) for name in entrants}
