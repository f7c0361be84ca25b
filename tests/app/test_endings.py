"""However a command ends, it says one clear thing and leaves nothing behind."""

import os
import signal
import subprocess
import sys
from pathlib import Path

import psutil
import pytest

import sichuan

from support import ENDLESS, EXAMPLES, SICHUAN, run, wait_until, write
from support.cluster import Command


@pytest.mark.parametrize(
    "url",
    [
        "redis//:hunter2@host",
        "host:1?password=hunter2",
        "redis:/u:hunter2@host/0",
        "s3:/k:hunter2@b/c",
    ],
)
def test_the_password_of_a_mistyped_url_is_never_printed(url):
    for arguments in (
        ["status", "--broker", url],
        ["validate", url],
        ["solve", url, "-o", "out"],
        ["cancel", "--job", "a", "--broker", "redis://x", url],
    ):
        assert "hunter2" not in run(*arguments, code=2).stderr


def test_a_full_standard_output_is_one_line_and_exit_code_3(compiled):
    if not os.path.exists("/dev/full"):
        pytest.skip("this system has no /dev/full")
    with open("/dev/full", "w") as full:
        command = [*SICHUAN, "validate", write("b.parquet", EXAMPLES)]
        done = subprocess.run(command, stdout=full, stderr=subprocess.PIPE, text=True)
    assert (done.returncode, done.stderr) == (
        3,
        "sichuan: error: standard output: No space left on device\n",
    )


def test_a_board_with_a_dot_in_it_is_no_file_name():
    assert "solved in 2 moves: AB" in run("explain", "aa.bb").stdout
    assert "no such file" in run("explain", "levels.txt", code=2).stderr


def cpu_seconds(command):
    return sum(psutil.Process(command.process.pid).cpu_times()[:2])


def test_one_ctrl_c_ends_a_long_board(compiled, request):
    command = Command(["validate", write("b.parquet", ["AAAA"]), *ENDLESS])
    request.addfinalizer(command.close)
    wait_until(lambda: cpu_seconds(command) > 2.5)
    command.process.send_signal(signal.SIGINT)
    assert "interrupted" in command.ends(130, seconds=20)


def test_a_kill_leaves_no_copy_of_standard_input(tmp_path):
    environment = os.environ | {"TMPDIR": str(tmp_path)}
    with subprocess.Popen(
        [*SICHUAN, "validate", "-"], stdin=subprocess.PIPE, env=environment
    ) as process:
        process.stdin.write(b"AA\n\n" * 5_000_000)  # more than a pipe holds, so it is being copied
        process.kill()
    assert not list(tmp_path.iterdir())


@pytest.mark.skipif(not hasattr(os, "O_TMPFILE"), reason="files here always have a name")
def test_a_kill_leaves_no_half_export(sample, request):
    command = Command(["export", sample[1], "-o", "rows.json"])
    request.addfinalizer(command.close)
    wait_until(lambda: psutil.Process(command.process.pid).io_counters().write_chars > 1e6)
    command.kill()
    assert not list(Path().iterdir())


@pytest.mark.slow
def test_ctrl_c_stops_verify_in_the_middle_of_a_board(compiled, request):
    sichuan.solve_files(write("b.parquet", ["AABB"]), "out", engine="threads", playouts=1)
    (job,) = Path("out/.state/log").iterdir()
    job.write_text(job.read_text().replace('"playouts":1', f'"playouts":{10**12}'))
    command = Command(["verify", "b.parquet", "--results", "out"])
    request.addfinalizer(command.close)
    wait_until(lambda: psutil.Process(command.process.pid).cpu_times().user > 3)
    assert not command.children()
    command.process.send_signal(signal.SIGINT)
    assert command.process.wait(30) == 130


@pytest.mark.slow
def test_a_user_who_has_no_home_is_as_one_whose_home_is_the_root():
    script = """if True:
        import pwd, sichuan.core.native.cache as cache
        pwd.getpwuid = {}.__getitem__
        print(cache._folder().parent)
    """
    environment = {"PATH": os.environ["PATH"]}
    done = subprocess.run([sys.executable, "-c", script], env=environment, capture_output=True)
    assert done.stdout == b"/.cache/sichuan\n", done.stderr
