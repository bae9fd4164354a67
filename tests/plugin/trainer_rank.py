"""Trains with Lightning and Accelerate on two ranks: `python -m tests.plugin.trainer_rank DIR`.

Lightning starts the second rank itself, after the first has made its loaders.
"""

import json
import os
import sys
import warnings
from pathlib import Path

import lightning
import numpy as np
import torch
from accelerate import Accelerator
from lightning.pytorch.callbacks import ModelCheckpoint

from dalliance import fn, pipeline_def
from dalliance.pipeline.execution import cores
from dalliance.plugin.pytorch import Loader
from tests.pipeline.numbered import numbered

FOLDER, RANK = Path(sys.argv[1]), int(os.environ.get("LOCAL_RANK", 0))
SETTINGS = {"accelerator": "cpu", "devices": 2, "strategy": "ddp", "default_root_dir": FOLDER}
SETTINGS |= {"logger": False, "enable_progress_bar": False, "enable_model_summary": False}


def loader(size=24, **settings):
    return Loader(numbered(size, **{"batch_size": 3} | settings))


@pipeline_def(batch_size=3, num_threads=1, seed=3)
def without_length():
    def item(info):
        if info.idx_in_epoch >= 24:
            raise StopIteration
        return np.int64(info.idx_in_epoch)

    return fn.external_source(item, batch=False), fn.random.normal()


@pipeline_def(batch_size=3, num_threads=1, seed=3, num_shards=1)
def stream():
    return fn.external_source(np.arange(n, n + 3) for n in range(0, 999, 3)), fn.random.normal()


class Epochs(torch.utils.data.DistributedSampler):
    """Gives the epoch that the trainer has named, in place of each index."""

    def __iter__(self):
        for _ in range(len(self)):
            yield self.epoch


def pairs(batch):
    return list(zip(*(each.tolist() for each in batch), strict=True))


class Recorder(lightning.LightningModule):
    def __init__(self):
        super().__init__()
        self.weight = torch.nn.Parameter(torch.ones(()))
        self.trained, self.validated = [], []

    def training_step(self, batch):
        self.trained += [(self.current_epoch, *pair) for pair in pairs(batch)]
        return self.weight * batch[1].sum()

    def on_validation_epoch_start(self):
        self.validated.append([])

    def validation_step(self, batch):
        self.validated[-1] += batch[0].tolist()

    def predict_step(self, batch):
        return batch[0].tolist()

    def configure_optimizers(self):
        return torch.optim.SGD(self.parameters(), 0.1)


def fit(train, validation=None, resume=None, save=None, **settings):
    """`save` is a folder's name, and the options of the callback that fills it."""
    callbacks = [ModelCheckpoint(FOLDER / save[0], save_top_k=-1, **save[1])] if save else []
    settings = {"max_epochs": 3, "enable_checkpointing": bool(save), **SETTINGS} | settings
    trainer = lightning.Trainer(callbacks=callbacks, **settings)
    model = Recorder()
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        try:
            trainer.fit(model, train, validation, ckpt_path=resume and FOLDER / f"{resume}.ckpt")
        except ValueError as error:
            return str(error)
    ours = [str(each.message) for each in caught if "the trainer named" in str(each.message)]
    return {"trained": model.trained, "validated": model.validated, "warnings": ours}


def tested(batches):
    trainer, model = lightning.Trainer(**SETTINGS), Recorder()
    trainer.validate(model, batches, verbose=False)
    predicted = trainer.predict(model, batches)
    return [*model.validated, [item for items in predicted for item in items]]


