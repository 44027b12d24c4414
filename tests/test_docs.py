import doctest
import importlib
import pkgutil
import re
import runpy
import subprocess
import sys
from pathlib import Path

import pytest
from matplotlib import pyplot as plt

import ncor_sklearn

ROOT = Path(__file__).parents[1]
DOCS = ROOT / "docs"
PYTHON_BLOCK = re.compile(r"^```python\n(.*?)^```$", flags=re.MULTILINE | re.DOTALL)
PAGES_WITH_CODE = [
    page
    for page in [ROOT / "README.md", *sorted(DOCS.glob("*.md"))]
    if PYTHON_BLOCK.search(page.read_text(encoding="utf-8"))
]
MODULES = [
    module.name for module in pkgutil.walk_packages(ncor_sklearn.__path__, prefix="ncor_sklearn.")
]


@pytest.fixture(autouse=True)
def _empty_folder_and_no_screen(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("COLUMNS", "120")
    plt.switch_backend("agg")
    yield
    plt.close("all")


@pytest.mark.parametrize("page", PAGES_WITH_CODE, ids=lambda page: page.name)
def test_code_on_a_page_runs_in_order(page):
    text = page.read_text(encoding="utf-8")
    namespace = {"__name__": "__main__"}
    for block in PYTHON_BLOCK.finditer(text):
        # Blank lines in front make a traceback point at the right line of the page.
        source = "\n" * text.count("\n", 0, block.start(1)) + block[1]
        exec(compile(source, str(page), "exec"), namespace)
    assert set(namespace) > {"__name__", "__builtins__"}


def test_docstring_examples_print_what_they_show():
    results = [doctest.testmod(importlib.import_module(name)) for name in MODULES]
    # The classes that pickle by their public path are found only from there.
    public = {name: getattr(ncor_sklearn, name) for name in ncor_sklearn.__all__}
    runner = doctest.DocTestRunner()
    for name, member in public.items():
        if getattr(member, "__module__", None) == "ncor_sklearn":
            example = doctest.DocTestParser().get_doctest(member.__doc__, {}, name, None, None)
            results.append(runner.run(example))
    assert sum(result.attempted for result in results) > 0
    assert sum(result.failed for result in results) == 0


def test_reference_is_current():
    render = runpy.run_path(str(DOCS / "make_reference.py"))["render"]
    written = (DOCS / "reference.md").read_text(encoding="utf-8")
    assert written == render(), "Run: python docs/make_reference.py"


def test_site_builds_without_warnings(tmp_path):
    command = ["mkdocs", "build", "--strict", "-f", ROOT / ".mkdocs.yml", "-d", tmp_path / "site"]
    build = subprocess.run([sys.executable, "-m", *command], capture_output=True, text=True)
    assert build.returncode == 0, build.stderr
    assert (tmp_path / "site" / "reference" / "index.html").exists()
