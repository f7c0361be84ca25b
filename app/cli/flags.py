"""The flags that several commands share."""

import logging
import math
from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

from sichuan.config import OPTIONS, is_repeatable, names_in, parser_of
from sichuan.schemas.options import BROKER_VARIABLE, DEFAULT_WAIT, ReadOptions, SolveOptions
from sichuan.schemas.rules import Rules

Decorator = Callable[[Any], Any]
PATH = click.Path(path_type=Path)

RULES = ["rules", *names_in(Rules)]
PLAYOUTS = [name for name in names_in(SolveOptions) if name != "rules"]
READING = [name for name in names_in(ReadOptions) if name != "slot_code"]  # jobs have no layouts
DIFFICULTY = ["min_waves", "max_opening_moves"]


class _Shared(click.Option):
    """An option whose help leaves out its range, which is only there to refuse nonsense."""

    def get_help_extra(self, context: click.Context) -> Any:
        return {}


def shared(*names: str) -> Decorator:
    """Flags that `sichuan.toml` can set too. One that is not given is None."""

    def decorate(command: Any) -> Any:
        for name in reversed(names):
            flag, default, parser = name.replace("_", "-"), OPTIONS[name].default, parser_of(name)
            (_, metavar, words), multiple = OPTIONS[name].metadata["flag"], is_repeatable(name)
            words += " Repeatable." * multiple + (f"  [default: {default}]" if default else "")
            spelling = f"--{flag}/--no-{flag}" if parser is click.BOOL else f"--{flag}"
            typed = {"type": parser, "metavar": metavar, "multiple": multiple, "default": None}
            command = click.option(spelling, cls=_Shared, help=words, **typed)(command)
        return command

    return decorate


def number(flag: str, least: int, most: int | None, help: str, **settings: Any) -> Decorator:
    return click.option(flag, metavar="N", type=click.IntRange(least, most), help=help, **settings)


def ending_in(*endings: str) -> Callable[[str], Path]:
    """A path to write to. The ending keeps a slip of the shell from overwriting a level."""

    def convert(text: str) -> Path:
        if not text.lower().endswith(endings):
            raise ValueError(f"{text} must end in {endings[0]}")
        return Path(text)

    return convert


def broker(required: bool = True) -> Decorator:
    words = "The Redis to use, such as redis://localhost:6379."
    return click.option(
        "--broker",
        metavar="URL",
        envvar=BROKER_VARIABLE,
        show_envvar=True,
        required=required,
        help=words,
    )


def _quieten(_: click.Context, __: click.Parameter, quiet: bool) -> None:
    if quiet:
        logging.getLogger("sichuan").setLevel(logging.WARNING)


inputs = click.argument("inputs", metavar="INPUT...", nargs=-1, required=True)
job = click.option("--job", metavar="NAME", required=True, help="The job's name.")
keep = click.option(
    "--keep",
    metavar="COLUMN",
    multiple=True,
    help="Copy an input column to the output. Repeatable.",
)
output = click.option(
    "-o",
    "--output",
    metavar="OUT",
    type=PATH,
    required=True,
    help="A folder, or NAME.parquet for one file.",
)
overwrite = click.option(
    "--overwrite", is_flag=True, help="Replace another job's results, or finished ones."
)
as_json = click.option("--json", "as_json", is_flag=True, help="Print JSON.")
quiet = click.option(
    "-q",
    "--quiet",
    is_flag=True,
    expose_value=False,
    is_eager=True,
    callback=_quieten,
    help="No progress or notices.",
)
wait = click.option(
    "--wait",
    metavar="SECONDS",
    type=click.FloatRange(min=0),
    default=DEFAULT_WAIT,
    show_default=True,
    callback=lambda _, __, seconds: seconds or math.inf,
    help="Give up after so long without progress; 0 never does.",
)
