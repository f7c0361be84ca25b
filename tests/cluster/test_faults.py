"""Each line of the table of faults in docs/cluster.md."""

import random
import signal
import time
from pathlib import Path

import pytest

from sichuan.broker import keys

from support import ANSWERS, ENDLESS, EXAMPLES, lasting, results, run, summary, wait_until, write
from support.chaos import FAULTS, FORMS, chaos
from support.cluster import Cluster, on_start, patched

slow = pytest.mark.slow
NOTE_START = "open('starts', 'a').write(worker + '\\n')\n"
DIE = "os.kill(os.getpid(), signal.SIGKILL)"


def starts():
    return Path("starts").read_text().split() if Path("starts").exists() else []


def solving(cluster, *flags, boards=EXAMPLES):
    return cluster.start("solve", write("b.parquet", boards), "-o", "out", *flags)


def answers():
    return results("out")["answer"].to_pylist()


@slow
@pytest.mark.parametrize("how", [signal.SIGKILL, signal.SIGSTOP])
def test_a_killed_or_frozen_machine_costs_no_rows(cluster, how):
    doomed, solve = cluster.worker(**patched(NOTE_START + "time.sleep(600)")), solving(cluster)
    wait_until(starts)
    doomed.signal_all(how)
    cluster.worker()
    solve.ends()
    assert answers() == ANSWERS


@slow
def test_a_slow_chunk_is_left_alone_and_its_lease_counts_as_progress(cluster):
    cluster.worker(2, **patched(NOTE_START + f"time.sleep({keys.LEASE_SECONDS + 5})"))
    wait_until(lambda: cluster.workers_present() == 2)
    solving(cluster, "--wait", 4).ends()
    assert starts() == list(summary("out")["workers"])


@slow
def test_a_short_chunk_is_finished_on_sigterm(cluster):
    worker, solve = cluster.worker(**patched(NOTE_START + "time.sleep(1)")), solving(cluster)
    wait_until(starts)
    worker.process.terminate()
    worker.ends()
    solve.ends()
    assert answers() == ANSWERS


@slow
@pytest.mark.parametrize("how", ["cancel", "sigterm"])
def test_a_worker_is_soon_free_of_an_endless_board(cluster, how):
    worker = cluster.worker()
    cluster.job(write("long.parquet", ["AAAA"]), "long", *ENDLESS)
    worker.says("is solving the job 'job'")
    time.sleep(1)
    if how == "cancel":
        run("cancel", "--job", "job", "--broker", cluster.redis.url)
        solving(cluster, "--wait", 5).ends()
        assert answers() == ANSWERS
    else:
        worker.process.terminate()
        worker.ends(seconds=5)
        wait_until(lambda: cluster.keys("*:chunk:0-1"), 5)


def test_a_lost_task_is_replaced(cluster):
    solve = solving(cluster)
    for _ in range(2):
        wait_until(lambda: cluster.redis.client.rpop(keys.TASKS))
    cluster.worker()
    solve.ends()
    assert answers() == ANSWERS


@slow
def test_only_the_board_that_crashes_workers_is_unknown(cluster):
    crash = "if 23 in rows and not condemned: os.kill(os.getpid(), signal.SIGSEGV)"
    worker = cluster.worker(**patched(crash))
    solving(cluster, boards=EXAMPLES * 6).ends()
    rows = results("out").to_pydict()
    assert rows["answer"] == [*(ANSWERS * 6)[:23], None, *(ANSWERS * 6)[24:]]
    assert (rows["status"][23], summary("out")["errors"]) == ("unknown", {"worker_crashed": 1})
    assert worker.said.count("crashed") == 2 + 3


@slow
def test_kills_from_outside_never_condemn_a_board(cluster):
    cluster.worker(**patched(f"{NOTE_START}if len(open('starts').readlines()) <= 4: {DIE}"))
    solving(cluster, boards=["AA"]).ends()
    assert (answers(), len(starts())) == (["A"], 5)


