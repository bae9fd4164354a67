"""Counts the cores that are this process's to use, which is the default number of threads."""

import contextlib
import math
import os
from collections.abc import Iterator
from pathlib import Path, PurePosixPath

# Set by torchrun and Accelerate, by Open MPI, and by MPICH and Intel MPI.
_LOCAL_RANK_COUNTS = "LOCAL_WORLD_SIZE", "OMPI_COMM_WORLD_LOCAL_SIZE", "MPI_LOCALNRANKS"
_OWN_CGROUPS, _CGROUP_MOUNT = Path("/proc/self/cgroup"), Path("/sys/fs/cgroup")


def usable_cores(local_ranks: int = 1) -> int:
    """Return this process's share of the cores, if at least so many ranks run on its machine."""
    counts = [os.environ.get(name, "") for name in _LOCAL_RANK_COUNTS]
    local_ranks = max([local_ranks, *(int(count) for count in counts if count.isdecimal())])
    own = shared = _allowed_cores(0)
    if local_ranks > 1:
        # A launcher may have divided its cores among the ranks already.
        with contextlib.suppress(OSError):
            shared = own | _allowed_cores(os.getppid())
    return min(len(own), math.ceil(min([len(shared), *_quotas()]) / local_ranks))


def _allowed_cores(pid: int) -> set[int]:
    if hasattr(os, "sched_getaffinity"):
        return os.sched_getaffinity(pid)
    return set(range(os.cpu_count() or 1))


def _quotas() -> Iterator[float]:
    """Yield the CPU quotas, in cores, of this process's Linux control group and those above it."""
    try:
        lines = os.fsdecode(_OWN_CGROUPS.read_bytes()).splitlines()
    except OSError:
        return
    for line in lines:
        _, controllers, path = line.split(":", 2)
        if not controllers:  # version 2
            mount, files = _CGROUP_MOUNT, ["cpu.max"]
        elif "cpu" in controllers.split(","):
            mount, files = _CGROUP_MOUNT / "cpu", ["cpu.cfs_quota_us", "cpu.cfs_period_us"]
        else:
            continue
        # A container may see the host's path, but have only its own group, mounted as the root.
        group = PurePosixPath(path.lstrip("/"))
        for folder in group, *group.parents:
            with contextlib.suppress(OSError):
                text = " ".join((mount / folder / name).read_text() for name in files)
                quota, period = text.split()
                if quota not in ("max", "-1"):
                    yield int(quota) / int(period)
