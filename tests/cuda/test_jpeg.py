"""With `gpu_decoding`, the GPU gives the pixels that the CPU does."""

import platform
import random

import pytest

from dalliance import fn, types
from dalliance.augment.decoding import jpeg
from dalliance.augment.decoding.baseline import gpu
from tests.augment.decoding.baseline import fuzzing
from tests.augment.decoding.files import SAMPLINGS, as_arrays, jpeg_of, saved, scene
from tests.cuda.comparing import assert_same_outputs
from tests.cuda.test_compiler import check
from tests.running import make

ON_GPU = {"device": "mixed", "gpu_decoding": True}
USUAL = [
    jpeg_of(*shape, sampling, quality=quality, orientation=turn, restart_marker_blocks=interval)
    for sampling in SAMPLINGS
    for shape, quality, turn, interval in [
        ((1, 1), 75, 1, 0), ((33, 4), 100, 2, 0), ((16, 5), 1, 3, 1), ((97, 131), 90, 4, 0),
        ((64, 48), 50, 5, 7), ((131, 97), 98, 6, 0), ((9, 200), 75, 7, 2), ((40, 41), 20, 8, 0),
    ]
]  # fmt: skip


def compare(graph, files, **arguments):
    data = as_arrays(files)
    wanted = make(lambda x: graph(x, **arguments), data).run()
    with pytest.MonkeyPatch.context() as patch:
        if files is USUAL:
            patch.delattr(jpeg.Jpeg, "decode")
        found = make(lambda x: graph(x, **arguments, **ON_GPU), data, num_threads=2).run()
    assert found[0].device == "gpu"
    assert_same_outputs(found, wanted)


@pytest.mark.parametrize("colors", [types.RGB, types.BGR, types.GRAY, types.YCbCr, types.ANY_DATA])
def test_pictures_and_windows(colors, cupy):
    compare(fn.decoders.image, USUAL, output_type=colors)
    compare(fn.decoders.image_random_crop, USUAL, output_type=colors, index_size=0)


def test_floats(cupy):
    compare(fn.decoders.image_random_crop, USUAL, dtype=types.FLOAT)


def test_only_what_random_resized_crop_uses_is_sent(cupy, monkeypatch):
    areas, pack = [], jpeg.Jpeg.pack

    def watched(self, ctx, placement):
        ctx.python(areas.append, placement.window.height * placement.window.width, outputs=0)
        return pack(self, ctx, placement)

    def graph(x, **arguments):
        return fn.random_resized_crop(
            fn.decoders.image(x, **arguments), size=48, random_area=(0.1, 0.2)
        )

    monkeypatch.setattr(jpeg.Jpeg, "pack", watched)
    compare(graph, USUAL)
    assert 0 < max(areas) < 97 * 131 / 2


@pytest.mark.parametrize("arguments", [{}, {"reduce_to": 20}, {"cache_size": 0.05}], ids=str)
def test_other_files_are_decoded_on_the_host_and_uploaded(arguments, cupy):
    others = [saved(scene(50, 60), "PNG"), jpeg_of(50, 60, "4:2:0", progressive=True)]
    others.append(USUAL[4].replace(b"\xff\xd1", b"\xff\xd2"))
    compare(fn.decoders.image_random_crop, [*USUAL[::3], *others, *USUAL[1::7]], **arguments)


@pytest.mark.skipif(platform.machine() not in ("x86_64", "AMD64"), reason="overflow is as on x86")
def test_damaged_coefficients(cupy):
    rng, files = random.Random(0), []
    for damage in (fuzzing.enlarge_quantizers, fuzzing.scramble_coded_data):
        for sampling in SAMPLINGS * 4:
            data = bytearray(jpeg_of(40, 56, sampling, quality=rng.choice([5, 90])))
            damage(rng, data, None)
            files.append(bytes(data))
    compare(fn.decoders.image, files)


@pytest.mark.cuda_host
def test_the_kernels_compile_without_spills():
    writers = [gpu.write_pixels(*each) for each in (("RGB", 1), ("RGB", 3), ("YCbCr", 3))]
    check([gpu.find_blocks(), gpu.decode_blocks(), *writers])


def test_it_needs_the_device():
    with pytest.raises(ValueError, match='gpu_decoding needs device="mixed"'):
        fn.decoders.image(USUAL[0], gpu_decoding=True)


def test_mixed_alone_decodes_on_the_cpu(cupy, monkeypatch):
    monkeypatch.delattr(jpeg.Jpeg, "pack")
    (found,) = make(lambda x: fn.decoders.image(x, device="mixed"), as_arrays(USUAL)).run()
    assert found.device == "gpu"
