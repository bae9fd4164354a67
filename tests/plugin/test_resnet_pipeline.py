import runpy
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
from PIL import Image

from samples.pictures import draw_pictures

SCRIPT = Path(__file__).with_name("resnet_pipeline.py")
LABELS = [label for label in range(4) for _ in range(3)]


@pytest.fixture(scope="module")
def photos(tmp_path_factory):
    return draw_pictures(tmp_path_factory.mktemp("photos"), per_class=3)


@pytest.fixture(scope="module")
def ported(tmp_path_factory):
    path = tmp_path_factory.mktemp("script") / SCRIPT.name
    path.write_text(SCRIPT.read_text().replace("nvidia.dali", "dalliance"))
    return SimpleNamespace(**runpy.run_path(path))


def levels(images):
    """Undo the normalisation of NCHW pictures."""
    pictures = np.moveaxis(np.asarray(images), -3, -1)
    return (pictures * [0.229, 0.224, 0.225] + [0.485, 0.456, 0.406]) * 255


def test_validation_gives_each_pictures_centre(ported, photos):
    images, labels = ported.build(photos, False, True).run()
    assert labels.as_array().tolist() == [[label] for label in LABELS[:5]]
    for found, source in zip(levels(images), images.sources, strict=True):
        picture = Image.open(source)
        half, x, y = min(picture.size) * 224 / 256 / 2, picture.width / 2, picture.height / 2
        centre = picture.resize(
            (224, 224), Image.BILINEAR, (x - half, y - half, x + half, y + half)
        )
        assert np.abs(found - np.asarray(centre)).mean() < 2  # the crop may be half a pixel off


def test_training_gives_shuffled_padded_epochs(ported, photos):
    pipe = ported.build(photos, True, True)
    batches = list(pipe)
    assert [images.as_array().shape for images, _ in batches] == [(5, 3, 224, 224)] * 3
    found = [int(x) for _, labels in batches for x in labels.as_array()[~labels.padded, 0]]
    assert sorted(found) == LABELS != found
    assert pipe.epoch_size("Reader") == 12


@pytest.mark.cuda_host
@pytest.mark.parametrize("is_training", [True, False])
def test_the_gpu_form_gives_the_same_bits(ported, photos, host_device, is_training):
    on_gpu, on_cpu = (ported.build(photos, is_training, cpu, 1, 2) for cpu in (False, True))
    for _ in range(3):
        for found, expected in zip(on_gpu.run(), on_cpu.run(), strict=True):
            assert (found.device, expected.device) == ("gpu", "cpu")
            np.testing.assert_array_equal(
                found.as_cpu().as_array(), expected.as_array(), strict=True
            )
    on_gpu.close()


@pytest.mark.peers
@pytest.mark.parametrize("is_training", [True, False])
def test_the_script_gives_what_it_gives_with_dali(ported, photos, is_training):
    original = SimpleNamespace(**runpy.run_path(SCRIPT))
    ours, theirs = (
        list(script.epochs(script.build(photos, is_training, True), 2))
        for script in (ported, original)
    )
    for epoch, expected in zip(ours, theirs, strict=True):
        assert sorted(label for _, labels in epoch for label in labels.tolist()) == LABELS
        for batch, wanted in zip(epoch, expected, strict=True):
            assert [(x.shape, x.dtype) for x in batch] == [(x.shape, x.dtype) for x in wanted]
            if not is_training:
                assert batch[1].equal(wanted[1])
                assert np.abs(levels(batch[0]) - levels(wanted[0])).max() < 1.01
