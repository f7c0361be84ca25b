"""Telling the faults of an object store that waiting could cure from those that need a person.

pyarrow raises OSError for all of them, and obstore one type for all but a denial. So the rest go by
the status or the code that the store itself gave.
"""

import os
import re

from sichuan.schemas.errors import JobError, cause_of

_EXPIRED = re.compile(r"ExpiredToken|EXPIRED|Request has expired|token has expired", re.IGNORECASE)
_BAD_CERTIFICATE = re.compile(r"curlCode: (51|58|60|77)\b|certificate", re.IGNORECASE)
_PASSING = re.compile(
    r"""(HTTP\ status|status\ code:|Azure\ Error:\ \[\w*\])\ (50[0234]|50[7-9]|5[1-9]\d|408|429)\b
    | SLOW_DOWN | THROTTLING | INTERNAL_FAILURE | REQUEST_TIME | RequestTimeout | UNAVAILABLE
    | NETWORK_CONNECTION | curlCode                          # S3 and Google, through pyarrow
    | Retry\ policy\ exhausted | DEADLINE_EXCEEDED
    | Fail\ to\ get\ a\ new\ connection | Error\ while\ (sending|polling|reading)  # Azure
    | Connection\ was\ closed
    | HTTP\ error: | error\ (decoding|reading)\ (a\ |response\ )?body  # obstore""",
    re.VERBOSE,
)
_REFUSED_HEAD = re.compile(r"HTTP status 400\) during Head|performing HEAD .* status code: 400")


def is_transient(message: str, is_denied: bool = False) -> bool:
    """Whether waiting could cure a library's error. Keys and addresses in it count for nothing."""
    words = re.sub(r"'[^']*'|https?://\S+|(location|path:?) \S+", "", message)
    # The answer to a HEAD has no body to say that a temporary login has expired.
    if _EXPIRED.search(words) or (_REFUSED_HEAD.search(words) and os.getenv("AWS_SESSION_TOKEN")):
        return True
    if is_denied or _BAD_CERTIFICATE.search(words):
        return False
    return bool(_PASSING.search(words))


def out_of_reach(place: object, error: BaseException) -> JobError:
    return JobError(
        f"{place}: the store is out of reach, or the login has expired ({cause_of(error)}); "
        "the same command resumes"
    )


def raise_if_transient(error: BaseException, place: object) -> None:
    """Give a fault that waiting could cure the exit code that says so."""
    is_lasting = isinstance(error, FileNotFoundError | PermissionError)
    if isinstance(error, OSError) and not is_lasting and is_transient(str(error)):
        raise out_of_reach(place, error) from None
