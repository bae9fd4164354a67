import ast
import graphlib
import re
import tomllib

from dalliance.pipeline.operators.operator import Operator
from tests.running import ROOT, python

LAYERS = ["kernels", "pipeline", "rng", "augment", "api"]
ROOMS = ["operators", "graph", "sources", "epochs", "execution", "inspection", "serialization"]
ORDER = ["kernels", *(f"pipeline.{room}" for room in ROOMS), "pipeline", "rng", "augment"]


def test_every_source_folder_is_installed():
    packages = tomllib.loads((ROOT / "pyproject.toml").read_text())["tool"]["setuptools"][
        "packages"
    ]
    folders = {path.parent for layer in LAYERS for path in (ROOT / layer).rglob("*.py")}
    names = [".".join(["dalliance", *folder.relative_to(ROOT).parts]) for folder in folders]
    assert sorted(name.replace(".api", "") for name in names) == sorted(packages)


def imports(path):
    """Yield the modules of ours that a file imports, also inside functions and for typing alone."""
    for node in ast.walk(ast.parse(path.read_text("utf-8"))):
        if isinstance(node, ast.Import):
            yield from (each.name for each in node.names if each.name.startswith("dalliance"))
        elif isinstance(node, ast.ImportFrom) and node.module.startswith("dalliance"):
            folder = ROOT.joinpath(*node.module.split(".")[1:])
            for each in node.names:
                is_module = (folder / f"{each.name}.py").exists() or (folder / each.name).is_dir()
                yield f"{node.module}.{each.name}" if is_module else node.module


def module_of(path):
    return ".".join(["dalliance", *path.relative_to(ROOT).with_suffix("").parts])


def level(module):
    return next(
        (at for at, name in enumerate(ORDER) if f"{module}.".startswith(f"dalliance.{name}.")),
        len(ORDER),
    )


def test_no_folder_imports_a_higher_one():
    for layer in LAYERS[:-1]:
        for path in (ROOT / layer).rglob("*.py"):
            higher = [each for each in imports(path) if level(each) > level(module_of(path))]
            assert not higher, f"{path} imports {higher}"


def test_the_modules_of_the_pipeline_import_each_other_in_no_circle():
    graph = {module_of(path): set(imports(path)) for path in (ROOT / "pipeline").rglob("*.py")}
    assert len(list(graphlib.TopologicalSorter(graph).static_order())) >= len(graph) > 50


def test_the_core_names_no_single_operator():
    def subclasses(base):
        return {each for child in base.__subclasses__() for each in (child, *subclasses(child))}

    operators = {each.__name__ for each in subclasses(Operator) if each.kind != each.__name__}
    assert {"Resize", "Merge", "FileReader"} <= operators
    core = [*(ROOT / "pipeline/execution").glob("*.py"), *(ROOT / "pipeline/epochs").glob("*.py")]
    for path in core + [
        ROOT / f"pipeline/graph/{name}.py" for name in ("graph", "fusion", "digests")
    ]:
        nodes = list(ast.walk(ast.parse(path.read_text("utf-8"))))
        imported = {
            each.name for node in nodes if isinstance(node, ast.ImportFrom) for each in node.names
        }
        assert not imported & operators, path
        calls = [ast.unparse(node) for node in nodes if isinstance(node, ast.Call)]
        assert not [call for call in calls if re.match(r"hasattr\([\w.]*operator", call)], path


def test_a_cpu_pipeline_imports_no_optional_package():
    script = """
        import sys
        from dalliance import fn, pipeline_def
        pipeline_def(lambda: fn.random.normal(shape=100))(batch_size=2).run()
        print(sorted({"cupy", "jax", "malt", "numba", "scipy", "torch"} & sys.modules.keys()))
    """
    assert python(script).stdout == "[]\n"


def test_no_cached_property_holds_a_lock_that_a_fork_could_inherit():
    for path in (path for layer in LAYERS for path in (ROOT / layer).rglob("*.py")):
        text = path.read_text("utf-8")
        assert not re.search(r"functools(\.| import .*)cached_property", text), path
