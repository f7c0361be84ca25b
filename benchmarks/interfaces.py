"""Every command and every public function, on a tiny input, a usual one and ten times that."""

import json
import os
import shutil
import subprocess
from collections.abc import Callable
from functools import partial
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq
from common import MILLION, SICHUAN, WORK, as_lists, grids, quietly, seconds, show, times, watched
from formats import FILES

import sichuan

TINY = 10
HERE = WORK / "interfaces"
Command = list[str | Path]


def _boards(count: int) -> pa.Array:
    return as_lists(grids("level", MILLION)[:count])


def _file(name: str, count: int) -> Path:
    """So many `level` boards with ids, in one of the benchmarks' formats."""
    path = HERE / str(count) / name
    if not path.exists():
        path.parent.mkdir(parents=True, exist_ok=True)
        if name == "boards.parquet":
            pq.write_table(pa.table({"id": range(count), "board": _boards(count)}), path)
        else:
            path.write_text(FILES[name](enumerate(_boards(count).to_pylist())))
    return path


def _solve(name: str, count: int, out: str = "out", *flags: str) -> Command:
    path = _file(name, count)
    return ["solve", path, "-o", path.with_name(out), "--engine", "threads", "--overwrite", *flags]


def _output(count: int, *flags: str) -> Path:
    out = _file("boards.parquet", count).with_name("-".join(["solved", *flags]))
    if not out.exists():
        quietly([*SICHUAN, *_solve("boards.parquet", count, out.name, "-q", *flags)])
    return out


def _pack(count: int) -> Path:
    """A JSON pack of solvable levels, each with a name and an author."""
    path = HERE / f"pack-{count}" / "levels.json"
    if not path.exists():
        path.parent.mkdir(parents=True)
        boards = enumerate(sichuan.generate(count, seed=2027)["board"].to_pylist())
        levels = [{"id": n, "name": f"L{n}", "author": "x", "board": rows} for n, rows in boards]
        path.write_text(json.dumps({"levels": levels}, indent=1))
    return path


def _generate(ending: str, count: int) -> Command:
    flags = ["--count", str(count), "--solvable", "0.6", "--overwrite"]
    return ["generate", HERE / f"made.{ending}", *flags]


def _export(ending: str, count: int) -> Command:
    out = _output(count, "--keep", "board") if ending == "txt" else _output(count)
    return ["export", out, "-o", HERE / f"rows.{ending}", "--overwrite"]


# Each has its usual number of boards, and its command line for any number.
COMMANDS: dict[str, tuple[int, Callable[[int], Command]]] = {
    "solve, Parquet": (100_000, partial(_solve, "boards.parquet")),
    "solve, CSV": (100_000, partial(_solve, "boards.csv")),
    "solve, JSON Lines": (100_000, partial(_solve, "records.jsonl")),
    "solve, a JSON list": (20_000, partial(_solve, "records.json")),
    "solve, JSON by names": (20_000, partial(_solve, "keyed.json")),
    "solve, text in blocks": (20_000, partial(_solve, "blocks.txt")),
    "solve, text with titles": (20_000, partial(_solve, "titled.txt")),
    "solve, text of named lines": (20_000, partial(_solve, "named.txt")),
    "solve, text of numbers": (20_000, partial(_solve, "numbers.txt")),
    **{f"generate, {e}": (100_000, partial(_generate, e)) for e in ("parquet", "csv", "jsonl")},
    "generate, txt": (20_000, partial(_generate, "txt")),
    **{f"export, {e}": (100_000, partial(_export, e)) for e in ("parquet", "csv", "jsonl")},
    "export, txt": (20_000, partial(_export, "txt")),
    "stats": (100_000, lambda count: ["stats", _output(count), "--by", "waves"]),
    "report": (100_000, lambda count: ["report", _output(count)]),
    "verify": (100_000, lambda n: ["verify", _file("boards.parquet", n), "--results", _output(n)]),
    "validate": (2000, lambda count: ["validate", _pack(count)]),
    "init": (2000, lambda count: ["init", _pack(count), "--no-input"]),
}


