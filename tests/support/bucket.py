"""A bucket on loopback, behind a link that can be cut."""

import json
import re
import subprocess
import tempfile
from contextlib import ExitStack, suppress
from pathlib import Path
from urllib.parse import parse_qsl

import boto3
import pyarrow as pa
import pyarrow.parquet as pq
from botocore.config import Config
from botocore.exceptions import BotoCoreError, ClientError
from moto.s3.models import s3_backends
from moto.server import ThreadedMotoServer

from support import free_port, wait_until
from support.cluster import Link


class Bucket:
    """Served by moto, or by SeaweedFS if its program `weed` is given."""

    def __init__(self, weed=None):
        self._held, self.requests = ExitStack(), []
        self.allowed = ""  # the keys that moto serves, as a pattern for how they start
        self.answer = lambda _: None  # a status for moto to give a request, in the place of its own
        self.socket = self._start_seaweed(weed) if weed else self._start_moto()
        self.link = Link(self)
        self._held.callback(self.link.close)
        self.environment = {
            "AWS_ENDPOINT_URL": f"http://127.0.0.1:{self.link.port}",
            "AWS_ACCESS_KEY_ID": "key",
            "AWS_SECRET_ACCESS_KEY": "hunter2",
            "AWS_REGION": "us-east-1",
        }
        self.s3 = boto3.client(
            "s3",
            "us-east-1",
            endpoint_url="http://{}:{}".format(*self.socket),
            aws_access_key_id="key",
            aws_secret_access_key="hunter2",
            config=Config(
                retries={"max_attempts": 0}, request_checksum_calculation="when_required"
            ),
        )
        self._held.callback(self.s3.close)
        wait_until(self._create)

    def _start_moto(self):
        server = ThreadedMotoServer("127.0.0.1", 0, verbose=False)
        server.start()
        application = server._server.app

        def counted(environ, respond):
            self.requests.append(f"{environ['REQUEST_METHOD']} {environ['PATH_INFO']}")
            key = environ["PATH_INFO"].removeprefix("/levels").lstrip("/")
            prefix = dict(parse_qsl(environ["QUERY_STRING"])).get("prefix", "")
            if not re.match(self.allowed, key or prefix):
                respond("403 Forbidden", [("Content-Length", "0")])
                return [b""]
            if status := self.answer(environ):
                if status.startswith("500"):  # which may come after the work is done
                    list(application(environ, lambda *_: None))
                respond(status, [("Content-Length", "0")])
                return [b""]
            return application(environ, respond)

        server._server.app = counted
        self._held.callback(server.stop)
        self._held.callback(s3_backends.reset)
        return server.get_host_and_port()

    def _start_seaweed(self, weed):
        folder, port = self._held.enter_context(tempfile.TemporaryDirectory()), free_port()
        login = [{"accessKey": "key", "secretKey": "hunter2"}]
        user = {"name": "user", "credentials": login, "actions": ["Admin", "Read", "Write", "List"]}
        Path(folder, "s3.json").write_text(json.dumps({"identities": [user]}))
        ports = ("master.port", "volume.port", "filer.port")
        ports += (*(f"{name}.grpc" for name in (*ports, "s3.port")),)
        command = [weed, "server", "-s3", "-ip=127.0.0.1", "-ip.bind=127.0.0.1", "-dir=."]
        command += [f"-s3.port={port}", "-s3.config=s3.json", "-s3.port.iceberg=0"]
        command += ["-master.telemetry=false", "-master.volumeSizeLimitMB=64", "-volume.max=64"]
        command += [f"-{name}={free_port()}" for name in ports]
        quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
        process = self._held.enter_context(subprocess.Popen(command, cwd=folder, **quiet))
        self._held.callback(process.kill)
        return "127.0.0.1", port

    def _create(self):
        with suppress(BotoCoreError, ClientError):
            return self.s3.create_bucket(Bucket="levels")
        return None

    def put(self, key, body):
        self.s3.put_object(Bucket="levels", Key=key, Body=body)

    def get(self, key):
        return self.s3.get_object(Bucket="levels", Key=key)["Body"].read()

    def names(self, prefix):
        pages = self.s3.get_paginator("list_objects_v2").paginate(Bucket="levels", Prefix=prefix)
        return [found["Key"] for page in pages for found in page.get("Contents", ())]

    def results(self, out):
        """The rows that a reader of the parts sees, or None."""
        names = [n for n in self.names(f"{out}/results.parquet/") if n.endswith(".parquet")]
        tables = [pq.read_table(pa.BufferReader(self.get(name))) for name in names]
        return pa.concat_tables(tables) if tables else None

    def url(self, key, login="key:hunter2"):
        options = f"scheme=http&region=us-east-1&endpoint_override=127.0.0.1:{self.link.port}"
        return f"s3://{login}@levels/{key}?{options}"

    def close(self):
        self._held.close()
