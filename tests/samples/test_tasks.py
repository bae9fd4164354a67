"""The samples for detection, segmentation and pose run, and their labels follow their pictures."""

import importlib
import io
import sys

import numpy as np
import pytest
from PIL import Image, ImageDraw

from tests.running import ROOT

pytestmark = pytest.mark.peers


@pytest.fixture
def sample(monkeypatch, tmp_path):
    """Import a script in this process, where it shares PyTorch and the compiled kernels."""
    monkeypatch.syspath_prepend(ROOT / "samples")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "argv", ["sample"])
    return importlib.import_module


def encoded(picture):
    picture.save(file := io.BytesIO(), "PNG")
    return file.getvalue()


@pytest.mark.parametrize(
    ("name", "report"),
    [
        ("detection", "validation: 32 images with"),
        ("semantic_segmentation", "images (8, 3, 512, 512), masks (8, 512, 512)"),
        ("pose", "images (8, 3, 256, 192), heat maps (8, 17, 64, 48)"),
    ],
)
def test_it_runs_without_arguments_and_names_an_empty_folder(
    sample, name, report, capsys, tmp_path
):
    sample(name).main()
    assert report in capsys.readouterr().out
    (empty := tmp_path / "empty").mkdir()
    sys.argv.append(str(empty))
    with pytest.raises(SystemExit, match=r"error: .*empty"):
        sample(name).main()


def test_yolos_boxes_fit_their_objects(sample, tmp_path):
    for name in "images", "labels":
        (tmp_path / name).mkdir()
    picture = Image.new("RGB", (320, 200))
    ImageDraw.Draw(picture).rectangle((40, 30, 199, 149), "red")
    for number in range(16):
        picture.save(tmp_path / "images" / f"{number}.png")
        (tmp_path / "labels" / f"{number}.txt").write_text("3 0.375 0.45 0.5 0.6")
    images, boxes, labels = sample("detection").train(tmp_path / "images").run()
    rows, columns = (np.indices((640, 640)) + 0.5) / 640
    differences = []
    for at in range(16):
        inside = np.zeros((640, 640), bool)
        for x, y, width, height in boxes.at(at):
            inside |= (abs(columns - x) < width / 2) & (abs(rows - y) < height / 2)
        red, green, _ = images.at(at).astype(int)
        is_red = red - green > (red - green).max() / 2
        assert is_red[inside].mean() > 0.97 and set(labels.at(at)) == {3}
        differences.append((is_red != inside).mean())
    assert np.median(differences) < 0.01  # slivers of objects lose their boxes


def test_mmsegs_masks_fit_their_pictures_and_ignore_the_padding(sample):
    script = sample("semantic_segmentation")
    classes = (np.indices((240, 320)) // 60).sum(0).astype(np.uint8) % 2
    files = encoded(Image.fromarray(60 + 140 * classes)), encoded(Image.fromarray(classes))
    padded = 0
    for index in range(40):
        image, mask = script.augment.at(index)(*files)
        dark, light = (np.median(image[0][mask == label]) for label in (0, 1))
        assert ((image[0] > (dark + light) / 2) == mask)[mask != 255].mean() > 0.98
        assert not image[:, mask == 255].any()
        padded += (mask == 255).any()
    assert padded > 0  # a third of the sizes are too small for the crop


def test_a_persons_left_stays_left_and_the_heat_maps_peak_at_the_points(sample, tmp_path):
    script = sample("pose")
    person, mirrored = script.People(script.draw_people(tmp_path, 1)), set()
    for _ in range(40):
        image, target = person[0]
        points, maps = target["keypoints"], target["heat_maps"]
        seen = points[:, 2] > 0
        x, y = points[:, :2].astype(int).T
        is_red = (image[0, y[seen], x[seen]] > image[2, y[seen], x[seen]])[1:]
        is_left = (np.arange(17) % 2 == 1)[seen][1:]
        assert len(set(is_red == is_left)) == 1
        mirrored.add(is_red[0] != is_left[0])
        assert x[5] > x[6]  # the shoulders; the figure turns by less than a right angle
        peaks = np.unravel_index(maps.reshape(17, -1).argmax(1), (64, 48))
        assert abs(4 * np.array(peaks)[::-1].T + 2 - points[:, :2])[seen].max() < 2.01
        assert not maps[~seen].any()
    assert mirrored == {False, True}


def test_deits_rounds_change_pictures_as_much_as_timms(sample):
    import random

    from timm.data import rand_augment_transform

    from dalliance import Transform

    script, count = sample("imagenet"), 1500
    picture = sample("pictures").scene(random.Random(0))[0].resize((40, 40))
    settings = {"img_mean": (124, 116, 104), "interpolation": Image.Resampling.BICUBIC}
    theirs = rand_augment_transform("rand-m9-mstd0.5-inc1-n1", settings)
    random.seed(0), np.random.seed(0)
    changes = [
        [abs(np.int32(augment(picture)) - picture).mean() for _ in range(count)]
        for augment in (Transform(script.rand_augment_round, seed=0), theirs)
    ]
    ours, wanted = (np.histogram(each, [0, 0.01, 10, 25, 50, 256])[0] / count for each in changes)
    assert abs(ours - wanted).max() < 0.045


def test_deits_recipe_takes_a_folder_without_classes(sample, tmp_path, capsys):
    sys.argv.append(str(sample("pictures").draw_pictures(tmp_path, 32) / "circle"))
    sample("imagenet").main()
    assert "train: 32 images" in capsys.readouterr().out
