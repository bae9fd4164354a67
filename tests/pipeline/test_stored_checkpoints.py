"""Golden checkpoints, as the first release wrote them. They must open in every later one.

Never write stored_checkpoints.json anew: if a test here fails, users' checkpoints would too.
"""

import json
import tarfile
from functools import partial
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from dalliance import fn, math, newaxis, pipeline_def, types
from dalliance.auto_aug.rand_augment import rand_augment

MEAN, STD = [123.675, 116.28, 103.53], [58.395, 57.12, 57.375]
STORED = Path(__file__).with_name("stored_checkpoints.json")


@pytest.fixture(scope="module")
def root(tmp_path_factory):
    return fill(tmp_path_factory.mktemp("data"))


def fill(root):
    with tarfile.open(root / "texts.tar", "w", format=tarfile.USTAR_FORMAT) as archive:
        for number in range(10):
            name = root / "photos" / ["cats", "dogs"][number % 2] / f"{number}.jpg"
            name.parent.mkdir(parents=True, exist_ok=True)
            Image.new("RGB", (24, 16), (number * 25, 90, 200)).save(name)
            np.save(root / f"{number}.npy", np.arange(4) + number)
            (root / "label").write_text(str(number))
            archive.add(root / "label", f"{number}.cls")
    return root


def opening(root):
    jpegs, labels = fn.readers.file(file_root=root / "photos", random_shuffle=True)
    x = fn.resize(fn.decoders.image_random_crop(jpegs), size=(224, 224))
    x = fn.noise.gaussian(x, stddev=fn.random.uniform(range=(0, 20)))
    x = fn.dropout(x, dropout_prob=0.1)
    return fn.crop_mirror_normalize(x, mean=MEAN, std=STD, mirror=fn.random.coin_flip()), labels


def branching(root):
    jpegs, labels = fn.readers.file(file_root=root / "photos", random_shuffle=True, name="Reader")
    x = fn.decoders.image(jpegs, output_type=types.RGB)
    if labels[0] == 0 or not fn.random.coin_flip(probability=0.3, seed=5):
        x, strength = rand_augment(x, n=2, m=9), 2
    else:
        x, strength = fn.random_apply(x, partial(fn.flip, vertical=1), 0.8), 4
    x = fn.one_of(x, [None, fn.invert, lambda x: fn.solarize(x, 100)], weights=[2, 1, 1])
    x, other = fn.resize([x, x[::2, strength:]], size=(8, math.min(strength * 4, 8)))
    x, soft = fn.mixup(fn.cast(x, dtype=types.FLOAT), labels, alpha=0.2, num_classes=2)
    return x, soft, other[newaxis, ...], types.Constant([1, 2])


def other_readers(root):
    arrays = fn.readers.numpy(file_root=root, roi_start=[1])
    texts = fn.readers.webdataset(paths=root / "texts.tar", ext="cls", label_ext="cls")
    rows = fn.readers.dataset(np.arange(10, dtype="<i4"))
    return (
        fn.python_function(arrays, function=np.negative),
        texts,
        rows,
        fn.readers.dataset(range(10)),
    )


GRAPHS = {
    "opening": pipeline_def(opening),
    "branching": pipeline_def(branching, enable_conditionals=True),
    "other_readers": pipeline_def(other_readers, sample_weights=range(10)),
}


@pytest.mark.parametrize("name", GRAPHS)
def test_a_stored_checkpoint_goes_on_with_the_right_samples(name, root):
    stored = json.loads(STORED.read_text())[name]
    resumed = GRAPHS[name](root, batch_size=4, checkpoint=stored["checkpoint"]).run()
    unbroken = GRAPHS[name](root, batch_size=4, seed=7)
    unbroken.set_epoch(2)
    unbroken.run()
    assert (resumed[0].epoch, resumed[0].positions.tolist()) == (2, [4, 5, 6, 7])
    assert [Path(source).name for source in resumed[0].sources] == stored["next"]
    for found, wanted in zip(resumed, unbroken.run(), strict=True):
        assert np.array_equal(found.as_array(), wanted.as_array())
