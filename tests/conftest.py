import fcntl
import gc
import os
import shutil
from contextlib import closing

import pytest

import sichuan
from sichuan.broker.connection import Broker
from sichuan.broker.queue import ChunkQueue

from support import THREADS, run
from support.cluster import Cluster, Redis

os.environ["AWS_EC2_METADATA_DISABLED"] = "true"  # no test looks for credentials on a network


def pytest_collection_finish():
    """The libraries hold millions of objects, which every collection would visit."""
    gc.freeze()
    gc.set_threshold(50_000)


@pytest.fixture(autouse=True)
def _in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("SICHUAN_BROKER", raising=False)


@pytest.fixture(scope="session")
def compiled():
    """Tests with deadlines must not spend them on the compiler."""
    for rules in (sichuan.Rules(), sichuan.Rules.named("classic")):
        sichuan.solve_table({"board": ["AA", "1 1"]}, rules=rules, playouts=1)


@pytest.fixture(scope="session")
def sample(tmp_path_factory, compiled):
    """A file of several chunks and row groups, and its undisturbed output."""
    base = tmp_path_factory.getbasetemp()
    folder = (base.parent if "PYTEST_XDIST_WORKER" in os.environ else base) / "sample"
    folder.mkdir(exist_ok=True)
    boards, out = folder / "boards.parquet", folder / "out"
    with open(folder.with_suffix(".lock"), "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)  # the first of the test processes makes it for all
        if not (out / "summary.json").exists():
            deal = "--count 600000 --size 6x6 --pairs 9 --solvable 0.6"
            run("generate", boards, *deal.split())
            run("solve", boards, "-o", out, *THREADS)
    return boards, out


@pytest.fixture
def cluster(compiled):
    with Cluster() as started:
        yield started


@pytest.fixture
def server():
    with closing(Redis()) as started:
        yield started


@pytest.fixture
def broker(server):
    with closing(Broker(server.url)) as connected:
        yield connected


@pytest.fixture
def queue(broker):
    return ChunkQueue(broker, "job:1")


@pytest.fixture
def bucket(request, needs, monkeypatch):
    """With it, `s3://levels` is a bucket on loopback. Its parameter may be "seaweedfs"."""
    from support.bucket import Bucket

    is_real = getattr(request, "param", None) == "seaweedfs"
    with closing(Bucket(needs("weed") if is_real else None)) as started:
        for name, value in started.environment.items():
            monkeypatch.setenv(name, value)
        yield started


@pytest.fixture(scope="module")
def browser(needs):
    from playwright.sync_api import sync_playwright

    program = needs("chromium", "chromium-browser", "google-chrome")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program)


@pytest.fixture(scope="session")
def needs():
    """Skip without a program, except where the run has promised to provide them all."""

    def find(*names):
        if found := next(filter(None, map(shutil.which, names)), None):
            return found
        lacks(f"{names[0]} is not installed")
        return None

    lacks = find.lacks = pytest.fail if os.environ.get("SICHUAN_TEST_EVERYTHING") else pytest.skip
    return find


@pytest.fixture(params=[0.3, pytest.param(1, marks=pytest.mark.slow)], ids=["short", "whole"])
def rounds(request):
    """How many of a property test's seeded rounds to run: `range(rounds(100))`."""
    return lambda whole: round(request.param * whole)
