"""Checks that a pretrained model predicts the same from our input as from torchvision's.

    python -m benchmarks.predictions FOLDER [--model resnet50.a1_in1k]

It needs the extra `peers`, and timm downloads the weights. It fails below 99% agreement.
"""

import re
import sys
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import timm
import torch
from torchvision import transforms
from torchvision.datasets.folder import pil_loader

from benchmarks.photographs import chosen_files, command_line
from benchmarks.report import table
from dalliance import fn, pipeline_def, types
from dalliance.plugin.pytorch import Loader

REQUIRED_AGREEMENT = 0.99
_BATCH_SIZE = 10
_FILTERS = {"bilinear": types.INTERP_LINEAR, "bicubic": types.INTERP_CUBIC}


class Recipe(NamedTuple):
    interpolation: str
    shorter_side: int
    crop: int
    mean: Sequence[float]
    std: Sequence[float]


def our_batches(files: Sequence[Path], recipe: Recipe) -> Iterator[Any]:
    """The evaluation recipe of docs/resizing.md."""

    @pipeline_def(batch_size=_BATCH_SIZE)
    def evaluate() -> Any:
        jpegs, labels = fn.readers.file(files=list(map(str, files)))
        x = fn.resize(
            fn.decoders.image(jpegs, adjust_orientation=False),
            resize_shorter=recipe.shorter_side,
            interp_type=_FILTERS[recipe.interpolation],
            size_rounding="truncate",
            subpixel_scale=False,
        )
        mean, std = ([255 * value for value in each] for each in (recipe.mean, recipe.std))
        x = fn.crop_mirror_normalize(x, crop=recipe.crop, rounding="half_even", mean=mean, std=std)
        return x, labels

    return (images for images, _ in Loader(evaluate()))


def torchvision_batches(files: Sequence[Path], recipe: Recipe) -> Iterator[Any]:
    """What `ImageFolder` gives with the usual transforms."""
    interpolation = transforms.InterpolationMode(recipe.interpolation)
    transform = transforms.Compose([
        pil_loader,
        transforms.Resize(recipe.shorter_side, interpolation),
        transforms.CenterCrop(recipe.crop),
        transforms.ToTensor(),
        transforms.Normalize(recipe.mean, recipe.std),
    ])  # fmt: skip
    for start in range(0, len(files), _BATCH_SIZE):
        yield torch.stack([transform(path) for path in files[start : start + _BATCH_SIZE]])


@torch.inference_mode()
def predict(model: Any, files: Sequence[Path], recipe: Recipe) -> tuple[Any, Any, float]:
    """Return the classes from our input and from torchvision's, and the inputs' largest gap."""
    ours, theirs, gap = [], [], 0.0
    levels = 255 * torch.tensor(recipe.std).view(3, 1, 1)
    for x, y in zip(our_batches(files, recipe), torchvision_batches(files, recipe), strict=True):
        ours.append(model(x).argmax(1))
        theirs.append(model(y).argmax(1))
        gap = max(gap, float(((x - y).abs() * levels).max()))
    return torch.cat(ours), torch.cat(theirs), gap


def _accuracy(classes: Any, files: Sequence[Path]) -> str:
    """ImageNet's paths name the true class by its WordNet ID. Other photographs get a dash."""
    named = [re.findall(r"n\d{8}", str(path)) for path in files]
    if not all(named):
        return "-"
    ids = timm.data.ImageNetInfo().label_names()
    right = sum(ids[at] == found[-1] for at, found in zip(classes, named, strict=True))
    return f"{right / len(files):.1%}"


def main() -> None:
    parser = command_line(__doc__, photographs=1000)
    parser.add_argument("--model", default="resnet18.a1_in1k", help="timm's name for it")
    options = parser.parse_args()
    files = chosen_files(options)
    model = timm.create_model(options.model, pretrained=True).eval()
    config = timm.data.resolve_model_data_config(model)
    crop, normalisation = config["input_size"][-1], (config["mean"], config["std"])
    recipes = [
        Recipe("bilinear", crop * 256 // 224, crop, *normalisation),
        Recipe(config["interpolation"], int(crop / config["crop_pct"]), crop, *normalisation),
    ]
    rows, agreements = [], []
    for recipe in recipes:
        ours, theirs, gap = predict(model, files, recipe)
        same = int((ours == theirs).sum())
        agreements.append(same / len(files))
        rows.append([
            f"{recipe.interpolation} to {recipe.shorter_side}, crop to {crop}",
            f"{same} of {len(files)} ({agreements[-1]:.1%})",
            _accuracy(ours, files),
            _accuracy(theirs, files),
            f"{gap:.1f}",
        ])  # fmt: skip
    heading = ["same prediction", "top-1, ours", "top-1, torchvision", "largest input gap, levels"]
    print(table([options.model, *heading], rows))
    if min(agreements) < REQUIRED_AGREEMENT:
        sys.exit(f"fewer than {REQUIRED_AGREEMENT:.0%} of the predictions agree")


if __name__ == "__main__":
    main()
