import numpy as np
import pytest
from numpy.testing import assert_array_equal

from dalliance import fn, pipeline_def
from samples.pictures import draw_pictures


@pipeline_def(batch_size=5, seed=2)
def noisy(root):
    data, labels = fn.readers.file(file_root=root, random_shuffle=True)
    stddev = fn.random.uniform(range=(0, 20), name="strength")
    return fn.noise.gaussian(fn.decoders.image_random_crop(data), stddev=stddev), labels, stddev


@pytest.fixture
def pipe(tmp_path):
    draw_pictures(tmp_path, per_class=2)
    return noisy(tmp_path)


def test_replay_gives_a_sample_its_source_and_its_draws(pipe):
    pipe.set_epoch(3)
    images, _, stddev = pipe.run()
    place = pipe.checkpoint()
    replay = pipe.replay(images.epoch, images.positions[4])
    assert_array_equal(replay.outputs[0], images.at(4))
    assert (replay.source, replay.index) == (images.sources[4], images.indices[4])
    assert replay.parameters["strength"] == stddev.at(4)
    window = [value for name, value in replay.parameters.items() if "image_random_crop" in name]
    assert set(images.shape()[4][:2]) <= set(np.hstack(window))
    assert pipe.checkpoint() == place


def test_mixed_samples_replay_after_a_resume_with_another_batch_size():
    @pipeline_def(seed=1, last_batch="pad")
    def mixed():
        return fn.permute_batch(fn.readers.dataset(np.arange(12)), indices=fn.batch_permutation())

    first = mixed(batch_size=3)
    first.run()
    resumed = mixed(batch_size=4, checkpoint=first.checkpoint())
    for (batch,) in [*resumed, *resumed]:
        again = [resumed.replay(batch.epoch, at).outputs[0] for at in batch.positions]
        assert_array_equal(again, batch.as_array())


def test_replay_refuses_a_position_past_the_epoch(pipe):
    with pytest.raises(ValueError, match="position must be below"):
        pipe.replay(0, 1000)


def test_stats_name_every_operator(pipe):
    count = len(list(pipe))
    stats = pipe.stats()
    assert stats.batches == count and stats.waited > 0
    names = {"readers.file#0", "strength", "decoders.image_random_crop#0", "noise.gaussian#0"}
    assert {name for name, seconds in stats.operators.items() if seconds > 0} == names
    assert all(name in str(stats) for name in names)
