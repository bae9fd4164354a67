import io

import numpy as np
import pytest
from PIL import Image, ImageFont

from dalliance import fn
from dalliance.pipeline.inspection import preview
from dalliance.pipeline.inspection.preview_sheet import paint
from tests.running import make, pictures

GREY = np.full((100, 200, 3), 90, np.uint8)
MASK = np.pad(np.full((40, 50, 1), 2, np.uint8), [(20, 40), (10, 140), (0, 0)])
BOX, LABEL = np.float32([[0.05, 0.2, 0.3, 0.6]]), np.int32([2])


@pytest.fixture
def shown(monkeypatch):
    """Return what a graph's preview holds: for each sample, its cell under each title."""
    calls, draw_sheet = [], preview.draw_sheet

    def record(titles, rows):
        calls.append([dict(zip(titles, cells, strict=True)) for _, cells in rows])
        return draw_sheet(titles, rows)

    def show(graph, *inputs, **settings):
        make(graph, *inputs, **settings).preview()
        return calls[-1]

    monkeypatch.setattr(preview, "draw_sheet", record)
    return show


def painted(cell):
    return np.asarray(paint(cell, ImageFont.load_default(12)))


def overlay(cell):
    """Return the left, top, right and bottom of all that is drawn over a grey picture."""
    y, x = np.nonzero(np.ptp(painted(cell), axis=2) > 20)
    return x.min(), y.min(), x.max() + 1, y.max() + 1


def test_it_is_saved_shows_in_a_notebook_and_consumes_nothing(tmp_path):
    samples = pictures()
    pipe = make(fn.flip, samples)
    sheet = pipe.preview(tmp_path / "sheet.png", rows=2)
    for file in tmp_path / "sheet.png", io.BytesIO(sheet._repr_png_()):
        assert np.array_equal(Image.open(file), sheet)
    assert pipe.preview(rows=99).height > 2 * sheet.height
    assert np.array_equal(pipe.run()[0].at(0), samples[0][:, ::-1])


def test_the_sheet_holds_the_pictures_of_the_next_batch():
    samples = [np.full((9, 9, 3), level, np.uint8) for level in (11, 22, 33, 44)]
    pipe = make(fn.invert, samples, batch_size=2)
    pipe.run()
    sheet = np.asarray(pipe.preview())[..., 0]
    centres = [np.argwhere(sheet == level).mean(axis=0) for level in (33, 222, 44, 211)]
    quarters = (2 * np.array(centres) // sheet.shape).tolist()
    assert quarters == [[0, 0], [0, 1], [1, 0], [1, 1]]


def test_fused_stages_have_columns_and_draws_are_named_by_their_argument(shown):
    def graph(x):
        angle = fn.random.uniform(range=(10, 20))
        x = fn.warp_affine(x, fn.transforms.rotation(angle=angle))
        return fn.invert(fn.brightness(x, brightness=fn.random.uniform(name="gain") + 2)), angle

    angles = make(graph, pictures()).run()[1].as_array()
    for row, angle in zip(shown(graph, pictures()), angles, strict=True):
        assert list(row) == ["external_source", "warp_affine", "brightness", "invert"]
        assert row["warp_affine"].notes == [f"angle = {angle:.3g}"]
        assert row["brightness"].notes[0].startswith("gain = ")


def test_a_branch_shows_only_for_the_samples_that_took_it(shown):
    def graph(x):
        return fn.random_apply(x, lambda y: fn.invert(y), 0.5)

    changed = make(graph, [GREY] * 6).run()[0].as_array()[:, 0, 0, 0] != 90
    assert [row["invert"] is not None for row in shown(graph, [GREY] * 6)] == changed.tolist()
    assert 0 < changed.sum() < 6


LEFT, RIGHT = (10, 20, 60, 60), (140, 20, 190, 60)


@pytest.mark.parametrize(
    ("mark", "data"),
    [
        (fn.as_mask, MASK),
        (lambda b: fn.as_boxes(b, format="ltrb", relative=True), BOX),
        (lambda b: fn.as_boxes(b, format="xywh", relative=False), np.int32([[10, 20, 50, 40]])),
        (lambda b: fn.as_boxes(b, format="cxcywh", relative=False), np.int32([[35, 40, 50, 40]])),
    ],
)
def test_marks_lie_on_each_view_where_it_moved_them(shown, mark, data):
    def graph(image, other):
        sample = [image, mark(other)]
        flipped = fn.flip(sample)
        return *flipped, fn.invert(flipped[0]), fn.brightness(image)

    (row,) = shown(graph, [GREY], [data])
    assert list(map(overlay, row.values())) == [LEFT, RIGHT, RIGHT, LEFT]


def test_visible_keypoints_are_dots_where_they_moved(shown):
    def graph(image, points):
        return fn.flip([image, fn.as_keypoints(points, relative=False)])

    (row,) = shown(graph, [GREY], [np.float32([[30, 40, 1], [100, 90, 0]])])
    assert list(map(overlay, row.values())) == [(28, 38, 33, 43), (168, 38, 173, 43)]


def test_boxes_that_are_moved_in_a_call_of_their_own_join_their_picture(shown):
    def graph(image, boxes, labels):
        boxes, labels = fn.as_boxes(boxes, labels, format="ltrb", relative=True)
        mirror = fn.random.coin_flip(probability=1)
        boxes = fn.bb_flip(boxes, horizontal=mirror)
        return fn.crop_mirror_normalize(fn.invert(image), mirror=mirror), boxes, labels

    (row,) = shown(graph, [GREY], [BOX], [LABEL])
    assert list(map(overlay, row.values())) == [LEFT, LEFT, RIGHT]


def test_any_type_and_layout_is_shown_in_its_own_colours(shown):
    def graph(x):
        normalized = fn.crop_mirror_normalize(x, mean=(10, 120, 200), std=(50, 60, 70))
        return normalized, x / 255, fn.cast(x, dtype=np.uint16)

    (sample,) = pictures(sizes=[(200, 150)])
    (row,) = shown(graph, [sample])
    assert len(row) == 4
    for cell in row.values():
        assert np.array_equal(painted(cell), sample)


def test_flat_grey_and_broken_pictures_are_drawn(shown):
    samples = [np.full((1, 900, 1), value, np.float32) for value in (0, np.nan, -5, np.inf, 1e30)]
    cells = [row["copy"] for row in shown(fn.copy, samples)]
    assert [np.unique(painted(cell)).tolist() for cell in cells] == [[0], [0], [0], [0], [255]]


def test_a_graph_without_pictures_says_so():
    with pytest.raises(ValueError, match="no stage of this graph gives pictures"):
        make(lambda: fn.random.normal(shape=5)).preview()
