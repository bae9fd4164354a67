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
