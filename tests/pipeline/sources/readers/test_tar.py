"""Tar shards as other programs write them, and as failed copies leave them."""

import io
import itertools
import os
import shutil
import subprocess
import tarfile
import warnings

import pytest

from dalliance import fn
from tests.pipeline.sources.readers.test_webdataset import read, rows
from tests.running import make

pytestmark = pytest.mark.filterwarnings("error:.*tar:UserWarning")
needs_tar = pytest.mark.skipif(not shutil.which("tar"), reason="GNU tar is absent")

PAIR = ["jpg", "cls"]


def packed(names, first=0, padded=True):
    """Return an archive whose files each hold their place in it, as text."""
    with tarfile.open(
        fileobj=(data := io.BytesIO()), mode="w", format=tarfile.GNU_FORMAT
    ) as archive:
        for place, name in enumerate(names.split(), first):
            info = tarfile.TarInfo(name)
            info.size = len(str(place))
            archive.addfile(info, io.BytesIO(b"%d" % place))
        end = data.tell() + 1024
    return data.getvalue()[: None if padded else end]


@pytest.fixture
def places(tmp_path):
    def places(data, ext=PAIR, **arguments):
        (tmp_path / "a.tar").write_bytes(packed(data) if isinstance(data, str) else data)
        found = read(tmp_path / "a.tar", ext, **arguments)
        return [tuple(int(text) if text else None for text in row) for row in found]

    return places


@pytest.mark.parametrize(
    ("names", "expected"),
    [
        ("a.jpg b.jpg b.cls c.cls a.cls c.jpg", [(0, 4), (1, 2), (5, 3)]),
        ("./a.jpg ./b.jpg a.cls b.cls", [(0, 2), (1, 3)]),
        ("a.jpg a.cls b.v2.jpg b.v2.cls c.jpg c.cls", [(0, 1), (2, 3), (4, 5)]),
        ("x.rf.1.jpg x.rf.2.jpg x.rf.1.cls x.rf.2.cls", [(0, 2), (1, 3)]),
        ("a.jpg a.seg.jpg a.cls", [(0, 2)]),
        ("__meta__/a.jpg a.jpg __meta__.json ./__x.y__ a.cls __b.jpg __b.cls", [(1, 4), (5, 6)]),
    ],
)
@pytest.mark.parametrize("missing", ["empty", "skip", "error"])
def test_files_find_their_sample(places, names, expected, missing):
    assert places(names, missing_component_behavior=missing) == expected


def test_every_order_of_files_gives_the_same_pairs(places):
    for names in itertools.permutations(["a.jpg", "a.cls", "b.v2.jpg", "b.v2.cls"]):
        found = {(names[jpg], names[cls]) for jpg, cls in places(" ".join(names))}
        assert found == {("a.jpg", "a.cls"), ("b.v2.jpg", "b.v2.cls")}


@pytest.mark.parametrize(
    ("names", "expected", "message"),
    [
        ("a.jpg a.cls a.jpg a.cls b.jpg b.cls", [(0, 1), (2, 3), (4, 5)], "a.cls more than once"),
        ("a.jpg b.jpg b.cls a.jpg a.cls", [(0, None), (1, 2), (3, 4)], "a.jpg more than once"),
        ("b.jpg b.cls b.v2.jpg b.v2.cls", [(0, 1)], r"b\.v2\.\* are not read.*dotted_keys=True"),
        ("b.v2.jpg c.v2.jpg d.jpg", [(None, None)] * 2 + [(2, None)], r"b\.v2\.\* are not read"),
    ],
)
def test_doubtful_names_get_one_warning(places, names, expected, message):
    with pytest.warns(UserWarning, match=rf"a\.tar.*{message}") as caught:
        assert places(names) == expected
    assert len(caught) == 1


def test_dotted_keys_settles_the_doubt(places):
    names = "b.jpg b.cls b.v2.jpg b.v2.cls b.v2.txt"
    assert places(names, dotted_keys=True) == [(0, 1), (2, 3)]
    assert places(names, dotted_keys=False) == [(0, 1)]
    assert places("b.1.png b.1.seg.png", ["png", "seg.png"], dotted_keys=True) == [(0, 1)]


def test_a_sample_that_is_split_over_two_shards_is_reported(tmp_path):
    (tmp_path / "0.tar").write_bytes(packed("a.jpg a.cls b.jpg"))
    (tmp_path / "1.tar").write_bytes(packed("b.cls c.jpg c.cls"))
    with pytest.warns(UserWarning, match=r"1\.tar: the sample b has no jpg"):
        read(f"{tmp_path}/{{0..1}}.tar", PAIR, missing_component_behavior="skip")


@pytest.mark.parametrize("padded", [True, False])
def test_joined_archives_give_all_their_samples(places, padded):
    parts = [packed(f"{key}.jpg {key}.cls", 2 * at, padded) for at, key in enumerate("abc")]
    with pytest.warns(UserWarning, match="joined archives") as caught:
        assert places(b"".join(parts)) == [(0, 1), (2, 3), (4, 5)]
    assert len(caught) == 1


def test_every_cut_is_an_error(tmp_path):
    data = packed(f"a.jpg a.cls {'b' * 120}.jpg", padded=False)
    for length in range(0, len(data) - 1023, 128):
        (tmp_path / "a.tar").write_bytes(data[:length])
        with pytest.raises(ValueError, match=r"a\.tar is (truncated|empty|not a tar)"):
            read(tmp_path / "a.tar", PAIR)


