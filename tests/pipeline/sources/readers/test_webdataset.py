import gzip
import io
import os
import tarfile

import numpy as np
import pytest

from dalliance import BadFileError, fn, types
from tests.running import make, pictures


def write(path, files, format=tarfile.PAX_FORMAT):
    """A file's content is bytes, or a tar type for an entry without any."""
    with tarfile.open(path, "w", format=format) as archive:
        for name, content in files.items():
            info = tarfile.TarInfo(name)
            info.mtime = 1.5 if format == tarfile.PAX_FORMAT else 1
            if content in (tarfile.DIRTYPE, tarfile.SYMTYPE) and not os.path.splitext(name)[1]:
                info.type = content
            else:
                info.size = len(content)
            archive.addfile(info, io.BytesIO(content))
    return path


def shards(folder, counts=(5, 0, 9)):
    numbers = iter(range(sum(counts)))
    for shard, count in enumerate(counts):
        files = {}
        for number in [next(numbers) for _ in range(count)]:
            files |= {
                f"s{number}.bin": bytes([number]) * 100 * number,
                f"s{number}.cls": b"%d" % number,
            }
        write(folder / f"shard-{shard:03}.tar", files)
    return str(folder / f"shard-{{000..{len(counts) - 1:03}}}.tar")


def rows(pipe):
    return [
        tuple(output.at(index).tobytes() for output in outputs)
        for outputs in pipe
        for index in range(len(outputs[0]))
    ]


def read(paths, ext, **arguments):
    return rows(make(lambda: fn.readers.webdataset(paths=paths, ext=ext, **arguments)))


@pytest.mark.filterwarnings("ignore:.*case of its extension")
@pytest.mark.parametrize("format", [tarfile.USTAR_FORMAT, tarfile.GNU_FORMAT, tarfile.PAX_FORMAT])
def test_samples_are_runs_of_files_with_one_name(tmp_path, format):
    long = "földer.v2/" * 12 + "a b"
    files = {
        "./top": tarfile.DIRTYPE,
        "./top/a.jpg": b"A" * 512,
        "./top/._a.jpg": b"hidden",
        "./top/link": tarfile.SYMTYPE,
        "./top/LICENSE": b"no extension",
        "./top/a.seg.png": b"mask",
        f"{long}.seg.png": b"",
        f"{long}.png": b"B" * 513,
        f"{long}c.txt": b"unwanted",
        f"{long}c.JPG": b"C",
    }
    path = write(tmp_path / "a.tar", files, format)
    ext, whole = ["jpg;png", "seg.png"], [(b"A" * 512, b"mask"), (b"B" * 513, b"")]
    with pytest.warns(UserWarning, match=r"a bc\.JPG is not read.*case_sensitive_extensions"):
        assert read(path, ext) == [*whole, (b"", b"")]
    assert read(path, ext, case_sensitive_extensions=False) == [*whole, (b"C", b"")]
    assert read(path, ext, missing_component_behavior="skip") == whole
    with pytest.raises(ValueError, match=r"a\.tar: the sample .*a bc has no file .* jpg;png"):
        read(path, ext, missing_component_behavior="error")
    (batch,) = make(lambda: fn.readers.webdataset(paths=path, ext="jpg")).run()
    assert batch.sources[:2] == [f"{path}:./top/a", f"{path}:{long}"]


def test_shuffled_shards_resume(tmp_path):
    paths = shards(tmp_path)

    def pipeline(paths=paths, **settings):
        arguments = {"paths": paths, "ext": ["bin", "cls"], "random_shuffle": True}
        return make(lambda: fn.readers.webdataset(**arguments), **settings)

    pipe = pipeline()
    found = rows([pipe.run()])
    for rank in range(2):
        found += rows(pipeline(checkpoint=pipe.checkpoint(), shard_id=rank, num_shards=2))
    expected = [(bytes([number]) * 100 * number, b"%d" % number) for number in range(14)]
    assert sorted(found) == expected != found
    with pytest.raises(ValueError, match="other items"):
        pipeline(sorted(tmp_path.iterdir())[::-1], checkpoint=pipe.checkpoint()).run()