def under_lightning(early):
    def checking():
        return loader(18, shuffle=False)

    each_step = {"every_n_train_steps": 1, "filename": "{step}"}
    results = {
        "whole": fit(early["whole"], early["checking"], save=("ends", {"filename": "{epoch}"})),
        "threads": early["whole"].pipeline.num_threads,
        "no seed": fit(early["no seed"], max_epochs=1),
        "peeked": fit(early["peeked"]),
        "other data": fit(early["other data"]),
        "other num_shards": fit(early["other num_shards"]),
        "epoch's end": fit(early["epoch's end"], resume="ends/epoch=0"),
        "steps": fit(loader(), checking(), save=("steps", each_step), val_check_interval=2),
        "limited": fit(loader(), save=("limited", each_step), limit_train_batches=2),
        "counted": fit(loader(), save=("counted", {"filename": "{epoch}"}), max_steps=12),
        "checks": fit(
            loader(), checking(), save=("checks", {"filename": "{step}"}), val_check_interval=2
        ),
        "no length": fit(Loader(without_length()), save=("unsized", {"filename": "{epoch}"})),
        "stream": fit(Loader(stream()), limit_train_batches=2),
    }
    for step in 5, 6, 8:
        resume = f"steps/step={step}"
        results[resume] = fit(loader(seed=None), checking(), resume, val_check_interval=2)
    for resume in "checks/step=6", "checks/step=8":
        results[resume] = fit(loader(), checking(), resume, val_check_interval=2)
    for resume in "limited/step=3", "limited/step=4":
        results[resume] = fit(loader(), resume=resume, limit_train_batches=2)
    results["tested"] = tested(loader(18, shuffle=False))
    results["counted/epoch=0"] = fit(loader(), resume="counted/epoch=0", max_steps=12)
    stateless = torch.load(FOLDER / "counted/epoch=0.ckpt")
    del stateless["loops"]["fit_loop"]["state_dict"]["combined_loader"]
    torch.save(stateless, FOLDER / f"stateless{RANK}.ckpt")
    epochs = [(epoch, 0.0) for epoch in range(9)]
    theirs = torch.utils.data.DataLoader(epochs, 3, sampler=Epochs(range(24)))
    results["counted/theirs"] = fit(theirs, resume=f"stateless{RANK}", max_steps=12)
    results["unsized/epoch=0"] = fit(Loader(without_length()), resume="unsized/epoch=0")
    return results


def under_accelerate(early):
    def train(batches, resume=None):
        accelerator, model = Accelerator(cpu=True), torch.nn.Linear(1, 1)
        optimizer = torch.optim.SGD(model.parameters(), 0.1)
        model, optimizer, batches = accelerator.prepare(model, optimizer, batches)
        accelerator.register_for_checkpointing(batches)
        if resume:
            accelerator.load_state(FOLDER / resume)
        trained = []
        for epoch in range(batches.epoch, 3):
            batches.set_epoch(epoch)
            for batch in batches:
                accelerator.backward(model(batch[1][:, None]).sum())
                optimizer.step()
                trained += [(epoch, *pair) for pair in pairs(batch)]
                if not resume and len(trained) in (15, 24):
                    accelerator.save_state(FOLDER / f"step={len(trained) // 3}")
        accelerator.wait_for_everyone()
        return {"trained": trained}

    results = {"accelerate": train(early["accelerate"])}
    for resume in "step=5", "step=8":
        results[f"accelerate/{resume}"] = train(early[resume], resume)
    accelerator, checking = Accelerator(cpu=True), loader(20, shuffle=False, last_batch="pad")
    results["gathered"] = []
    for items, _ in checking:
        items, padded = accelerator.gather((items, checking.samples.padded))
        results["gathered"] += items[~padded].tolist()
    return results


def main():
    cores._allowed_cores, cores._quotas = lambda _: set(range(6)), tuple
    early = {name: loader() for name in ("peeked", "epoch's end", "accelerate")}
    early |= {name: loader(seed=None) for name in ("no seed", "step=5", "step=8")}
    early |= {
        "whole": loader(num_threads=None),
        "checking": loader(18, shuffle=False),
        "other data": loader(24 + 6 * RANK),
        # As a script would that reads WORLD_SIZE, which the first rank does not have yet.
        "other num_shards": loader(shard_id=RANK, num_shards=1 + RANK),
    }
    early["peeked"].pipeline.run()
    results = under_lightning(early)
    os.environ.update(RANK=str(RANK), WORLD_SIZE="2", LOCAL_WORLD_SIZE="2")
    results |= under_accelerate(early)
    (FOLDER / f"{RANK}.json").write_text(json.dumps(results))
    torch.distributed.barrier()


if __name__ == "__main__":
    main()