@pytest.mark.parametrize("padded", [True, False])
def test_zeros_in_place_of_a_header_never_pass_in_silence(places, padded):
    data = packed(" ".join(f"{key}.jpg {key}.cls" for key in range(15)), padded=padded)
    for start, length in itertools.product(range(0, 30720, 1024), [512, 1024, 4096, 20480]):
        length = min(length, len(data) - start)
        if padded and start + length >= 30720 > start > 29000:
            continue  # that is a sound archive of fewer files, padded to the same record
        with pytest.raises((ValueError, UserWarning), match=r"is damaged|bytes of zeros"):
            places(data[:start] + bytes(length) + data[start + length :])


def test_a_download_that_stopped_in_a_file_of_full_size_is_an_error(places):
    with pytest.raises(ValueError, match="damaged at byte 2,048: it has zeros"):
        places(packed("a.jpg a.cls").ljust(102_400, b"\0"))


def gnu_tar(folder, *arguments):
    subprocess.run(["tar", "-cf", "a.tar", *arguments], cwd=folder, check=True)
    return folder / "a.tar"


@needs_tar
@pytest.mark.parametrize("format", ["gnu", "pax"])
def test_links_give_their_targets_bytes(tmp_path, format):
    long = "x" * 120
    (tmp_path / "d").mkdir()
    (tmp_path / f"d/{long}.cls").write_text("7")
    os.link(tmp_path / f"d/{long}.cls", tmp_path / "d/hard.cls")
    os.symlink("../d/hard.cls", tmp_path / "d/soft.cls")
    os.symlink("circle.cls", tmp_path / "d/circle.cls")
    names = [f"./d/{name}.cls" for name in ("soft", long, "hard", "circle")]
    with pytest.warns(UserWarning, match=r"circle\.cls counts as missing.*--dereference"):
        found = read(gnu_tar(tmp_path, f"--format={format}", *names), "cls")
    assert found == [(b"7",)] * 3 + [(b"",)]


@needs_tar
@pytest.mark.parametrize("format", ["--format=gnu", "--sparse-version=0.0", "--sparse-version=1.0"])
def test_a_sparse_file_is_not_misread(tmp_path, format):
    with open(tmp_path / "a.bin", "wb") as file:
        for place in range(30):
            file.seek(place << 16)
            file.write(b"data")
    (tmp_path / "b.bin").write_text("b")
    path = gnu_tar(tmp_path, "--format=pax", format, "-S", "--hole-detection=raw", "a.bin", "b.bin")
    if path.stat().st_size > 1 << 20:
        pytest.skip("this file system has no holes")
    with pytest.warns(UserWarning, match=r"a\.bin counts as missing"):
        assert read(path, "bin") == [(b"",), (b"b",)]


@needs_tar
def test_other_records_labels_and_incremental_archives(tmp_path):
    (tmp_path / "d.1").mkdir()
    (tmp_path / "d.1/a.cls").write_text("7")
    for options in ["-b1"], ["--label=v.cls"], ["--incremental"], ["--format=v7"]:
        assert read(gnu_tar(tmp_path, *options, "d.1"), "cls") == [(b"7",)]
    with pytest.warns(UserWarning, match="taken for padding"):
        assert read(gnu_tar(tmp_path, "-b2048", "d.1"), "cls") == [(b"7",)]


def test_files_after_those_of_an_index_are_reported(tmp_path, places):
    (tmp_path / "a.idx").write_text("v1.2 1\njpg 512 1 a.jpg cls 1536 1 a.cls\n")
    with pytest.warns(UserWarning, match=r"after the last one in .*a\.idx, such as those of b"):
        assert places("a.jpg a.cls b.jpg b.cls", index_paths=tmp_path / "a.idx") == [(0, 1)]


def test_an_index_that_points_at_a_long_name_gives_the_file(tmp_path, places):
    long = "b" * 120
    lines = ["v1.2 3", "jpg 512 1 a.jpg", f"jpg 1536 1 {long}.jpg", "jpg 3584 1 c.jpg"]
    (tmp_path / "a.idx").write_text("\n".join(lines))
    found = places(f"a.jpg {long}.jpg c.jpg", "jpg", index_paths=tmp_path / "a.idx")
    assert found == [(0,), (1,), (2,)]


@pytest.mark.peers
def test_an_index_from_wds2idx_gives_what_the_headers_give(tmp_path, places):
    import wds2idx

    long = "c" * 120
    names = f"a.jpg LICENSE __meta__/a.jpg b.v2.jpg b.v2.cls {long}.cls a.cls {long}.jpg"
    assert places(names) == [(0, 6), (3, 4), (7, 5)]
    index = str(tmp_path / "a.idx")
    with wds2idx.IndexCreator(str(tmp_path / "a.tar"), index, verbose=False) as creator:
        creator.create_index()
    assert places(names, index_paths=index) == [(0, 6), (3, 4), (7, 5)]


@pytest.mark.peers
@pytest.mark.parametrize(
    "names",
    [
        "__meta__/x.json a.jpg __meta__ a.cls __x.y__ b.cls b.jpg",
        "a.jpg a.cls b.jpg b.cls a.jpg a.cls",
        "d.1/a.JPG d.1/a.cls d.1/a.seg.jpg README d.2/a.jpg d.2/a.cls",
    ],
)
def test_agrees_with_the_webdataset_package(tmp_path, names):
    import webdataset

    warnings.filterwarnings("ignore", ".*more than once")
    path = str(tmp_path / "a.tar")
    (tmp_path / "a.tar").write_bytes(packed(names))
    pipe = make(
        lambda: fn.readers.webdataset(paths=path, ext=PAIR, case_sensitive_extensions=False)
    )
    assert rows(pipe) == list(webdataset.WebDataset(path, shardshuffle=False).to_tuple(*PAIR))