def commands() -> None:
    """every command, on 10 `level` boards, on a usual number, and on ten times that"""
    HERE.mkdir(exist_ok=True)
    os.chdir(HERE)
    rows = []
    for name, (usual, command_for) in COMMANDS.items():
        took = [_best(command_for(count)) for count in (TINY, usual, 10 * usual)]
        (tiny, _), _, (most, megabytes) = took
        each = (most - tiny) * 1e6 / (10 * usual)
        rows.append([name, f"{usual:,}", *(f"{s:.2f}" for s, _ in took), f"{each:.1f}", megabytes])
    show(["", "usual", "tiny s", "usual s", "tenfold s", "us a board", "MB"], *rows)


def _best(command: Command) -> tuple[float, int]:
    runs = []
    for _ in range(3):
        took, peaks = watched([*SICHUAN, *command])
        runs.append((took, peaks["main"]))
        Path("sichuan.toml").unlink(missing_ok=True)  # which `init` writes
    return min(runs)


def functions() -> None:
    """every function that takes many boards, on 10, on 20,000 and on 200,000"""

    def solve_files(count: int) -> Callable[[], object]:
        path = _file("boards.parquet", count)
        return partial(sichuan.solve_files, path, HERE / "out", engine="threads", overwrite=True)

    calls: dict[str, Callable[[int], Callable[[], object]]] = {
        "solve_table, Arrow": lambda n: partial(sichuan.solve_table, _boards(n)),
        "solve_table, lists": lambda n: partial(sichuan.solve_table, _boards(n).to_pylist()),
        "solve_table, strings": lambda n: partial(
            sichuan.solve_table, pc.binary_join(_boards(n), "/").to_pylist()
        ),
        "solve_files": solve_files,
        "generate": lambda n: partial(sichuan.generate, n, solvable=0.6),
    }
    rows = (
        [name, *(f"{seconds(call(count), 5) * 1e3:,.1f}" for count in (TINY, 20_000, 200_000))]
        for name, call in calls.items()
    )
    show(["", "10, ms", "20,000, ms", "200,000, ms"], *rows)


def cores() -> None:
    """`generate` of two million boards to Parquet, on one core and on all"""
    HERE.mkdir(exist_ok=True)
    command = [*SICHUAN, *_generate("parquet", 2 * MILLION), "-q"]
    one, every = (seconds(partial(quietly, [*p, *command]), 3) for p in (["taskset", "1"], []))
    show(["one core s", "all s", "ratio"], [f"{one:.1f}", f"{every:.1f}", times(one / every)])


def many_files() -> None:
    """`validate` with an override for every fourth file, and an idle sync of named folders"""
    rows = []
    for count in (500, 1000, 2000):
        shutil.rmtree(folder := HERE / "many", ignore_errors=True)
        names = [f"levels/{index}" for index in range(count)]
        boards = sichuan.generate(count, seed=2027)
        for index, name in enumerate(names):
            (folder / name).mkdir(parents=True)
            pq.write_table(boards.slice(index, 1), folder / name / "level.parquet")
        run = partial(subprocess.run, cwd=folder, check=True, capture_output=True)
        sync = [*SICHUAN, "solve", *names, "-o", "out", "--engine", "threads", "--sync"]
        run(sync)
        syncing = seconds(partial(run, sync), 2)
        overrides = (f'[[override]]\npath = "{name}"\nmin-waves = 1\n' for name in names[::4])
        (folder / "sichuan.toml").write_text("".join(overrides))
        validating = seconds(partial(run, [*SICHUAN, "validate", "levels"]), 2)
        rows.append([f"{count:,}", f"{validating:.1f}", f"{syncing:.1f}"])
    show(["files", "validate s", "idle sync s"], *rows)
