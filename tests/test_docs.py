"""Runs the examples that the docs mark with `run`, each page in a folder of its own."""

import re
import runpy
import shlex
import shutil
from pathlib import Path

import pytest

from data_pipelines.synthetic.dataset import write_walkers
from keras_reid import train_model
from keras_reid.cli.main import main
from tests.tiny_recipes import tiny_recipe

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
EXAMPLE = re.compile(r"^```(python|bash) run\n(.*?)^```", re.MULTILINE | re.DOTALL)


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    folder = tmp_path_factory.mktemp("project")
    data = write_walkers(folder / "walkers", "depth", people=6, frames=8)
    train_model(tiny_recipe("depth", {"train.pretrain_share": 0}), data, folder / "runs" / "depth")
    return folder


@pytest.mark.parametrize(
    "page", [page for page in PAGES if EXAMPLE.search(page.read_text())], ids=lambda p: p.name
)
def test_examples_run(page, project, tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(project, tmp_path / "project"))
    names = {}
    for language, code in EXAMPLE.findall(page.read_text()):
        if language == "python":
            exec(code, names)
            continue
        for line in code.replace("\\\n", " ").splitlines():
            program, *arguments = shlex.split(line, comments=True)
            assert program == "keras-reid"
            assert main(arguments) == 0, line


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_to_files_and_headings(page):
    links = re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text())
    broken = [link for link in links if not _leads(page.parent / (link[0] or page.name), link[1])]
    assert broken == []


def test_the_settings_reference_is_current():
    written = runpy.run_path(str(ROOT / "docs/settings.py"))["page"]()
    assert (ROOT / "docs/settings.md").read_text() == written, "Run `make settings`."


def _leads(file, anchor):
    if not (file.exists() and anchor):
        return file.exists()
    headings = re.findall(r"^#+ (.+)", file.read_text(), re.MULTILINE)
    return anchor in (re.sub(r"[^\w -]", "", x).lower().replace(" ", "-") for x in headings)
