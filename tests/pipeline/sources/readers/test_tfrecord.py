import gzip
from pathlib import Path

import numpy as np
import pytest

from dalliance import BadFileError, fn, tfrecord
from dalliance.tfrecord import FixedLenFeature, VarLenFeature, float32, int64, string
from tests.pipeline.sources.readers import record_files as files
from tests.pipeline.sources.readers.record_files import entry, example, feature, field
from tests.running import make, python


def values_of(folder, described, *records):
    path, _, _ = files.write_frames(folder / "a.tfrecord", list(map(files.tf_frame, records)))
    samples = files.read(lambda: fn.readers.tfrecord(path=path, features={"x": described})["x"])
    return [sample[0] for sample in samples]


INTEGERS = [0, -1, 2**63 - 1, -(2**63)]


@pytest.mark.parametrize(
    ("described", "values", "wanted", "without_values"),
    [
        (FixedLenFeature((), int64, -1), [300], np.int64(300), -1),
        (FixedLenFeature([2, 2], int64, 7), INTEGERS, np.reshape(INTEGERS, (2, 2)), [[7, 7]] * 2),
        (FixedLenFeature([2], float32, [1, 2]), [0.5, -3.0], np.float32([0.5, -3]), [1, 2]),
        (FixedLenFeature((), string, "é"), b"a\0", np.uint8([97, 0]), [0xC3, 0xA9]),
        (FixedLenFeature([1], string, "a"), b"", np.uint8([]), [97]),
        (VarLenFeature(float32, 0.0), [1.0, 2.0, 3.0], np.float32([1, 2, 3]), []),
        (VarLenFeature([2], int64, 0), INTEGERS, np.reshape(INTEGERS, (2, 2)), np.empty((0, 2))),
    ],
)
def test_a_feature_has_its_values_or_its_default(
    described, values, wanted, without_values, tmp_path
):
    empty = [example(), example(xx=[1]), example(x=np.float32([])), field(1, entry("x", b""))]
    found, *others = values_of(tmp_path, described, example(a=[5], x=values, z=b"z"), *empty)
    np.testing.assert_array_equal(found, wanted, strict=True)
    for each in others:
        np.testing.assert_array_equal(each, np.array(without_values, wanted.dtype), strict=True)


def test_every_encoding_that_protobuf_allows_is_read(tmp_path):
    unknown = field(9, 1) + field(10, b"abc") + field(11, 1.0) + b"\x61" + bytes(8)
    records = [
        field(1, entry("x", field(3, field(1, 1) + unknown + field(1, b"\x02")))),
        field(1, entry("x", feature([9])) + entry("x", feature([1, 2]))),
        example(x=[9]) + unknown + example(x=[1, 2]),
        field(1, field(1, field(2, feature([1, 2])) + field(1, b"x"))),
        field(1, entry("x", feature([9]) + feature(b"a") + feature([1]) + feature([2]))),
    ]
    assert np.array(values_of(tmp_path, VarLenFeature(int64), *records)).tolist() == [[1, 2]] * 5
    unpacked = field(1, entry("x", field(2, field(1, 1.0) + field(1, 2.0))))
    assert values_of(tmp_path, VarLenFeature(float32), unpacked)[0].tolist() == [1, 2]


@pytest.mark.parametrize(
    ("described", "record", "message"),
    [
        (FixedLenFeature([1], int64), example(), "has 0 of the 1 values of 'x'"),
        (FixedLenFeature([1], int64, 0), example(x=[1, 2]), "has 2 values of 'x', too many"),
        (VarLenFeature([2], int64, 0), example(x=[1, 2, 3]), "has 3 values of 'x', which are no"),
        (VarLenFeature(float32, 0), example(x=[1]), "holds 'x' as int64, not as float32"),
        (VarLenFeature(int64, 0), example(x=[1, 2])[:-1], "is not a TensorFlow Example"),
    ],
)
def test_a_record_that_does_not_fit_is_a_bad_file(described, record, message, tmp_path):
    with pytest.raises(BadFileError, match=f"a.tfrecord at index 0: .* at byte 0 {message}"):
        values_of(tmp_path, described, record)


def test_too_few_numbers_and_too_many_strings_get_a_warning(tmp_path):
    with pytest.warns(UserWarning, match="too few values of 'x'"):
        (found,) = values_of(tmp_path, FixedLenFeature([3], int64, -1), example(x=[5]))
    assert found.tolist() == [5, -1, -1]
    strings = field(1, entry("x", field(1, field(1, b"ab") + field(1, b"c"))))
    with pytest.warns(UserWarning, match="only the first"):
        assert values_of(tmp_path, FixedLenFeature((), string), strings)[0].tobytes() == b"ab"


