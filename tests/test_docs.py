"""Runs the manual's examples: each page's `python` fences, in order and in one namespace."""

import inspect
import os
import re
import subprocess
import sys

import pytest

import dalliance
from docs import reference
from samples.pictures import draw_pictures
from tests.running import ROOT

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def script(page):
    return "\n".join(re.findall(r"^```python\n(.*?)^```", page.read_text("utf-8"), re.M | re.S))


def example(page):
    needs_peer = re.search(r"^(from|import) .*\b(torch|pytorch|jax)", script(page), re.M)
    return pytest.param(page, id=page.name, marks=[pytest.mark.peers] if needs_peer else [])


@pytest.mark.parametrize("page", [example(page) for page in PAGES if script(page)])
def test_examples_run(page, tmp_path):
    draw_pictures(tmp_path / "photos", per_class=4)
    (tmp_path / "examples.py").write_text(script(page), "utf-8")
    result = subprocess.run(
        [sys.executable, "examples.py"], cwd=tmp_path, capture_output=True, text=True
    )
    assert result.returncode == os.EX_OK, result.stderr


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    prose = re.sub(r"^```.*?^```|`[^`\n]*`", "", page.read_text("utf-8"), flags=re.M | re.S)
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text("utf-8").lower(), re.M)
            assert anchor in [re.sub(r"[^\w -]", "", each).replace(" ", "-") for each in headings]


def test_the_operator_reference_is_current():
    assert reference.PAGE.read_text("utf-8") == reference.reference(), "run docs/reference.py"


def test_every_argument_is_described():
    missing = []
    for name, function in reference.functions(dalliance.fn):
        described = {each for names in reference.arguments(function) for each in names.split(", ")}
        described |= reference.SHARED_ARGUMENTS.keys()
        if hasattr(function, "operator"):  # the page's introduction has these
            described.update(reference.call_only(function.operator))
        missing += [
            f"{name}: {each.name}"
            for each in inspect.signature(function).parameters.values()
            if each.kind == each.KEYWORD_ONLY and each.name not in described
        ]
    assert not missing
