import io

import numpy as np
import pytest

from dalliance import BadFileError, fn
from tests.running import make, run
from tests.systems import open_files

VOLUME = np.arange(5 * 7 * 3, dtype=np.int16).reshape(5, 7, 3)
WHOLE = {"roi_start": 0, "roi_axes": [0]}
"""A region that is all of the array. Regions are read in another way than whole files."""


def saved(folder, *arrays):
    for number, array in enumerate(arrays):
        np.save(folder / f"{number:02}.npy", array)
    return folder


def read(count=1, **arguments):
    return run(lambda: fn.readers.numpy(**arguments), batch_size=count)


def npy(array, **options):
    file = io.BytesIO()
    np.lib.format.write_array(file, array, **options)
    return file.getvalue()


@pytest.mark.parametrize("region", [{}, WHOLE])
@pytest.mark.parametrize("dtype", ["?", "u1", ">i2", "f2", ">f8", "u8"])
def test_dtypes_orders_and_format_versions(tmp_path, dtype, region):
    array = VOLUME.astype(dtype)
    arrays = [array, np.asfortranarray(array), array[:0], array[:2, ::3]]
    for number, (each, version) in enumerate(zip(arrays, [1, 2, 3, 1], strict=True)):
        (tmp_path / f"{number}.npy").write_bytes(npy(each, version=(version, 0)))
    for found, expected in zip(read(4, file_root=tmp_path, **region), arrays, strict=True):
        np.testing.assert_array_equal(found, expected.astype(dtype.lstrip(">")), strict=True)


def test_the_ways_of_naming_files(tmp_path):
    names = ["b.npy", "a/deep/ü x.NPY", "a/z.npy"]
    for number, name in enumerate([*names, ".hidden.npy", "other.dat"]):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_bytes(npy(np.array(number)))
    (tmp_path / "list.txt").write_bytes("\r\n\r\n".join(names).encode("utf-8-sig"))
    assert read(9, file_root=tmp_path) == [0, 2, 1]
    assert read(9, file_root=tmp_path, file_filter="*.dat") == [4]
    assert read(9, file_list=tmp_path / "list.txt") == [0, 1, 2]
    assert read(9, files=names[::-1], file_root=tmp_path) == [2, 1, 0]
    assert read(9, files=tmp_path / "b.npy") == [0]


def test_shuffled_shards_resume(tmp_path):
    saved(tmp_path, *np.arange(14))

    def pipeline(**settings):
        return make(lambda: fn.readers.numpy(file_root=tmp_path, random_shuffle=True), **settings)

    pipe = pipeline()
    first = pipe.run()[0].as_array().tolist()
    state = pipe.checkpoint()
    shards = [pipeline(checkpoint=state, shard_id=rank, num_shards=2) for rank in range(2)]
    rest = [int(x) for shard in shards for (batch,) in shard for x in batch.as_array()]
    assert sorted(first + rest) == list(range(14)) != first + rest
    (tmp_path / "03.npy").rename(tmp_path / "99.npy")
    with pytest.raises(ValueError, match="other items"):
        pipeline(checkpoint=state).run()


def test_shuffle_after_epoch_seed_seeds_the_order(tmp_path):
    saved(tmp_path, *np.arange(14))
    order = read(14, file_root=tmp_path, shuffle_after_epoch=True, shuffle_after_epoch_seed=5)
    assert order == read(14, file_root=tmp_path, random_shuffle=True, seed=5)
    assert order != read(14, file_root=tmp_path, shuffle_after_epoch=True)


PADDED = np.pad(VOLUME, [(2, 0), (0, 2), (0, 0)], constant_values=-4)
REGIONS = [
    ({"roi_start": [1, 2, 0], "roi_end": [4, 3, 2]}, VOLUME[1:4, 2:3, :2]),
    ({"roi_start": [2, 1], "roi_shape": [5, 2], "roi_axes": [1, 0]}, VOLUME[1:3, 2:7]),
    ({"roi_end": [2], "roi_axes": [-1]}, VOLUME[..., :2]),
    ({"roi_start": [5], "roi_axes": [0]}, VOLUME[5:]),
    ({"rel_roi_start": [0.5, 0.3], "rel_roi_end": [1, 0.5], "roi_axes": [0, 1]}, VOLUME[3:, 2:4]),
    ({"rel_roi_start": [0.2], "rel_roi_shape": [0.2], "roi_axes": [1]}, VOLUME[:, 1:3]),
    ({"rel_roi_start": [0.2], "roi_shape": [3], "roi_axes": [1]}, VOLUME[:, 1:4]),
    ({"roi_start": [1], "rel_roi_shape": [0.5], "roi_axes": [1]}, VOLUME[:, 1:5]),
    (
        {"roi_start": [-2, 3, 0], "roi_end": [2, 9, 3], "out_of_bounds_policy": "trim_to_shape"},
        VOLUME[:2, 3:],
    ),
    (
        {"roi_start": [-2, 3, 0], "roi_end": [2, 9, 3], "out_of_bounds_policy": "pad"}
        | {"fill_value": -3.5},
        PADDED[:4, 3:],
    ),
    (
        {"roi_start": [9], "roi_shape": [2], "roi_axes": [0], "out_of_bounds_policy": "pad"}
        | {"fill_value": 1e9},
        np.full((2, 7, 3), 32767, np.int16),
    ),
]


