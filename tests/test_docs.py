import re
import shlex
import subprocess
import sys
from pathlib import Path

import pytest

import rbfstudio as rbf
from rbfstudio.data.writers.tables import write_frame
from rbfstudio.plugin.contracts import check
from rbfstudio.plugin.method import Plugin

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", page.read_text(encoding="utf-8"), re.DOTALL)


@pytest.mark.parametrize("page", [page for page in PAGES if blocks(page, "(?:python|sh)")], ids=lambda page: page.name)
def test_the_examples_run(page, plant, tmp_path, monkeypatch, request):
    monkeypatch.chdir(tmp_path)
    for name in ("plant.csv", "plant.xlsx"):
        write_frame(plant, Path(name))
    names = {"rbf": rbf}
    for block in blocks(page, "python"):
        if "from distributed import" in block:
            request.getfixturevalue("needs_dask")
        exec(block, names)
    for plugin in names.values():
        if isinstance(plugin, Plugin):
            check(plugin)
    for line in re.findall(r"^(rbfstudio \w[^#\n]*)", "".join(blocks(page, "sh")), re.MULTILINE):
        assert subprocess.run([sys.executable, "-m", *shlex.split(line)], capture_output=True).returncode == 0, line


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_the_links_lead_somewhere(page):
    for file, heading in re.findall(r"\]\(([\w./-]*)(?:#([\w-]+))?\)", page.read_text(encoding="utf-8")):
        target = page.parent / file if file else page
        assert target.exists()
        if heading:
            assert f"# {heading.replace('-', ' ')}\n" in target.read_text(encoding="utf-8").lower()


def test_every_picture_is_shown_and_is_made_by_the_script():
    pictures = set((ROOT / "docs").rglob("*.png"))
    texts = {page: page.read_text(encoding="utf-8") for page in PAGES}
    shown = {page.parent / file for page, text in texts.items() for file in re.findall(r"!\[.+\]\((.+)\)", text)}
    scenes = (ROOT / "scripts" / "screenshot" / "scenes.py").read_text(encoding="utf-8")
    assert pictures == shown == {ROOT / "docs" / f"{name}.png" for name in re.findall(r'take\("(.+)"\)', scenes)}
