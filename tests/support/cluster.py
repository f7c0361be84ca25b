"""A real Redis and real `sichuan` processes, to start, freeze and kill."""

import json
import os
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
import textwrap
import threading
import time
from contextlib import suppress
from pathlib import Path

import psutil
import redis

from sichuan.broker.server import require_server

from support import SICHUAN, run, wait_until
from support.forked import Forked


class Redis:
    def __init__(self, *options, password=None):
        self._folder, self._options = tempfile.mkdtemp(dir="/tmp"), options
        self.socket, self._password = f"{self._folder}/redis", password
        self.url = f"unix://{f':{password}@' if password else ''}{self.socket}"
        self.client = redis.Redis.from_url(self.url, socket_timeout=5)
        self.start()

    def start(self):
        options = ["--port", "0", "--unixsocket", self.socket, "--save", "", *self._options]
        options += ["--requirepass", self._password] if self._password else []
        self.process = subprocess.Popen(
            [require_server(), *options], stdout=subprocess.DEVNULL, cwd=self._folder
        )
        wait_until(self._answers)

    def _answers(self):
        with suppress(redis.RedisError):
            return self.client.ping()
        return False

    def kill(self):
        self.process.kill()
        self.process.wait()

    def restart(self):
        self.kill()
        self.start()

    def close(self):
        self.client.close()
        self.kill()
        shutil.rmtree(self._folder)


class Command:
    """A `sichuan` command in the background, with its output in a file."""

    def __init__(self, arguments, environment=None, program=SICHUAN):
        self._program = program
        self.arguments, self._environment = list(map(str, arguments)), environment or {}
        descriptor, name = tempfile.mkstemp(suffix=".log")
        os.close(descriptor)
        self._log = Path(name)
        self.start()

    def start(self):
        """Only a new interpreter would heed a variable such as PYTHONPATH."""
        environment = os.environ | self._environment
        if self._program == SICHUAN and self._environment.keys() <= {"SICHUAN_BROKER"}:
            self.process = Forked(self.arguments, [self._log] * 2, environment)
            return
        with self._log.open("a") as log:
            command = [*self._program, *self.arguments]
            self.process = subprocess.Popen(command, stdout=log, stderr=log, env=environment)

    @property
    def said(self):
        return self._log.read_text()

    def says(self, words):
        wait_until(lambda: self.process.poll() is not None or words in self.said)
        assert words in self.said

    def children(self):
        with suppress(psutil.Error):
            return psutil.Process(self.process.pid).children(recursive=True)
        return []

    def signal_all(self, number):
        for process in [*self.children(), self.process]:
            with suppress(psutil.Error):
                process.send_signal(number)

    def kill(self):
        if self.process.poll() is None:
            self.signal_all(signal.SIGKILL)
        self.process.wait()

    def ends(self, code=0, seconds=150):
        wait_until(lambda: self.process.poll() is not None, seconds)
        assert "Traceback" not in self.said, self.said
        assert self.process.returncode == code, self.said
        return self.said

    def close(self):
        self.kill()
        self._log.unlink()


class Cluster:
    def __init__(self, *redis_options, password=None):
        self.redis, self._members = Redis(*redis_options, password=password), []

    def __enter__(self):
        return self

    def __exit__(self, *_):
        for member in (*self._members, self.redis):
            member.close()

    def start(self, *arguments, program=SICHUAN, **environment):
        environment = {"SICHUAN_BROKER": self.redis.url} | environment
        self._members.append(Command(arguments, environment, program))
        return self._members[-1]

    def worker(self, count=1, *flags, **environment):
        return self.start("worker", "--workers", count, *flags, **environment)

    def celery(self, *arguments, **environment):
        program = [sys.executable, "-P", "-m", "celery", "-A", "sichuan.worker"]
        return self.start(*arguments, program=program, C_FORCE_ROOT="1", **environment)

    def other_redis(self, *options):
        self._members.append(Redis(*options))
        return self._members[-1]

    def link(self, server=None, bytes_per_second=None):
        self._members.append(Link(server or self.redis, bytes_per_second))
        return self._members[-1]

    def status(self):
        return json.loads(run("status", "--json", "--broker", self.redis.url).stdout)

    def bytes_received(self):
        return self.redis.client.info("stats")["total_net_input_bytes"]

    def job(self, boards, out, *flags, name="job"):
        producer = self.start("produce", boards, "--job", name, *flags)
        return producer, self.start("collect", "--job", name, "-o", out)

    def keys(self, pattern="sichuan:job:*"):
        return [key.decode() for key in self.redis.client.scan_iter(pattern)]

    def workers_present(self):
        return self.redis.client.zcard("sichuan:workers")


class Link:
    """A relay on loopback to a `server`. It can be slow, be down, or be led elsewhere."""

    def __init__(self, server, bytes_per_second=None):
        self.server, self._rate, self.answers = server, bytes_per_second, 0  # those in HTTP
        self._listener, self._sockets = socket.create_server(("127.0.0.1", 0)), []
        self.port = self._listener.getsockname()[1]
        self.url = f"redis://127.0.0.1:{self.port}"
        threading.Thread(target=self._accept, daemon=True).start()

    def _accept(self):
        with suppress(OSError):
            while True:
                near, address = self._listener.accept()[0], self.server and self.server.socket
                if not address:
                    near.close()
                    continue
                far = socket.socket(socket.AF_UNIX if isinstance(address, str) else socket.AF_INET)
                self._sockets += [near, far]
                with suppress(OSError):  # it may have been cut already
                    near.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
                    far.connect(address)
                for way in ((near, far, self._rate), (far, near, None)):
                    threading.Thread(target=self._pump, args=way, daemon=True).start()

    def _pump(self, source, sink, rate):
        with suppress(OSError):
            while data := source.recv(1 << 14):
                time.sleep(len(data) / rate if rate else 0)
                sink.sendall(data)
                self.answers += data.startswith(b"HTTP/1.1 ")
        with sink, suppress(OSError):
            sink.shutdown(socket.SHUT_RDWR)

    def cut(self):
        """Break every connection, and take no more until there is a `server` again."""
        self.server, broken, self._sockets = None, self._sockets, []
        for own in broken:
            with own, suppress(OSError):
                own.shutdown(socket.SHUT_RDWR)

    def close(self):
        self._sockets.append(self._listener)
        self.cut()


def on_start(code):
    """The environment in which each worker process first runs `code`."""
    folder = Path(tempfile.mkdtemp(dir=Path.cwd()))
    (folder / "sitecustomize.py").write_text(
        "import os, signal, sys, time\n"
        f"if 'sichuan.worker.process' in sys.orig_argv:\n{textwrap.indent(code, '    ')}\n"
    )
    return {"PYTHONPATH": os.pathsep.join([str(folder), os.environ["PYTHONPATH"]])}


def patched(body):
    """The environment in which workers run `body` before they solve `rows` of a chunk."""
    return on_start(
        "from sichuan.worker import solving\n"
        "def hook(batch, schema, worker, limit, condemned, real=solving._solve_batch):\n"
        "    rows = range(*batch.span)\n"
        f"{textwrap.indent(body, '    ')}\n"
        "    return real(batch, schema, worker, limit, condemned)\n"
        "solving._solve_batch = hook"
    )
