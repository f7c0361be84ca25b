from contextlib import closing

import psutil
import pytest

from sichuan.broker.connection import Broker
from sichuan.broker.tasks import celery_url
from sichuan.schemas.errors import UsageError

from support import free_port, run, save, wait_until
from support.cluster import Command


@pytest.mark.parametrize(
    ("url", "for_celery"),
    [
        ("redis://host", "redis://host:6379/0"),
        ("redis://me:p%2F@[::1]:1/2", "redis://me:p%2F@[::1]:1/2"),
        ("unix:///run/redis?db=3", "redis+socket:///run/redis?virtual_host=3"),
        ("redis+socket:///run/redis?virtual_host=3", "redis+socket:///run/redis?virtual_host=3"),
        ("rediss://:p%40@host", "rediss://:p%40@host:6379/0?ssl_cert_reqs=required"),
        ("rediss://host?ssl_cert_reqs=CERT_NONE", "rediss://host:6379/0?ssl_cert_reqs=none"),
    ],
)
def test_celery_gets_the_same_server_and_checks_certificates(url, for_celery):
    assert celery_url(Broker(url)) == for_celery


@pytest.mark.parametrize("url", ["host:6379", "amqp://host", "redis://host/zero", "redis://h:port"])
def test_what_is_no_redis_url_is_refused(url):
    with pytest.raises(UsageError, match="is not a Redis URL"):
        Broker(url)


def test_a_sentinel_is_refused_by_name(needs):
    port = free_port()
    with pytest.raises(UsageError, match="is a Sentinel"):
        Broker(f"sentinel://127.0.0.1:{port}")
    settings = save("sentinel.conf", f"bind 127.0.0.1\nport {port}")
    program = [needs("redis-server", "valkey-server")]
    with closing(Command([settings, "--sentinel"], program=program)) as server:
        wait_until(lambda: psutil.Process(server.process.pid).net_connections())
        solve = ["solve", save("a.txt", "AA"), "-o", "out", "--broker", f"redis://127.0.0.1:{port}"]
        assert "is a Sentinel" in run(*solve, code=2).stderr
