"""DALI's detection, segmentation, displacement and filtering operators against the real ones."""

from collections import Counter

import numpy as np
import pytest

from dalliance import fn, types
from tests.augment.color.comparing import assert_close, photographs
from tests.catalog.dali_operators import anchors, sensors
from tests.running import needs_data, pictures, run

pytestmark = pytest.mark.peers


def both(graph, *inputs, layout=None):
    """Return our samples and DALI's for each output of `graph(fn, *nodes)`."""
    from nvidia import dali

    layouts = [layout, *[""] * len(inputs)] if layout is not None else [None] * len(inputs)
    with dali.Pipeline(len(inputs[0]), 1, None, seed=1, prefetch_queue_depth=1) as pipe:
        nodes = [
            dali.fn.external_source(
                [samples], layout="HWC" if own is None and samples[0].ndim == 3 else own, cycle=True
            )
            for samples, own in zip(inputs, layouts, strict=False)
        ]
        outputs = graph(dali.fn, *nodes)
        pipe.set_outputs(*(outputs if isinstance(outputs, list | tuple) else [outputs]))
    theirs = [[np.array(sample) for sample in output] for output in pipe.run()]
    ours = run(lambda *nodes: graph(fn, *nodes), *inputs, layout=layouts[: len(inputs)])
    pairs = list(zip([ours] if len(theirs) == 1 else ours, theirs, strict=True))
    for found, wanted in pairs:
        assert [(x.dtype, x.shape) for x in found] == [(x.dtype, x.shape) for x in wanted]
    return pairs


def assert_same(graph, *inputs, tolerance=0, layout=None):
    for pair in both(graph, *inputs, layout=layout):
        assert_close(*pair, tolerance)


def assert_same_chances(graph, sample, count=1500):
    """Each joint outcome must occur as often, within five standard deviations."""
    ours, theirs = (
        Counter(str([x.tolist() for x in outputs]) for outputs in zip(*side, strict=True))
        for side in zip(*both(graph, [sample] * count, layout=""), strict=True)
    )
    assert ours.keys() == theirs.keys()
    assert all(abs(ours[k] - theirs[k]) <= 5 * (ours[k] + theirs[k]) ** 0.5 for k in ours)


def type_of(module, name):
    from nvidia import dali

    return getattr(types if module is fn else dali.types, name)


def random_boxes(counts=(0, 1, 7, 40, 3)):
    rng = np.random.default_rng(0)
    boxes = [np.sort(rng.random((count, 2, 2), np.float32), 1).reshape(-1, 4) for count in counts]
    return boxes, [rng.integers(1, 81, count, np.int32) for count in counts]


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"criteria": 0.2},
        {"offset": True, "scale": 300.0, "means": [0.1, 0, 0, 0.2], "stds": [0.1, 0.1, 0.2, 0.2]},
    ],
)
@pytest.mark.parametrize("cells", [2, 19])
def test_box_encoder(options, cells):
    boxes, labels = random_boxes()
    boxes[-1][1], boxes[-1][2] = boxes[-1][0], (0.5, 0.5, 0.501, 0.501)  # both kinds of tie
    given = anchors(cells).ravel().tolist()
    assert_same(
        lambda fn, *x: fn.box_encoder(*x, anchors=given, **options), boxes, labels, tolerance=2e-5
    )


@pytest.mark.parametrize("mode", ["expand", "halfway", "fixed"])
@pytest.mark.parametrize(
    "options",
    [
        {},
        {"keep_size": True, "remove_threshold": 0.7},
        {"size": [300.0, 200.0], "bbox_layout": "xyWH"},
        {"bbox_normalized": False, "shape_layout": "WH"},
    ],
)
def test_bbox_rotate(mode, options):
    boxes, labels = random_boxes((0, 1, 7, 20, 3, 9, 9, 9))
    scale = 1 if options.get("bbox_normalized", True) else 240
    if "bbox_layout" in options:
        boxes = [np.hstack([x[:, :2], x[:, 2:] - x[:, :2]]) for x in boxes]
    # On a diagonal, rounding decides box by box whether DALI swaps the sides that it keeps.
    last = 45 if mode == "expand" else 45.1
    angles = list(map(np.array, np.float32([5, 0, 30, -100, 90, 170, 290, last])))

    def graph(fn, boxes, labels, angle, shape):
        return fn.bbox_rotate(boxes, labels, angle=angle, input_shape=shape, mode=mode, **options)

    inputs = [x * scale for x in boxes], labels, angles, [np.int64([240, 321])] * 8
    assert_same(graph, *inputs, tolerance=1e-5 * scale)


