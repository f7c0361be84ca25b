"""What the benchmarks share: boards, baselines, clocks and tables."""

import functools
import os
import select
import subprocess
import sys
import time
from collections import Counter
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path

import numpy as np
import psutil
import pyarrow as pa
import pyarrow.parquet as pq
import workloads

from sichuan.report.terminal import table

HERE = Path(__file__).parent
WORK = HERE.parent / "build" / "bench"
WORK.mkdir(parents=True, exist_ok=True)
SICHUAN = [sys.executable, "-P", "-m", "sichuan"]
MILLION = 1_000_000


@functools.cache
def grids(workload: str, count: int) -> np.ndarray:
    path = WORK / f"{workload}-{count}.npy"
    if not path.exists():
        np.save(path, workloads.make(workload, count))
    return np.load(path)


def as_lists(boards: np.ndarray) -> pa.Array:
    """Boards of ASCII codes as lists of strings."""
    count, height, width = boards.shape
    row_ends = pa.py_buffer(np.arange(count * height + 1, dtype=np.int32) * width)
    buffers = [None, row_ends, pa.py_buffer(boards.tobytes())]
    rows = pa.Array.from_buffers(pa.string(), count * height, buffers)
    lists = pa.ListArray.from_arrays(np.arange(count + 1, dtype=np.int32) * height, rows)
    return pa.concat_arrays([lists])  # in Arrow's own memory, as decoded boards are


def level_file(millions: int) -> Path:
    """One million `level` boards, so many times over, as pyarrow writes them by default."""
    path = WORK / f"level-{millions}m.parquet"
    if not path.exists():
        boards = pa.table({"board": as_lists(grids("level", MILLION))})
        pq.write_table(pa.concat_tables([boards] * millions), path.with_suffix(".tmp"))
        path.with_suffix(".tmp").rename(path)
    return path


def baseline(name: str, lines: bytes, *arguments: str) -> tuple[list[str], float]:
    """The answers of a C++ baseline, and its nanoseconds per board."""
    program, boards = WORK / name, WORK / "boards.txt"
    if not program.exists():
        source = HERE / f"{name}.cpp"
        subprocess.run(
            ["c++", "-std=c++17", "-O3", "-march=native", source, "-o", program], check=True
        )
    boards.write_bytes(lines)
    done = subprocess.run([program, boards, *arguments], capture_output=True, text=True, check=True)
    return done.stdout.split(), float(done.stderr.split()[0])


def seconds(
    work: Callable[[], object], passes: int = 1, clock: Callable[[], float] = time.perf_counter
) -> float:
    """The best of so many passes."""

    def once() -> float:
        started = clock()
        work()
        return clock() - started

    return min(once() for _ in range(passes))


def solve_command(source: Path, engine: str = "threads", *flags: str) -> list[str | Path]:
    return [
        *SICHUAN,
        "solve",
        source,
        "-o",
        WORK / "out",
        "--engine",
        engine,
        "--overwrite",
        "-q",
        *flags,
    ]


def quietly(command: Sequence[str | Path], check: bool = True) -> None:
    subprocess.run(command, check=check, stdout=subprocess.DEVNULL)


def watched(command: Sequence[str | Path]) -> tuple[float, Counter[str]]:
    """A command's seconds, and the peak MB of itself ("main"), of a "worker" and of "redis"."""
    peaks, started = Counter[str](), time.perf_counter()
    with psutil.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as main:
        ended = os.pidfd_open(main.pid)  # which is readable once it has ended
        while main.poll() is None:
            with suppress(psutil.Error):
                for process in [main, *main.children(recursive=True)]:
                    role = "redis" if "server" in process.name() else "worker"
                    role = "main" if process is main else role
                    peaks[role] = max(peaks[role], process.memory_info().rss >> 20)
            select.select([ended], [], [], 0.1)
    os.close(ended)
    require(main.returncode == 0, "the command failed")
    return time.perf_counter() - started, peaks


def require(condition: bool, what: str) -> None:
    if not condition:
        sys.exit(f"wrong answers: {what}")


def times(ratio: float) -> str:
    return f"{ratio:,.2f}x"


def show(*rows: Sequence[object]) -> None:
    width = len(rows[0])
    print(table([[*row, *[""] * (width - len(row))] for row in rows]), flush=True)
