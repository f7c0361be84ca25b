"""obstore's client for the URL of an output. Unlike pyarrow's, it can write on a condition."""

import os
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Any

from obstore.exceptions import BaseError
from obstore.store import AzureStore, GCSStore, S3Store

from sichuan.inputs.files.stores import aws_session, store_at
from sichuan.inputs.files.urls import Url
from sichuan.schemas.errors import OutputError, cause_of

Settings = dict[str, Any]

_RETRIES: Any = {"max_retries": 2, "backoff": {"init_backoff": timedelta(seconds=0.2)}}
_TIMEOUTS = {"connect_timeout": "5s", "read_timeout": "15s", "timeout": "10m"}
_LOGIN_LIFETIME = timedelta(minutes=8)  # by when obstore asks botocore for the login again
_AZURE_LOGINS: dict[str, Settings] = {  # by pyarrow's `credential_kind`
    "anonymous": {"skip_signature": True},
    "cli": {"credential_type": "azure_cli", "use_azure_cli": True},
    "environment": {"credential_type": "client_secret"},
    "workload_identity": {"credential_type": "workload_identity"},
}


class Clients:
    """The clients of one bucket, on the server and with the login that pyarrow would use."""

    def __init__(self, url: Url) -> None:
        if url.scheme not in _STORES:
            raise OutputError(
                f"{url}: an output cannot be kept there; name a folder, or a URL that "
                "starts with s3://, gs:// or abfs://"
            )
        filesystem, self.path = store_at(url)
        self._class, settings_for = _STORES[url.scheme]
        try:
            self._http = _http_settings(url)
            self._settings = settings_for(url, filesystem)
            self.usual = self.with_headers({})
        except (OSError, ValueError, BaseError) as error:
            raise OutputError(
                f"{url}: an output cannot use this address or login ({cause_of(error)}); "
                "correct it, or use another kind of login"
            ) from None

    def with_headers(self, headers: dict[str, str]) -> Any:
        bucket = self.path.partition("/")[0]
        http = self._http | {"default_headers": headers}
        return self._class(bucket, client_options=http, retry_config=_RETRIES, **self._settings)


def _http_settings(url: Url) -> Settings:
    if "tls_ca_dir_path" in url.options:
        raise OutputError(f"{url}: an output cannot take tls_ca_dir_path; use tls_ca_file_path")
    settings: Settings = _TIMEOUTS | {"allow_http": True}
    settings["allow_invalid_certificates"] = not url.is_on("tls_verify_certificates")
    if authority := url.options.get("tls_ca_file_path"):
        settings["root_certificate"] = Path(authority).read_bytes()
    return settings


def _s3(url: Url, filesystem: Any) -> Settings:
    settings: Settings = {"region": filesystem.region, "disable_bulk_delete": True}
    if url.endpoint:
        settings["aws_endpoint_url_s3"] = url.endpoint  # which outranks obstore's `endpoint`
    elif os.environ.get("AWS_ENDPOINT"):
        raise OutputError(f"{url}: input would not heed AWS_ENDPOINT; call it AWS_ENDPOINT_URL")
    return settings | _s3_login(url)


def _s3_login(url: Url) -> Settings:
    if url.user:
        login = {"access_key_id": url.user, "secret_access_key": url.password, "expires_at": None}
        return {"credential_provider": lambda: login}
    with aws_session(url) as session:  # obstore alone knows no profile, and no single sign-on
        if not (credentials := session.get_credentials()):
            return {"skip_signature": True}
        credentials.get_frozen_credentials()

    def current_login() -> dict[str, Any]:
        key, secret, token, *_ = credentials.get_frozen_credentials()
        expiry = datetime.now(UTC) + _LOGIN_LIFETIME
        return {
            "access_key_id": key,
            "secret_access_key": secret,
            "token": token,
            "expires_at": expiry,
        }

    return {"credential_provider": current_login}


def _gcs(url: Url, _: Any) -> Settings:
    server = {"base_url": url.endpoint} if url.endpoint else {}
    return {"skip_signature": url.user == "anonymous", **server}


def _azure(url: Url, _: Any) -> Settings:
    return {"account_name": url.account, "endpoint": url.endpoint, **_azure_login(url)}


def _azure_login(url: Url) -> Settings:
    """Its type is named, or a key in the environment would outrank what the URL says."""
    options = url.options
    if url.signature:
        return {"credential_type": "sas_token", "sas_key": url.signature}
    if "client_secret" in options:
        principal = {name: options[name] for name in ("tenant_id", "client_id", "client_secret")}
        return {"credential_type": "client_secret", **principal}
    if "client_id" in options:
        return {"credential_type": "managed_identity", "client_id": options["client_id"]}
    return _AZURE_LOGINS.get(options.get("credential_kind", ""), {})


_STORES = {
    "s3": (S3Store, _s3),
    **dict.fromkeys(["gs", "gcs"], (GCSStore, _gcs)),
    **dict.fromkeys(["abfs", "abfss"], (AzureStore, _azure)),
}
