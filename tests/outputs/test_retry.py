import json
from collections import Counter
from pathlib import Path

import pytest

import sichuan
from sichuan.outputs.retry import _moved_to_this_release
from sichuan.outputs.rewriting import _oldest
from sichuan.schemas.release import RELEASE

from support import THREADS, lasting, results, run, summary, write

DEAL = {"rules": "classic", "size": "4x8", "pairs": 16, "walls": 0, "solvable": "any"}
CLASSIC = {"rules": "classic", "gravity": "down", "engine": "threads", "keep": "board"}


@pytest.fixture
def deals(compiled):
    for seed in range(2):
        table = sichuan.generate(300, seed=seed, **DEAL)
        write(f"in/{seed}.parquet", table["board"], row_group_size=100, id=table["id"])
    return sichuan.solve_files("in", "expected", **CLASSIC)


def figures(found):
    return {
        n: v
        for n, v in vars(found).items()
        if n in ("solved", "impossible", "unknown", "difficulty", "errors", "releases", "by_size")
    }


@pytest.mark.parametrize(
    ("out", "engine"), [("out", "threads"), ("out", "celery"), ("o.parquet", "threads")]
)
def test_only_unknown_rows_are_replaced_and_each_board_counts_once(deals, out, engine):
    for shard in ("1/2", "2/2"):
        first = sichuan.solve_files("in", out, budget=8, shard=shard, **CLASSIC)
    before = results(out).to_pylist()
    assert 20 < first.unknown < 580
    flags = CLASSIC | {"engine": engine, "retry_unknown": True}
    middle = sichuan.solve_files("in", out, budget=14, **flags)
    assert 0 < middle.unknown < first.unknown
    last = sichuan.solve_files("in", out, **flags)
    assert figures(last) == figures(deals)
    assert [e["id"] for e in last.examples] == [e["id"] for e in deals.examples]
    assert lasting(out).equals(lasting("expected"))
    pairs = zip(before, results(out).to_pylist(), strict=True)
    assert all(old == new for old, new in pairs if old["status"] != "unknown")


def test_any_budget_that_was_used_resumes_and_appends(deals):
    solve = ["solve", "in", "-o", "out", "--rules", "classic", "--gravity", "down", *THREADS]
    assert "to retry" in run(*solve, "--retry-unknown", code=2).stderr
    run(*solve, "--budget", 8)
    assert "--retry-unknown allows that" in run(*solve, "--budget", 14, code=2).stderr
    printed = run(*solve, "--budget", 14, "--retry-unknown", "--json").stdout
    assert json.loads(printed) == summary("out")
    assert "solving 0 unknown boards" in run(*solve, "--budget", 14, "--retry-unknown").stderr
    for budget in (8, 14):
        assert "already finished" in run(*solve, "--budget", budget).stderr
        run(
            *solve[:1],
            write(f"in/{budget}.parquet", ["AA"] * budget).parent,
            *solve[2:],
            "--budget",
            budget,
            "--append",
        )
    run(*solve, "--budget", 70, "--append", code=2)
    assert summary("out")["boards"] == 622


def test_rows_of_a_file_that_has_left_stay_unknown(deals, caplog):
    sichuan.solve_files("in", "out", budget=8, **CLASSIC)
    Path("in/0.parquet").unlink()
    sichuan.solve_files("in", "out", retry_unknown=True, **CLASSIC)
    statuses = results("out")["status"].to_pylist()
    assert ("unknown" in statuses[:300], "unknown" in statuses[300:]) == (True, False)
    assert "stay unknown" in caplog.text


def test_boards_of_text_and_of_a_deals_file_are_retried_too(compiled):
    flags = ["--rules", "classic", "--size", "4x8", "--pairs", 16, "--walls", 0, "--count", 200]
    run("generate", "b.txt", *flags, "--solvable", "any")
    Path("b.deals.toml").write_text(
        'count = 200\nrules = "classic"\nsize = "4x8"\npairs = 16\nwalls = 0\nsolvable = "any"\n'
        'gravity = ["none", "down"]'
    )
    for name in ("b.txt", "b.deals.toml"):
        rules = {"rules": "classic", "gravity": "down"} if name == "b.txt" else {}
        whole = sichuan.solve_files(name, f"{name}-expected", engine="threads", **rules)
        assert sichuan.solve_files(name, f"{name}-out", engine="threads", budget=5, **rules).unknown
        again = sichuan.solve_files(
            name, f"{name}-out", engine="threads", retry_unknown=True, **rules
        )
        assert lasting(f"{name}-out").equals(lasting(f"{name}-expected"))
        assert again.sweeps == whole.sweeps


def test_the_default_budget_outranks_that_of_a_deals_file_when_it_is_given(compiled):
    Path("b.deals.toml").write_text(
        'solvable = 1\ncount = 50\nrules = "classic"\ngravity = "down"\nbudget = 2'
    )
    assert sichuan.solve_files("b.deals.toml", "out", engine="threads").unknown
    run("solve", "b.deals.toml", "-o", "out", "--retry-unknown", "--budget", 2_000_000, *THREADS)
    assert summary("out")["unknown"] == 0


def test_releases_are_compared_as_versions():
    releases = Counter({"0.10.0": 5, "0.9.0": 5})
    assert _oldest(releases, 5) == Counter({"0.9.0": 5})
    assert _moved_to_this_release(releases, 5) == Counter({"0.10.0": 5, RELEASE: 5})
