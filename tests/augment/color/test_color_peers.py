"""Colour operators and policies against real DALI and torchvision, on photographs."""

import itertools

import numpy as np
import pytest

import dalliance
from dalliance import fn, types
from dalliance.augment.recipes.operations import NAMES
from dalliance.auto_aug import rand_augment, trivial_augment
from tests.augment.color.comparing import assert_close, photographs, replays, through_pillow
from tests.running import needs_data, run

pytestmark = [pytest.mark.peers, needs_data]


def run_dali(graph, samples):
    from nvidia import dali

    with dali.Pipeline(len(samples), 1, None) as pipe:
        pipe.set_outputs(graph(dali.fn.external_source(lambda: samples, layout="HWC")))
    (output,) = pipe.run()
    return [np.array(output.at(at)) for at in range(len(samples))]


def compare_with_dali(name, arguments, samples):
    from nvidia import dali

    def call(module, names):
        given = {k: getattr(names, v) if isinstance(v, str) else v for k, v in arguments.items()}
        return lambda x: getattr(module, name)(
            x, **{k: v(x.shape(dtype=names.FLOAT)) if callable(v) else v for k, v in given.items()}
        )

    found, wanted = run(call(fn, types), samples), run_dali(call(dali.fn, dali.types), samples)
    assert found[0].dtype == wanted[0].dtype
    # Floats are within 1e-5 of the input's scale: float32 cannot resolve 1e-5 itself at 255.
    assert_close(
        found, wanted, 1e-5 * max(1, samples[0].max()) if found[0].dtype.kind == "f" else 1
    )


@pytest.mark.parametrize("dtype", [np.uint8, np.int16, np.float32])
@pytest.mark.parametrize(
    ("name", "arguments"),
    [
        ("brightness", {"brightness": 1.3, "brightness_shift": -0.1}),
        ("contrast", {"contrast": 1.4}),
        ("contrast", {"contrast": 0.4, "contrast_center": 0.25, "dtype": "FLOAT"}),
        ("brightness_contrast", {"brightness": 0.8, "contrast": 1.2, "brightness_shift": 0.1}),
        ("hue", {"hue": 200.0}),
        ("saturation", {"saturation": 1.7}),
        ("hsv", {"hue": -30.0, "saturation": 0.5, "value": 1.2}),
        ("hsv", {"hue": 45.0, "dtype": "FLOAT"}),
        ("color_twist", {"hue": 25.0, "saturation": 1.2, "contrast": 0.8, "brightness": 1.1}),
        ("color_twist", {"hue": lambda shape: shape[0], "contrast": lambda shape: shape[1] / 400}),
    ],
)
def test_linear_operators_agree_with_dali(name, arguments, dtype):
    scale = 255 if dtype is np.float32 else 1
    compare_with_dali(name, arguments, [(x / scale).astype(dtype) for x in photographs(2)])


@pytest.mark.parametrize("spaces", [*itertools.permutations(["RGB", "BGR", "GRAY", "YCbCr"], 2)])
def test_colour_spaces_agree_with_dali(spaces):
    samples = [x[..., :1].copy() if spaces[0] == "GRAY" else x for x in photographs(2)]
    arguments = dict(zip(("image_type", "output_type"), spaces, strict=True))
    compare_with_dali("color_space_conversion", arguments, samples)


@pytest.mark.parametrize("channels", [1, 3, 4])
def test_equalize_agrees_with_dali(channels):
    samples = [*photographs(), np.full((4, 5, 3), 7, np.uint8)]
    compare_with_dali("equalize", {}, [np.tile(x, 2)[..., :channels].copy() for x in samples])


@pytest.mark.parametrize("channels", [1, 4])
def test_brightness_and_contrast_of_other_channel_counts_agree_with_dali(channels):
    samples = [np.tile(x, 2)[1:, 1:, :channels].copy() for x in photographs(2)]
    compare_with_dali("brightness_contrast", {"brightness": 0.8, "contrast": 1.3}, samples)


def test_conditionals_agree_with_dali():
    from nvidia import dali

    samples = photographs()

    def define(library):
        x = library.fn.external_source(lambda: samples, layout="HWC")
        if x.shape()[0] > x.shape()[1] or not x[0, 0, 0] < 128:
            x = library.fn.flip(x)
        elif x[9, 9, 1] & 1:
            x = x[:50]
        return x

    settings = {"batch_size": 4, "num_threads": 1, "device_id": None, "enable_conditionals": True}
    (found,), (wanted,) = (
        each.pipeline_def(define, **settings)(each).run() for each in (dalliance, dali)
    )
    assert_close(*([np.array(each.at(at)) for at in range(4)] for each in (found, wanted)), 0)
    assert len({np.array_equal(found.at(at), samples[at]) for at in range(4)}) == 2