@pytest.mark.parametrize("bounded", [False, True])
def test_roi_random_crop(bounded):
    options = {"crop_shape": [4, 3], "roi_start": [1, 2], "roi_end": [3, 8]}
    assert_same_chances(
        lambda fn, x: fn.roi_random_crop(*[x] * bounded, **options), np.zeros((6, 9)), 400
    )


def test_random_crop_generator():
    shapes = [np.int64([300, 400, 3])] * 2000
    for found, wanted in both(lambda fn, x: fn.random_crop_generator(x), shapes):
        for statistic in np.mean, np.std:
            np.testing.assert_allclose(statistic(found, axis=0), statistic(wanted, axis=0), atol=7)


LABELS = np.int32([[1, 1, 0, 2, 2, 2], [0, 1, 0, 2, 0, 0], [1, 0, 3, 3, 0, 1], [2, 0, 3, 1, 1, 1]])


@pytest.mark.parametrize(
    "options",
    [
        {"output_class": True},
        {"ignore_class": True, "format": "box"},
        {"ignore_class": True, "k_largest": 2, "format": "start_end"},
        {"foreground_prob": 0.5, "background": 1, "output_class": True},
        {"classes": [3, 0, 7], "class_weights": [1.0, 3.0, 9.0], "output_class": True},
        {"class_weights": [1.0, 0.0, 4.0], "output_class": True},
        {"threshold": [2, 3], "output_class": True},
        {"threshold": [9], "output_class": True},
        {"k_largest": 1},
    ],
    ids=str,
)
def test_random_object_bbox(options):
    assert_same_chances(lambda fn, x: fn.segmentation.random_object_bbox(x, **options), LABELS)


@pytest.mark.parametrize(
    "options",
    [{}, {"foreground": 1}, {"foreground": 1, "value": 2}, {"foreground": 1, "threshold": 5.0}],
)
def test_random_mask_pixel(options):
    assert_same_chances(lambda fn, x: fn.segmentation.random_mask_pixel(x, **options), LABELS)


@pytest.mark.parametrize("reindex", [False, True])
def test_select_masks(reindex):
    polygons = [np.int32([[0, 0, 3], [3, 3, 7], [1, 7, 10], [2, 10, 15]])] * 3
    vertices = [np.random.default_rng(0).random((15, 2), np.float32)] * 3
    ids = [np.int32([2, 0]), np.int32([1]), np.int32([])]
    assert_same(
        lambda fn, *x: fn.segmentation.select_masks(*x, reindex_masks=reindex),
        ids,
        polygons,
        vertices,
    )


def test_multi_paste_by_ids():
    rng, counts = np.random.default_rng(0), (3, 0, 1, 6, 2)
    ids = [rng.integers(0, 5, count, np.int32) for count in counts]
    places = [[rng.integers(0, 10, (count, 2), np.int32) for count in counts] for _ in range(3)]

    def graph(fn, x, ids, *places):
        named = dict(zip(("in_anchors", "shapes", "out_anchors"), places, strict=True))
        return fn.multi_paste(x, in_ids=ids, output_size=[18, 21], **named)

    assert_same(graph, pictures(), ids, *places)


@pytest.mark.parametrize("dtype", ["UINT8", "INT16", "FLOAT"])
def test_multi_paste_of_several_inputs(dtype):
    rng, first = np.random.default_rng(0), [300 * x for x in pictures(np.float32)]
    shares = [list(rng.integers(0, 5, (5, 2, 2)).astype(np.float32) / 10) for _ in range(3)]

    def graph(fn, x, y, start, shape, end):
        options = {"output_size": [140, 150], "dtype": type_of(fn, dtype), "in_anchors_rel": start}
        return (
            fn.multi_paste(x, y, shapes_rel=shape, out_anchors_rel=end, **options),
            fn.multi_paste(x, y, **options),
        )

    assert_same(graph, first, first[::-1], *shares)


