import numpy as np
import pytest

import dalliance
from dalliance import fn
from tests.running import make, python

pytestmark = pytest.mark.peers


@pytest.fixture(scope="module")
def plugin():
    from dalliance.plugin import jax

    return jax


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    folder = tmp_path_factory.mktemp("files")
    for number in range(24):
        (folder / str(number)).write_bytes(bytes([number] * 3))
    return [str(folder / str(number)) for number in range(24)]


@pytest.mark.parametrize(
    ("count", "options"), [(24, {}), (24, {"pmap_compatible": True}), (22, {"policy": "DROP"})]
)
def test_the_batches_are_dalis(plugin, files, count, options):
    import nvidia.dali.plugin.jax

    def first_epoch(library, plugin, policy="FILL", **options):
        chosen = library.plugin.base_iterator.LastBatchPolicy[policy]

        @plugin.data_iterator(
            output_map=["x", "y"], reader_name="Reader", last_batch_policy=chosen, **options
        )
        def steps():
            return tuple(library.fn.readers.file(files=files[:count], name="Reader"))

        made = steps(batch_size=4, device_id=None)
        described = [{k: (type(v), v.dtype, v.tolist()) for k, v in s.items()} for s in made]
        return len(made), made.size, described

    theirs = first_epoch(nvidia.dali, nvidia.dali.plugin.jax, **options)
    assert first_epoch(dalliance, plugin, **options) == theirs


def test_shards_are_stacked_and_take_one_seed(plugin):
    def shard(number):
        def graph():
            return fn.readers.dataset(np.arange(24), random_shuffle=True, name="Reader")

        return make(graph, shard_id=number, num_shards=2, seed=number)

    with pytest.warns(UserWarning, match="different seeds"):
        iterator = plugin.DALIGenericIterator([shard(0), shard(1)], ["x"], reader_name="Reader")
    epoch = np.array([step["x"] for step in iterator])
    assert epoch.shape == (3, 2, 4) and sorted(epoch.flat) == list(range(24))


def test_several_devices():
    script = """
        import jax, numpy as np
        from jax.sharding import Mesh, NamedSharding, PartitionSpec
        from dalliance import fn
        from dalliance.plugin.jax import data_iterator

        def graph(shard_id, num_shards):
            shard = {"shard_id": shard_id, "num_shards": num_shards}
            return fn.readers.dataset(np.arange(12), name="Reader", **shard)

        sharding = NamedSharding(Mesh(jax.devices(), "batch"), PartitionSpec("batch"))
        make = data_iterator(graph, ["x"], reader_name="Reader", sharding=sharding)
        steps = make(batch_size=4)
        x = next(steps)["x"]
        print(x.tolist(), x.sharding == sharding, len(steps))
        print(next(make(batch_size=4, checkpoints=steps.checkpoints()))["x"].tolist())
        make = data_iterator(graph, ["x"], reader_name="Reader", devices=jax.devices())
        print(jax.pmap(lambda x: x + 1)(next(make(batch_size=4))["x"]).tolist())
    """
    flags = {"XLA_FLAGS": "--xla_force_host_platform_device_count=2", "JAX_PLATFORMS": "cpu"}
    assert python(script, **flags).stdout.splitlines() == [
        "[0, 2, 1, 3] True 3",
        "[4, 6, 5, 7]",
        "[[1, 3], [2, 4]]",
    ]


def test_what_makes_no_array_is_refused(plugin):
    ragged = make(lambda x: x, [np.zeros(1), np.zeros(2)])
    with pytest.raises(ValueError, match="samples of 'x' differ in shape"):
        next(plugin.DALIGenericIterator(ragged, ["x"]))
    with pytest.raises(ValueError, match="FILL or DROP"):
        plugin.DALIGenericIterator(ragged, ["x"], last_batch_policy=plugin.LastBatchPolicy.PARTIAL)
    with pytest.raises(TypeError, match="sharding must be"):
        plugin.DALIGenericIterator(ragged, ["x"], sharding="batch")
