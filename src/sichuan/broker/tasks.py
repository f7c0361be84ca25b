"""Celery: its settings, and sending its one task, `sichuan.solve_chunk(job, first, stop)`."""

from collections.abc import Collection
from contextlib import suppress
from typing import Any
from urllib.parse import quote, urlencode

from celery import Celery
from celery.loaders.base import BaseLoader
from kombu.exceptions import KombuError

from sichuan.broker import keys
from sichuan.broker.connection import SOCKET_SECONDS, Broker
from sichuan.schemas.ranges import Span

TASK = "sichuan.solve_chunk"
NODE = "sichuan"  # Celery calls our own workers NODE@NAME
_SETTINGS = {
    "accept_content": ["json"],
    "task_default_queue": keys.QUEUE,
    "task_ignore_result": True,
    "task_publish_retry": False,
    "broker_connection_retry_on_startup": True,
    "broker_connection_max_retries": None,
    "broker_channel_error_retry": True,  # such as READONLY, after a failover
    "broker_transport_options": {
        "global_keyprefix": keys.PREFIX,
        "socket_timeout": SOCKET_SECONDS,  # without this, a frozen Redis blocks publishing for good
        "socket_connect_timeout": SOCKET_SECONDS / 2,
        "max_retries": 0,
        # The producer sends lost tasks again. An ack that fails while Redis is down would leak a
        # prefetch slot and stall the worker, so no acks are stored at all.
        "ack_emulation": False,
    },
    "worker_prefetch_multiplier": 2,
    "worker_disable_prefetch": True,  # so that no chunk waits behind a long one
    "worker_enable_remote_control": False,  # with it, workers exit when Redis restarts
    "worker_hijack_root_logger": False,
    "worker_redirect_stdouts": False,
}


class _Loader(BaseLoader):  # type: ignore[misc]
    """Reads no CELERY_CONFIG_MODULE."""

    def read_configuration(self, env: str = "") -> None:
        return None


class CeleryApp(Celery):  # type: ignore[misc]
    """Ignores the CELERY_ variables, which outrank settings but are some other program's."""

    def __init__(self, broker: Broker) -> None:
        super().__init__("sichuan", loader=_Loader, set_as_current=False, fixups=[])
        self.backend_cls = "disabled"  # the constructor's `backend` is only a setting
        self._url = celery_url(broker)
        self.conf.update(_SETTINGS, broker_url=self._url)

    def connection_for_read(self, url: str | None = None, **options: Any) -> Any:
        return super().connection_for_read(self._url, **options)

    def connection_for_write(self, url: str | None = None, **options: Any) -> Any:
        return super().connection_for_write(self._url, **options)


def celery_url(broker: Broker) -> str:
    """The address as Celery spells it. Left alone, Celery would not check certificates."""
    address = broker.address
    user, password = (quote(address.get(part) or "", safe="") for part in ("username", "password"))
    login = f"{user}:{password}@" if user or password else ""
    database = address.get("db", 0)
    if "path" in address:
        return f"redis+socket://{login}{address['path']}?virtual_host={database}"
    host = address.get("host", "localhost")
    if ":" in host:
        host = f"[{host}]"
    location = f"{login}{host}:{address.get('port', 6379)}/{database}"
    if not broker.url.startswith("rediss"):
        return f"redis://{location}"
    tls = {name: value for name, value in address.items() if name.startswith("ssl_")}
    return f"rediss://{location}?{urlencode({'ssl_cert_reqs': 'required'} | tls)}"


class TaskSender:
    """Has a connection of its own, since Celery's pools are shared by the whole process."""

    def __init__(self, broker: Broker) -> None:
        self._broker = broker
        self._app = CeleryApp(broker)
        self._connection = self._app.connection_for_write()

    def send(self, job: str, span: Span) -> str:
        """Return the task's id."""
        with self._broker.redis():
            try:
                return self._app.send_task(
                    TASK, [job, *span], connection=self._connection, ignore_result=True
                ).id
            except Exception as error:
                self.close()
                self._connection = self._app.connection_for_write()
                if isinstance(error, KombuError):
                    raise self._broker.explained(error) from None
                raise

    def queued(self, ids: Collection[str]) -> set[str]:
        if not ids:
            return set()
        queue = b"".join(self._broker.call("LRANGE", keys.TASKS, 0, -1)).decode()
        return {task for task in ids if task in queue}

    def close(self) -> None:
        with suppress(Exception):
            self._connection.release()
