"""Lightning and Accelerate on two ranks, against one pipeline that runs alone.

The scenarios are in trainer_rank.py. An epoch has 24 samples, which are 4 steps of 3 on each rank.
"""

import json
import os
import signal
import subprocess
import sys

import pytest

from tests.pipeline.numbered import numbered, rows
from tests.running import ROOT

pytestmark = pytest.mark.peers


def run_ranks(folder):
    loopback = "lo0" if sys.platform == "darwin" else "lo"
    settings = {"MASTER_ADDR": "127.0.0.1", "GLOO_SOCKET_IFNAME": loopback, "OMP_NUM_THREADS": "1"}
    command = [sys.executable, "-m", "tests.plugin.trainer_rank", folder]
    environment = os.environ | settings | {"HF_HUB_OFFLINE": "1"}
    with subprocess.Popen(command, cwd=ROOT, env=environment, start_new_session=True) as first:
        try:
            assert first.wait(400) == 0
        except BaseException:
            os.killpg(first.pid, signal.SIGKILL)
            raise
    return [json.loads((folder / f"{rank}.json").read_text()) for rank in range(2)]


def test_two_ranks_under_lightning_and_accelerate(tmp_path):
    """It is one test, so that parallel test workers do not each start the ranks."""
    ranks, alone = run_ranks(tmp_path), numbered(24)
    everything = [row for _ in range(3) for row in rows(alone)]
    for rank, found in enumerate(ranks):
        own = [row for row in everything if row[1] % 2 == rank]
        whole = [[epoch, item, draw] for epoch, _, item, draw in own]
        limited = [[epoch, item, draw] for epoch, position, item, draw in own if position < 12]
        expected = {
            **dict.fromkeys(["whole", "peeked", "steps", "checks", "counted", "accelerate"], whole),
            "epoch's end": whole[12:],
            **{f"steps/step={step}": whole[3 * step :] for step in (5, 6, 8)},
            **{f"checks/step={step}": whole[3 * step :] for step in (6, 8)},
            **{f"accelerate/step={step}": whole[3 * step :] for step in (5, 8)},
            **{f"limited/step={step}": limited[3 * step :] for step in (3, 4)},
            "limited": limited,
        }
        assert {name: found[name]["trained"] for name in expected} == expected

        # With max_steps, Lightning cuts the epoch after a resume short, for its own samplers too.
        named = [epoch for _, epoch, _ in found["counted/theirs"]["trained"]]
        due = [row[1:] for e in range(3) for row in whole[12 * e :][: named.count(e)]]
        assert [row[1:] for row in found["counted/epoch=0"]["trained"]] == due != []

        checked = list(range(rank, 18, 2))
        assert found["whole"]["validated"] == [checked[:6]] + [checked] * 3
        assert found["steps"]["validated"] == [checked[:6]] + [checked] * 6
        assert found["tested"] == [checked] * 2
        assert sorted(found["gathered"]) == list(range(20))
        assert found["threads"] == 3
        assert "their readers list different items" in found["other data"]
        assert "agree on num_shards, but they have [1, 2]" in found["other num_shards"]

        unsized = [[epoch, item] for epoch in range(3) for item in range(rank, 24, 2)]
        assert [row[:2] for row in found["no length"]["trained"]] == unsized
        assert not found["no length"]["warnings"]
        assert found["unsized/epoch=0"]["trained"][12:] == found["no length"]["trained"][24:]
        assert len(found["unsized/epoch=0"]["warnings"]) == 1
        assert [item for _, item, _ in found["stream"]["trained"]] == list(range(18))
    unseeded = [item for found in ranks for _, item, _ in found["no seed"]["trained"]]
    assert sorted(unseeded) == list(range(24))
