"""The command line. Commands import what they need when they run, so that `--help` is instant."""

import gc
import io
import logging
import os
import re
import signal
import sys
import traceback
from typing import NoReturn

import click

from sichuan.cli import cluster, jobs, levels, outputs
from sichuan.core.native.runtime import start_lean
from sichuan.report.words import printable
from sichuan.schemas.errors import JobError, SichuanError, cause_of, redacted

log = logging.getLogger("sichuan")

_INTERRUPTED = 130


@click.group(
    commands=[
        levels.generate,
        jobs.solve,
        jobs.produce,
        cluster.worker,
        jobs.collect,
        cluster.status,
        cluster.cancel,
        levels.validate,
        levels.explain,
        outputs.verify,
        outputs.stats,
        outputs.report,
        outputs.export,
    ],
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
@click.version_option(package_name="sichuan")
def sichuan() -> None:
    """Solve and check tile-connect puzzles (Sichuan, Shisen-Sho, Onet) in bulk.

    \b
    Example:
      sichuan generate boards.parquet --count 100000 --solvable 0.6
      sichuan solve boards.parquet -o out
    """


class _Messages(logging.Handler):
    """Prints each message as one line on standard error."""

    def emit(self, record: logging.LogRecord) -> None:
        print(printable(self.format(record)), file=sys.stderr, flush=True)


def main() -> NoReturn:
    start_lean()
    sys.stdout.reconfigure(errors="backslashreplace")  # type: ignore[union-attr]
    log.addHandler(handler := _Messages())
    handler.setFormatter(logging.Formatter("sichuan: %(message)s"))
    log.setLevel(logging.INFO)
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, signal.default_int_handler)
    code = _run()
    gc.freeze()  # collecting Numba's objects on the way out would take a fifth of a second
    sys.exit(code)


def _run() -> int:
    try:
        code = sichuan.main(prog_name="sichuan", standalone_mode=False) or 0
        sys.stdout.flush()
        return code
    except click.ClickException as error:
        error.show(shown := io.StringIO())
        sys.stderr.write(re.sub(r"\S*[@=]\S+", lambda word: redacted(word[0]), shown.getvalue()))
        return error.exit_code
    except SichuanError as error:
        log.error("error: %s", error)
        return error.exit_code
    except OSError as error:
        place = error.filename or ("standard output" if _has_lost_stdout(error) else None)
        log.error("error: %s%s", f"{place}: " if place else "", cause_of(error))
        return JobError.exit_code
    except (KeyboardInterrupt, click.Abort):
        log.error("interrupted; a job resumes with the same command")
        return _INTERRUPTED


def _has_lost_stdout(error: OSError) -> bool:
    """If it has, it is closed, or Python would fail at it again on exit."""
    frames = traceback.walk_tb(error.__traceback__)
    is_lost = any(frame.f_code is click.echo.__code__ for frame, _ in frames)
    try:
        sys.stdout.flush()
    except OSError:
        is_lost = True
    if is_lost:
        os.dup2(os.open(os.devnull, os.O_WRONLY), 1)
    return is_lost