@pytest.mark.parametrize("channels", [1, 3, 6])
@pytest.mark.parametrize(
    "options",
    [{}, {"tile": 10, "ratio": 0.3}, {"tile": 13, "angle": 0.7, "shift_x": 4.5, "shift_y": -30.0}],
)
def test_grid_mask(options, channels):
    assert_same(lambda fn, x: fn.grid_mask(x, **options), pictures(channels=channels))


@pytest.mark.parametrize(
    ("layout", "shape", "options"),
    [
        ("HWC", (31, 40, 3), {}),
        ("HWC", (4, 1, 3), {"window_size": 31, "normalized_kernel": True}),
        ("CHW", (2, 9, 40), {"window_size": [3, 7]}),
        ("", (50,), {"window_size": 5}),
        ("", (20, 30), {"smoothing_size": 1, "scale": [0.5, 2.0]}),
        ("DHWC", (6, 9, 20, 2), {"window_size": [3, 5, 7], "smoothing_size": [5, 1, 3]}),
        ("FCDHW", (2, 2, 6, 9, 20), {"window_size": 5, "normalized_kernel": True}),
        ("FHWC", (3, 9, 20, 3), {"scale": 0.25}),
    ],
)
@pytest.mark.parametrize("dtype", [np.uint8, np.float32])
def test_laplacian(layout, shape, options, dtype):
    data = [np.random.default_rng(0).integers(0, 60, shape).astype(dtype)]
    ((found, wanted),) = both(lambda fn, x: fn.laplacian(x, **options), data, layout=layout)
    assert_close(found, wanted, 1e-5 * max(60, np.abs(wanted).max()))


@pytest.mark.parametrize("interp", ["INTERP_NN", "INTERP_LINEAR"])
@pytest.mark.parametrize("dtype", [np.uint8, np.float32])
@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("sphere", {}),
        ("water", {}),
        ("water", {"ampl_x": 2.0, "ampl_y": 3.0, "phase_x": 0.2, "freq_y": 0.3, "fill_value": 1.0}),
    ],
)
def test_displacements(name, options, dtype, interp):
    def graph(fn, x, mask):
        return getattr(fn, name)(x, mask=mask, interp_type=type_of(fn, interp), **options)

    masks = [np.array(each, np.int32) for each in (1, 1, 0, 1, 1)]
    tolerance = 0 if interp == "INTERP_NN" else 1 if dtype == np.uint8 else 1e-4
    assert_same(graph, pictures(dtype), masks, tolerance=tolerance)


POSITIONS = [np.int32(each) for each in np.ndindex(2, 2)]


@pytest.mark.parametrize("dtype", [np.uint8, np.uint16])
@pytest.mark.parametrize("algorithm", ["bilinear_ocv", "edgeaware_ocv", "gray_ocv"])
def test_debayer(algorithm, dtype):
    def graph(fn, x, blue):
        return fn.debayer(x, blue_position=blue, algorithm=algorithm)

    data = [x for x in sensors(dtype)[0] for _ in POSITIONS]
    assert_same(graph, data, POSITIONS * 4, tolerance=algorithm == "gray_ocv")


@needs_data
def test_variable_gradients_on_a_photograph():
    photo = photographs(1)[0][:200, :200]
    rows, columns = np.indices(photo.shape[:2])
    data = [photo[rows, columns, (rows + y) % 2 + (columns + x) % 2] for y, x in POSITIONS]
    (pair,) = both(
        lambda fn, x, blue: fn.debayer(x, blue_position=blue, algorithm="vng_ocv"), data, POSITIONS
    )
    ours, theirs = (np.abs(np.array(each, int) - photo).mean(axis=(1, 2, 3)) for each in pair)
    assert (ours <= 1.02 * theirs).all()
    assert np.abs(np.array(pair[0], int) - pair[1]).mean() < 0.3


@pytest.mark.parametrize("origin", ["corner", "center"])
@pytest.mark.parametrize("border", ["constant", "reflect_101"])
def test_warp_perspective(origin, border):
    rows, columns = np.indices((40, 60))
    ramps = np.dstack([rows * 3, columns * 2, rows + columns]).astype(np.float32)
    options = {"pixel_origin": origin, "border_mode": border, "fill_value": 7.0, "size": [30, 70]}
    matrix = np.float32([[1.3, 0.2, -3], [0.1, 0.8, 2], [0.002, 0.001, 1]])
    ((found, wanted),) = both(
        lambda fn, x: fn.experimental.warp_perspective(x, matrix=matrix, **options), [ramps]
    )
    assert np.abs(found[0] - wanted[0]).mean() < 0.05  # DALI rounds places to 1/32 of a pixel


