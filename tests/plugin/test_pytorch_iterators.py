import itertools

import numpy as np
import pytest

import dalliance
from dalliance import fn
from dalliance.plugin.base_iterator import LastBatchPolicy
from tests.running import make, pictures

pytestmark = [pytest.mark.peers, pytest.mark.filterwarnings("ignore:Please")]


@pytest.fixture(scope="module")
def plugin():
    from dalliance.plugin import pytorch

    return pytorch


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    folder = tmp_path_factory.mktemp("files")
    for number in range(26):
        (folder / str(number)).write_bytes(bytes([number] * 3))
    return [str(folder / str(number)) for number in range(26)]


def pipeline(files, library=dalliance, seed=1, batch_size=4, **reading):
    with library.Pipeline(batch_size, 1, None, seed) as pipe:
        pipe.set_outputs(*library.fn.readers.file(files=files, name="Reader", **reading))
    return pipe


def labels(steps):
    return [[each["label"].ravel().tolist() for each in step] for step in steps]


def flat(steps):
    return [label for step in labels(steps) for batch in step for label in batch]


def behaviour(iterator):
    """Use an iterator as scripts do, and note the shapes and dtypes that come, and the ends."""

    def take(count):
        try:
            for _ in range(count):
                step = next(iterator)
                seen.append([{k: (v.shape, v.dtype) for k, v in each.items()} for each in step])
        except StopIteration:
            seen.append("end")

    seen = [len(iterator), iterator.size, iterator._size, iterator.batch_size]
    names = "_num_gpus", "_last_batch_padded", "_size_no_pad", "_shards_num"
    seen += [iterator._last_batch_policy.name, *(getattr(iterator, name, None) for name in names)]
    take(99)
    take(99)
    for restart in iterator.__iter__, iterator.reset:
        restart()
        take(1)
        restart()  # within an epoch, this is ignored
        take(99)
    iter(iterator)
    take(len(iterator))
    iter(iterator)  # the epoch is used up, though it has not said so
    take(99)
    return seen


@pytest.mark.parametrize("auto_reset", [False, True])
@pytest.mark.parametrize("policy", ["FILL", "DROP", "PARTIAL"])
@pytest.mark.parametrize(
    ("count", "shards", "length"),
    [
        (10, 1, {"reader_name": "Reader"}),
        (8, 1, {"reader_name": "Reader"}),
        (22, 2, {"reader_name": "Reader"}),
        (10, 1, {"size": 10, "last_batch_padded": True}),
        (22, 2, {"size": 19, "last_batch_padded": True}),
    ],
)
def test_epochs_go_as_dalis_do(plugin, files, count, shards, length, policy, auto_reset):
    import nvidia.dali.plugin.pytorch

    def iterator(library, plugin):
        reading = {"num_shards": shards, "pad_last_batch": True}
        pipes = [pipeline(files[:count], library, shard_id=n, **reading) for n in range(shards)]
        chosen = plugin.LastBatchPolicy[policy]
        return plugin.DALIClassificationIterator(
            pipes, last_batch_policy=chosen, auto_reset=auto_reset, **length
        )

    theirs = behaviour(iterator(nvidia.dali, nvidia.dali.plugin.pytorch))
    assert behaviour(iterator(dalliance, plugin)) == theirs


@pytest.mark.parametrize("auto_reset", [False, True])
@pytest.mark.parametrize("policy", ["FILL", "DROP", "PARTIAL"])
@pytest.mark.parametrize(
    ("count", "shards", "padding", "length"),
    [
        *((count, 1, False, {"reader_name": "Reader"}) for count in (5, 8, 10, 11)),
        *((count, 2, False, {"reader_name": "Reader"}) for count in (18, 22)),
        (10, 1, True, {"reader_name": "Reader"}),
        *((10, 1, False, {"size": size}) for size in (5, 10, 13)),
        (10, 1, True, {"size": 10}),
        (10, 1, False, {"size": 10, "last_batch_padded": True}),
        (22, 2, False, {"size": 19}),
    ],
)
def test_wrapped_epochs_go_as_dalis_do(
    plugin, files, monkeypatch, count, shards, padding, length, policy, auto_reset
):
    import nvidia.dali.plugin.pytorch

    def seen(library, plugin):
        reading = {"num_shards": shards, "pad_last_batch": padding}
        pipes = [pipeline(files[:count], library, shard_id=n, **reading) for n in range(shards)]
        chosen = plugin.LastBatchPolicy[policy]
        iterator = plugin.DALIClassificationIterator(
            pipes, last_batch_policy=chosen, auto_reset=auto_reset, **length
        )
        later = [[len(iterator) for _ in iterator] for _ in range(3)]
        return behaviour(iterator), later

    monkeypatch.setenv("DALLIANCE_LIKE_DALI", "1")
    assert seen(dalliance, plugin) == seen(nvidia.dali, nvidia.dali.plugin.pytorch)


