"""A URL means one server and one login, for input, output and Delta alike."""

import json
import threading
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import PurePosixPath
from types import SimpleNamespace

import pytest

import sichuan
from sichuan.inputs.files.stores import store_at
from sichuan.inputs.files.urls import Url
from sichuan.outputs.store.bucket import BucketPath, Listed
from sichuan.outputs.store.clients import Clients
from sichuan.outputs.store.storage import locate

from support import ANSWERS, EXAMPLES, THREADS, free_port, run, save, write


@contextmanager
def recording_server():
    """It has no object, and notes each request."""
    requests = []

    class Handler(BaseHTTPRequestHandler):
        def do_HEAD(self):
            requests.append(self.path)
            self.send_response(404)
            self.send_header("Content-Length", "0")
            self.end_headers()

        do_GET = do_HEAD

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"127.0.0.1:{server.server_port}", requests
        server.shutdown()


@pytest.mark.parametrize(
    "form",
    [
        "abfs://account@{server}/box/a?enable_tls=0",
        "abfs://account@box/a?enable_tls=false&{authorities}",
        "abfss://box@account.dfs.core.windows.net/a?enable_tls=false&{authorities}",
        "abfs://account.blob.core.windows.net/box/a?enable_tls=false&{authorities}",
    ],
)
@pytest.mark.parametrize("login", ["credential_kind=anonymous", "sv=1&sig=abc"])
def test_azure_is_asked_for_the_same_blob_with_the_same_login(form, login, monkeypatch):
    monkeypatch.setenv("AZURE_STORAGE_ACCOUNT_KEY", "YWJj")
    with recording_server() as (server, requests):
        authorities = f"blob_storage_authority={server}&dfs_storage_authority={server}"
        url = f"{form.format(server=server, authorities=authorities)}&{login}"
        filesystem, path = store_at(Url.parse(url))
        with suppress(OSError):
            filesystem.open_input_file(path)
        assert not locate(url).exists()
    for request in (requests[0], requests[-1]):
        assert request.partition("?")[0] == "/account/box/a"
        assert ("sig=abc" in request) == ("sig" in login)


@pytest.mark.parametrize(
    ("options", "kind"),
    [
        ("credential_kind=cli", "azure_cli"),
        ("client_id=c", "managed_identity"),
        ("tenant_id=t&client_id=c&client_secret=s", "client_secret"),
    ],
)
def test_azures_short_form_and_its_logins_reach_the_output(options, kind):
    settings = Clients(Url.parse(f"abfs://account@box/a?{options}")).usual.config
    assert settings["endpoint"] == "https://account.blob.core.windows.net"
    assert settings["credential_type"] == kind


@pytest.mark.parametrize(
    ("url", "kept"),
    [
        ("s3://key:a/b@c@levels/a%40b?region=x", "s3://levels/a%40b?region=x"),
        ("abfs://me@box/a?sv=1&sig=a%2B&enable_tls=0", "abfs://me@box/a?enable_tls=0"),
        ("abfs://me@box/a?client_id=c&client_secret=s", "abfs://me@box/a?client_id=c"),
    ],
)
def test_a_url_without_its_secrets_has_the_same_server(url, kept):
    assert Url.parse(url).without_secrets == kept


def test_the_urls_server_outranks_that_of_the_environment(bucket, monkeypatch):
    monkeypatch.setenv("AWS_ENDPOINT_URL_S3", f"http://127.0.0.1:{free_port()}")
    bucket.put("in/a.txt", "AA")
    sichuan.solve_files(bucket.url("in"), bucket.url("out"), engine="threads")
    assert bucket.results("out")["answer"].to_pylist() == ["A"]


def test_what_cannot_be_honoured_is_refused_by_name(bucket, monkeypatch):
    def refusal(*ends):
        return run("solve", ends[0], "-o", ends[1], *THREADS, code=2).stderr

    file = write("b.parquet", ["AA"])
    assert "tls_ca_dir_path" in refusal(file, bucket.url("out") + "&tls_ca_dir_path=/etc")
    login = save("login.json", json.dumps({"type": "external_account"}))
    monkeypatch.setenv("GOOGLE_APPLICATION_CREDENTIALS", login)
    google = f"gs://anonymous@levels/out?scheme=http&endpoint_override=127.0.0.1:{free_port()}"
    assert "external_account" in refusal(file, google)
    monkeypatch.setenv("AWS_PROFILE", "typo")
    for ends in ((file, "s3://levels/out"), ("s3://levels/in", "out")):
        assert "(typo) could not be found" in refusal(*ends)


def test_a_store_without_conditional_writes_needs_a_person(bucket):
    bucket.answer = lambda environ: (
        "501 Not Implemented" if "HTTP_IF_NONE_MATCH" in environ else None
    )
    said = run("solve", write("b.parquet", ["AA"]), "-o", "s3://levels/out", *THREADS, code=2)
    assert "lacks conditional writes" in said.stderr


def test_a_write_that_is_stored_and_then_reported_as_failed_is_no_takeover(bucket):
    seen = set()

    def fail_each_write_once(environ):
        is_first = environ["REQUEST_METHOD"] == "PUT" and environ["PATH_INFO"] not in seen
        seen.update([environ["PATH_INFO"]] * is_first)
        return "500 Internal Server Error" if is_first else None

    bucket.answer = fail_each_write_once
    said = run("solve", write("b.parquet", EXAMPLES), "-o", "s3://levels/out", *THREADS).stderr
    assert "took over" not in said
    assert bucket.results("out")["answer"].to_pylist() == ANSWERS


def test_googles_store_replaces_only_the_generation_that_was_listed():
    modes = []
    client = SimpleNamespace(
        head=lambda _: {"size": 3, "e_tag": '"new"', "version": "7"},
        put=lambda *_, mode, **__: modes.append(mode) or {"e_tag": '"next"'},
    )
    path = BucketPath("gs", PurePosixPath("levels/part"), SimpleNamespace(usual=client))
    assert path.put(b"late", Listed(3, "old")) is None
    assert path.put(b"mine", Listed(3, "new")) == Listed(4, "next")
    assert modes == [{"e_tag": '"new"', "version": "7"}]
