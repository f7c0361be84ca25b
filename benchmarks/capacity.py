"""A cluster: how many workers one core of each other role keeps busy, and the time left."""

import os
import shutil
import subprocess
import time
from collections import Counter
from contextlib import closing
from pathlib import Path

import psutil
import pyarrow.parquet as pq
from common import SICHUAN, WORK, level_file, quietly, require, show, solve_command

import sichuan
from sichuan.broker import roster
from sichuan.broker.connection import Broker
from sichuan.broker.server import private_server
from sichuan.core.native.runtime import usable_cores

ROLES = ("producer", "Redis", "collector")


def capacity() -> None:
    """CPU seconds of each role, less those of a job of ten boards"""
    deals, rows = WORK / "deals-6x14-2m.parquet", []
    if not deals.exists():
        deal = "--rules classic --size 6x14 --pairs 42 --kinds 21 --walls 0 --solvable any -q"
        quietly([*SICHUAN, "generate", deals, "--count", "2000000", *deal.split()])
    for name, path, flags, read_from in (
        ("level, --read-from", level_file(20), [], True),
        ("classic 6 x 14, --read-from", deals, ["--rules", "classic"], True),
        ("level, without", level_file(20), [], False),
        ("classic 6 x 14, without", deals, ["--rules", "classic"], False),
    ):
        spent, boards = _cpu_seconds(path, flags, read_from), pq.read_metadata(path).num_rows
        costs = (f"{spent[role] * 1e9 / boards:,.1f}" for role in ("worker", *ROLES))
        rows.append([name, *costs, *(f"{spent['worker'] / spent[role]:,.0f}" for role in ROLES)])
    show(["", "worker ns", *(f"{r} ns" for r in ROLES), *(f"{r} feeds" for r in ROLES)], *rows)


def _cpu_seconds(path: Path, flags: list[str], read_from: bool) -> Counter[str]:
    tiny = WORK / "tiny.parquet"
    pq.write_table(pq.ParquetFile(path).read_row_group(0)[:10], tiny)
    with private_server() as url, closing(Broker(url)) as broker:
        places = ["--read-from", WORK] if read_from else []
        command = [*SICHUAN, "worker", "-q", "--broker", url, *places]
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


def time_left() -> None:
    """The time left that `status` shows half way through a job of a minute, and the truth"""
    rows = []
    for name, rules in (("classic 8 x 18", ""), ("the same under down", 'gravity = "down"')):
        recipe = f'rules = "classic"\n{rules}\nsize = "8x18"\npairs = 72\nkinds = 36\nwalls = 0\n'
        with private_server() as url:
            trial, _ = _follow(recipe, 3000, url)
            count = int(50 * trial[-1].boards_per_second * 1.3)
            seen, times = _follow(recipe, count, url)
        half = next(index for index, at in enumerate(times) if at >= times[-1] / 2)
        shown, truth = seen[half].eta_seconds, times[-1] - times[half]
        rows.append(
            [
                name,
                f"{times[-1]:.0f} s",
                f"{shown:.1f} s",
                f"{truth:.1f} s",
                f"{shown / truth - 1:+.0%}",
            ]
        )
    show(["", "the job", "shown", "truth", "error"], *rows)


def _follow(recipe: str, count: int, url: str) -> tuple[list[sichuan.JobStatus], list[float]]:
    """The status of a job twice a second, and when each was seen."""
    deals = WORK / "eta.deals.toml"
    deals.write_text(f'{recipe}solvable = "any"\nseed = 77\ncount = {count}')
    flags = ["--broker", url, "--job", str(count), "--workers", str(usable_cores())]
    seen, times, started = [], [], time.monotonic()
    with subprocess.Popen(solve_command(deals, "celery", *flags), stdout=subprocess.DEVNULL):
        while not seen or seen[-1].state == "running":
            time.sleep(0.5)
            if job := sichuan.status(url).job(str(count)):
                seen.append(job)
                times.append(time.monotonic() - started)
    require(seen[-1].state == "finished", "the job failed")
    return seen, times
