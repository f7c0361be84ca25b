"""The URL of a place in an object store. It is read here once, and every client is made from it."""

import os
import re
from dataclasses import dataclass, field, replace
from typing import Self
from urllib.parse import parse_qsl, quote, unquote, urlencode

from sichuan.schemas.errors import SECRET_OPTION, UsageError, redacted

# A password runs to the last @ before the host, since Amazon's secrets hold / as they are typed.
_URL = re.compile(
    r"(?P<scheme>\w[\w+]+)://(?:(?P<user>[^/:@?]*)(?::(?P<password>.*?))?@)?"
    r"(?P<host>[^/?@]*)(?P<key>/[^?]*)?(?:\?(?P<query>.*))?",
    re.DOTALL,
)
# The options of an Azure URL that together are a shared access signature.
_SIGNATURE_OPTION = re.compile(r"(s[a-z]{1,4}|rsc[a-z])$")


def is_url(text: str) -> bool:
    return bool(re.match(r"\w[\w+]+://", text))


def without_file_scheme(text: str) -> str:
    """The path of a `file:///` URL. Any other text stays as it is."""
    return unquote(text.removeprefix("file://")) if text.startswith("file:///") else text


@dataclass(frozen=True)
class Url:
    """A URL in its parts. It prints without its login and its options."""

    scheme: str
    user: str = field(repr=False)
    password: str = field(repr=False)
    host: str  # with its port, if it has one
    key: str  # as it is spelled, from its first /
    query: str = field(repr=False)

    @classmethod
    def parse(cls, text: str) -> Self:
        if not (match := _URL.fullmatch(text)):
            raise UsageError(f"{text}: this is no URL; write SCHEME://BUCKET/KEY")
        parts = match.groupdict("")
        if parts["password"] and "@" in parts["key"]:
            problem = "it is not clear at which @ the password ends; write each other @ as %40"
            raise UsageError(f"{redacted(text)}: {problem}")
        return cls(**parts | {name: unquote(parts[name]) for name in ("user", "password")})

    def __str__(self) -> str:
        return f"{self.scheme}://{self.host}{self.key}"

    @property
    def with_secrets(self) -> str:
        """The whole URL as pyarrow parses it, also if its key holds a space or `#`."""
        return self._text(quote(self.key, safe="/%*=", errors="replace"))

    @property
    def without_secrets(self) -> str:
        """The same server and key. The login is then left to the environment."""
        options = {
            name: value
            for name, value in self.options.items()
            if not SECRET_OPTION.fullmatch(name) and not _SIGNATURE_OPTION.match(name)
        }
        user = "" if self.password else self.user  # by itself, it is an account or a container
        query = urlencode(options, safe=":/")
        return replace(self, user=user, password="", query=query)._text(self.key)

    def _text(self, key: str) -> str:
        login = ":".join(quote(part, safe="") for part in (self.user, self.password) if part)
        start = f"{self.scheme}://{login}@" if login else f"{self.scheme}://"
        return start + self.host + key + (f"?{self.query}" if self.query else "")

    def as_spelled(self) -> Self:
        """The URL of the key in which each `%` is itself, and no escape."""
        return replace(self, key=self.key.replace("%", "%25"))

    @property
    def options(self) -> dict[str, str]:
        return dict(parse_qsl(self.query))

    def is_on(self, option: str) -> bool:
        """For an option that is on unless it is turned off."""
        return self.options.get(option, "true").lower() not in ("false", "0")

    @property
    def signature(self) -> str:
        """Azure's shared access signature, if there is one."""
        options = self.query.split("&")
        return "&".join(each for each in options if _SIGNATURE_OPTION.match(each.split("=")[0]))

    @property
    def endpoint(self) -> str | None:
        """The server as pyarrow chooses it. None for Amazon's or Google's own."""
        if self.scheme.startswith("abfs"):
            return self._azure_endpoint()
        server = self.options.get("endpoint_override")
        if self.scheme == "s3" and not server:
            server = os.environ.get("AWS_ENDPOINT_URL_S3") or os.environ.get("AWS_ENDPOINT_URL")
        if server and "://" not in server:
            return f"{self.options.get('scheme', 'https')}://{server}"
        return server or None

    @property
    def account(self) -> str:
        """Azure's storage account."""
        name, _, domain = self.host.partition(".")
        return name if domain in ("blob.core.windows.net", "dfs.core.windows.net") else self.user

    def _azure_endpoint(self) -> str:
        """A host with neither a dot nor a port is a container, as Arrow's `azurefs.h` says."""
        is_a_server = self.account == self.user and bool(re.search("[.:]", self.host))
        is_azures_own = self.host.endswith(".core.windows.net")
        usual = self.host if is_a_server and not is_azures_own else ".blob.core.windows.net"
        authority = self.options.get("blob_storage_authority", usual)
        scheme = "https" if self.is_on("enable_tls") else "http"
        if authority.startswith("."):
            return f"{scheme}://{self.account}{authority}"
        return f"{scheme}://{authority}/{self.account}"
