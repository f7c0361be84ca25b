"""How many workers one core of each other role can keep busy."""

import os
import shutil
import subprocess
import time
from collections import Counter
from contextlib import closing
from pathlib import Path

import psutil
import pyarrow.parquet as pq
from common import SICHUAN, WORK, level_file, quietly, require, show

from sichuan.broker import roster
from sichuan.broker.connection import Broker
from sichuan.broker.server import private_server
from sichuan.core.native.runtime import usable_cores

ROLES = ("producer", "Redis", "collector")


def capacity() -> None:
    """CPU seconds of each role, less those of a job of ten boards"""
    deals, rows = WORK / "deals-6x14.parquet", []
    if not deals.exists():
        deal = "--rules classic --size 6x14 --pairs 42 --kinds 21 --walls 0 --solvable any -q"
        quietly([*SICHUAN, "generate", deals, "--count", "500000", *deal.split()])
    for name, path, flags, read_from in (
        ("level, --read-from", level_file(20), [], True),
        ("level, without", level_file(20), [], False),
        ("classic 6 x 14", deals, ["--rules", "classic"], False),
    ):
        spent, boards = _cpu_seconds(path, flags, read_from), pq.read_metadata(path).num_rows
        costs = (f"{spent[role] * 1e9 / boards:,.1f}" for role in ("worker", *ROLES))
        rows.append([name, *costs, *(f"{spent['worker'] / spent[role]:,.0f}" for role in ROLES)])
    show(["", "worker ns", *(f"{r} ns" for r in ROLES), *(f"{r} feeds" for r in ROLES)], *rows)


def _cpu_seconds(path: Path, flags: list[str], read_from: bool) -> Counter[str]:
    tiny = WORK / "tiny.parquet"
    pq.write_table(pq.ParquetFile(path).read_row_group(0)[:10], tiny)
    with private_server() as url, closing(Broker(url)) as broker:
        command = [*SICHUAN, "worker", "-q", "--broker", url, *["--read-from", WORK] * read_from]
        with psutil.Popen(command) as service:
            try:
                while len(roster.workers(broker)) < usable_cores():
                    time.sleep(0.1)
                _job(path, flags, broker, service)  # each worker loads the kernels
                start_up = _job(tiny, flags, broker, service)
                return _job(path, flags, broker, service) - start_up
            finally:
                service.terminate()


def _job(path: Path, flags: list[str], broker: Broker, service: psutil.Process) -> Counter[str]:
    def so_far() -> Counter[str]:
        with broker.redis() as client:
            used = client.info("cpu")
        workers = sum(sum(child.cpu_times()[:2]) for child in service.children())
        return Counter(worker=workers, Redis=used["used_cpu_sys"] + used["used_cpu_user"])

    shutil.rmtree(WORK / "out", ignore_errors=True)
    before, spent = so_far(), Counter[str]()
    shared = ["--job", "capacity", "--broker", broker.url, "-q"]
    commands = {"producer": ["produce", path, *flags], "collector": ["collect", "-o", WORK / "out"]}
    started = {
        role: subprocess.Popen([*SICHUAN, *command, *shared], stdout=subprocess.DEVNULL)
        for role, command in commands.items()
    }
    for role, process in started.items():
        _, process.returncode, usage = os.wait4(process.pid, 0)
        require(process.returncode == 0, f"the {role} failed")
        spent[role] = usage.ru_utime + usage.ru_stime
    return spent + (so_far() - before)
