"""A writer that is held up before any one of its requests does no harm to a second."""

import errno
import io
import itertools
import os
import shutil
import threading
import time
from contextlib import suppress
from pathlib import Path
from types import SimpleNamespace

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import sichuan
from sichuan.outputs.reader import OutputReader
from sichuan.outputs.store import lease
from sichuan.outputs.store.bucket import BucketPath
from sichuan.outputs.store.log import Claim, Log, LogEntry
from sichuan.outputs.store.storage import locate

from support import ANSWERS, EXAMPLES, write

DISK_REQUESTS = ["open", "link", "replace", "rename", "unlink", "mkdir", "rmdir", "listdir"]
SLOW = pytest.mark.slow


class Holdup:
    """Runs `meanwhile` before this thread's Nth request, which seems to take a minute."""

    def __init__(self, monkeypatch):
        self.left, self.meanwhile, self._delay = -1, None, 0
        for name in DISK_REQUESTS:
            monkeypatch.setattr(os, name, self._counted(getattr(os, name)))
        monkeypatch.setattr(io, "open", self._counted(io.open))
        monkeypatch.setattr(BucketPath, "_request", self._counted(BucketPath._request))
        monkeypatch.setattr(lease, "time", SimpleNamespace(monotonic=self._now, sleep=self._sleep))
        monkeypatch.setattr(lease, "_RENEW_SECONDS", 3600)

    def _now(self):
        return time.monotonic() + self._delay

    def _sleep(self, _):
        self._delay += 60

    def _counted(self, request):
        def held(*arguments, **options):
            is_ours = "out" in str(arguments).replace(os.getcwd(), "")
            if is_ours and threading.current_thread() is threading.main_thread():
                self.left -= 1
                if self.left == 0:
                    self.meanwhile()
                    self._delay += 60
            return request(*arguments, **options)

        return held


def no_links(*_, **__):
    raise OSError(errno.EPERM, "Operation not permitted")


@pytest.fixture
def place(request, monkeypatch):
    if request.param == "no hard links":
        monkeypatch.setattr(os, "link", no_links)
        monkeypatch.delattr(os, "O_TMPFILE", raising=False)
    if request.param == "s3":
        request.getfixturevalue("bucket")
        return "s3://levels/"
    return ""


def solve(name, out, **flags):
    return sichuan.solve_files(name, out, engine="threads", workers=1, **flags)


def answers_in(out):
    """As any reader of Parquet sees a finished output."""
    output = OutputReader(locate(out)).output
    assert output.seal.exists()
    files = (output.path_of(name).read_bytes() for name in output.part_files())
    return [
        each
        for data in files
        for each in pq.read_table(pa.BufferReader(data))["answer"].to_pylist()
    ]


@pytest.mark.parametrize(
    "place",
    ["disk", pytest.param("no hard links", marks=SLOW), pytest.param("s3", marks=SLOW)],
    indirect=True,
)
@pytest.mark.parametrize("name", ["out", "out.parquet"])
@pytest.mark.parametrize(
    "first", ["solve", pytest.param("overwrite", marks=SLOW), pytest.param("sync", marks=SLOW)]
)
def test_the_second_writers_rows_stay_whole(place, name, first, monkeypatch, compiled):
    holdup = Holdup(monkeypatch)
    for moment in itertools.count(1):
        out = f"{place}{moment}/{name}"
        shutil.rmtree("in", ignore_errors=True)
        if first != "solve":
            solve(write("in/old.parquet", ["ZZ"]).parent, out)
            Path("in/old.parquet").unlink()
        write("in/a.parquet", ["AA"])

        def second(out=out):
            Path("in/a.parquet").unlink()
            write("in/b.parquet", EXAMPLES)
            assert solve("in", out, **{"sync" if first == "sync" else "overwrite": True}).finished

        holdup.left, holdup.meanwhile = moment, second
        with suppress(sichuan.SichuanError):
            solve("in", out, **{} if first == "solve" else {first: True})
        if holdup.left > 0:
            break
        assert answers_in(out) == ANSWERS, moment
        assert OutputReader(locate(out)).summary.boards == 5, moment
    assert moment > 20


def test_without_hard_links_only_one_of_two_writers_gets_the_lease(monkeypatch):
    logs = [Log(Path("out/log"), LogEntry, None) for _ in range(2)]
    claims = [LogEntry({name: Claim("machine", 1, [(0, 1)])}) for name in "ab"]
    has_won, real = [], os.replace

    def let_the_other_in(*paths):
        monkeypatch.setattr(os, "replace", real)
        assert not logs[1].refresh().claims
        has_won.append(logs[1].append(claims[1]))
        real(*paths)

    assert logs[0].append(LogEntry())
    monkeypatch.setattr(os, "link", no_links)
    monkeypatch.setattr(os, "replace", let_the_other_in)
    has_won.append(logs[0].append(claims[0]))
    assert has_won == [True, False]
    assert list(logs[0].refresh().claims) == ["b"]
