"""The Celery application, which `celery -A sichuan.worker worker` finds here by its name."""

import os
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

from celery import signals

from sichuan.broker import keys, roster
from sichuan.broker.connection import Broker, Unavailable
from sichuan.broker.messages import WorkerInfo
from sichuan.broker.tasks import CeleryApp
from sichuan.readers.files.access import ReadAccess
from sichuan.results.parts import RELEASE
from sichuan.schemas.errors import SichuanError, UsageError
from sichuan.schemas.options import BROKER_VARIABLE, READ_FROM_VARIABLE
from sichuan.worker.task import ChunkRunner


@contextmanager
def _exit_on_error() -> Iterator[None]:
    try:
        yield
    except SichuanError as error:
        print(f"sichuan: error: {error}", file=sys.stderr)
        sys.exit(error.exit_code)


with _exit_on_error():
    if not os.environ.get(BROKER_VARIABLE):
        raise UsageError(f"{BROKER_VARIABLE} is not set; set it to a URL such as redis://localhost")
    broker = Broker(os.environ[BROKER_VARIABLE])
    access = ReadAccess(list(filter(None, os.environ.get(READ_FROM_VARIABLE, "").splitlines())))
app = CeleryApp(broker)
ChunkRunner(broker, access).register(app)


@signals.worker_init.connect
def _refuse_unfit_redis(**_: Any) -> None:
    with _exit_on_error(), suppress(Unavailable):
        broker.require_support()


@signals.worker_ready.connect
def _join_the_roster(sender: Any, **_: Any) -> None:
    name, slots = sender.hostname.removeprefix("sichuan@"), sender.pool.limit
    info = WorkerInfo(name, RELEASE, slots, tuple(access.prefixes))

    def keep_announcing() -> None:
        while True:
            with suppress(Unavailable, SichuanError):
                roster.announce(broker, keys.WORKERS, name, keys.LEASE_SECONDS, info)
            time.sleep(1)

    threading.Thread(target=keep_announcing, daemon=True).start()
