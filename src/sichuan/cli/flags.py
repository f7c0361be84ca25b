"""The flags that several commands share."""

import logging
import math
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import click

from sichuan.options import Options, is_repeatable, parser_of
from sichuan.schemas.options import BROKER_VARIABLE, DEFAULT_WAIT

if TYPE_CHECKING:
    from sichuan.results.storage import Location

Decorator = Callable[[Any], Any]


def location(text: str) -> "Location":
    """A path, or the URL of a place in a bucket."""
    from sichuan.results.storage import locate

    return locate(text)


class _Shared(click.Option):
    """An option whose help leaves out its range, which is only there to refuse nonsense."""

    def get_help_extra(self, context: click.Context) -> Any:
        return {}


def shared(options: Options) -> Decorator:
    """Flags that files and Python can set too. One that is not given is None."""

    def decorate(command: Any) -> Any:
        for name, option in reversed(options.items()):
            flag, default, parser = name.replace("_", "-"), option.default, parser_of(option)
            (_, metavar, words), multiple = option.metadata["flag"], is_repeatable(option)
            words += " Repeatable." * multiple + (f"  [default: {default}]" if default else "")
            spelling = f"--{flag}/--no-{flag}" if parser is click.BOOL else f"--{flag}"
            typed = {"type": parser, "metavar": metavar, "multiple": multiple, "default": None}
            command = click.option(spelling, cls=_Shared, help=words, **typed)(command)
        return command

    return decorate


def number(flag: str, least: int, most: int | None, help: str, **settings: Any) -> Decorator:
    return click.option(flag, metavar="N", type=click.IntRange(least, most), help=help, **settings)


def ending_in(*endings: str) -> Callable[[str], "Location"]:
    """A path to write to. The ending keeps a slip of the shell from overwriting a level."""

    def convert(text: str) -> "Location":
        if not (place := location(text)).name.lower().endswith(endings):
            raise ValueError(f"{text} must end in {endings[0]}")
        return place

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
    type=location,
    required=True,
    help="A folder, or NAME.parquet for one file, on disk or at a URL such as s3://.",
)
overwrite = click.option(
    "--overwrite", is_flag=True, help="Replace another job's results, or finished ones."
)
append = click.option(
    "--append", is_flag=True, help="Solve only the files that the output does not hold yet."
)
sync = click.option(
    "--sync", is_flag=True, help="Make the output match the input: add, replace and remove rows."
)
keep_missing = click.option(
    "--keep-missing",
    is_flag=True,
    help="With --sync or --append, files that have left keep their rows.",
)
retry_unknown = click.option(
    "--retry-unknown", is_flag=True, help="Solve the unknown rows again, at the job's --budget."
)
replace_file = click.option(
    "--overwrite", is_flag=True, help="Replace a file even if it may be somebody's own."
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
