"""The errors that reach a user. Each message names the place, the cause and the fix."""


class SichuanError(Exception):
    """The base of every error that sichuan raises."""

    exit_code = 2


class UsageError(SichuanError):
    """Arguments that are wrong, or that ask for something that cannot be done."""


class InputError(SichuanError):
    """Input that cannot be read."""


class OutputError(SichuanError):
    """An output that belongs to something else."""


class JobError(SichuanError):
    """A job that could not finish. Running it again resumes it."""

    exit_code = 3


def cause_of(error: BaseException) -> str:
    """A library's error as one short clause."""
    text = getattr(error, "strerror", None) or str(error) or type(error).__name__
    return " ".join(text.split())[:300].rstrip(".")
