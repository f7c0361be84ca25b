"""The Celery application, which `celery -A sichuan.worker worker` finds here by its name."""

import os
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

from celery import signals

from sichuan.broker import roster
from sichuan.broker.connection import Broker, Unavailable
from sichuan.broker.messages import WorkerInfo
from sichuan.broker.tasks import CeleryApp
from sichuan.inputs.chunks.access import ReadAccess, places_in_environment
from sichuan.schemas.errors import SichuanError, UsageError
from sichuan.schemas.options import BROKER_VARIABLE
from sichuan.schemas.release import RELEASE

_ANNOUNCE_SECONDS = 2
_GREEN_POOLS = "gevent", "eventlet"


@contextmanager
def _exit_on_error() -> Iterator[None]:
    try:
        yield
    except SichuanError as error:
        print(f"sichuan: error: {error}", file=sys.stderr)
        sys.exit(error.exit_code)


with _exit_on_error():
    from sichuan.worker.task import ChunkRunner, worker_name  # the core may refuse to load

    if not os.environ.get(BROKER_VARIABLE):
        raise UsageError(f"{BROKER_VARIABLE} is not set; set it to a URL such as redis://localhost")
    broker = Broker(os.environ[BROKER_VARIABLE])
    access = ReadAccess(places_in_environment())
app = CeleryApp(broker)
ChunkRunner(broker, access).register(app)


@signals.worker_init.connect
def _refuse_what_is_unfit(sender: Any, **_: Any) -> None:
    with _exit_on_error():
        for pool in _GREEN_POOLS:
            if pool in str(sender.pool_cls):
                raise UsageError(
                    f"the {pool} pool cannot renew a lease while a board is being solved; "
                    "use --pool prefork, threads or solo"
                )
        with suppress(Unavailable):
            broker.require_support()


@signals.worker_ready.connect
def _join_the_roster(sender: Any, **_: Any) -> None:
    name = worker_name(sender.hostname)
    info = WorkerInfo(name, RELEASE, sender.pool.limit, tuple(access.prefixes))

    def keep_announcing() -> None:
        while True:
            with suppress(Unavailable, SichuanError):
                roster.announce_worker(broker, info)
            time.sleep(_ANNOUNCE_SECONDS)

    threading.Thread(target=keep_announcing, daemon=True).start()
