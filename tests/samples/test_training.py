import os
import re
import signal
import socket
import subprocess
import sys

import pytest

from samples.pictures import draw_pictures
from tests.running import ROOT

pytestmark = pytest.mark.peers

ENVIRONMENT = os.environ | {"GLOO_SOCKET_IFNAME": "lo"}


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as server:
        return str(server.getsockname()[1])


def finished(arguments, ranks):
    """Run a sample to its end, under torchrun if it has several ranks, and return its output."""
    torchrun = ["-m", "torch.distributed.run", f"--nproc-per-node={ranks}"]
    torchrun += ["--master-addr=127.0.0.1", f"--master-port={free_port()}"]
    command = [sys.executable, *(torchrun if ranks > 1 else []), *arguments]
    result = subprocess.run(command, env=ENVIRONMENT, capture_output=True, text=True, timeout=300)
    assert result.returncode == 0, result.stderr
    return result.stdout


def kill_in_its_third_epoch(arguments, ranks):
    """The ranks are started directly, since torchrun's would outlive it."""
    group = {"WORLD_SIZE": str(ranks), "MASTER_ADDR": "127.0.0.1", "MASTER_PORT": free_port()}
    processes = [
        subprocess.Popen(
            [sys.executable, *arguments],
            env=ENVIRONMENT | (group | {"RANK": str(rank)} if ranks > 1 else {}),
            stdout=subprocess.PIPE,
        )
        for rank in range(ranks)
    ]
    try:
        assert any(line.startswith(b"epoch 1:") for line in processes[0].stdout)
    finally:
        for process in processes:
            process.kill()
        for process in processes:
            process.communicate()
    assert processes[0].returncode == -signal.SIGKILL


def losses(output):
    return list(map(float, re.findall(r"loss (\S+)", output)))


@pytest.mark.parametrize(("name", "ranks"), [("classifier", 2), ("denoiser", 1)])
def test_the_loss_falls_and_a_killed_run_ends_with_the_same_weights(tmp_path, name, ranks):
    import torch

    arguments = [ROOT / "samples" / f"train_{name}.py"]
    if ranks > 1:  # a folder that does not divide evenly, and has a bad file
        arguments.append(draw_pictures(tmp_path / "photos", per_class=15))
        (tmp_path / "photos" / "circle" / "broken.jpg").write_bytes(b"not a picture")
    arguments += ["--save-every=3", "--checkpoint"]
    first, *_, last = losses(finished([*arguments, tmp_path / "unbroken"], ranks))
    assert last < first / 2

    kill_in_its_third_epoch([*arguments, tmp_path / "resumed"], ranks)
    left = torch.load(tmp_path / "resumed")["model"]
    assert re.match("resuming in epoch [1-9]", finished([*arguments, tmp_path / "resumed"], ranks))
    unbroken, resumed = (torch.load(tmp_path / run)["model"] for run in ("unbroken", "resumed"))
    for key, weights in unbroken.items():
        assert torch.equal(weights, resumed[key]), key
        assert not torch.equal(weights, left[key]), key


def test_the_classifier_runs_without_arguments():
    first, *_, last = losses(finished([ROOT / "samples" / "train_classifier.py"], 1))
    assert last < first / 2
