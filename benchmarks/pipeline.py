"""The whole job: its speed, where its time goes, and its memory."""

import os
import subprocess
import time
from collections import Counter
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager, suppress
from functools import partial
from pathlib import Path

import one_task_per_board
import psutil
import pyarrow as pa
import pyarrow.parquet as pq
import workloads
from common import (
    MILLION,
    SICHUAN,
    WORK,
    against,
    as_lists,
    baseline,
    grids,
    level_file,
    quietly,
    require,
    seconds,
    show,
    solve_command,
)

from sichuan.broker.connection import Broker
from sichuan.broker.desk import Desk
from sichuan.broker.server import private_server
from sichuan.broker.stream import Stream
from sichuan.core.native.runtime import usable_cores
from sichuan.readers.dataset import Inputs
from sichuan.results.parts import REPETITIVE, write_results
from sichuan.results.storage import atomic_write
from sichuan.results.tally import Tally
from sichuan.schemas.ranges import Ranges
from sichuan.worker.solving import solve_chunk

PARTS = WORK / "out" / "results.parquet"


def job() -> None:
    """ten million `level` boards, from starting the command to its report"""
    path, count, boards = level_file(10), 10 * MILLION, grids("level", MILLION)
    answers, rescan_ns = baseline("rescan", workloads.as_lines(boards))
    expected, took = pa.chunked_array([pa.array(answers)] * 10), {}
    for engine in ("celery", "threads"):
        took[engine] = seconds(partial(quietly, solve_command(path, engine)), passes=3)
        require(pq.read_table(PARTS, columns=["answer"])["answer"].equals(expected), engine)
    floor = seconds(
        partial(_floor, path, pq.read_table(PARTS, read_dictionary=REPETITIVE)), passes=3
    )
    naive_answers, naive = one_task_per_board.run(as_lists(boards[:3000]).to_pylist())
    require(naive_answers == answers[:3000], "one task per board")
    rescan, threads, celery = rescan_ns * count / 1e9, took["threads"], took["celery"]
    show(
        ["engine, against", "its s", "sichuan s", "ratio", "target", ""],
        ["threads, rescan.cpp", f"{rescan:.1f}", f"{threads:.1f}", *against(rescan / threads, 3.5)],
        ["celery, rescan.cpp", f"{rescan:.1f}", f"{celery:.1f}", *against(rescan / celery, 2.2)],
        [
            "celery, a task per board",
            f"{naive * count:,.0f}",
            f"{celery:.1f}",
            *against(naive * count / celery, 2000),
        ],
        [
            "threads, the floor",
            f"{floor:.1f}",
            f"{threads:.1f}",
            *against(threads / floor, 2, at_most=True),
        ],
    )


def _floor(path: Path, results: pa.Table) -> None:
    """pyarrow alone on every core: read the input, and write the ready results as a job does."""
    groups, schema = (
        pq.read_metadata(path).num_row_groups,
        pq.read_schema(next(PARTS.glob("part*"))),
    )
    share = -(-len(results) // groups)

    def one(group: int) -> None:
        parquet = pq.ParquetFile(path, pre_buffer=False, buffer_size=1 << 20)
        for _ in parquet.iter_batches(1 << 15, [group], use_threads=False):
            pass
        write_results(
            WORK / f"floor-{group}.parquet", schema, [results.slice(group * share, share)]
        )

    with ThreadPoolExecutor(usable_cores()) as pool:
        list(pool.map(one, range(groups)))


def stages() -> None:
    """where the time of a `level` board goes, with one stage running at a time"""
    dataset = Inputs([str(level_file(1))]).open()
    spent = Counter[str]()

    @contextmanager
    def stage(name: str) -> Iterator[None]:
        started = time.perf_counter()
        yield
        spent[name] += time.perf_counter() - started

    with private_server() as url, closing(Broker(url)) as broker:
        stream, desk = Stream(broker, "stages", dataset.job.fingerprint), Desk(broker, "worker")
        for _ in range(2):  # the first pass warms the caches and the memory pools
            spent.clear()
            chunks, batches = dataset.batches(Ranges([(0, MILLION)])), []
            while True:
                with stage("decode"):
                    chunk = next(chunks, None)
                if chunk is None:
                    break
                with stage("transport in"):
                    stream.put(chunk)
                    chunk = desk.read(lease := desk.take())
                with stage("solve"):
                    solved = solve_chunk(chunk, "worker")
                with stage("transport out"):
                    desk.deliver(lease, solved)
                    batches.append(stream.take_result(1).table)
                with stage("statistics"):
                    Tally.of(batches[-1])
            with stage("write"), atomic_write(WORK / "part.parquet") as temp_path, stage("encode"):
                write_results(temp_path, dataset.job.schema, [pa.Table.from_batches(batches)])
            spent["write"] -= spent["encode"]
    rows = (
        [name, f"{took * 1e3:.0f}", f"{took / spent.total():.0%}"] for name, took in spent.items()
    )
    show(["stage", "ns per board", "share"], *rows)


def _watched(command: list[str | Path]) -> list[str]:
    """A command's seconds, and the peak MB of itself, of a worker and of Redis."""
    peaks, started = Counter[str](), time.perf_counter()
    with psutil.Popen(command, stdout=subprocess.DEVNULL) as main:
        while main.poll() is None:
            with suppress(psutil.Error):
                for process in [main, *main.children(recursive=True)]:
                    role = (
                        "main"
                        if process is main
                        else "redis"
                        if "server" in process.name()
                        else "worker"
                    )
                    peaks[role] = max(peaks[role], process.memory_info().rss >> 20)
            time.sleep(0.1)
    require(main.returncode == 0, "the command failed")
    return [
        f"{time.perf_counter() - started:.1f}",
        *(str(peaks[role] or "") for role in ("main", "worker", "redis")),
    ]


def _growth(dataset: dict[int, Path]) -> None:
    rows = []
    for millions, path in dataset.items():
        rows.append([f"solve, {millions} million", *_watched(solve_command(path, "celery"))])
        rows.append(
            [
                f"stats, {millions} million",
                *_watched([*SICHUAN, "stats", WORK / "out", "--by", "waves"]),
            ]
        )
    show(["", "seconds", "main MB", "worker MB", "Redis MB"], *rows)


def memory() -> None:
    """peak memory through Celery"""
    _growth({1: level_file(1), 10: level_file(10)})


def scale() -> None:
    """time and peak memory through Celery, up to a hundred million boards"""
    (folder := WORK / "level-100m").mkdir(exist_ok=True)
    for index in range(10):
        with suppress(FileExistsError):
            os.link(level_file(10), folder / f"{index}.parquet")
    _growth({1: level_file(1), 10: level_file(10), 100: folder})
