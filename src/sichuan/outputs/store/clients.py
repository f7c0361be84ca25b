"""obstore's client for the URL of an output. Unlike pyarrow's, it can write on a condition."""

from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Any
from urllib.parse import unquote, urlsplit

from obstore.store import AzureStore, GCSStore, S3Store

from sichuan.readers.files.stores import endpoint_in, options_in, quoted_url, store_at
from sichuan.schemas.errors import OutputError, redacted

_RETRIES: Any = {"max_retries": 2, "backoff": {"init_backoff": timedelta(seconds=0.2)}}
_TIMEOUTS = {"connect_timeout": "5s", "read_timeout": "15s", "timeout": "10m"}
_LOGIN_LIFETIME = timedelta(minutes=8)  # by when obstore asks botocore for the login again


def client_at(url: str) -> tuple[Any, str]:
    """The client of a URL's bucket, and the path. The URL means what it does to pyarrow."""
    parts = urlsplit(quoted_url(url))
    if parts.scheme not in _CLIENTS:
        raise OutputError(
            f"{redacted(url)}: an output cannot be kept there; name a folder, or a URL that "
            "starts with s3://, gs:// or abfs://"
        )
    filesystem, path = store_at(url)
    options = options_in(url)
    http: dict[str, Any] = _TIMEOUTS | {"allow_http": True}
    if options.get("tls_verify_certificates", "true").lower() in ("false", "0"):
        http["allow_invalid_certificates"] = True
    if "tls_ca_file_path" in options:
        http["root_certificate"] = Path(options["tls_ca_file_path"]).read_bytes()
    store_class, settings = _CLIENTS[parts.scheme](parts, options, filesystem)
    bucket = path.partition("/")[0]
    return store_class(bucket, client_options=http, retry_config=_RETRIES, **settings), path


def _s3(parts: Any, options: dict[str, str], filesystem: Any) -> tuple[type, dict[str, Any]]:
    settings: dict[str, Any] = {"region": filesystem.region, "disable_bulk_delete": True}
    if endpoint := endpoint_in(parts.geturl()):
        settings["endpoint"] = endpoint
    if parts.username:
        login = {
            "access_key_id": unquote(parts.username),
            "secret_access_key": unquote(parts.password or ""),
        }
        return S3Store, settings | {"credential_provider": lambda: login | {"expires_at": None}}
    import botocore.session  # obstore alone would not look at profiles, or at a single sign-on

    if not (credentials := botocore.session.get_session().get_credentials()):
        return S3Store, settings | {"skip_signature": True}

    def current_login() -> dict[str, Any]:
        key, secret, token, *_ = credentials.get_frozen_credentials()
        expiry = datetime.now(UTC) + _LOGIN_LIFETIME
        return {
            "access_key_id": key,
            "secret_access_key": secret,
            "token": token,
            "expires_at": expiry,
        }

    return S3Store, settings | {"credential_provider": current_login}


def _gcs(parts: Any, options: dict[str, str], _: Any) -> tuple[type, dict[str, Any]]:
    settings: dict[str, Any] = {"skip_signature": parts.username == "anonymous"}
    if endpoint := endpoint_in(parts.geturl()):
        settings["base_url"] = endpoint
    return GCSStore, settings


def _azure(parts: Any, options: dict[str, str], _: Any) -> tuple[type, dict[str, Any]]:
    """Its URLs are `container@account.dfs.core.windows.net`, or `account@host:port/container`."""
    if parts.hostname.endswith(".core.windows.net"):
        settings: dict[str, Any] = {"account_name": parts.hostname.partition(".")[0]}
    else:
        scheme = "http" if options.get("enable_tls") == "false" else "https"
        host = parts.netloc.rpartition("@")[2]
        settings = {
            "account_name": parts.username,
            "endpoint": f"{scheme}://{host}/{parts.username}",
        }
    if "sig" in options:
        settings["sas_key"] = parts.query
    return AzureStore, settings | {"skip_signature": options.get("credential_kind") == "anonymous"}


_CLIENTS = {"s3": _s3, "gs": _gcs, "gcs": _gcs, "abfs": _azure, "abfss": _azure}
