"""The errors that reach a user. Each message names the place, the cause and the fix."""

import difflib
import re
from collections.abc import Iterable

SECRET_OPTION = re.compile(r"\w*(?:password|secret|token)\w*|sig", re.IGNORECASE)
# A `Path` makes one slash of a URL's two.
_LOGIN = re.compile(r"""(\w[\w+]:/{1,2})[^\s/:@'"\[]*:\S*@""")
_SECRET_VALUE = re.compile(rf"""([?&;](?:{SECRET_OPTION.pattern})=)[^\s&'"]*""", re.IGNORECASE)


class SichuanError(Exception):
    """The base of every error that sichuan raises. No message holds the secret of a URL."""

    exit_code = 2

    def __init__(self, message: str = "") -> None:
        super().__init__(without_secrets(message))
        self.lines = [str(self)]  # as a terminal shows it


class UsageError(SichuanError):
    """Arguments that are wrong, or that ask for something that cannot be done."""


class NoTruthValue(UsageError, TypeError):
    """A result in the place of a condition, where it would always count as true."""


class InputError(SichuanError):
    """Input that cannot be read."""


class OutputError(SichuanError):
    """An output that belongs to something else."""


class OutputInUse(OutputError):
    """An output that another command is writing."""

    exit_code = 3


class JobError(SichuanError):
    """A job that could not finish. Running it again resumes it."""

    exit_code = 3


class GaveUp(JobError):
    """A job that some boards, or its workers, keep from finishing."""


def cause_of(error: BaseException) -> str:
    """A library's error as one short clause."""
    text = getattr(error, "strerror", None) or str(error) or type(error).__name__
    text = text.partition("\n\nDebug source:")[0]  # obstore repeats itself there
    if code := re.search(r"<Code>(\w+)</Code>", text):
        text = f"{code[1]}: {text.partition('<?xml')[0]}"
    return " ".join(without_secrets(text).split())[:300].rstrip(".: ")


def did_you_mean(typed: str, choices: Iterable[str]) -> str | None:
    """Advice that names the nearest choice, if one is near."""
    close = difflib.get_close_matches(typed, list(choices), 1)
    return f"did you mean {close[0]}?" if close else None


def redacted(url: str) -> str:
    """A URL, however mistyped, without its user, password and query. A path stays as it is."""
    url = re.sub(
        r"[?&;]\s*\w*(password|secret|token)\w*=.*", "", url, flags=re.DOTALL | re.IGNORECASE
    )
    if scheme := re.match(r"\w[\w+]*://", url):
        return scheme[0] + url[scheme.end() :].rpartition("@")[2].partition("?")[0]
    login, _, rest = url.rpartition("@")
    return rest if ":" in login or "//" in login else url


def without_secrets(text: str) -> str:
    """Any text, less the logins and the secret options of the URLs in it."""
    return _SECRET_VALUE.sub(r"\1***", _LOGIN.sub(r"\1", text))