TORCHVISION = {
    "adjust_gamma": (lambda x: fn.gamma(x, 1.8, gain=1.2), (1.8, 1.2)),
    "adjust_sharpness": (lambda x: fn.sharpness(x, 1.8), (1.8,)),
    "adjust_hue": (lambda x: fn.color_jitter(x, hue=(-0.2, -0.2)), (-0.2,)),
    "adjust_brightness": (lambda x: fn.color_jitter(x, brightness=(1.4, 1.4)), (1.4,)),
    "autocontrast": (fn.autocontrast, ()),
    "invert": (fn.invert, ()),
    "posterize": (lambda x: fn.posterize(x, 3), (3,)),
    "solarize": (lambda x: fn.solarize(x, 0.6), (0.6,)),
}


@pytest.mark.parametrize("name", TORCHVISION)
@pytest.mark.parametrize("dtype", [np.uint8, np.float32])
def test_agrees_with_torchvision(name, dtype):
    import torch
    from torchvision.transforms.v2 import functional

    graph, arguments = TORCHVISION[name]
    samples = [x if dtype is np.uint8 else x / np.float32(255) for x in photographs(2)]
    tensors = [torch.from_numpy(x).permute(2, 0, 1) for x in samples]
    wanted = [getattr(functional, name)(x, *arguments).permute(1, 2, 0).numpy() for x in tensors]
    assert_close(run(graph, samples), wanted, 1 if dtype is np.uint8 else 1e-5)


def only(name):
    return [each for each in NAMES if each != name]


def nearest_of(found, candidates):
    """Return the differences from the closest candidate: the sign of a magnitude is random."""
    return min((np.abs(found.astype(int) - each) for each in candidates), key=np.sum)


@pytest.mark.parametrize("name", NAMES)
@pytest.mark.parametrize("policy", ["RandAugment", "TrivialAugmentWide"])
def test_policies_take_torchvisions_operations_and_ranges(policy, name):
    from torchvision.transforms import v2

    peer, key = getattr(v2, policy)(), name.title().replace("_", "")
    samples = photographs(2)
    if policy == "RandAugment":
        results = run(lambda x: fn.rand_augment(x, 1, 13, excluded=only(name)), samples)
    else:
        results = run(lambda x: fn.trivial_augment(x, excluded=only(name)), samples)
    for sample, found in zip(samples, results, strict=True):
        scale, signed = peer._AUGMENTATION_SPACE[key]
        sizes = scale(31, *sample.shape[:2])
        # torchvision's float32 steps miss whole pixels and levels by a last digit.
        sizes = [0] if sizes is None else [round(size, 5) for size in sizes.tolist()]
        sizes = sizes[13:14] if policy == "RandAugment" and len(sizes) > 1 else sizes

        def apply(size):
            return through_pillow(
                lambda x: peer._apply_image_or_video_transform(
                    x, key, size, peer.interpolation, peer._fill
                ),
                sample,  # noqa: B023
            )

        signs = (1, -1) if signed else (1,)
        errors = nearest_of(found, (apply(sign * size) for size in sizes for sign in signs))
        # Nearest sampling breaks ties, and near ties in Pillow's fixed point, either way.
        assert (errors > 1).mean() <= (0.02 if key.startswith(("Shear", "Rotate")) else 0)


@pytest.mark.parametrize("name", NAMES)
@pytest.mark.parametrize("form", ["monotonic", "shaped", "wide"])
def test_dalis_import_paths_take_its_operations_and_ranges(form, name):
    from nvidia.dali.auto_aug import rand_augment as peer
    from nvidia.dali.auto_aug import trivial_augment as wide_peer

    sample = photographs(1)[0][40:200, 50:271].copy()
    options = {"shape": sample.shape[:2]} if form == "shaped" else {}
    if form == "wide":
        suite, bins = wide_peer.get_trivial_augment_wide_suite(), 3
        ours = lambda x: trivial_augment.trivial_augment_wide(x, bins, excluded=only(name))  # noqa: E731
    else:
        make_suite = peer.get_rand_augment_suite
        suite = peer.get_rand_augment_non_monotonic_suite(True) if options else make_suite()
        bins, more = 31, {"excluded": only(name), "monotonic_mag": not options}
        ours = lambda x: rand_augment.rand_augment(x, 1, 11, **more, **options)  # noqa: E731
    (operation,) = (each for each in suite if each.name == name)
    variants = [operation.augmentation(randomly_negate=False)]
    if operation.randomly_negate:
        variants.append(variants[0].augmentation(tuple(-end for end in operation.mag_range)))
    candidates = [
        run_dali(
            lambda x, op=op, at=at: op(x, magnitude_bin=at, num_magnitude_bins=bins, **options),
            [sample],
        )[0]
        for op in variants
        for at in (range(bins) if form == "wide" else [11])
    ]
    inner = np.s_[1:-1, 1:-1] if name == "sharpness" else np.s_[:]
    for (found,), _ in replays(ours, [sample] * 3):
        assert nearest_of(found[inner], [each[inner] for each in candidates]).max() <= 1
