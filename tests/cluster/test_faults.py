import signal
from pathlib import Path

import pytest

from sichuan.broker import keys

from support import ANSWERS, EXAMPLES, lasting, results, summary, wait_until, write
from support.chaos import FAULTS, chaos
from support.cluster import Cluster, patched

NOTE_START = "open('starts', 'a').write(worker + '\\n')\n"


def starts():
    return Path("starts").read_text().split() if Path("starts").exists() else []


@pytest.mark.parametrize("how", [signal.SIGKILL, signal.SIGSTOP])
def test_a_killed_or_frozen_worker_costs_no_rows(cluster, tmp_path, how):
    doomed = cluster.worker(**patched(tmp_path, NOTE_START + "time.sleep(600)"))
    solve = cluster.start("solve", write("b.parquet", EXAMPLES), "-o", "out")
    wait_until(starts)
    doomed.signal_all(how)
    cluster.worker()
    solve.ends()
    assert results("out")["answer"].to_pylist() == ANSWERS


def test_a_slow_chunk_is_left_alone_and_is_finished_on_sigterm(cluster, tmp_path):
    slow = patched(tmp_path, NOTE_START + f"time.sleep({keys.LEASE_SECONDS + 5})")
    first = cluster.worker(**slow)
    solve = cluster.start("solve", write("b.parquet", EXAMPLES), "-o", "out")
    wait_until(starts)
    cluster.worker(**slow)
    first.process.terminate()
    first.ends()
    solve.ends()
    assert starts() == list(summary("out")["workers"])


def test_a_lost_ticket_is_replaced(cluster):
    solve = cluster.start("solve", write("b.parquet", EXAMPLES), "-o", "out")
    for _ in range(2):
        wait_until(lambda: cluster.redis.client.rpop(keys.TICKETS))
    cluster.worker()
    solve.ends()
    assert results("out")["answer"].to_pylist() == ANSWERS


def test_only_the_board_that_crashes_workers_is_unknown(cluster, tmp_path):
    crash = "if chunk.first_row <= 23 < chunk.span[1] and not chunk.condemned:"
    crash += " os.kill(os.getpid(), signal.SIGSEGV)"
    worker = cluster.worker(**patched(tmp_path, crash))
    cluster.start("solve", write("b.parquet", EXAMPLES * 6), "-o", "out").ends()
    rows = results("out").to_pydict()
    assert rows["answer"] == [*(ANSWERS * 6)[:23], None, *(ANSWERS * 6)[24:]]
    assert (rows["status"][23], summary("out")["errors"]) == ("unknown", {"worker_crashed": 1})
    assert worker.said.count("crashed") == 2 + 3


def test_kills_from_outside_never_condemn_a_board(cluster, tmp_path):
    kill = "if len(open('starts').readlines()) <= 4: os.kill(os.getpid(), signal.SIGKILL)"
    cluster.worker(**patched(tmp_path, NOTE_START + kill))
    cluster.start("solve", write("b.parquet", ["AA"]), "-o", "out").ends()
    assert (results("out")["answer"].to_pylist(), len(starts())) == (["A"], 5)


def test_a_task_that_keeps_raising_stops_the_job_with_its_error(cluster, tmp_path):
    cluster.worker(**patched(tmp_path, "raise MemoryError('no room')"))
    said = cluster.start("solve", write("b.parquet", EXAMPLES), "-o", "out").ends(3)
    assert "MemoryError: no room" in said


def test_twenty_restarts_of_redis_under_load_leave_every_worker_consuming(cluster, tmp_path):
    cluster.worker(2, **patched(tmp_path, NOTE_START + "time.sleep(0.2)"))
    for index in range(400):
        write(f"in/{index:03}.parquet", EXAMPLES)
    solve = cluster.start("solve", "in", "-o", "out")
    for _ in range(20):
        before = len(starts())
        wait_until(lambda before=before: len(starts()) > before)
        cluster.redis.restart()
    before = len(starts())
    wait_until(lambda: len(set(starts()[before + 2 :])) == 2)
    cluster.worker()
    solve.ends()
    assert results("out")["answer"].to_pylist() == ANSWERS * 400


def test_a_full_or_frozen_redis_is_waited_out(sample):
    with Cluster("--maxmemory", "1") as cluster:
        cluster.worker()
        solve = cluster.start("solve", sample[0], "-o", "out")
        solve.says("maxmemory")
        cluster.redis.client.config_set("maxmemory", 0)
        wait_until(lambda: cluster.keys("*:in:*"))
        cluster.redis.process.send_signal(signal.SIGSTOP)
        solve.says("Timeout")
        cluster.redis.process.send_signal(signal.SIGCONT)
        solve.ends()
    assert lasting("out").equals(lasting(sample[1]))


def test_every_kind_of_fault_at_random_changes_no_row(compiled, tmp_path):
    struck, _ = chaos(tmp_path, faults=len(FAULTS), boards=1_000_000, seed=1, pause=0.7)
    assert len(struck) == len(FAULTS)


def test_a_redis_with_no_room_for_a_chunk_is_no_silent_hang(compiled):
    with Cluster("--maxmemory", "5mb") as cluster:
        cluster.worker()
        wait_until(cluster.workers_present)
        write("b.parquet", ["AA"], note=["x" * 8_000_000])
        solve = cluster.start("solve", "b.parquet", "-o", "out", "--keep", "note", "--wait", 4)
        assert "maxmemory" in solve.ends(3)