@pytest.mark.parametrize(("region", "expected"), REGIONS)
def test_regions(tmp_path, region, expected):
    for found in read(2, file_root=saved(tmp_path, VOLUME, np.asfortranarray(VOLUME)), **region):
        np.testing.assert_array_equal(found, expected, strict=True)


@pytest.mark.peers
def test_regions_agree_with_dali(tmp_path):
    import nvidia.dali as dali

    saved(tmp_path, VOLUME, np.asfortranarray(VOLUME + 1))
    regions = [{}, *(region for region, _ in REGIONS if region.get("roi_axes") != [-1])]
    with dali.Pipeline(2, 1, None) as pipe:
        pipe.set_outputs(*(dali.fn.readers.numpy(file_root=str(tmp_path), **r) for r in regions))
    for region, batch in zip(regions, pipe.run(), strict=True):
        found = read(2, file_root=tmp_path, **region)
        np.testing.assert_array_equal(found, batch.as_array(), str(region), strict=True)


def test_a_region_for_each_sample_of_a_file_beyond_the_size_limit(tmp_path):
    big = np.lib.format.open_memmap(tmp_path / "big.npy", "w+", np.uint8, (3 << 30,))
    big[-9:] = range(9)
    big.flush()

    def graph(start):
        return fn.readers.numpy(files=[tmp_path / "big.npy"] * 2, roi_start=start, roi_shape=2)

    starts = [np.int64(len(big) - back) for back in (8, 2)]
    assert [each.tolist() for each in run(graph, starts)] == [[1, 2], [7, 8]]
    with pytest.raises(BadFileError, match="limit"):
        read(file_root=tmp_path)


class Trap:
    def __reduce__(self):
        return pytest.fail, ("the file was unpickled",)


def with_header(text):
    return b"\x93NUMPY\x01\x00" + len(text).to_bytes(2, "little") + text + bytes(64)


@pytest.mark.parametrize("region", [{}, WHOLE])
@pytest.mark.parametrize(
    ("content", "reason"),
    [
        (b"", "empty"),
        (b"just some text", "not a .npy file"),
        (b"PK\3\4" + bytes(99), "npz"),
        (npy(VOLUME)[:-1], "truncated"),
        (npy(VOLUME)[:40], "header is damaged"),
        (npy(np.array([Trap()])), "pickled"),
        (npy(np.array([1j])), "complex128"),
        (npy(np.zeros(2, "i4,f4")), "not booleans"),
        (with_header(b"{'descr': (((("), "header is damaged"),
        (with_header(b"{'descr':'u1','fortran_order':False,'shape':(-1,)}"), "header is damaged"),
        (with_header(b"{'descr':'u1','fortran_order':False,'shape':(9999999999,)}"), "truncated"),
        (None, "No such file"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_bad_files_are_named_and_can_be_skipped(tmp_path, content, reason, region):
    saved(tmp_path, VOLUME)
    if content is not None:
        (tmp_path / "bad.npy").write_bytes(content)

    def graph():
        return fn.readers.numpy(files=["bad.npy", "00.npy"], file_root=tmp_path, **region)

    with pytest.raises(BadFileError, match=rf"bad\.npy: .*{reason}"):
        run(graph)
    np.testing.assert_array_equal(run(graph, on_error="skip"), [VOLUME])


def test_regions_leave_no_file_open(tmp_path):
    saved(tmp_path, *[VOLUME] * 20)
    before = open_files()
    kept = read(20, file_root=tmp_path, **WHOLE)
    prefetching = 2  # the worker's current file and its last one
    assert len(kept) == 20 and open_files() <= before + prefetching


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"file_root": None}, "give file_root"),
        ({"file_root": "/no/such/folder"}, "there is none"),
        ({"file_filter": "*.dat"}, r"no files named \*\.dat"),
        ({"files": []}, "lists no files"),
        ({"files": ["a"], "file_list": "b"}, "not both"),
        ({"roi_start": 0, "rel_roi_start": 0}, "only one of"),
        ({"roi_end": 1, "rel_roi_shape": 1}, "only one of"),
        ({"roi_start": [0, 0]}, "must have 3 values"),
        ({"roi_start": [0, 0], "roi_axes": [0, -3]}, "distinct axes"),
        ({"roi_start": [0], "roi_axes": [3]}, "distinct axes"),
        ({"roi_start": [3], "roi_end": [2], "roi_axes": [0]}, "before its start"),
        ({"roi_end": [6], "roi_axes": [0]}, r"00\.npy: the region .* leaves the array"),
        ({"roi_shape": [10**6] * 3, "out_of_bounds_policy": "pad"}, "limit"),
    ],
)
def test_bad_arguments(tmp_path, arguments, message):
    with pytest.raises((ValueError, FileNotFoundError), match=message):
        read(**{"file_root": saved(tmp_path, VOLUME)} | arguments)
