"""Train a small denoiser on noisy and clean patches of any pictures. It needs PyTorch.

python samples/train_denoiser.py [FOLDER] [--checkpoint FILE]
"""

from pathlib import Path
from typing import Any

from torch import nn
from training import fit, session

from dalliance import fn, pipeline_def
from dalliance.plugin.pytorch import Loader


@pipeline_def(seed=7, last_batch="pad", on_error="replace")
def pairs(root: Path) -> Any:
    files, _ = fn.readers.file(file_root=root, random_shuffle=True)
    clean = fn.resize(fn.decoders.image_random_crop(files), size=(32, 32))
    noisy = fn.noise.gaussian(clean, stddev=fn.random.uniform(range=(10, 50)))
    mirror = fn.random.coin_flip()
    return fn.crop_mirror_normalize([noisy, clean], mean=128, std=128, mirror=mirror)


class Denoiser(nn.Module):
    """Predicts the noise, and takes it away."""

    def __init__(self) -> None:
        super().__init__()
        self.noise = nn.Sequential(
            nn.Conv2d(3, 16, 3, padding=1),
            nn.ReLU(),
            nn.Conv2d(16, 16, 3, padding=1),
            nn.ReLU(),
            nn.Conv2d(16, 3, 3, padding=1),
        )

    def forward(self, noisy: Any) -> Any:
        return noisy - self.noise(noisy)


if __name__ == "__main__":
    with session(__doc__, epochs=12) as options:
        loader = Loader(pairs(options.folder, batch_size=options.batch_size))
        fit(Denoiser(), loader, nn.functional.mse_loss, options)