@pytest.mark.parametrize(("count", "shards"), [(19, 2), (25, 2), (25, 3), (26, 3)])
def test_wrapped_unequal_shards_take_dalis_steps(plugin, files, monkeypatch, count, shards):
    import nvidia.dali.plugin.pytorch

    def steps(library, plugin):
        pipe = pipeline(files[:count], library, shard_id=1, num_shards=shards)
        iterator = plugin.DALIClassificationIterator(pipe, reader_name="Reader", auto_reset=True)
        return [len(list(iterator)) for _ in range(12)]

    monkeypatch.setenv("DALLIANCE_LIKE_DALI", "1")
    assert steps(dalliance, plugin) == steps(nvidia.dali, nvidia.dali.plugin.pytorch)


@pytest.mark.parametrize("length", [{"reader_name": "Reader"}, {"size": 11}])
def test_wrapped_epochs_hold_dalis_samples_and_resume(plugin, files, monkeypatch, length):
    import nvidia.dali.plugin.pytorch

    def iterator(library=dalliance, plugin=plugin):
        return plugin.DALIClassificationIterator(pipeline(files[:11], library), **length)

    def rest(steps):
        return [flat(steps) for _ in range(4)]

    monkeypatch.setenv("DALLIANCE_LIKE_DALI", "1")
    assert rest(iterator()) == rest(iterator(nvidia.dali, nvidia.dali.plugin.pytorch))
    for count in range(1, 12):
        first, resumed, restored = iterator(), iterator(), pipeline(files[:11])
        list(itertools.islice(itertools.chain(*[first] * 5), count))
        resumed.load_state_dict(first.state_dict())
        restored.restore(first.checkpoints()[0])
        expected = rest(first)
        assert rest(resumed) == expected
        assert rest(plugin.DALIClassificationIterator(restored, **length)) == expected


@pytest.mark.parametrize("length", [{"reader_name": "Reader"}, {"size": 10}])
@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        ({}, [*range(10), 0, 1]),
        ({"last_batch_policy": LastBatchPolicy.DROP}, range(8)),
        ({"last_batch_policy": LastBatchPolicy.PARTIAL}, range(10)),
        ({"fill_last_batch": False}, range(10)),
    ],
)
def test_every_epoch_starts_at_the_start(plugin, files, length, arguments, expected):
    iterator = plugin.DALIClassificationIterator(pipeline(files[:10]), **length, **arguments)
    assert flat(iterator) == flat(iterator) == list(expected)


def test_the_pipelines_own_last_batch_is_the_default(plugin):
    pipe = make(lambda: fn.readers.dataset(np.arange(10), name="R"), last_batch="drop")
    assert flat(plugin.DALIGenericIterator(pipe, ["label"], reader_name="R")) == list(range(8))


def test_partial_keeps_ranks_in_step_without_an_empty_batch(plugin, files):
    real = []
    for rank in range(4):
        pipe = pipeline(files, batch_size=6, shard_id=rank, num_shards=4, random_shuffle=True)
        iterator = plugin.DALIClassificationIterator(
            pipe, reader_name="Reader", last_batch_policy=LastBatchPolicy.PARTIAL
        )
        steps = [(step[0]["label"], iterator.samples[0].padded) for step in iterator]
        assert len(iterator) == 2 and [len(label) for label, _ in steps] == [6, 1]
        real += [int(each) for label, padded in steps for each in label[~padded]]
    assert sorted(real) == list(range(26))


