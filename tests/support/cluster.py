"""A real Redis and real `sichuan` processes, to start, freeze and kill."""

import os
import shutil
import signal
import subprocess
import tempfile
from contextlib import suppress
from pathlib import Path

import psutil
import redis

from sichuan.broker.server import require_server

from support import SICHUAN, wait_until


class Redis:
    def __init__(self, *options, password=None):
        self._folder, self._options = tempfile.mkdtemp(dir="/tmp"), options
        self._socket, self._password = f"{self._folder}/redis", password
        self.url = f"unix://{f':{password}@' if password else ''}{self._socket}"
        self.client = redis.Redis.from_url(self.url, socket_timeout=5)
        self.start()

    def start(self):
        options = ["--port", "0", "--unixsocket", self._socket, "--save", "", *self._options]
        options += ["--requirepass", self._password] if self._password else []
        self.process = subprocess.Popen([require_server(), *options], stdout=subprocess.DEVNULL)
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

    def __init__(self, arguments, environment=None):
        self.arguments, self._environment = list(map(str, arguments)), environment or {}
        descriptor, name = tempfile.mkstemp(suffix=".log")
        os.close(descriptor)
        self._log = Path(name)
        self.start()

    def start(self):
        with self._log.open("a") as log:
            self.process = subprocess.Popen(
                [*SICHUAN, *self.arguments],
                stdout=log,
                stderr=log,
                env=os.environ | self._environment,
            )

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
        self.redis, self._commands = Redis(*redis_options, password=password), []

    def __enter__(self):
        return self

    def __exit__(self, *_):
        for member in (*self._commands, self.redis):
            member.close()

    def start(self, *arguments, **environment):
        self._commands.append(Command(arguments, {"SICHUAN_BROKER": self.redis.url} | environment))
        return self._commands[-1]

    def worker(self, count=1, **environment):
        return self.start("worker", "--workers", count, **environment)

    def job(self, boards, out, *flags, name="job"):
        producer = self.start("produce", boards, "--job", name, *flags)
        return producer, self.start("collect", "--job", name, "-o", out)

    def keys(self, pattern="sichuan:job:*"):
        return [key.decode() for key in self.redis.client.scan_iter(pattern)]

    def workers_present(self):
        return self.redis.client.zcard("sichuan:workers")


def patched(folder, body):
    """The environment in which workers run `body` before each chunk, with `chunk` in scope."""
    lines = "".join(f"        {line}\n" for line in body.splitlines())
    folder = Path(tempfile.mkdtemp(dir=folder))
    (folder / "sitecustomize.py").write_text(
        "import os, signal, sys, time\n"
        "if 'sichuan.worker.process' in sys.orig_argv:\n"
        "    from sichuan.worker import solving\n"
        "    def solve_chunk(chunk, worker, real=solving.solve_chunk):\n"
        f"{lines}"
        "        return real(chunk, worker)\n"
        "    solving.solve_chunk = solve_chunk\n"
    )
    return {"PYTHONPATH": str(folder)}