def test_dtypes_and_labels(tmp_path):
    values = np.float32([1.5, -2])
    files = {"a.f": values.tobytes(), "a.cls": b"-12\r\n", "b.f": b"odd", "b.cls": b"3"}
    path = write(tmp_path / "a.tar", files | {"c.cls": b"cat", "d.cls": b"5"})
    arguments = {"ext": ["f", "cls"], "dtypes": [types.FLOAT, types.UINT8], "label_ext": "cls"}
    pipe = make(lambda: fn.readers.webdataset(paths=path, **arguments), on_error="skip")
    floats, labels = pipe.run()
    np.testing.assert_array_equal(floats.at(0), values, strict=True)
    assert floats.shape() == [(2,), (0,)]
    np.testing.assert_array_equal(labels.as_array(), np.int32([[-12], [5]]), strict=True)
    assert {error.path[-1]: error.reason for error in pipe.errors} == {
        "b": "its f file is not a whole number of float32 values",
        "c": "its cls file must hold a 32-bit integer, not b'cat'",
    }


def test_labels_as_windows_and_spreadsheets_save_them(tmp_path):
    good = [b"\xef\xbb\xbf12\r\n", b"12 \r\n\x1a", b'"12"', b"12.0", b"1.2e+01\n", b"12;\r\n"]
    bad = [b"1_2", b"1.5", b"1\n2", b"1,2", b"2147483648", b"nan", b"", "12".encode("utf-16")]
    texts = [*good, *bad, *good]
    path = write(tmp_path / "a.tar", {f"{at:02}.cls": text for at, text in enumerate(texts)})
    arguments = {"paths": path, "ext": "cls", "label_ext": "cls"}
    pipe = make(lambda: fn.readers.webdataset(**arguments), batch_size=20, on_error="skip")
    assert pipe.run()[0].as_array().tolist() == [[12]] * 12
    reasons = {int(each.path[-2:]): each.reason for each in pipe.errors}
    assert sorted(reasons) == list(range(6, 14))
    assert "save it as UTF-8" in reasons[13]


@pytest.mark.parametrize("format", [tarfile.GNU_FORMAT, tarfile.PAX_FORMAT])
def test_a_sample_after_a_file_of_nine_gigabytes(tmp_path, format):
    huge = tarfile.TarInfo("a.video")
    huge.size = 9 << 30
    with open(tmp_path / "a.tar", "wb") as file:
        file.write(huge.tobuf(format))
        file.seek(huge.size, os.SEEK_CUR)
        tail = write(tmp_path / "tail.tar", {"b.txt": b"far"}, tarfile.USTAR_FORMAT)
        file.write(tail.read_bytes()[:2048])
    assert read(tmp_path / "a.tar", "txt") == [(b"",), (b"far",)]


INDEXES = [
    "v1.2 2\nbin 512 3 a b.bin cls 1536 1 a b.cls\ncls 2560 2 c 1 2 d.cls\n",
    "v1.1 2\r\nbin 512 3 cls 1536 1\r\ncls 2560 2\r\n\r\n",
    "\ufeffv1.1 2 \rbin 512 3 cls 1536 1 \r \rcls 2560 2\r\x1a",
    "v1.1\t2\t\t\t\t\r\nbin\t512\t3\tcls\t1536\t1\r\ncls\t2560\t2\t\t\t\r\n",
]


def indexed(folder, text):
    files = {"a b.bin": b"abc", "a b.cls": b"7", "c 1 2 d.cls": b"88"}
    path = write(folder / "a.tar", files, tarfile.USTAR_FORMAT)
    (folder / "a.idx").write_bytes(text.encode())
    return read(path, ["bin", "cls"], index_paths=folder / "a.idx")


