"""Two readers of one graph give items that belong together, or the user is told."""

import numpy as np
import pytest

from dalliance import fn
from tests.pipeline.sources.readers.test_file import write
from tests.pipeline.sources.readers.test_tar import packed
from tests.pipeline.sources.readers.test_webdataset import rows
from tests.running import make
from tests.systems import spelled

pytestmark = pytest.mark.filterwarnings("error")

NUMBERS = [1, 2, 10, 11, 100]


def paired(root, *, settings=(), shuffle=False, **arguments):
    def graph():
        pictures, _ = fn.readers.file(file_root=root / "x", random_shuffle=shuffle)
        masks, _ = fn.readers.file(file_root=root / "y", random_shuffle=shuffle, **arguments)
        return pictures, masks

    return make(graph, **dict(settings))


def written(root, first, second, numbers=NUMBERS):
    pairs = [(f"x/{first.format(n, n % 2)}", f"y/{second.format(n, n % 2)}") for n in numbers]
    write(root, *(name for pair in pairs for name in pair))
    return sorted((x.encode(), y.encode()) for x, y in pairs)


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ("{0}.png", "{0}_mask.png"),
        ("{0}.jpg", "{0}mask.png"),
        ("img_{0}.jpg", "seg_{0}_gt.png"),
        ("{0}.jpg", "{0:04}.png"),
        ("city{1}/a_{0}.png", "city{1}/a_{0}_gtFine_labelIds.png"),
        ("{1}/{0}.jpg", "{0}_mask.png"),
    ],
)
def test_stems_out_of_step_get_a_warning_and_can_be_paired(tmp_path, first, second):
    expected = written(tmp_path, first, second)
    with pytest.warns(
        UserWarning, match=spelled(r"puts .*/x/.* with .*/y/.*pair_by_stem=True")
    ) as caught:
        pipe = paired(tmp_path)
        by_position = rows(pipe)
        pipe.restore(pipe.checkpoint())
    assert len(caught) == 1
    assert rows(paired(tmp_path, pair_by_stem=False)) == by_position != expected
    assert rows(paired(tmp_path, pair_by_stem=True)) == expected


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ("{0}.jpg", "{0}.png"),
        ("{0}.jpg", "{0}.jpg.png"),
        ("{0:03}_training.tif", "{0:03}_manual1.gif"),
        ("case{0}/image.png", "case{0}/mask.png"),
        ("case{0}/images/0.png", "case{0}/masks/0.png"),
    ],
)
@pytest.mark.parametrize("by_stem", [None, True])
def test_readers_in_step_are_left_alone(tmp_path, first, second, by_stem):
    expected = written(tmp_path, first, second)
    assert sorted(rows(paired(tmp_path, pair_by_stem=by_stem))) == expected


def test_unrelated_names_and_shifted_frames_get_no_warning(tmp_path):
    write(tmp_path, "x/horse.jpg", "x/pony.jpg", "y/zebra.jpg", "y/okapi.jpg")
    assert len(rows(paired(tmp_path))) == 2
    frames = [f"{at}.jpg" for at in range(9)]
    make(lambda: [fn.readers.file(files=each)[0] for each in (frames[1:], frames[:-1])]).build()


def test_one_missing_file_on_each_side(tmp_path):
    written(tmp_path, "{0}.jpg", "{0}.png", range(5))
    write(tmp_path, "x/7.jpg", "y/8.png")
    with pytest.warns(UserWarning, match=r"7\.jpg with .*8\.png"):
        rows(paired(tmp_path))
    with pytest.raises(ValueError, match=spelled(r"for 1 of the 6 items .* such as .*x/7\.jpg")):
        rows(paired(tmp_path, pair_by_stem=True))


def test_spare_files_are_reported_and_two_candidates_are_refused(tmp_path):
    expected = written(tmp_path, "{0}.jpg", "{0}_mask.png")
    write(tmp_path, "y/3_mask.png")
    with pytest.warns(UserWarning, match=r"leaves out .*\(1, such as .*3_mask\.png"):
        assert rows(paired(tmp_path, pair_by_stem=True)) == expected
    write(tmp_path, "y/2_mask.bmp")
    with pytest.raises(ValueError, match=spelled(r"more than one, .*x/2\.jpg")):
        rows(paired(tmp_path, pair_by_stem=True))


def test_a_file_of_another_folder_does_not_stand_in(tmp_path):
    write(tmp_path, "x/a/1.jpg", "x/b/1.jpg", "x/b/2.jpg", "y/a/1.png", "y/b/2.png")
    with pytest.raises(ValueError, match=spelled(r"such as .*x/b/1\.jpg")):
        rows(paired(tmp_path, pair_by_stem=True))


def test_shuffled_pairs_resume(tmp_path):
    expected = written(tmp_path, "{0}.png", "{0}_mask.png", range(14))
    pipe = paired(tmp_path, shuffle=True, pair_by_stem=True)
    found, saved = rows([pipe.run()]), {"checkpoint": pipe.checkpoint()}
    found += rows(paired(tmp_path, shuffle=True, pair_by_stem=True, settings=saved))
    assert sorted(found) == expected != found


def test_arrays_and_labelled_files_follow_a_tar_shard(tmp_path):
    (tmp_path / "a.tar").write_bytes(packed("b.jpg c.jpg a.jpg"))
    for value, name in enumerate("abc"):
        np.save(tmp_path / f"{name}_depth.npy", value)

    def graph():
        arrays = fn.readers.numpy(file_root=tmp_path, pair_by_stem=True)
        files = sorted(tmp_path.glob("*.npy"))
        _, labels = fn.readers.file(files=files, labels=[5, 6, 7], pair_by_stem=True)
        return arrays, labels, fn.readers.webdataset(paths=tmp_path / "a.tar", ext="jpg")

    arrays, labels, _ = make(graph).run()
    assert arrays.as_array().tolist() == [1, 2, 0]
    assert labels.as_array().ravel().tolist() == [6, 7, 5]


def test_a_data_set_without_paths_cannot_lead():
    def graph():
        return fn.readers.dataset(np.arange(1)), *fn.readers.file(files=["a"], pair_by_stem=True)

    with pytest.raises(ValueError, match="no other reader's items are files"):
        make(graph).run()


def test_a_large_data_set_is_checked_too():
    lists = [sorted(name.format(n) for n in range(20_000)) for name in ("{}.png", "{}_mask.png")]
    with pytest.warns(UserWarning, match="paired by position"):
        make(lambda: [fn.readers.file(files=each)[0] for each in lists]).build()