@pytest.mark.parametrize(
    "make_feature",
    [
        lambda: FixedLenFeature([2], string, ""),
        lambda: FixedLenFeature([-1], int64, 0),
        lambda: FixedLenFeature([1], np.int64, 0),
        lambda: FixedLenFeature([1], int64, 0.5),
        lambda: FixedLenFeature([3], int64, [1, 2]),
        lambda: FixedLenFeature([], string, 0),
        lambda: VarLenFeature(string, ""),
    ],
)
def test_an_impossible_feature_is_refused(make_feature):
    with pytest.raises((TypeError, ValueError), match=r"string|must be"):
        make_feature()


def test_a_changed_bit_is_noticed_anywhere_in_the_contents(tmp_path):
    assert files.crc32c(b"123456789") == 0xE3069283  # the published check value
    sound = files.tf_frame(example(x=np.random.default_rng(0).bytes(7001)))
    places = [*range(12, len(sound), 500), *range(len(sound) - 12, len(sound))]
    damaged = [sound[:at] + bytes([sound[at] ^ 4]) + sound[at + 1 :] for at in places]
    frames = [each for frame in damaged for each in (sound, sound, frame)]
    path, _, _ = files.write_frames(tmp_path / "a.tfrecord", frames)
    script = f"""
        from dalliance import fn, tfrecord
        from tests.running import make
        features = {{"x": tfrecord.FixedLenFeature((), tfrecord.string)}}
        pipe = make(
            lambda: fn.readers.tfrecord(path={path!r}, features=features)["x"],
            on_error="skip", batch_size={len(frames)},
        )
        print(len(pipe.run()[0]), {{each.reason.partition(": ")[2] for each in pipe.errors}})
    """
    for processor in {}, {"NUMBA_CPU_NAME": "generic"}:  # which has no instruction for the sum
        assert (
            python(script, **processor).stdout == f"{2 * len(places)} {{'its checksum is wrong'}}\n"
        )


def test_compression_and_a_stale_index_are_reported(tmp_path):
    frames = [files.tf_frame(example(x=[k])) for k in range(1100)]
    path, index, _ = files.write_frames(tmp_path / "a.tfrecord", frames[:2])
    given = {"path": path, "features": {"x": VarLenFeature(int64)}}
    Path(path).write_bytes(b"".join(frames))
    assert make(lambda: fn.readers.tfrecord(**given, name="r")["x"]).epoch_size("r") == 1100
    with pytest.warns(UserWarning, match="lists nothing of the last"):
        assert len(files.read(lambda: fn.readers.tfrecord(**given, index_path=index)["x"])) == 2
    Path(path).write_bytes(gzip.compress(frames[0]))
    with pytest.raises(ValueError, match="is compressed"):
        make(lambda: fn.readers.tfrecord(**given))


@pytest.mark.peers
def test_a_file_that_protobuf_wrote_gives_what_dali_gives(tmp_path):
    from nvidia import dali
    from nvidia.dali import tfrecord as theirs
    from tfrecord.tools.tfrecord2idx import create_index
    from tfrecord.writer import TFRecordWriter

    path, index, rng = str(tmp_path / "a"), str(tmp_path / "a.idx"), np.random.default_rng(0)
    writer = TFRecordWriter(path)
    for k in range(8):
        writer.write({
            "image/encoded": (rng.bytes(1 + 3000 * k * k), "byte"),
            "label": (k - 3, "int"),
            "ids": (rng.integers(-(2**62), 2**62, k).tolist(), "int"),
            "boxes": (rng.random(4 * k).tolist(), "float"),
            "matrix": (rng.random(6).tolist(), "float"),
        })  # fmt: skip
    writer.close()
    create_index(path, index)

    def graph(library, kinds, **more):
        features = {
            "image/encoded": kinds.FixedLenFeature((), kinds.string, ""),
            "label": kinds.FixedLenFeature([], kinds.int64, -1),
            "ids": kinds.VarLenFeature(kinds.int64, 0),
            "boxes": kinds.VarLenFeature([4], kinds.float32, 0.0),
            "matrix": kinds.FixedLenFeature([2, 3], kinds.float32, 0.0),
        }
        nodes = library.readers.tfrecord(path=path, features=features, **more)
        return [nodes[name] for name in features]

    for more in {}, {"index_path": index}:
        found = make(lambda more=more: graph(fn, tfrecord, **more), batch_size=8).run()
        files.assert_as_dali(found, lambda: graph(dali.fn, theirs, index_path=index))