@pytest.mark.parametrize("text", INDEXES)
def test_index_files(tmp_path, text):
    assert indexed(tmp_path, text) == [(b"abc", b"7"), (b"", b"88")]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("v2.0 1\n", "not an index"),
        ("v1.1 2\nbin 512 3\n", "declares 2 samples, but lists 1"),
        ("v1.1 1\nbin 512\n", "sample 1 is damaged"),
        ("v1.1 1\nbin 512 99999\n", "does not fit"),
        ("v1.1 1\nbin 500 3\n", "does not fit"),
        ("v1.1 1\nbin 512 4\n", "does not fit"),
        ("v1.1 1\nbin 512 3 cls 1024 1\n", "does not fit"),
        ("v1.1 1\nbin 512 3 cls 1536\n", "sample 1 is damaged"),
        ("v\x001\x00", "save it as UTF-8"),
    ],
)
def test_bad_index_files(tmp_path, text, message):
    with pytest.raises(ValueError, match=message):
        indexed(tmp_path, text)


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda data: b"", "is empty"),
        (lambda data: b"text\n" * 500, "is not a tar archive"),
        (gzip.compress, "is compressed"),
        (lambda data: data[:1100], "is truncated"),
        (lambda data: data[:520], "is truncated"),
        (lambda data: data[:1600], "is truncated"),
        (lambda data: data[:1030] + b"!" + data[1031:], "is damaged at byte 1,024"),
        (lambda data: data[:512] + b"00" + data[514:], "is not a tar archive"),
    ],
)
def test_bad_archives_are_refused_when_the_graph_is_built(tmp_path, damage, message):
    path = write(tmp_path / "a.tar", {"a.bin": bytes(900)})
    path.write_bytes(damage(path.read_bytes()))
    with pytest.raises(ValueError, match=rf"a\.tar {message}"):
        make(lambda: fn.readers.webdataset(paths=path, ext="bin"))


def test_an_archive_that_shrinks_later_gives_bad_files(tmp_path):
    path = write(tmp_path / "a.tar", {"a.bin": bytes(900)})
    pipe = make(lambda: fn.readers.webdataset(paths=path, ext="bin"))
    os.truncate(path, 1600)
    with pytest.raises(BadFileError, match=r"a\.tar:a: it is truncated"):
        pipe.run()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"paths": "nowhere.tar"}, "no file at nowhere.tar"),
        ({"paths": "a{3..1}.tar"}, "must rise"),
        ({"paths": 3}, "list of paths"),
        ({"ext": "jpg"}, r"extensions are \['bin', 'cls'\]"),
        ({"ext": []}, "ext must name"),
        ({"label_ext": "cls"}, "all of label_ext"),
        ({"dtypes": [types.FLOAT] * 2}, "one type for each"),
        ({"index_paths": "a.idx"}, "3 paths but 1 index_paths"),
        ({"missing_component_behavior": "zero"}, "must be"),
    ],
)
def test_bad_arguments(tmp_path, arguments, message):
    with pytest.raises((TypeError, ValueError, FileNotFoundError), match=message):
        read(**{"paths": shards(tmp_path), "ext": "bin"} | arguments)


@pytest.fixture
def written_by_webdataset(tmp_path):
    import webdataset

    with webdataset.ShardWriter(str(tmp_path / "%02d.tar"), maxcount=2, verbose=0) as writer:
        for number, picture in enumerate(pictures()):
            sample = {"png": picture, "cls": number * 11, "meta.json": {"n": number}}
            writer.write({"__key__": f"class.{number % 2}/picture{number}"} | sample)
    return sorted(map(str, tmp_path.glob("*.tar")))


@pytest.mark.peers
def test_archives_of_the_webdataset_package(written_by_webdataset):
    import webdataset

    paths, ext = written_by_webdataset, ["png", "cls", "meta.json"]
    assert read(paths, ext) == list(webdataset.WebDataset(paths, shardshuffle=False).to_tuple(*ext))

    def graph():
        data, labels = fn.readers.webdataset(paths=paths, ext=["png", "cls"], label_ext="cls")
        return fn.decoders.image(data), labels

    images, labels = make(graph, batch_size=5).run()
    assert labels.as_array().ravel().tolist() == [0, 11, 22, 33, 44]
    for index, picture in enumerate(pictures()):
        np.testing.assert_array_equal(images.at(index), picture)


@pytest.mark.peers
def test_agrees_with_dali_and_reads_its_indexes(written_by_webdataset):
    import nvidia.dali as dali
    import wds2idx

    paths, ext = written_by_webdataset, ["jpg;png", "cls", "txt"]
    indexes = [path + ".idx" for path in paths]
    for path, index in zip(paths, indexes, strict=True):
        with wds2idx.IndexCreator(path, index, verbose=False) as creator:
            creator.create_index()
    with dali.Pipeline(5, 1, None) as pipe:
        pipe.set_outputs(*dali.fn.readers.webdataset(paths=paths, ext=ext, index_paths=indexes))
    assert rows([pipe.run()]) == read(paths, ext) == read(paths, ext, index_paths=indexes)
