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

from sichuan import logs
from sichuan.cli import cluster, init, jobs, levels, outputs
from sichuan.core.native.runtime import start_lean
from sichuan.schemas.errors import JobError, SichuanError, cause_of, redacted, without_secrets

log = logging.getLogger("sichuan")

_INTERRUPTED = 130


@click.group(
    commands=[
        levels.generate_command,
        jobs.solve_command,
        jobs.produce_command,
        cluster.worker_command,
        jobs.collect_command,
        cluster.status_command,
        cluster.cancel_command,
        init.init_command,
        levels.validate_command,
        levels.explain_command,
        outputs.verify_command,
        outputs.stats_command,
        outputs.report_command,
        outputs.export_command,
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


def main() -> NoReturn:
    start_lean()
    sys.stdout.reconfigure(errors="backslashreplace")  # type: ignore[union-attr]
    logs.start()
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
        _show(error)
        return error.exit_code
    except SichuanError as error:
        first, *others = error.lines
        log.error("error: %s", first)
        for line in others:
            log.error("%s", line)
        return error.exit_code
    except OSError as error:
        log.error("error: %s", without_secrets(_place_of(error)) + cause_of(error))
        return JobError.exit_code
    except (KeyboardInterrupt, click.Abort):
        log.error("interrupted; a job resumes with the same command")
        return _INTERRUPTED


def _show(error: click.ClickException) -> None:
    """Click quotes what it did not expect, and that may be a URL with a password."""

    def redacted_words(text: str) -> str:
        return re.sub(r"\S*[@=]\S+", lambda word: redacted(word[0]), text)

    if logs.current_format() == "json":
        log.error("error: %s", redacted_words(error.format_message()))
        return
    shown = io.StringIO()
    error.show(shown)
    sys.stderr.write(redacted_words(shown.getvalue()))


def _place_of(error: OSError) -> str:
    if error.filename:
        return f"{error.filename}: "
    return "standard output: " if _has_lost_stdout(error) else ""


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
