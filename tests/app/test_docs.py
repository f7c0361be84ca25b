"""The manual's examples run as they are written."""

import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import sichuan
from sichuan.config import Config

from support import ROOT, results

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", page.read_text("utf-8"), re.DOTALL)


@pytest.fixture
def _on_path(monkeypatch):
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=":")


@pytest.mark.slow
@pytest.mark.usefixtures("_on_path")
@pytest.mark.parametrize("bucket", ["moto", "seaweedfs"], indirect=True)
def test_three_nights_run_from_s3_to_s3(bucket):
    page = ROOT / "docs" / "pipelines.md"
    done = subprocess.run(
        ["sh", "-ec", "".join(blocks(page, "sh"))], capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr
    assert re.search(r"solving [1-9][\d,]+ unknown boards again", done.stderr)
    subprocess.run([sys.executable, "-c", *blocks(page, "python")], check=True)


@pytest.mark.slow
@pytest.mark.usefixtures("_on_path")
def test_the_commands_and_programs_run():
    shutil.copytree(ROOT / "examples", "examples")
    Path("small.deals.toml").write_text(blocks(ROOT / "docs" / "sweeps.md", "toml")[0])
    pages = [ROOT / "docs" / f"{n}.md" for n in ("commands", "level-packs", "results", "sweeps")]
    lines = [line for page in pages for block in blocks(page, "sh") for line in block.splitlines()]
    assert len(lines) > 12
    for line in lines:
        done = subprocess.run(line, shell=True, capture_output=True, text=True)
        assert done.returncode == ("# exit code 1" in line), line + done.stderr
    for program in (block for page in pages for block in blocks(page, "python")):
        subprocess.run([sys.executable, "-c", program], check=True)


def test_the_sample_text_and_settings_are_read():
    Path("pack.txt").write_text(blocks(ROOT / "docs" / "input.md", "text")[0])
    sichuan.solve_files("pack.txt", "out", engine="threads")
    assert results("out")["answer"].to_pylist() == ["ABCD", "RYAN", "IMPOSSIBLE", "MUZI", "FBGD"]
    Path("sichuan.toml").write_text(blocks(ROOT / "docs" / "level-packs.md", "toml")[0])
    assert Config({}).profile(Path("levels/onet/1.txt")).read.wall_code == ("9", "z")


@pytest.mark.parametrize("ending", ["csv", "json", "jsonl"])
def test_the_sample_of_each_other_form_is_read(ending):
    samples = blocks(ROOT / "docs" / "input.md", ending)
    for index, sample in enumerate(samples):
        Path(f"{index}.{ending}").write_text(sample)
    sichuan.solve_files(".", "out", engine="threads")
    assert results("out")["answer"].to_pylist() == ["ABCD", "RYAN", "ABCD"][: len(samples) + 1]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_every_file_that_is_named_exists(page):
    for name in re.findall(r"`(\w+/[\w/]+\.py)`", page.read_text("utf-8")):
        assert (ROOT / name).exists()


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_every_link_leads_somewhere(page):
    for target, heading in re.findall(
        r"\]\((?!https:)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")
    ):
        path = page.parent / (target or page.name)
        assert path.exists()
        if heading:
            titles = re.findall(r"^#+ (.*)", path.read_text("utf-8"), re.MULTILINE)
            assert heading in [
                re.sub(r"[^\w-]", "", title.lower().replace(" ", "-")) for title in titles
            ]
