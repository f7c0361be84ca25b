"""What the tests share: cases, running the command, and waiting."""

import json
import socket
import subprocess
import sys
import time
from pathlib import Path

import psutil
import pyarrow as pa
import pyarrow.parquet as pq

from support.forked import run_forked

ROOT = Path(__file__).parents[2]
CASES = ROOT / "tests" / "cases"
SICHUAN = [sys.executable, "-P", "-m", "sichuan"]
EXAMPLES = ["DBA/C*A/CDB", "NRYN/ARYA", ".ZI./M.**/MZU./.IU.", "AB/BA", "DBF/G*F/GDB"]
ANSWERS = ["ABCD", "RYAN", "MUZI", "IMPOSSIBLE", "FBGD"]
STORED = ["format-1", "state-2", "state-3", "state-4"]  # in CASES, by each release
THREADS = ["--engine", "threads"]
ENDLESS = ["--rules", "classic", "--playouts", 10**12]


def cases(name):
    return [json.loads(line) for line in (CASES / name).read_text("utf-8").splitlines()]


def run(*arguments, code=0, **options):
    """Run the command as a user would. It must end with `code`, and never with a traceback."""
    words = list(map(str, arguments))
    if options:
        done = subprocess.run(
            [*SICHUAN, *words], capture_output=True, text=True, timeout=240, **options
        )
    else:
        done = run_forked(words, timeout=240)
    assert "Traceback" not in done.stderr, done.stderr
    assert done.returncode == code, done.stdout + done.stderr
    return done


def wait_until(condition, seconds=90):
    deadline = time.monotonic() + seconds
    while not (outcome := condition()):
        assert time.monotonic() < deadline, "the condition never came true"
        time.sleep(0.03)
    return outcome


def write(path, boards, row_group_size=None, **columns):
    path = Path(path)
    path.parent.mkdir(parents=True, exist_ok=True)
    pq.write_table(pa.table({"board": boards, **columns}), path, row_group_size=row_group_size)
    return path


def results(out):
    return pq.read_table(out if str(out).endswith(".parquet") else Path(out) / "results.parquet")


def lasting(out):
    """An output's rows without the two columns that differ from run to run."""
    return results(out).drop_columns(["solve_ns", "worker"])


def snapshot(*folders):
    """Every file under these, with its bytes."""
    paths = (path for folder in folders for path in Path(folder).rglob("*"))
    return {path: path.read_bytes() for path in paths if path.is_file()}


def summary(out):
    return json.loads((Path(out) / "summary.json").read_text())


def alive(processes):
    return [p for p in processes if p.is_running() and p.status() != psutil.STATUS_ZOMBIE]


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


def save(name, content):
    """Write text, bytes, or anything else as JSON, with the folders that it needs."""
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    data = content if isinstance(content, str | bytes) else json.dumps(content)
    Path(name).write_bytes(data.encode() if isinstance(data, str) else data)
    return str(name)
