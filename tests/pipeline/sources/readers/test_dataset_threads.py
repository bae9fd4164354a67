"""Data sets that keep a file open, written as people write them for DataLoader's processes."""

import gc
import gzip
import io
import mmap
import os
import tarfile
import threading
import time
import zipfile
from functools import cached_property
from types import SimpleNamespace

import numpy as np
import pytest

from dalliance import fn, pipeline_def
from tests.systems import needs_posix, open_files

SIZE, WIDTH = 48, 16
RECORDS = [bytes([number]) * WIDTH for number in range(SIZE)]
pytestmark = pytest.mark.filterwarnings("ignore::ResourceWarning")


@pipeline_def(batch_size=SIZE // 2, num_threads=4, prefetch_queue_depth=1, seed=1)
def reading(dataset, **arguments):
    return fn.readers.dataset(dataset, **arguments)


def loaded(pipe):
    return [sample.tobytes() for (batch,) in pipe for sample in batch.as_array()]


def pause():
    time.sleep(0.001)  # another thread gets its turn


def seek_and_read(file, index):
    file.seek(index * WIDTH)
    pause()
    return file.read(WIDTH)


class Lazy:
    def __init__(self, path):
        self.path, self.handle = path, None

    def __len__(self):
        return SIZE

    def __getitem__(self, index):
        if self.handle is None:
            self.handle = self.opened()
        return self.read(index)


class Plain(Lazy):
    def read(self, index):
        return seek_and_read(self.handle, index)

    def write(self):
        self.path.write_bytes(b"".join(RECORDS))

    def opened(self):
        return self.path.open("rb")


class Text(Plain):
    def opened(self):
        return self.path.open(newline="")

    def read(self, index):
        return super().read(index).encode()


class InMemory(Plain):
    def opened(self):
        return io.BytesIO(self.path.read_bytes())


class Mapped(Plain):
    def opened(self):
        with self.path.open("rb") as file:
            return mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)


class Deleting(Plain):
    def __del__(self):
        if self.handle:
            self.handle.close()


class Gzip(Plain):
    def write(self):
        self.path.write_bytes(gzip.compress(b"".join(RECORDS)))

    def opened(self):
        return gzip.open(self.path)


class Zip(Lazy):
    def write(self):
        with zipfile.ZipFile(self.path, "w", zipfile.ZIP_DEFLATED) as archive:
            for index, record in enumerate(RECORDS):
                archive.writestr(str(index), record)

    def opened(self):
        return zipfile.ZipFile(self.path)

    def read(self, index):
        return self.handle.read(str(index))


class Tar(Lazy):
    def write(self):
        with tarfile.open(self.path, "w") as archive:
            for index, record in enumerate(RECORDS):
                member = tarfile.TarInfo(str(index))
                member.size = WIDTH
                archive.addfile(member, io.BytesIO(record))

    def opened(self):
        return tarfile.open(self.path)

    def read(self, index):
        return self.handle.extractfile(str(index)).read()


class Hdf5(Lazy):
    def write(self):
        with pytest.importorskip("h5py").File(self.path, "w") as file:
            file["x"] = np.frombuffer(b"".join(RECORDS), np.uint8).reshape(SIZE, WIDTH)

    def opened(self):
        import h5py

        return h5py.File(self.path)["x"]

    def read(self, index):
        return self.handle[index]


class Lmdb(Lazy):
    def write(self):
        with pytest.importorskip("lmdb").open(str(self.path)) as env, env.begin(write=True) as txn:
            for index, record in enumerate(RECORDS):
                txn.put(b"%d" % index, record)

    def opened(self):
        import lmdb

        env = lmdb.open(str(self.path), readonly=True, lock=False)
        pause()
        return env

    def read(self, index):
        with self.handle.begin() as txn:
            return txn.get(b"%d" % index)


class LmdbCursor(Lmdb):
    def opened(self):
        return super().opened().begin().cursor()

    def read(self, index):
        self.handle.set_key(b"%d" % index)
        pause()
        return self.handle.value()


KINDS = [Plain, Text, InMemory, Mapped, Deleting, Gzip, Zip, Tar, Hdf5, Lmdb, LmdbCursor]


def written(kind, path, is_open=False):
    dataset = kind(path)
    dataset.write()
    if is_open:
        dataset[3]
    return dataset


@pytest.mark.parametrize("is_open", [False, True])
@pytest.mark.parametrize("kind", KINDS)
def test_each_item_is_its_own_and_the_data_set_stays_usable(kind, is_open, tmp_path):
    dataset = written(kind, tmp_path / "data", is_open)
    for _ in range(2):
        pipe = reading(dataset)
        assert loaded(pipe) == RECORDS
        pipe.close()
        del pipe
        assert bytes(dataset[5]) == RECORDS[5]


