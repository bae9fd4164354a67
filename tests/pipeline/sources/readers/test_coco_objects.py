"""What a COCO file says of each object beside its box: its mask, keypoints, area and crowd flag."""

import numpy as np
import pytest

from dalliance import fn
from tests.pipeline.sources.readers.coco_files import OBJECT, export, listed, read, rectangle
from tests.running import run

pytestmark = pytest.mark.filterwarnings("error")
ALL = {"instance_masks": True, "keypoints": True, "areas": True, "crowd_flags": True}
CATEGORIES = [{"id": 4, "keypoints": ["nose", "Left_eye", "Right_eye", "l_heel", "r_heel"]}]
POINTS = [[12, 6, 2], [14, 7, 1], [28, 8, 2], [0, 0, 0], [20, 14, 2]]
FIRST = OBJECT | {"keypoints": np.ravel(POINTS).tolist(), "area": 150.5}
FAR = [40, 2, 5, 5]
SECOND = OBJECT | {"bbox": FAR, "segmentation": [rectangle(*FAR)], "area": "25", "iscrowd": 1}


@pytest.mark.parametrize("ratio", [False, True])
def test_all_that_belongs_to_an_object_moves_and_drops_out_with_it(tmp_path, ratio):
    path = export(tmp_path, annotations=[SECOND, FIRST], categories=CATEGORIES)

    def graph():
        file, *objects = fn.readers.coco(annotations_file=path, ratio=ratio, **ALL)
        sample = fn.slice([fn.decoders.image(file), *objects], start=[0, 0], shape=[35, 20])
        return *objects[3:], *fn.flip(sample)[3:]

    points, areas, crowds, masks, *moved = (each[0] for each in run(graph, batch_size=1))
    unit = [50, 20, 1] if ratio else 1
    np.testing.assert_allclose(points * unit, [np.zeros((5, 3)), POINTS], rtol=1e-6)
    assert (areas.tolist(), crowds.tolist()) == ([25, 150.5], [1, 0])
    wanted = np.pad(np.ones((1, 10, 20), np.uint8), [(0, 0), (5, 5), (5, 10)])
    np.testing.assert_array_equal(masks, wanted, strict=True)
    mirrored = [[[23, 6, 2], [7, 8, 2], [21, 7, 1], [15, 14, 2], [35, 0, 0]]]
    np.testing.assert_allclose(moved[0] * ([35, 20, 1] if ratio else 1), mirrored, rtol=1e-6)
    assert listed(moved[1:]) == [[150.5], [0]]


def test_a_picture_without_objects_has_empty_rows(tmp_path):
    found = read(export(tmp_path, annotations=[], categories=CATEGORIES), **ALL)
    assert [each[0].shape for each in found[3:]] == [(0, 20, 50), (0, 5, 3), (0,), (0,)]


def test_the_longest_list_counts_the_points_if_no_category_does(tmp_path):
    path = export(tmp_path, annotations=[OBJECT | {"keypoints": POINTS[:1]}, FIRST])
    assert read(path, keypoints=True)[3][0].tolist() == [POINTS[:1] + [[0] * 3] * 4, POINTS]


@pytest.mark.parametrize(
    ("points", "message"),
    [([1, 2], "three numbers"), ([1, None, 2], "three numbers"), ([1] * 18, "has 6 keypoints")],
)
def test_faulty_keypoints_name_their_annotation(tmp_path, points, message):
    with pytest.raises(ValueError, match=f"id 17.*{message}"):
        read(export(tmp_path, {"keypoints": points}, categories=CATEGORIES), keypoints=True)


def test_what_a_file_lacks_is_named(tmp_path):
    with pytest.raises(ValueError, match="has no keypoints"):
        read(export(tmp_path), keypoints=True)
    with pytest.warns(UserWarning, match="has no area"):
        assert listed(read(export(tmp_path), areas=True)[3]) == [[200]]
    other = {"id": 5, "keypoints": ["left", "right"]}
    with pytest.warns(UserWarning, match="swaps none"):
        read(export(tmp_path, categories=[*CATEGORIES, other]), keypoints=True)
