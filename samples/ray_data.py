"""Augments a folder of pictures with Ray Data, on a cluster or on this machine.

A row's draws are keyed by its number and the epoch, so the digests that this prints do not depend
on the machines, or on how Ray divides the rows. All machines must see the folder.
"""

import argparse
import hashlib
import os
import tempfile
from pathlib import Path
from typing import Any

from pictures import draw_pictures

import dalliance
from dalliance import fn


@dalliance.Transform(seed=7)
def augment(file: Any) -> Any:
    image = fn.resize(fn.decoders.image_random_crop(file), size=(64, 64))
    return fn.flip(image, horizontal=fn.random.coin_flip())


def augment_row(row: dict[str, Any], epoch: int) -> dict[str, Any]:
    image = augment.at(row["number"], epoch)(Path(row["path"]).read_bytes())
    return {"number": row["number"], "image": image}


def keep_ray_on_this_machine(home: Path) -> None:
    """Have a local Ray use loopback alone. It reads these settings when it is imported."""
    os.environ.update(RAY_USAGE_STATS_ENABLED="0", RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER="0")
    # Without this file in the home folder, Ray asks the clouds' metadata services where it runs,
    # even with its usage statistics off.
    (home / "ray_bootstrap_config.yaml").write_text("{}")
    os.environ.update(HOME=str(home), USERPROFILE=str(home))


def main(scratch: Path) -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", nargs="?", type=Path, help="by default, pictures that it draws")
    parser.add_argument("--address", help="a cluster's; by default Ray is started here")
    parser.add_argument("--blocks", type=int, nargs="+", default=[2, 5], help="a run for each")
    parser.add_argument("--epoch", type=int, default=0)
    options = parser.parse_args()
    folder = (options.folder or draw_pictures(scratch / "photos")).resolve()
    paths = sorted(folder.rglob("*.jpg"))
    rows = [{"number": number, "path": str(path)} for number, path in enumerate(paths)]

    local = {"num_cpus": 2, "include_dashboard": False, "_node_ip_address": "127.0.0.1"}
    if not options.address:
        keep_ray_on_this_machine(scratch)
    import ray

    with ray.init(options.address) if options.address else ray.init("local", **local):
        for blocks in options.blocks:
            pictures = ray.data.from_items(rows, override_num_blocks=blocks)
            results = pictures.map(augment_row, fn_kwargs={"epoch": options.epoch}).iter_rows()
            ordered = sorted(results, key=lambda row: row["number"])
            digest = hashlib.sha256(b"".join(row["image"].tobytes() for row in ordered))
            print(f"{len(ordered)} pictures in {blocks} blocks: {digest.hexdigest()}")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        main(Path(temporary))
