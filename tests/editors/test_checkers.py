"""Tries mypy, pyright and Jedi as a user would: on a wheel, installed outside the checkout."""

import inspect
import json
import re
import shutil
import subprocess
import sys
import sysconfig
import venv
from pathlib import Path

import numpy as np
import PIL
import pytest

from dalliance import fn, math, ops
from dalliance._old_names import operators_in
from dalliance.auto_aug import auto_augment, rand_augment, trivial_augment
from tests.running import ROOT
from tests.test_docs import script
from tests.test_layout import LAYERS

pytestmark = pytest.mark.editors
HERE = Path(__file__).parent


def run(*command, cwd):
    command = [sys.executable, "-m", *map(str, command)]
    return subprocess.run(command, cwd=cwd, capture_output=True, text=True)


@pytest.fixture(scope="module")
def interpreter(tmp_path_factory):
    """The Python of an environment that holds the wheel, NumPy and Pillow, and nothing else."""
    source, home = tmp_path_factory.mktemp("source"), tmp_path_factory.mktemp("environment")
    for name in LAYERS:
        shutil.copytree(ROOT / name, source / name, ignore=shutil.ignore_patterns("__pycache__"))
    for name in "pyproject.toml", "README.md":
        shutil.copy(ROOT / name, source)
    venv.create(home, symlinks=True)
    paths = sysconfig.get_paths("venv", {"base": home, "platbase": home})
    options = "--no-deps", "--no-index", "--no-build-isolation", "--no-compile"
    result = run("pip", "install", *options, "--target", paths["purelib"], ".", cwd=source)
    assert result.returncode == 0, result.stderr
    for package in np, PIL:
        Path(paths["purelib"], package.__name__).symlink_to(package.__path__[0])
    return shutil.which("python", path=paths["scripts"])


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    """A user's folder, with the samples, the manual's examples and this folder's calls."""
    folder = tmp_path_factory.mktemp("project")
    for path in [*(ROOT / "samples").glob("*.py"), *HERE.glob("*_calls.py")]:
        shutil.copy(path, folder)
    (folder / "readme.py").write_text(script(ROOT / "README.md"), "utf-8")
    (folder / "own_operators.py").write_text(script(ROOT / "docs/custom-operators.md"), "utf-8")
    return folder


def mypy(interpreter, project):
    # The manual's examples have few annotations, and other packages are not installed.
    options = "--allow-untyped-defs", "--allow-untyped-calls", "--ignore-missing-imports"
    options += "--allow-subclassing-any", "--python-executable", interpreter
    result = run("mypy", "--strict", *options, ".", cwd=project)
    found = re.findall(r"^(.*?):(\d+): error: (.*)", result.stdout, re.M)
    assert found, result.stdout + result.stderr
    return {(name, int(line)): message for name, line, message in found}


def pyright(interpreter, project):
    (project / "pyrightconfig.json").write_text('{"reportMissingImports": false}')
    result = run("pyright", "--outputjson", "--pythonpath", interpreter, cwd=project)
    return {
        (Path(each["file"]).name, each["range"]["start"]["line"] + 1): each["message"]
        for each in json.loads(result.stdout)["generalDiagnostics"]
        if each["severity"] == "error"
    }


@pytest.mark.parametrize("checker", [mypy, pyright])
def test_a_checker_reports_the_wrong_calls_and_nothing_else(checker, interpreter, project):
    lines = (HERE / "wrong_calls.py").read_text("utf-8").splitlines()
    wrong = {("wrong_calls.py", at) for at, line in enumerate(lines, 1) if line.endswith("# wrong")}
    found = checker(interpreter, project)
    assert not [f"{place}: {message}" for place, message in found.items() if place not in wrong]
    assert found.keys() == wrong


@pytest.fixture(scope="module")
def typed(interpreter, project):
    """Return what Jedi makes of a line that a user has begun."""
    import jedi

    settings = jedi.Project(project, environment_path=interpreter)
    head = (
        "from dalliance import fn, math, ops\n"
        "from dalliance.auto_aug import auto_augment, rand_augment, trivial_augment\n"
        "x = fn.random.normal()\n"
    )
    return lambda line: jedi.Script(head + line, project=settings)


def public_functions():
    yield from ((f"fn.{name}", function) for name, _, function in operators_in(fn))
    for module in math, auto_augment, rand_augment, trivial_augment:
        prefix = module.__name__.rpartition(".")[2]
        yield from ((f"{prefix}.{name}", getattr(module, name)) for name in module.__all__)
    yield from {"ops.Rotate": ops.Rotate, "ops.readers.File": ops.readers.File}.items()


def test_jedi_shows_every_operators_arguments_and_text(typed):
    for name, function in public_functions():
        signatures = typed(f"{name}(").get_signatures()
        shown = {each.name for signature in signatures for each in signature.params}
        assert shown >= inspect.signature(function).parameters.keys(), name
        first_line = inspect.getdoc(function).splitlines()[0]
        assert first_line in " ".join(signatures[0].docstring(raw=True).split()), name


@pytest.mark.parametrize(
    ("line", "wanted"),
    [
        ("fn.noise.gau", "gaussian"),
        ("fn.noise.gaussian(x, std", "stddev="),
        ("fn.rotate(x, angle=3.0).gp", "gpu"),
        ("fn.readers.file(file_root='.')[0].gp", "gpu"),
        ("math.sqrt(x).gp", "gpu"),
        ("ops.Rotate(ang", "angle="),
    ],
)
def test_jedi_completes(typed, line, wanted):
    assert [each.name for each in typed(line).complete()] == [wanted]


def test_jedi_shows_defaults(typed):
    assert "stddev: PerSample | None=1.0" in (
        typed("fn.noise.gaussian(").get_signatures()[0].to_string()
    )
