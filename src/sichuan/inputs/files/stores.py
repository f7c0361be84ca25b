"""pyarrow's file system for a URL, through which all input in an object store is read."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import pyarrow as pa

from sichuan.inputs.files.urls import Url
from sichuan.schemas.errors import UsageError, cause_of
from sichuan.schemas.jobs.stores import raise_if_transient

# The options of a URL that pyarrow keeps when it takes a file system apart.
_REBUILT = {
    "region",
    "scheme",
    "endpoint_override",
    "allow_bucket_creation",
    "allow_bucket_deletion",
}


def store_at(url: Url) -> tuple[Any, str]:
    """The file system, and the path in it."""
    from pyarrow import fs

    if url.scheme == "s3" and not url.user and os.environ.get("AWS_PROFILE"):
        with aws_session(url) as session:  # pyarrow would go on without a profile that is mistyped
            session.get_scoped_config()
    try:
        filesystem, path = fs.FileSystem.from_uri(url.with_secrets)
    except (OSError, pa.ArrowException) as error:
        raise_if_transient(error, url)
        raise UsageError(f"{url}: cannot be used ({cause_of(error)}); correct the URL") from None
    if isinstance(filesystem, fs.S3FileSystem) and url.options.keys() <= _REBUILT:
        # Made from a URL, it would try a silent server for minutes. This tries three times.
        _, (settings,) = filesystem.__reduce__()
        filesystem = fs.S3FileSystem(**settings | {"connect_timeout": 5, "request_timeout": 10})
    return filesystem, path


@contextmanager
def aws_session(url: Url) -> Iterator[Any]:
    """botocore's view of the AWS variables and files."""
    import botocore.session
    from botocore.exceptions import BotoCoreError, ClientError

    try:
        yield botocore.session.get_session()
    except (BotoCoreError, ClientError) as error:
        raise UsageError(
            f"{url}: there is no login for it ({cause_of(error)}); "
            "correct AWS_PROFILE or that profile, or sign in again"
        ) from None
