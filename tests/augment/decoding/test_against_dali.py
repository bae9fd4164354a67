import numpy as np
import pytest
from scipy import stats

import dalliance
from tests.augment.decoding.files import saved, scene
from tests.running import DATA, needs_data

pytestmark = pytest.mark.peers


def both(graph, count, **reading):
    """Run one graph in each library, and return their lists of samples for each output."""
    from nvidia import dali

    results = []
    for library in (dalliance, dali):
        with library.Pipeline(batch_size=count, num_threads=1, device_id=None, seed=1) as pipe:
            files, labels = library.fn.readers.file(**reading)
            pipe.set_outputs(*graph(library.fn, library.types, files), labels)
        results.append([[np.array(each.at(at)) for at in range(count)] for each in pipe.run()])
    return results


def every_decoder(fn, types, files):
    anchor, size = np.float32([0.1, 0.3]), np.float32([0.33, 0.45])
    return [
        files,
        fn.peek_image_shape(files),
        fn.peek_image_shape(files, image_type=types.GRAY, adjust_orientation=False),
        fn.decoders.image(files, hw_decoder_load=0.5, jpeg_fancy_upsampling=True),
        fn.decoders.image(files, adjust_orientation=False),
        *(fn.decoders.image(files, output_type=each) for each in (types.BGR, types.GRAY)),
        *(fn.decoders.image(files, dtype=each) for each in (types.UINT16, types.FLOAT)),
        fn.decoders.image_crop(files, crop=(31, 20), crop_pos_x=0.3),
        fn.decoders.image_crop(files, crop_h=30, crop_w=21, rounding="truncate"),
        fn.decoders.image_slice(files, anchor, size),
        fn.decoders.image_slice(files, start=[3, 4], rel_end=[0.5, 0.875]),
    ]


def assert_agree(graph, count, **reading):
    for number, pair in enumerate(zip(*both(graph, count, **reading), strict=True)):
        for ours, theirs in zip(*pair, strict=True):
            assert (ours.shape, ours.dtype) == (theirs.shape, theirs.dtype), number
            tolerance = 1e-5 if ours.dtype.kind == "f" else 1 if ours.ndim == 3 else 0
            assert abs(ours.astype(np.float64) - theirs).max() <= tolerance, number


def test_made_files(tmp_path):
    for at in range(16):
        format = "JPEG" if at < 12 else "PNG"
        image = scene(50 + at, 71, "RGB" if at % 4 else "L")
        data = saved(image, format, at if at < 9 else None, subsampling=at % 3)
        (tmp_path / f"class {at % 3}").mkdir(exist_ok=True)
        (tmp_path / f"class {at % 3}" / f"{at}.{format}").write_bytes(data)
    assert_agree(every_decoder, 16, file_root=str(tmp_path))

    def ycbcr(fn, types, files):
        return [fn.decoders.image(files, output_type=types.YCbCr)]

    assert_agree(ycbcr, 16, file_root=str(tmp_path))


@needs_data
def test_photographs():
    paths = sorted(map(str, DATA.glob("photos/*/*")))[::10]
    assert_agree(every_decoder, len(paths), files=paths)


def test_a_fraction_that_falls_on_half_a_pixel(tmp_path):
    (tmp_path / "a.jpg").write_bytes(saved(scene(65, 65)))

    def graph(fn, _, files):
        return [fn.decoders.image_slice(files, start=[0, 0], rel_end=[0.9, 0.7])]

    assert_agree(graph, 1, files=[str(tmp_path / "a.jpg")])


def test_random_windows_have_dalis_distribution(tmp_path):
    (tmp_path / "a.jpg").write_bytes(saved(scene(90, 120)))

    def graph(fn, _, files):
        return [fn.decoders.image_random_crop(files)]

    results = both(graph, 2000, files=[str(tmp_path / "a.jpg")] * 2000)
    ours, theirs = (np.array([crop.shape for crop in crops]) for crops, _ in results)
    for axis in (0, 1):
        assert stats.ks_2samp(ours[:, axis], theirs[:, axis]).pvalue > 0.001
