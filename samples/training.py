"""The samples' training loop. It runs on one rank or many, and resumes where it was killed."""

import argparse
import os
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import torch
import torch.distributed as distributed
from pictures import draw_pictures

from dalliance.plugin.pytorch import Loader


@contextmanager
def session(description: str | None, epochs: int) -> Iterator[argparse.Namespace]:
    """Give the command line's options, with pictures to train on and, under torchrun, a group."""
    parser = argparse.ArgumentParser(
        description=description, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("folder", nargs="?", type=Path, help="by default, pictures that it draws")
    parser.add_argument("--epochs", type=int, default=epochs)
    parser.add_argument("--batch-size", type=int, default=8, help="on each rank")
    parser.add_argument("--checkpoint", type=Path, help="saved often, and resumed if it exists")
    parser.add_argument("--save-every", type=int, default=5, metavar="STEPS")
    options = parser.parse_args()
    torch.manual_seed(0)
    torch.set_num_threads(1)  # these models are too small to gain from more
    if "WORLD_SIZE" in os.environ:
        distributed.init_process_group("gloo")
    with tempfile.TemporaryDirectory() as temporary:
        options.folder = options.folder or draw_pictures(temporary)
        yield options
    if distributed.is_initialized():
        distributed.destroy_process_group()


def fit(
    model: Any, loader: Loader, loss_of: Callable[..., Any], options: argparse.Namespace
) -> None:
    """Train on batches of inputs and targets, and print each epoch's mean loss."""
    optimizer = torch.optim.Adam(model.parameters(), lr=3e-3)
    parts = {"model": model, "optimizer": optimizer, "loader": loader}
    leads = not distributed.is_initialized() or distributed.get_rank() == 0
    if options.checkpoint and options.checkpoint.exists():
        for name, state in torch.load(options.checkpoint).items():
            parts[name].load_state_dict(state)
        if leads:
            print(f"resuming in epoch {loader.epoch}")
    if distributed.is_initialized():
        model = torch.nn.parallel.DistributedDataParallel(model)

    def save() -> None:
        """One rank's state serves all. The file is replaced whole, so a kill cannot damage it."""
        if leads and options.checkpoint:
            partial = f"{options.checkpoint}.partial"
            torch.save({name: part.state_dict() for name, part in parts.items()}, partial)
            os.replace(partial, options.checkpoint)

    steps = 0
    for epoch in range(loader.epoch, options.epochs):
        losses = []
        for inputs, targets in loader:
            loss = loss_of(model(inputs), targets)
            optimizer.zero_grad()
            loss.backward()
            optimizer.step()
            losses.append(loss.item())
            steps += 1
            if steps % options.save_every == 0:
                save()
        if leads:
            print(f"epoch {epoch}: loss {sum(losses) / len(losses):.5f}", flush=True)
    save()
    loader.pipeline.close()
