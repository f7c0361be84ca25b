"""Kill, freeze and restart the parts of a cluster at random, and compare rows: `make chaos`."""

import argparse
import random
import shutil
import signal
import tempfile
import threading
import time
from collections import Counter
from contextlib import suppress
from pathlib import Path

import psutil
import pyarrow.parquet as pq

from support import THREADS, lasting, run
from support.cluster import Cluster

FORMS = ("name", "bytes", "arrow")  # in which chunks travel
ROLES = ("worker", "producer", "collector")
FAULTS = [
    *((what, role) for what in ("kill", "freeze", "stop") for role in ROLES),
    *(("kill", "worker process"), ("freeze", "worker process")),
    *(("kill", "redis"), ("freeze", "redis"), ("flush", "redis")),
]


class Storm:
    """One job on one cluster, with the faults that befall it."""

    def __init__(self, cluster, boards, out, chance, worker_flags):
        self.cluster, self.out, self.chance = cluster, out, chance
        producer, collector = cluster.job(boards, out)
        self.commands = {"producer": [producer], "collector": [collector]}
        self.commands["worker"] = [cluster.worker(1, *worker_flags) for _ in range(2)]
        self.thaws = []

    @property
    def is_finished(self):
        return (self.out / "results.parquet" / "_SUCCESS").exists()

    def restart_the_dead(self):
        for command in (command for commands in self.commands.values() for command in commands):
            if command.process.poll() is not None and not self.is_finished:
                command.start()

    def strike(self, what, role):
        """Whether the fault found its target."""
        if role == "redis":
            return self._strike_redis(what)
        command = self.chance.choice(self.commands[role.split()[0]])
        if command.process.poll() is not None:
            return False
        if role == "worker process":
            return any(self._strike_process(what, child) for child in command.children())
        if what == "freeze":
            return self._freeze([psutil.Process(command.process.pid), *command.children()])
        command.process.send_signal(signal.SIGKILL if what == "kill" else signal.SIGTERM)
        return True

    def _strike_process(self, what, process):
        with suppress(psutil.Error):
            return self._freeze([process]) if what == "freeze" else process.kill() or True
        return False

    def _strike_redis(self, what):
        redis = self.cluster.redis
        if what == "freeze":
            return self._freeze([psutil.Process(redis.process.pid)])
        if what == "flush":
            redis.process.send_signal(signal.SIGCONT)
            return redis.client.flushall()
        redis.kill()
        time.sleep(self.chance.choice([0, 0, 1]))
        redis.start()
        return True

    def _freeze(self, processes):
        def send(number):
            for process in processes:
                with suppress(psutil.Error):
                    process.send_signal(number)

        send(signal.SIGSTOP)
        # The longest outlasts leases, role locks and socket timeouts.
        seconds = self.chance.choice([0.3, 0.3, 1, 1, 2, 3, 12])
        self.thaws.append(threading.Timer(seconds, send, [signal.SIGCONT]))
        self.thaws[-1].start()
        return True

    def calm_down(self):
        for thaw in self.thaws:
            thaw.cancel()
            thaw.function(*thaw.args)
        deadline = time.monotonic() + 180
        while not self.is_finished:
            assert time.monotonic() < deadline, "the job never finished"
            self.restart_the_dead()
            time.sleep(0.2)


def chaos(folder, faults, boards, seed, form, pause=1.0):
    """Run jobs until so many faults have struck. Return the faults by kind, and the jobs."""
    chance, struck, jobs, bag = random.Random(seed), Counter(), 0, []
    path = folder / "boards.parquet"
    run("generate", path, "--count", boards, "--solvable", "0.6", "--size", "6x6", "--pairs", 9)
    rows = pq.read_table(path)
    pq.write_table(rows, path, row_group_size=boards if form == "arrow" else 100_000)
    flags = ["--read-from", folder] * (form == "name")
    run("solve", path, "-o", folder / "calm", *THREADS)
    expected = lasting(folder / "calm")
    while struck.total() < faults:
        with Cluster() as cluster:
            storm, jobs = Storm(cluster, path, folder / "stormy", chance, flags), jobs + 1
            while struck.total() < faults and not storm.is_finished:
                time.sleep(chance.uniform(0, 2 * pause))
                storm.restart_the_dead()
                bag = bag or chance.sample(FAULTS, len(FAULTS))
                if not storm.is_finished and storm.strike(*bag[-1]):
                    struck[" ".join(bag.pop())] += 1
            storm.calm_down()
        assert lasting(folder / "stormy").equals(expected), f"job {jobs} differs"
        shutil.rmtree(folder / "stormy")
    return struck, jobs


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    for flag, default in (("--faults", 1000), ("--boards", 5_000_000), ("--seed", 0)):
        parser.add_argument(flag, type=int, default=default)
    parser.add_argument("--forms", nargs="+", choices=FORMS, default=FORMS)
    options = parser.parse_args()
    for form in options.forms:
        share = -(-options.faults // len(options.forms))
        with tempfile.TemporaryDirectory() as scratch:
            struck, jobs = chaos(Path(scratch), share, options.boards, options.seed, form)
        print(*(f"{count:4} {fault}" for fault, count in sorted(struck.items())), sep="\n")
        print(
            f"{form}: {struck.total()} faults in {jobs} jobs, and no row lost, doubled or changed",
            flush=True,
        )