@slow
@pytest.mark.parametrize("failure", [DIE, "raise MemoryError"])
def test_a_chunk_that_is_too_much_for_a_worker_is_split(cluster, failure):
    cluster.worker(**patched(f"if len(rows) > 2: {failure}"))
    assert "splitting" in solving(cluster, boards=EXAMPLES * 6).ends()
    assert answers() == ANSWERS * 6


@pytest.mark.parametrize(
    ("failure", "cause"),
    [("raise KeyError('odd')", "KeyError: 'odd'"), pytest.param(DIE, "Killed", marks=slow)],
)
def test_a_board_that_always_fails_is_named_and_costs_no_other_row(cluster, failure, cause):
    worker = cluster.worker(**patched(f"if 7 in rows: {failure}"))
    said = solving(cluster, boards=EXAMPLES * 3).ends(3)
    assert "rows 7 each failed alone" in said
    assert cause in said
    assert results("out")["row"].to_pylist() == [*range(7), *range(8, 15)]
    worker.kill()
    cluster.worker()
    cluster.start("solve", "b.parquet", "-o", "out").ends()
    assert answers() == ANSWERS * 3


@slow
def test_a_task_that_always_raises_stops_the_job_with_its_error(cluster):
    cluster.worker(**patched("raise MemoryError('no room')"))
    assert "MemoryError: no room" in solving(cluster, boards=EXAMPLES * 2000).ends(3)


@slow
def test_a_worker_may_take_seven_seconds_to_start(cluster):
    solve, worker = solving(cluster), cluster.worker(**on_start("time.sleep(7)"))
    solve.ends()
    assert "starting it again" not in worker.said


@slow
def test_workers_that_cannot_start_end_the_job(cluster):
    broken = on_start("os._exit(9)")
    solve = cluster.start("solve", write("b.parquet", ["AA"]), "-o", "o", "--workers", 1, **broken)
    assert "exit code 9 on starting" in solve.ends(3)


@slow
def test_twenty_restarts_of_redis_under_load_leave_every_worker_consuming(cluster):
    cluster.worker(2, **patched(NOTE_START + "time.sleep(0.004)"))
    for index in range(3000):
        write(f"in/{index:04}.parquet", EXAMPLES)
    solve = cluster.start("solve", "in", "-o", "out")
    for _ in range(20):
        before = len(starts())
        wait_until(lambda before=before: len(starts()) > before + 64)
        cluster.redis.restart()
    before = len(starts())
    wait_until(lambda: len(set(starts()[before + 128 :])) == 2)
    solve.ends()
    assert answers() == ANSWERS * 3000


@slow
def test_a_full_or_frozen_redis_is_waited_out(sample):
    with Cluster("--maxmemory", "1") as cluster:
        solve = cluster.start("solve", sample[0], "-o", "out")
        solve.says("maxmemory")
        cluster.redis.client.config_set("maxmemory", 0)
        wait_until(lambda: cluster.keys("*:chunk:*"))
        cluster.redis.process.send_signal(signal.SIGSTOP)
        cluster.worker()
        solve.says("Timeout")
        cluster.redis.process.send_signal(signal.SIGCONT)
        solve.ends()
    assert lasting("out").equals(lasting(sample[1]))


@slow
def test_a_redis_with_no_room_for_one_board_is_no_silent_hang(compiled):
    with Cluster("--maxmemory", "5mb") as cluster:
        cluster.worker()
        wait_until(cluster.workers_present)
        write("b.parquet", ["AA"], note=[random.Random(1).randbytes(8_000_000)])
        solve = cluster.start("solve", "b.parquet", "-o", "out", "--keep", "note", "--wait", 4)
        assert "maxmemory" in solve.ends(3)


@slow
@pytest.mark.parametrize("form", FORMS)
def test_every_kind_of_fault_at_random_changes_no_row(compiled, tmp_path, form):
    struck, _ = chaos(tmp_path, len(FAULTS), boards=2_000_000, seed=1, form=form, pause=0.7)
    assert len(struck) == len(FAULTS)
