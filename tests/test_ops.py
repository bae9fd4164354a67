"""DALI's class interface, its old names, and its classes of tensors."""

import ctypes
import functools
import inspect

import numpy as np
import pytest

import dalliance
from dalliance import _old_names, fn, ops, tensors, types
from samples.pictures import draw_pictures
from tests.running import make, pictures, run


def test_classes_give_what_the_functions_give():
    coin, flip = ops.CoinFlip(probability=0.5), ops.Flip(vertical=1)
    found = run(lambda x: (flip(x, horizontal=coin()), coin()), pictures())

    def functions(x):
        return fn.flip(x, vertical=1, horizontal=fn.random.coin_flip()), fn.random.coin_flip()

    np.testing.assert_equal(found, run(functions, pictures()))


def test_compose_passes_results_on():
    both = ops.Compose([ops.Flip(), ops.Cast(dtype=types.FLOAT)])
    found = run(lambda x: both(x, vertical=1), pictures())
    np.testing.assert_equal(found, [x[::-1, ::-1] for x in pictures()])
    assert found[0].dtype == np.float32


def test_old_names_lead_to_todays_operators():
    assert fn.image_decoder is fn.decoders.image is ops.nvJPEGDecoder.function
    assert ops.FileReader.function is ops.readers.File.function is fn.readers.file
    assert fn.experimental.decoders.image is fn.decoders.image
    assert not set(_old_names.OPERATORS.values()) - _old_names.all_names(fn).keys()
    assert not hasattr(fn, "no_such_operator") and not hasattr(ops, "NoSuchOperator")
    old = ops.CropMirrorNormalize(output_dtype=types.FLOAT16, image_type=types.RGB)
    assert run(old, pictures())[0].dtype == np.float16


@pytest.mark.parametrize(
    ("graph", "message"),
    [
        (lambda x: ops.Resize(sise=3), "did you mean size"),
        (lambda x: ops.Resize(x), "its inputs when you call it"),
        (lambda x: ops.Resize(size=3)(x, size=4), "size was given twice"),
        (lambda x: fn.crop(x, dtype="f4", output_dtype="f4"), "old name of dtype"),
    ],
)
def test_mistakes_are_named_with_the_users_line(graph, message):
    with pytest.raises(TypeError, match=rf"test_ops.py:\d+.*{message}"):
        make(graph, pictures())


def tensor_facts(module):
    data = np.arange(12, dtype=np.int32).reshape(2, 1, 6)
    batch, one = module.TensorListCPU(data, "HW"), module.TensorCPU(data.copy(), "CHW")
    target = np.zeros_like(data)
    batch.copy_to_external(ctypes.c_void_p(target.ctypes.data))
    facts = [target.tolist(), batch.shape(), batch.layout(), batch.ndim(), len(batch)]
    facts += [batch.as_reshaped_tensor([3, 4]).shape(), batch[1].shape(), batch[1].layout()]
    facts += [one.squeeze(), one.shape(), one.layout(), one.squeeze(), one.ndim()]
    kinds = module.TensorListCPU, module.TensorListGPU, module.TensorCPU
    return facts + [isinstance(each, kind) for each in (batch, one) for kind in kinds]


FACTS = [np.arange(12).reshape(2, 1, 6).tolist(), [(1, 6)] * 2, "HW", 2, 2, [3, 4], [1, 6], "HW"]
FACTS += [True, [2, 6], "CW", False, 2, True, False, False, False, False, True]


def test_tensors_wrap_arrays():
    assert tensor_facts(tensors) == FACTS
    assert types.to_numpy_type(types.FLOAT16) is np.float16


def test_a_node_knows_its_name_and_device():
    node = fn.external_source(name="x")
    assert (node.name, node.device, fn.flip(node.gpu()).device) == ("x", "cpu", "gpu")


@pytest.fixture
def dali():
    return pytest.importorskip("nvidia.dali")


@pytest.mark.peers
def test_dalis_tensors_give_those_facts_too(dali):
    assert tensor_facts(dali.tensors) == FACTS


@pytest.mark.peers
def test_every_operator_that_both_have_has_dalis_class_name(dali):
    def pairs(module, path=()):
        for name, value in vars(module).items():
            if inspect.ismodule(value) and value.__name__ == f"{module.__name__}.{name}":
                yield from pairs(value, (*path, name)) if name[0] != "_" else ()
            elif isinstance(value, type) and hasattr(value, "schema_name"):
                yield (*path, name), (*path, dali.fn._to_snake_case(name))

    def find(module, path):
        return functools.reduce(lambda each, name: getattr(each, name, None), path, module)

    shared = [(cls, name) for cls, name in pairs(dali.ops) if find(fn, name)]
    assert len(shared) > 100
    assert not [cls for cls, name in shared if find(ops, cls).function is not find(fn, name)]


@pytest.mark.peers
@pytest.mark.filterwarnings("ignore")
def test_an_old_script_gives_dalis_batches(dali, tmp_path):
    root = str(draw_pictures(tmp_path, per_class=1))

    def batches(library):
        ops, types = library.ops, library.types

        class Old(library.Pipeline):
            def __init__(self):
                super().__init__(2, 1, None, seed=1)
                self.read = ops.FileReader(file_root=root)
                self.decode = ops.ImageDecoder(output_type=types.RGB)
                self.resize = ops.Resize(resize_shorter=40, save_attrs=True)
                self.last = ops.CropMirrorNormalize(
                    crop=(32, 32), output_dtype=types.FLOAT, output_layout=types.NCHW
                )

            def define_graph(self):
                data, labels = self.read(name="Reader")
                x, sides = self.resize(self.decode(data))
                return [self.last(x, mirror=ops.CoinFlip(probability=1.0)()), sides, labels]

        return [each.as_array() for each in Old().run()]

    for ours, theirs in zip(batches(dalliance), batches(dali), strict=True):
        np.testing.assert_allclose(ours, theirs, atol=ours.dtype.kind == "f" and 2, strict=True)


@pytest.mark.peers
def test_a_torch_function_takes_and_gives_tensors():
    from dalliance.plugin import pytorch

    def halves(x):
        return x.flip(0), x.sum()

    wanted = [[x[::-1] for x in pictures()], [x.sum() for x in pictures()]]
    np.testing.assert_equal(run(pytorch.TorchPythonFunction(halves, 2), pictures()), wanted)


def test_several_outputs_come_in_a_list():
    x = fn.random.uniform(shape=2)
    split = ops.PythonFunction(function=tuple, num_outputs=2)
    assert type(split(x)) is type(ops.Compose([ops.Copy(), split])(x)) is list
    chain = ops.Compose([split, lambda first, second: fn.cat(first, second)])
    assert [type(each) for each in chain([x, x, x])] == [dalliance.DataNode] * 3
