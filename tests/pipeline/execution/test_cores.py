import os

import pytest

from dalliance import Pipeline
from dalliance.pipeline.execution import cores
from tests.systems import needs_posix

V1 = "4:memory:/other\n2:cpu,cpuacct:/docker/abc\n1:cpuset:/\n0::/\n"


@pytest.mark.parametrize(
    ("groups", "files", "given", "expected"),
    [
        (None, {}, {}, 16),
        ("0::/\n", {"cpu.max": "max 100000\n"}, {}, 16),
        ("0::/\n", {"cpu.max": "250000 100000\n"}, {}, 3),
        ("0::/\n", {"cpu.max": "10000 100000\n"}, {}, 1),
        ("0::/\n", {"cpu.max": "6400000 100000\n"}, {}, 16),
        pytest.param(
            "0::/a:b/c\n",
            {"a:b/c/cpu.max": "8000 1000", "a:b/cpu.max": "4000 1000"},
            {},
            4,
            marks=needs_posix("colons in file names"),
        ),
        (V1, {"cpu/cpu.cfs_quota_us": "200000\n", "cpu/cpu.cfs_period_us": "50000\n"}, {}, 4),
        (V1, {"cpu/cpu.cfs_quota_us": "-1\n", "cpu/cpu.cfs_period_us": "50000\n"}, {}, 16),
        (None, {}, {"LOCAL_WORLD_SIZE": "4"}, 4),
        (None, {}, {"OMPI_COMM_WORLD_LOCAL_SIZE": "32"}, 1),
        (None, {}, {"LOCAL_WORLD_SIZE": "4", "launcher's cores": 64}, 16),
        ("0::/\n", {"cpu.max": "800000 100000\n"}, {"LOCAL_WORLD_SIZE": "4"}, 2),
    ],
)
def test_default_threads(monkeypatch, tmp_path, groups, files, given, expected):
    """The process may run on 16 cores, and its control groups are files of the test's own."""
    for name, text in (files | ({"groups": groups} if groups else {})).items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)
    monkeypatch.setattr(cores, "_OWN_CGROUPS", tmp_path / "groups")
    monkeypatch.setattr(cores, "_CGROUP_MOUNT", tmp_path)
    allowed = {0: 16, os.getppid(): given.get("launcher's cores", 16)}
    monkeypatch.setattr(cores, "_allowed_cores", lambda pid: set(range(allowed[pid])))
    for name in cores._LOCAL_RANK_COUNTS:
        monkeypatch.setenv(name, given.get(name, ""))
    assert Pipeline(batch_size=1).num_threads == expected
    assert Pipeline(batch_size=1, num_threads=7).num_threads == 7
