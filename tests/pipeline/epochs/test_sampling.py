"""Repeated augmentation, a set length of the epoch, and weights from a reader's classes."""

import json

import numpy as np
import pytest

from dalliance import classes_of, fn, pipeline_def
from tests.pipeline.numbered import items, numbered, rows
from tests.rng.reference import key, permutation, splitmix
from tests.running import make

ORDERS = [
    {"repeats": 3},
    {"samples_per_epoch": 7},
    {"samples_per_epoch": 61},
    {"repeats": 2, "samples_per_epoch": 55},
    {"repeats": 3, "samples_per_epoch": 40, "sample_weights": np.arange(26) % 4},
]


def specified(epoch, repeats=1, samples_per_epoch=26, sample_weights=None):
    """Return an epoch's items by the formulas of docs/streams.md."""
    found = []
    for position in range(samples_per_epoch):
        pick = epoch * -(-samples_per_epoch // repeats) + position // repeats
        pass_key, place = key(3, pick // 26, ""), pick % 26
        if sample_weights is None:
            found.append(permutation(26, pass_key)[place])
        else:
            share = (splitmix(pass_key, place) >> 11) / 2**53
            found.append((sample_weights.cumsum() > share * sample_weights.sum()).argmax())
    return found


@pytest.mark.parametrize("order", ORDERS)
def test_the_order_is_as_specified(order):
    pipe = numbered(**order)
    for epoch in 0, 3, 2**62 - 1:
        pipe.set_epoch(epoch)
        assert items(pipe) == specified(epoch, **order)


def test_golden_order():
    """The order is a format, so these numbers stay."""
    pipe = numbered(5, repeats=2, samples_per_epoch=7)
    assert [items(pipe), items(pipe)] == [[4, 4, 2, 2, 0, 0, 3], [1, 1, 0, 0, 4, 4, 3]]


def test_repeats_keep_the_length_and_draw_anew_and_all_items_get_their_turn():
    pipe = numbered(27, repeats=3)
    assert (len(pipe), *pipe.epoch_size().values()) == (7, 27)
    found = np.array([rows(pipe) for _ in range(3)])
    triples = found[..., 2].reshape(27, 3)
    assert (np.arange(27) == np.sort(triples, axis=0).T).all() and not np.ptp(triples, axis=1).any()
    assert len(set(found[..., 3].flat)) == 81


def test_short_epochs_without_shuffling_go_on_through_the_data_set():
    pipe = numbered(5, shuffle=False, samples_per_epoch=3, last_batch="pad")
    assert [items(pipe) for _ in range(3)] == [[0, 1, 2, 0], [3, 4, 0, 3], [1, 2, 3, 1]]


@pytest.mark.parametrize("order", ORDERS)
def test_any_shards_resume_with_the_same_samples(order):
    whole = numbered(**order)
    wanted = rows(whole) + rows(whole)
    pipe = numbered(**order, batch_size=2)
    found = rows(pipe.run() for _ in range(len(pipe) - 2))
    for rank in range(3):
        shard = {"shard_id": rank, "num_shards": 3, "last_batch": "partial"}
        resumed = numbered(**order, **shard, seed=9, checkpoint=pipe.checkpoint())
        found += rows(resumed) + rows(resumed)
    assert sorted(found) == wanted
    epoch, position, *sample = wanted[-1]
    assert list(whole.replay(epoch, position).outputs) == sample


def test_a_checkpoint_of_another_order_is_refused():
    saved = numbered(repeats=3, samples_per_epoch=40).checkpoint()
    with pytest.raises(ValueError, match=r"repeats was 3, .*samples_per_epoch was 40, "):
        numbered(checkpoint=saved).build()
    with pytest.raises(ValueError, match="repeats was not given"):
        numbered(repeats=2, checkpoint=numbered().checkpoint()).build()
    with pytest.raises(ValueError, match="past an epoch's 40 samples"):
        numbered(checkpoint=json.dumps(json.loads(saved) | {"position": 41}))
    numbered(samples_per_epoch=26, checkpoint=numbered().checkpoint()).build()


def test_an_epoch_of_one_bad_item_takes_replacements_from_the_whole_data_set(tmp_path):
    for name in "bcdef":
        (tmp_path / name).write_text(name)

    def graph():
        return fn.readers.file(file_root=tmp_path, files=list("abcdef"))[::-1]

    labels, _ = make(graph, repeats=3, samples_per_epoch=3, on_error="replace").run()
    assert len(labels) == 3 and labels.as_array().min() > 0


def test_a_function_that_names_the_arguments_keeps_them_to_itself():
    @pipeline_def(batch_size=4, num_threads=1)
    def own(repeats, samples_per_epoch):
        return fn.readers.dataset(np.arange(4) * repeats + samples_per_epoch)

    assert own(repeats=2, samples_per_epoch=1).run()[0].as_array().tolist() == [1, 3, 5, 7]


@pytest.fixture
def unbalanced(tmp_path):
    for name, count in ("dog", 1), ("cat", 9), ("cow", 0):
        (tmp_path / name).mkdir()
        for number in range(count):
            (tmp_path / name / f"{number}.jpg").write_text("x")
    return lambda: fn.readers.file(file_root=tmp_path)[1]


def test_a_file_reader_tells_its_classes(unbalanced):
    for source in unbalanced(), make(unbalanced):
        classes_of(source).labels[:] = 7  # a copy
        names, labels = classes_of(source)
        assert (names, labels.tolist()) == (("cat", "cow", "dog"), [0] * 9 + [2])
    names, labels = classes_of(fn.readers.file(files=["a", "b"], labels=[5, -1])[0])
    assert (names, labels.tolist()) == ((), [5, -1])


@pytest.mark.parametrize(("weights", "share"), [("balanced", 0.5), (lambda y: 1 + y, 0.25)])
def test_weights_follow_from_the_labels(unbalanced, weights, share):
    pipe = make(unbalanced, batch_size=2000, samples_per_epoch=2000, sample_weights=weights)
    assert (pipe.run()[0].as_array() == 2).mean() == pytest.approx(share, abs=0.04)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: numbered(repeats=0), "repeats must be at least 1"),
        (lambda: numbered(samples_per_epoch=2**63), "samples_per_epoch must be"),
        (lambda: make(fn.random.normal, repeats=2), "need a reader"),
        (lambda: numbered(sample_weights="even"), 'a function or "balanced"'),
        (lambda: numbered(sample_weights="balanced"), "only fn.readers.file knows"),
    ],
)
def test_bad_arguments_name_their_cause(call, message):
    with pytest.raises(ValueError, match=message):
        call().build()