@pytest.mark.parametrize(
    ("name", "argument", "values", "options"),
    [
        ("debayer", "blue_position", [(0, 0), (1, 0), (1, 1)], {}),
        ("laplacian", "window_size", [3, 7, 5], {}),
    ],
)
def test_clips_with_an_argument_for_each_frame(name, argument, values, options):
    def graph(fn, x, given):
        return getattr(fn, name)(x, **{argument: fn.per_frame(given)}, **options)

    clip = np.stack(pictures(channels=1, sizes=[(8, 10)] * 3))
    assert_same(graph, [clip], [np.int32(values)], layout="FHWC")


@pytest.mark.parametrize("name", ["gaussian_blur", "laplacian"])
def test_clips_whose_channels_come_first(name):
    def graph(fn, x, sizes):
        return getattr(fn, name)(x, window_size=fn.per_frame(sizes))

    clips = [np.random.default_rng(0).random((2, 3, side, 10), np.float32) for side in (8, 5)]
    sizes = [np.int32([3, 7, 5]), np.int32([5])]
    assert_same(graph, clips, sizes, layout="CFHW", tolerance=1e-3)


@pytest.mark.parametrize(
    ("layout", "shape", "sigma"),
    [
        ("", (6, 9, 20), [1.0, 2.0, 0.5]),
        ("CWH", (3, 9, 20), [1.0, 2.0]),
        ("FXC", (2, 20, 3), 2.0),
        ("W", (20,), 1.0),
    ],
)
@pytest.mark.parametrize(("dtype", "tolerance"), [(np.uint8, 1), (np.float32, 1e-3)])
def test_gaussian_blur_runs_along_any_axes_of_space(layout, shape, sigma, dtype, tolerance):
    data = [np.random.default_rng(0).integers(0, 256, shape).astype(dtype)]
    assert_same(
        lambda fn, x: fn.gaussian_blur(x, sigma=sigma), data, layout=layout, tolerance=tolerance
    )


def test_the_same_points_under_a_matrix_for_each_frame():
    rng = np.random.default_rng(0)
    points, matrices = ([rng.random(shape, np.float32)] for shape in ((5, 2), (4, 2, 3)))
    assert_same(
        lambda fn, x, given: fn.coord_transform(x, MT=fn.per_frame(given)),
        points,
        matrices,
        layout="",
        tolerance=1e-5,
    )


@pytest.mark.parametrize("batch", [False, True])
def test_normalize_has_only_epsilon_when_ddof_leaves_no_elements(batch):
    options = {"mean": 1.0, "ddof": 2, "epsilon": 0.25, "batch": batch}
    assert_same(lambda fn, x: fn.normalize(x, **options), [np.float32([3, 7])], tolerance=1e-5)


@pytest.mark.parametrize("policy", ["const", "edge", "reflect_1001"])
def test_other_names_of_the_out_of_bounds_policies(policy):
    def graph(fn, x):
        options = {"out_of_bounds_policy": policy, "fill_values": 9}
        sliced = fn.slice(x, start=[-3, -2], shape=[80, 90], **options)
        return sliced, fn.crop(x, crop=(80, 90), **options)

    assert_same(graph, pictures())


def test_a_named_constant_and_an_array_with_a_row_for_each_output():
    def graph(fn, _):
        rows = fn.external_source(lambda: np.eye(2, 3), num_outputs=2, batch=False)
        return *rows, type_of(fn, "Constant")(5.5, shape=(2, 3), name="level")

    assert_same(graph, [np.zeros(1)])


def test_dalis_experimental_names_are_here():
    from nvidia import dali

    not_for_pictures = {"audio_resample", "hidden", "inflate", "inputs", "readers", "video"}
    for ours, theirs in (
        (fn.experimental, dali.fn.experimental),
        (fn.experimental.decoders, dali.fn.experimental.decoders),
    ):
        names = {name for name in dir(theirs) if name[0] != "_"} - not_for_pictures
        assert not [name for name in names if not hasattr(ours, name)]
