import ast
import tomllib

from tests.running import ROOT, python

LAYERS = ["kernels", "pipeline", "rng", "augment", "api"]


def test_every_source_folder_is_installed():
    packages = tomllib.loads((ROOT / "pyproject.toml").read_text())["tool"]["setuptools"][
        "packages"
    ]
    folders = {path.parent for layer in LAYERS for path in (ROOT / layer).rglob("*.py")}
    names = [".".join(["dalliance", *folder.relative_to(ROOT).parts]) for folder in folders]
    assert sorted(name.replace(".api", "") for name in names) == sorted(packages)


def test_no_layer_imports_a_higher_one():
    for level, layer in enumerate(LAYERS[:-1]):
        allowed = tuple(f"dalliance.{lower}" for lower in LAYERS[: level + 1])
        for path in (ROOT / layer).rglob("*.py"):
            for node in ast.walk(ast.parse(path.read_text())):
                if isinstance(node, ast.ImportFrom) and node.module.startswith("dalliance"):
                    assert node.module.startswith(allowed), f"{path} imports {node.module}"


def test_a_cpu_pipeline_imports_no_optional_package():
    script = """
        import sys
        from dalliance import fn, pipeline_def
        pipeline_def(lambda: fn.random.normal(shape=100))(batch_size=2).run()
        print(sorted({"cupy", "jax", "malt", "numba", "scipy", "torch"} & sys.modules.keys()))
    """
    assert python(script).stdout == "[]\n"