def test_the_shards_of_one_process_take_one_seed(plugin, files):
    reading = {"num_shards": 2, "random_shuffle": True}
    pipes = [pipeline(files[:24], seed=12 + n, shard_id=n, **reading) for n in range(2)]
    with pytest.warns(UserWarning, match="first one's, 12"):
        iterator = plugin.DALIClassificationIterator(pipes, reader_name="Reader")
    first, second = flat(iterator), flat(iterator)
    assert sorted(first) == sorted(second) == list(range(24)) != first != second


def test_without_a_length_a_reader_is_endless(plugin, files):
    iterator = plugin.DALIClassificationIterator(pipeline(files[:6]))
    assert flat(itertools.islice(iterator, 3)) == [0, 1, 2, 3, 4, 5, 0, 1, 0, 1, 2, 3]
    with pytest.raises(TypeError, match="endless"):
        len(iterator)


@pytest.mark.parametrize("arguments", [{}, {"auto_reset": True}, {"size": 6}, {"size": 50}])
def test_an_external_source_ends_the_epoch(plugin, arguments):
    pipe = make(lambda: fn.external_source([np.arange(4), np.arange(4, 6)]))
    iterator = plugin.DALIGenericIterator(pipe, ["label"], **arguments)
    assert [flat(iterator) for _ in range(3)] == [list(range(6))] * 3


@pytest.mark.parametrize("length", [{"reader_name": "Reader"}, {"size": 26}])
@pytest.mark.parametrize("steps", [0, 2, 7])
def test_resuming(plugin, files, length, steps):
    def start(checkpoint=None):
        pipe = pipeline(files, random_shuffle=True)
        if checkpoint:
            pipe.restore(checkpoint)
        return plugin.DALIClassificationIterator(pipe, **length)

    iterator, by_state = start(), start()
    list(itertools.islice(iterator, steps))
    by_state.load_state_dict(iterator.state_dict())
    by_checkpoint = start(*iterator.checkpoints())
    for _ in range(2):
        assert labels(iterator) == labels(by_state) == labels(by_checkpoint) != []


def test_set_epoch_leaves_an_epoch_early(plugin, files):
    whole, left = (
        plugin.DALIClassificationIterator(pipeline(files, random_shuffle=True), -1, "Reader")
        for _ in range(2)
    )
    left.next()
    left.set_epoch(1)
    assert flat(whole) != flat(left) == flat(whole)


def test_pipelines_stay_together_after_a_bad_file(plugin, files):
    listed = ["/no/such/file", *files[1:16]]
    pipes = [pipeline(listed, shard_id=n, num_shards=2) for n in range(2)]
    iterator = plugin.DALIClassificationIterator(pipes, reader_name="Reader")
    with pytest.raises(dalliance.BadFileError):
        next(iterator)
    assert labels(iterator) == [[[8, 10, 12, 14], [9, 11, 13, 15]]]


def test_ragged_outputs(plugin):
    pipe = make(lambda x: [x, fn.random.normal(), fn.random.normal()], pictures())
    tags = [plugin.DALIRaggedIterator.SPARSE_LIST_TAG] * 2 + [plugin.DALIRaggedIterator.DENSE_TAG]
    (step,) = next(plugin.DALIRaggedIterator(pipe, list("abc"), output_types=tags))
    assert [each.shape for each in step["a"]] == [each.shape for each in pictures()]
    assert isinstance(step["b"], list) and step["c"].shape == (5,)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"pipelines": []}, "must be a Pipeline"),
        ({"output_map": ["a"]}, "each of the 2 outputs"),
        ({"output_map": ["a", "a"]}, "of its own"),
        ({"reader_name": "reader"}, "no reader is named"),
        ({"reader_name": "Reader", "size": 5}, "not both"),
        ({"size": 3, "last_batch_policy": LastBatchPolicy.DROP}, "less than one step"),
        ({"auto_reset": "always"}, "auto_reset must be"),
        ({"last_batch_policy": "drop"}, "LastBatchPolicy"),
    ],
)
def test_bad_arguments(plugin, files, arguments, message):
    defaults = {"pipelines": pipeline(files), "output_map": ["a", "b"]}
    with pytest.raises((TypeError, ValueError), match=message):
        plugin.DALIGenericIterator(**defaults | arguments)
