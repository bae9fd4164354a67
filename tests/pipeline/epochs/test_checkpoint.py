import json

import numpy as np
import pytest

from dalliance import fn, pipeline_def
from tests.pipeline.numbered import numbered, rows


def saved_after(steps, **settings):
    pipe = numbered(**settings)
    return rows(pipe.run() for _ in range(steps)), pipe.checkpoint()


@pytest.mark.parametrize("steps", [0, 1, 6, 7, 9])
@pytest.mark.parametrize("batch_size", [4, 7])
def test_a_resumed_run_equals_an_unbroken_one(steps, batch_size):
    whole = numbered()
    wanted = rows(whole) + rows(whole)
    found, checkpoint = saved_after(steps, prefetch_queue_depth=3)
    resumed = numbered(checkpoint=checkpoint, batch_size=batch_size, seed=None)
    for epoch in range(resumed.epoch, 2):
        resumed.set_epoch(epoch)
        found += rows(resumed)
    assert found == wanted


def test_two_ranks_resume_as_three():
    before = [saved_after(2, shard_id=rank, num_shards=2, last_batch="pad") for rank in range(2)]
    (checkpoint,) = {text for _, text in before}
    found = [row for seen, _ in before for row in seen]
    for rank in range(3):
        shard = {"shard_id": rank, "num_shards": 3, "last_batch": "partial"}
        found += rows(numbered(checkpoint=checkpoint, **shard))
    assert sorted(found) == rows(numbered())


def test_ranks_agree_on_the_place_after_a_callable_s_short_last_batch():
    def load(info):
        if info.idx_in_epoch >= 10:
            raise StopIteration
        return info.idx_in_epoch

    define = pipeline_def(lambda: fn.external_source(load, batch=False), batch_size=2, seed=1)
    for rank in range(3):
        pipe = define(shard_id=rank, num_shards=3)
        pipe.run(), pipe.run()
        assert not list(define(checkpoint=pipe.checkpoint()))


def test_one_changed_label_in_an_array_is_refused():
    labels = np.zeros(1000, np.int64)
    checkpoint = numbered(labels).checkpoint()
    with pytest.raises(ValueError, match="other items or labels"):
        numbered(labels + (np.arange(1000) == 1), checkpoint=checkpoint).build()


def test_resuming_loads_nothing_that_came_before():
    class Counted(list):
        def __getitem__(self, index):
            loaded.append(index)
            return index

    loaded = []
    saved = json.loads(numbered(Counted(range(10**5)), shuffle=False).checkpoint())
    checkpoint = json.dumps(saved | {"position": 90_000})
    pipe = numbered(Counted(range(10**5)), shuffle=False, checkpoint=checkpoint)
    assert pipe.run()[0].at(0) == 90_000
    assert len(loaded) < 50


@pytest.mark.parametrize(
    ("change", "reason"),
    [
        ({"size": 27}, "had 26 items and now has 27"),
        ({"stddev": 2.0}, "random.normal#0 have changed"),
        ({"shuffle": False}, "random_shuffle has changed"),
        ({"sample_weights": np.ones(26)}, "sample_weights has changed"),
    ],
)
def test_another_graph_or_data_set_is_refused(change, reason):
    pipe = numbered(checkpoint=saved_after(1)[1], **change)
    for _ in range(2):
        with pytest.raises(ValueError, match=reason):
            pipe.run()


@pytest.mark.parametrize(
    ("damage", "reason"),
    [
        (lambda text: text[:-5], "cut short"),
        (lambda text: "[]", "not a dalliance checkpoint"),
        (lambda text: text.replace('"version":1', '"version":2'), "upgrade dalliance"),
        (lambda text: text.replace('"epoch":0', '"epoch":-1'), "epoch is missing or invalid"),
        (lambda text: text.replace('"position":4', '"position":true'), "position is missing"),
        (lambda text: text.replace('"position":4', '"position":27'), "27 lies past .* 26 items"),
        (lambda text: text.replace('"epoch":0', f'"epoch":{2**63}'), "no run reaches"),
    ],
)
def test_a_damaged_checkpoint_is_refused(damage, reason):
    with pytest.raises(ValueError, match=reason):
        numbered(checkpoint=damage(saved_after(1)[1]))


def test_a_number_of_another_type_is_refused_unless_the_checkpoint_is_too_old_to_tell():
    define = pipeline_def(lambda factor: fn.readers.dataset(np.arange(8)) * factor, batch_size=2)
    saved = json.loads(define(2).checkpoint())
    with pytest.raises(ValueError, match=r"math\.mul#0 have changed"):
        define(2.0, checkpoint=json.dumps(saved)).build()
    del saved["details"]
    assert define(2, checkpoint=json.dumps(saved)).run()[0].as_array().tolist() == [0, 2]


def test_a_checkpoint_survives_an_editor():
    checkpoint = saved_after(1)[1]
    edited = "\ufeff" + json.dumps(json.loads(checkpoint), indent=2).replace("\n", "\r\n") + "\r\n"
    for text in edited, edited.encode(), edited[1:].encode("utf-16"):
        assert numbered(checkpoint=text).checkpoint() == checkpoint


def test_a_plain_iterable_cannot_be_resumed_or_replayed():
    define = pipeline_def(lambda: fn.external_source([np.zeros((2, 1))] * 3), batch_size=2)
    with pytest.raises(ValueError, match="cannot be resumed"):
        define(checkpoint=define().checkpoint()).run()
    with pytest.raises(ValueError, match="cannot be replayed"):
        define().replay(0, 0)
