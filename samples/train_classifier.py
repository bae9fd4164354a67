"""Train a small classifier on a folder of class folders. It needs PyTorch.

python samples/train_classifier.py [FOLDER] [--checkpoint FILE]
torchrun --nproc-per-node 2 samples/train_classifier.py [FOLDER]
"""

from pathlib import Path
from typing import Any

from torch import nn
from training import fit, session

from dalliance import fn, pipeline_def
from dalliance.plugin.pytorch import Loader


# Padding and replacing keep the ranks in step. The loader gives each rank its shard.
@pipeline_def(seed=7, last_batch="pad", on_error="replace")
def labelled_pictures(root: Path) -> tuple[Any, Any]:
    files, labels = fn.readers.file(file_root=root, random_shuffle=True)
    x = fn.resize(fn.decoders.image_random_crop(files, random_area=(0.5, 1)), size=(48, 48))
    x = fn.noise.gaussian(x, stddev=fn.random.uniform(range=(0, 8)))
    return fn.crop_mirror_normalize(x, mean=128, std=64, mirror=fn.random.coin_flip()), labels


def classifier(classes: int) -> Any:
    layers = []
    for before, after in (3, 16), (16, 32), (32, 32):
        layers += [nn.Conv2d(before, after, 3, stride=2), nn.GroupNorm(4, after), nn.ReLU()]
    return nn.Sequential(*layers, nn.AdaptiveMaxPool2d(1), nn.Flatten(), nn.Linear(32, classes))


if __name__ == "__main__":
    with session(__doc__, epochs=12) as options:
        loader = Loader(labelled_pictures(options.folder, batch_size=options.batch_size))
        classes = sum(each.is_dir() for each in options.folder.glob("[!.]*"))
        if classes < 2:
            raise SystemExit(f"error: {options.folder} must hold a folder for each class")
        fit(classifier(classes), loader, nn.functional.cross_entropy, options)
