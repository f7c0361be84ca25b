"""What the stores say, as each of them words it."""

import datetime
import os
import ssl
import sys
import threading
from contextlib import closing
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import psutil
import pyarrow as pa
import pytest
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec
from deltalake import DeltaTable, write_deltalake

import sichuan
from sichuan.inputs.chunks.access import ReadAccess
from sichuan.inputs.files.stores import store_at
from sichuan.inputs.files.urls import Url
from sichuan.packs.pack import read_pack
from sichuan.schemas.options import Profile

from support import THREADS, free_port, results, run, wait_until, write
from support.cluster import Command


def self_signed():
    key, now = ec.generate_private_key(ec.SECP256R1()), datetime.datetime.now(datetime.UTC)
    name = x509.Name([x509.NameAttribute(x509.NameOID.COMMON_NAME, "nobody")])
    builder = x509.CertificateBuilder(
        name, name, key.public_key(), 1, now, now + datetime.timedelta(1)
    )
    pem, plain = serialization.Encoding.PEM, serialization.NoEncryption()
    Path("server.pem").write_bytes(
        key.private_bytes(pem, serialization.PrivateFormat.PKCS8, plain)
        + builder.sign(key, hashes.SHA256()).public_bytes(pem)
    )
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain("server.pem")
    return context


@pytest.fixture
def untrusted():
    """The options of a URL for a server whose certificate nobody has signed. It has one object."""

    class Handler(BaseHTTPRequestHandler):
        def do_HEAD(self):
            self.send_response(200)
            self.send_header("Content-Length", "7")
            self.end_headers()

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.socket = self_signed().wrap_socket(server.socket, server_side=True)
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"region=us-east-1&endpoint_override=127.0.0.1:{server.server_port}"
        server.shutdown()


def test_a_bad_certificate_needs_a_person(untrusted):
    url = f"s3://key:secret@levels/a?{untrusted}"
    for arguments in ([url, "-o", "out"], [write("b.parquet", ["AA"]), "-o", url]):
        assert "certificate" in run("solve", *arguments, *THREADS, code=2).stderr.lower()


def test_the_options_of_a_url_reach_the_workers(untrusted):
    url = f"s3://key:secret@levels/in?{untrusted}&tls_verify_certificates=false"
    with ReadAccess([url]).file("s3://levels/in/a.parquet").open() as file:
        assert file.size() == 7


@pytest.mark.slow
@pytest.mark.parametrize("role", ["input", "output"])
def test_an_outage_of_azure_may_pass(role):
    url = f"abfs://account@127.0.0.1:{free_port()}/levels/a?enable_tls=false&credential_kind=anonymous"
    ends = [url, "-o", "out"] if role == "input" else [write("b.parquet", ["AA"]), "-o", url]
    assert "out of reach" in run("solve", *ends, *THREADS, code=3).stderr


@pytest.fixture
def port_of_gcs():
    start = ["start", "--host", "127.0.0.1", "--port", port := free_port(), "--in-memory"]
    program = [sys.executable, "-m", "gcp_storage_emulator"]
    with closing(Command([*start, "--default-bucket", "levels"], program=program)) as server:
        wait_until(lambda: psutil.Process(server.process.pid).net_connections())
        yield port


def test_a_changed_file_in_googles_store_is_noticed(port_of_gcs):
    url = (
        f"gs://anonymous@levels/in/a.parquet?scheme=http&endpoint_override=127.0.0.1:{port_of_gcs}"
    )
    for board in ("AA", "BB"):
        filesystem, path = store_at(Url.parse(url))
        with filesystem.open_output_stream(path) as file:
            file.write(write("a.parquet", [board]).read_bytes())
        sichuan.solve_files(url, "out", engine="threads", sync=True)
        assert results("out")["answer"].to_pylist() == [board[0]]


def test_a_delta_table_may_be_in_googles_store(port_of_gcs):
    url = f"gs://anonymous@levels/lake?scheme=http&endpoint_override=127.0.0.1:{port_of_gcs}"
    write_deltalake("lake", pa.table({"id": [1, 2], "board": ["AA", "BB"]}))
    DeltaTable("lake").delete("id = 1")
    filesystem, _ = store_at(Url.parse(url))
    for path in filter(Path.is_file, Path("lake").rglob("*")):
        with filesystem.open_output_stream(f"levels/{path}") as file:
            file.write(path.read_bytes())
    sichuan.solve_files(url, "out", engine="threads")
    assert results("out")["answer"].to_pylist() == ["B"]


def test_two_readers_of_a_fetched_file_keep_their_own_places(bucket, monkeypatch):
    """On macOS, opening /dev/fd/N duplicates the descriptor."""
    monkeypatch.setattr(pa, "OSFile", lambda path: open(os.dup(int(path.split("/")[-1])), "rb"))  # noqa: SIM115
    bucket.put("grids.csv", "A,A\nB,B\n\n" * 8000)
    assert len(read_pack(["s3://levels/grids.csv"], lambda _: Profile()).levels) == 8000
