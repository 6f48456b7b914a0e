"""The manual: its examples run, its links lead somewhere, and its references are current."""

import os
import re
import runpy
import shlex
import shutil
import subprocess
import sys
from pathlib import Path
from unittest.mock import patch

import matplotlib.pyplot as plt
import pytest
import typer
from joblib.externals.loky import get_reusable_executor

from sincfit.cli.app import app
from sincfit.nn.activations import ACTIVATIONS

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
FENCED = re.compile(r"^ *```(\w*)\n(.*?)^ *```$", re.MULTILINE | re.DOTALL)

# The examples that do not run. Their syntax, scripts and sincfit options are checked all the same.
NOT_RUN = re.compile(
    r"^(pip|make) "  # installing
    r"|^python (benchmarks|experiments)/"  # too slow
    r"|^(dask|torchrun) |--scheduler|import Client"  # clusters, which other tests start
    r"|colmap|^exiftool |^cd scene|^ns-process-data "  # other people's programs
)
# Training gets a few steps, whatever its example asks for.
BUDGET, STEPS = re.compile(r"(?:seconds|steps)([ =])\d+"), 120

each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)


@pytest.fixture(scope="module")
def inputs(tmp_path_factory):
    folder = tmp_path_factory.mktemp("inputs")
    subprocess.run([sys.executable, ROOT / "examples/make_inputs.py", folder], check=True)
    return folder


@pytest.fixture
def demo(inputs, tmp_path, monkeypatch):
    """A copy of the inputs. What the examples leave in this process is cleared afterwards."""
    monkeypatch.chdir(tmp_path)
    with patch.dict(ACTIVATIONS):
        yield shutil.copytree(inputs, tmp_path / "demo")
    plt.close("all")
    get_reusable_executor().shutdown()


def run(line):
    words = shlex.split(line, comments=True)
    if NOT_RUN.search(line):
        if "sincfit" in words:
            parse(typer.main.get_command(app), words[words.index("sincfit") + 1 :])
    elif words[0] == "cd":
        os.chdir(words[1])
    elif words != ["python", "examples/make_inputs.py", "demo"]:  # The fixture has run that.
        assert words[0] == "sincfit"
        arguments = [name for word in words[1:] for name in expanded(word)]
        assert not app(arguments, standalone_mode=False), line


def expanded(word):
    return sorted(map(str, Path().glob(word))) if "/*" in word else [word]


def parse(command, arguments):
    if hasattr(command, "commands"):
        parse(command.commands[arguments[0]], arguments[1:])
    else:
        command.make_context("sincfit", arguments)


def wording(text):
    """Without the digits, which may differ between machines."""
    return re.sub(r"\d[\d.,]*(e[-+]\d+)?", "0", text).strip()


@each_page
def test_the_examples_run(page, demo, capsys):
    os.chdir(demo.parent if page.name == "README.md" else demo)
    names = {}
    for language, code in FENCED.findall(page.read_text(encoding="utf-8")):
        code = BUDGET.sub(rf"steps\g<1>{STEPS}", code)
        if language == "sh":
            for line in code.replace("\\\n", "").splitlines():
                run(line.strip())
        elif language == "python":
            program = compile(code, page.name, "exec")
            if not NOT_RUN.search(code):
                exec(program, names)
        else:
            assert language == "text", "a block is sh, python, or the text that they printed"
            # A chaotic record differs between processors, and may earn one more note.
            printed = wording(capsys.readouterr().out)
            assert not [line for line in wording(code).splitlines() if line not in printed]


def prose(page):
    return FENCED.sub("", page.read_text(encoding="utf-8"))


def anchors(page):
    """As GitHub makes them from the headings."""
    headings = re.findall(r"^#+ (.*)", prose(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


@each_page
def test_the_links_lead_somewhere(page):
    text = re.sub(r"`[^`]*`", "", prose(page))
    for link in re.findall(r'(?:\]\(|src=")(?!https:)([^)"]+)', text):
        name, _, anchor = link.partition("#")
        target = page.parent / name if name else page
        assert target.is_file(), link
        assert not anchor or anchor in anchors(target), link


@each_page
def test_the_scripts_and_options_that_it_names_exist(page):
    text = page.read_text(encoding="utf-8")
    for script in re.findall(r"(?:benchmarks|docs|examples|experiments)/\w+\.py", text):
        assert (ROOT / script).is_file()
    known = [ROOT / "docs/commands.md", *ROOT.glob("experiments/*.py")]
    option = re.compile(r"--[a-z][a-z-]*")
    options = {name for path in known for name in option.findall(path.read_text(encoding="utf-8"))}
    assert set(option.findall(prose(page))) <= options


def test_every_page_and_every_experiment_is_listed():
    assert all(f"docs/{page.name}" in prose(PAGES[0]) for page in PAGES[1:])
    listed = prose(ROOT / "docs/papers.md") + prose(ROOT / "docs/benchmarks.md")
    assert all(script.name in listed for script in ROOT.glob("experiments/s*_*.py"))


def test_the_references_are_current():
    for path, text in runpy.run_path(ROOT / "docs/make_reference.py")["pages"]().items():
        assert path.read_text(encoding="utf-8") == text, "run: python docs/make_reference.py"
