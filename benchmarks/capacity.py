"""A cluster: how many workers one core of each other role keeps busy, and the time left."""

import shutil
import subprocess
import time
from collections import Counter
from contextlib import closing
from pathlib import Path

import psutil
from common import SICHUAN, WORK, level_file, quietly, require, show, solve_command

import sichuan
from sichuan.broker import roster
from sichuan.broker.connection import Broker
from sichuan.broker.server import private_server
from sichuan.core.native.runtime import usable_cores

ROLES = ("producer", "Redis", "collector")


def capacity() -> None:
    """CPU time of each role, from the first part that a job stores to the last"""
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
        spent = _cpu_seconds(path, flags, read_from)
        feeds = (f"{spent['worker'] / spent[role]:,.0f}" for role in ROLES)
        rows.append([name, *(f"{spent[role]:.2f} s" for role in ("worker", *ROLES)), *feeds])
    show(["", "workers", *ROLES, *(f"{role} feeds" for role in ROLES)], *rows)


def _cpu_seconds(path: Path, flags: list[str], read_from: bool) -> Counter[str]:
    with private_server() as url, closing(Broker(url)) as broker:
        places = ["--read-from", WORK] if read_from else []
        command = [*SICHUAN, "worker", "-q", "--broker", url, *places]
        with psutil.Popen(command) as service:
            try:
                while len(roster.workers(broker)) < usable_cores():
                    time.sleep(0.1)
                return _job(path, flags, broker, service)
            finally:
                service.terminate()


def _job(path: Path, flags: list[str], broker: Broker, service: psutil.Process) -> Counter[str]:
    shutil.rmtree(WORK / "out", ignore_errors=True)
    shared = ["--job", "capacity", "--broker", broker.url, "-q", "--wait", "30"]
    commands = {"producer": ["produce", path, *flags], "collector": ["collect", "-o", WORK / "out"]}
    roles = {
        role: [psutil.Popen([*SICHUAN, *command, *shared], stdout=subprocess.DEVNULL)]
        for role, command in commands.items()
    }
    started = [process for (process,) in roles.values()]
    with broker.redis() as client:
        roles["Redis"] = [psutil.Process(client.info("server")["process_id"])]
    roles["worker"] = service.children()
    by_parts: dict[int, Counter[str]] = {}  # the CPU time so far, when so many parts were stored
    while all(process.poll() is None for process in started):
        parts = len(list((WORK / "out").glob("results.parquet/part-*")))
        if parts and parts not in by_parts:
            by_parts[parts] = Counter({role: _cpu_time(roles[role]) for role in roles})
        time.sleep(0.02)
    require(all(process.wait() == 0 for process in started), "a role failed")
    return by_parts[max(by_parts)] - by_parts[min(by_parts)]


def _cpu_time(processes: list[psutil.Process]) -> float:
    return sum(times.user + times.system for times in map(psutil.Process.cpu_times, processes))


def time_left() -> None:
    """The time left that `status` shows half way through a job of a minute, and the truth"""
    rows = []
    jobs = {"classic 8 x 18": ("", 30_000), "the same under down": ('gravity = "down"', 3000)}
    for name, (rules, trial_count) in jobs.items():
        recipe = f'rules = "classic"\n{rules}\nsize = "8x18"\npairs = 72\nkinds = 36\nwalls = 0\n'
        with private_server() as url:
            trial, _ = _follow(recipe, trial_count, url)
            count = int(75 * trial[-1].boards_per_second)  # as its rate counts the start-up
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
