"""The Celery side: its settings, and the one task.

A task is a *ticket* that says "solve the next chunk". It names no chunk, so a ticket that is
lost, doubled or prefetched behind a slow one costs nothing, and a missing one is simply added.
"""

from typing import Any

from celery import Celery
from kombu.exceptions import KombuError

from sichuan.broker import keys
from sichuan.broker.connection import SOCKET_SECONDS, Broker, let_celery_keys_expire

TASK = "sichuan.solve_next_chunk"


def celery_app(broker: Broker) -> Any:
    app = Celery("sichuan", set_as_current=False, fixups=[])
    app.conf.update(
        # These two outrank a CELERY_BROKER_URL that is meant for some other program.
        broker_read_url=broker.celery_url,
        broker_write_url=broker.celery_url,
        accept_content=["json"],
        task_default_queue=keys.TICKETS,
        task_ignore_result=True,
        task_publish_retry=False,
        broker_connection_retry_on_startup=True,
        broker_connection_max_retries=None,
        broker_transport_options={
            # Without this, a frozen Redis blocks publishing for good.
            "socket_timeout": SOCKET_SECONDS,
            "socket_connect_timeout": SOCKET_SECONDS / 2,
            "max_retries": 0,
            # Leases bring back lost work. An ack that fails while Redis is down would leak a
            # prefetch slot and stall the worker, so no acks are stored at all.
            "ack_emulation": False,
        },
        worker_prefetch_multiplier=2,
        # With remote control on, workers exit when Redis restarts.
        worker_enable_remote_control=False,
        worker_hijack_root_logger=False,
        worker_redirect_stdouts=False,
    )
    return app


class Tickets:
    def __init__(self, broker: Broker) -> None:
        self._broker, self._app = broker, celery_app(broker)

    def add(self, count: int) -> None:
        with self._broker.redis() as client:
            try:
                for _ in range(count):
                    self._app.send_task(TASK, ignore_result=True)
            except KombuError as error:
                raise self._broker.unavailable(error) from None
            let_celery_keys_expire(client.pipeline()).execute()

    def close(self) -> None:
        self._app.producer_pool.force_close_all(close_pool=False)
        self._app.pool.force_close_all(close_pool=False)
        self._app.close()