@pytest.mark.peers
@pytest.mark.parametrize("is_open", [False, True])
@pytest.mark.parametrize("kind", KINDS)
def test_inside_pytorch_s_wrappers(kind, is_open, tmp_path):
    from torch.utils.data import ConcatDataset, Subset

    first, second = (written(kind, tmp_path / name, is_open) for name in "ab")
    parts = ConcatDataset([RECORDS, Subset(first, range(SIZE)), second])
    assert loaded(reading(Subset(parts, range(3 * SIZE)))) == RECORDS * 3


class Places:
    """Keeps its file wherever it is told to."""

    __slots__ = ("__dict__", "slot")

    def __init__(self, path, place):
        self.path, self.place, self.slot = path, place, None
        self.files, self.row, self.pool = {}, [None], []
        self.inner, self.bag, self.get = Plain(path), SimpleNamespace(file=None), self.by_slot

    def __len__(self):
        return SIZE

    def __getitem__(self, index):
        if self.place == "inner":
            return self.inner[index]
        return seek_and_read(getattr(self, self.place)(), index)

    @cached_property
    def file(self):
        return self.path.open("rb")

    def by_property(self):
        return self.file

    def by_slot(self):
        self.slot = self.slot or self.path.open("rb")
        return self.slot

    def by_dict(self):
        if self.path not in self.files:
            self.files[self.path] = self.path.open("rb")
        return self.files[self.path]

    def by_list(self):
        self.row[0] = self.row[0] or self.path.open("rb")
        return self.row[0]

    def by_appending(self):
        if not self.pool:
            self.pool.append(self.path.open("rb"))
        return self.pool[0]

    def by_namespace(self):
        self.bag.file = self.bag.file or self.path.open("rb")
        return self.bag.file


@pytest.mark.parametrize("is_open", [False, True])
@pytest.mark.parametrize("place", ["inner", "get", *(n for n in vars(Places) if n[:3] == "by_")])
def test_wherever_the_file_is_kept(place, is_open, tmp_path):
    dataset = Places(written(Plain, tmp_path / "data").path, place)
    if is_open:
        dataset[0]
    assert loaded(reading(dataset)) == RECORDS


@needs_posix("replacing of open files")
def test_an_open_file_that_was_replaced_is_still_the_one_that_is_read(tmp_path):
    dataset = written(Plain, tmp_path / "data", is_open=True)
    (tmp_path / "new").write_bytes(bytes(SIZE * WIDTH))
    os.replace(tmp_path / "new", dataset.path)
    assert loaded(reading(dataset)) == RECORDS


@pytest.mark.parametrize("is_open", [False, True])
@pytest.mark.parametrize("kind", [Plain, Zip, Tar, Hdf5, Lmdb])
def test_items_still_load_side_by_side(kind, is_open, tmp_path):
    inside, met = [], threading.Event()

    class Meeting(kind):
        def read(self, index):
            inside.append(index)
            pause()
            if len(inside) > 1:
                met.set()
            inside.remove(index)
            return super().read(index)

    assert loaded(reading(written(Meeting, tmp_path / "data", is_open))) == RECORDS
    assert met.is_set()


class Offset:
    def __init__(self):
        self.offset, self.calls, self.rng = 0, 0, np.random.default_rng(0)

    def __len__(self):
        return SIZE

    def __getitem__(self, index):
        self.calls += 1
        return self.offset, self.rng.random()


def test_a_change_to_the_data_set_reaches_the_threads_and_draws_do_not_repeat():
    dataset = Offset()
    pipe = reading(dataset)
    draws = [draw for _, batch in pipe for draw in batch.as_array()]
    assert len(set(draws)) == SIZE and not dataset.calls
    dataset.offset = 7
    pipe.set_epoch(5)  # which drops what was loaded ahead
    assert {offset for batch, _ in pipe for offset in batch.as_array()} == {7}


def test_a_thread_safe_data_set_is_used_itself():
    dataset = Offset()
    reading(dataset, thread_safe=True, num_threads=1).run()
    assert dataset.calls >= SIZE // 2


@pytest.mark.parametrize("is_open", [False, True])
def test_the_threads_files_are_closed_with_the_pipeline(is_open, tmp_path):
    dataset = written(Plain, tmp_path / "data", is_open)
    gc.collect()
    before, pipe = open_files(), reading(dataset)
    assert loaded(pipe) == RECORDS
    pipe.close()
    assert open_files() == before
