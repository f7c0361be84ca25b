"""The manual's examples run as they are written."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import yaml

import sichuan
from sichuan.config import Config
from sichuan.core.proofs import reference
from sichuan.schemas.board import Board

from support import EXAMPLES, ROOT, results, write

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", page.read_text("utf-8"), re.DOTALL)


@pytest.fixture
def _on_path(monkeypatch):
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=":")


@pytest.mark.slow
@pytest.mark.usefixtures("_on_path")
@pytest.mark.parametrize("bucket", ["moto", "seaweedfs"], indirect=True)
def test_a_week_runs_from_s3_to_s3(bucket):
    page = ROOT / "docs" / "pipelines.md"
    done = subprocess.run(
        ["sh", "-ec", "".join(blocks(page, "sh"))], capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr
    assert re.search(r"solving [1-9][\d,]+ unknown boards again", done.stderr)
    assert "replacing 500 rows of 1 file that changed: day=2/a.parquet" in done.stderr
    assert "removing 1,000 rows of 2 files that left: day=3/a.parquet" in done.stderr
    assert "removing 500 rows of 1 file that left: day=1/a.parquet" in done.stderr
    subprocess.run([sys.executable, "-c", *blocks(page, "python")], check=True)


@pytest.mark.slow
@pytest.mark.usefixtures("_on_path")
def test_the_commands_and_programs_run():
    shutil.copytree(ROOT / "examples", "examples")
    Path("small.deals.toml").write_text(blocks(ROOT / "docs" / "sweeps.md", "toml")[0])
    pages = [
        ROOT / "docs" / f"{n}.md"
        for n in ("commands", "python", "playing", "level-packs", "review", "results", "sweeps")
    ]
    lines = [line for page in pages for block in blocks(page, "sh") for line in block.splitlines()]
    assert len(lines) > 12
    for line in lines:
        done = subprocess.run(line, shell=True, capture_output=True, text=True)
        assert done.returncode == ("# exit code 1" in line), line + done.stderr
    for program in (block for page in pages for block in blocks(page, "python")):
        subprocess.run([sys.executable, "-c", program], check=True)


@pytest.mark.slow
@pytest.mark.usefixtures("_on_path")
def test_one_shape_becomes_200_levels_that_meet_their_targets():
    shutil.copytree(ROOT / "examples", "examples")
    page = ROOT / "docs" / "levels-to-order.md"
    assert blocks(page, "text") == [Path("examples/shape.txt").read_text()]
    subprocess.run(["sh", "-ec", "".join(blocks(page, "sh"))], check=True)
    adapter = "examples/adapters/java_arrays.py"
    flags = {"rules": "classic", "adapter": adapter, "playouts": 2000, "seed": 1234}
    sichuan.solve_files("Levels.java", "afresh", engine="threads", **flags)
    misses = abs(results("afresh")["win_rate"].to_numpy() - np.linspace(1, 0.5, 200))
    assert (misses <= 0.05).mean() >= 0.95


@pytest.mark.slow
@pytest.mark.usefixtures("_on_path")
def test_a_deals_file_becomes_500_distinct_levels():
    shutil.copytree(ROOT / "examples", "examples")
    page = ROOT / "docs" / "picking.md"
    assert blocks(page, "toml") == [Path("examples/candidates.deals.toml").read_text()]
    printed = subprocess.check_output(["sh", "-ec", "".join(blocks(page, "sh"))], text=True)
    assert printed.endswith("500 levels checked: no faults\n")


@pytest.mark.slow
@pytest.mark.usefixtures("_on_path")
@pytest.mark.parametrize(("added", "code"), [("AABB", 0), ("A*A", 1)])
def test_the_workflow_fails_a_pull_request_only_for_a_new_fault(added, code, tmp_path):
    workflow = yaml.safe_load((ROOT / "examples" / "validate-levels.yml").read_text())
    base, check = (step["run"] for step in workflow["jobs"]["validate"]["steps"] if "name" in step)
    history = f"""
        mkdir -p origin/levels temp; cd origin; git init -qb main; echo AA > levels/first.txt
        git config user.name test; git config user.email test@example.com
        echo 'inputs = ["levels"]' > sichuan.toml; git add .; git commit -qm first
        git branch change; echo AB/BA > levels/old.txt; git add .; git commit -qm later
        git switch -q change; printf '{added}' > levels/new.txt; git add .; git commit -qm change
        git switch -q main; git merge -q --no-edit change
        git clone -q --depth 2 "file://$PWD" ../game
    """
    subprocess.run(["sh", "-ec", history], check=True)
    runner = {"cwd": "game", "env": os.environ | {"RUNNER_TEMP": tmp_path / "temp"}}
    subprocess.run(["bash", "-ec", base], check=True, **runner)
    done = subprocess.run(["bash", "-ec", check], capture_output=True, text=True, **runner)
    assert (done.returncode, done.stdout.count("::error")) == (code, code)
    assert "since the baseline: 1 added" in done.stdout


@pytest.mark.usefixtures("_on_path")
def test_the_rules_page_shows_what_the_rules_do():
    page, shown = ROOT / "docs" / "rules.md", {}
    for block in blocks(page, "text")[0].split("\n\n"):
        for at in range(0, 77, 11):
            name, *rows = (line[at : at + 11].replace(" ", "") for line in block.splitlines())
            shown[name] = Board.parse(rows)
    before = shown.pop("before")
    for gravity, after in shown.items():
        rules = sichuan.Rules(gravity=gravity)
        assert reference.play(before, ((0, 1), (0, 2)), rules).rows == after.rows
    Path("mixed.json").write_text(blocks(page, "json")[0])
    printed = subprocess.check_output(["sh", "-ec", blocks(page, "sh")[0]], text=True)
    assert "2 solved" in printed
    assert "friends, gravity left" in printed


@pytest.mark.usefixtures("_on_path")
@pytest.mark.parametrize(("board", "code"), [("AA", 0), ("A*A", 1)])
def test_the_hook_checks_the_whole_pack_on_every_commit(board, code):
    (hook,) = yaml.safe_load((ROOT / ".pre-commit-hooks.yaml").read_text())
    assert (hook["always_run"], hook["pass_filenames"], "files" in hook) == (True, False, False)
    Path("levels").mkdir()
    Path("levels/1.lvl").write_text(board)
    Path("sichuan.toml").write_text('inputs = ["levels"]')
    assert subprocess.run(hook["entry"].split(), capture_output=True).returncode == code


def test_the_sample_text_and_settings_are_read():
    Path("pack.txt").write_text(blocks(ROOT / "docs" / "input.md", "text")[0])
    sichuan.solve_files("pack.txt", "out", engine="threads")
    assert results("out")["answer"].to_pylist() == ["ABCD", "RYAN", "IMPOSSIBLE", "MUZI", "FBGD"]
    Path("levels/onet").mkdir(parents=True)
    Path("levels/onet/1.txt").touch()
    Path("sichuan.toml").write_text(blocks(ROOT / "docs" / "level-packs.md", "toml")[0])
    assert Config({}).profile(Path("levels/onet/1.txt")).read.wall_code == ("9", "z")


@pytest.mark.parametrize("ending", ["csv", "json", "jsonl", "yaml", "xml", "js"])
def test_the_sample_of_each_other_form_is_read(ending):
    samples = blocks(ROOT / "docs" / "input.md", ending)
    for index, sample in enumerate(samples):
        Path(f"{index}.{ending}").write_text(sample)
    sichuan.solve_files(".", "out", engine="threads", include=f"*.{ending}")
    assert results("out")["answer"].to_pylist() == ["ABCD", "RYAN", "ABCD"][: len(samples) + 1]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_every_file_that_is_named_exists(page):
    for name in re.findall(r"`(\w+/[\w/]+\.py)`", page.read_text("utf-8")):
        assert (ROOT / "src" / "sichuan" / name).exists() or (ROOT / name).exists()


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


def test_the_example_of_a_scheduled_task_runs(cluster):
    (example,) = (b for b in blocks(ROOT / "docs" / "python.md", "python") if "on_kill" in b)
    exec(example, names := {})
    task = names["SolveBoards"](cluster.redis.url, "1")
    cluster.worker()
    write("boards/day=1/a.parquet", EXAMPLES)
    assert (task.poke({}), task.execute({}), task.poke({})) == (False, 4, True)
    task.on_kill()
    assert task.poke({})
