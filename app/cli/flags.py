"""The flags that several commands share."""

import functools
import logging
import math
from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

from sichuan.config import REPEATABLE, TYPES
from sichuan.core.native.runtime import BROKER_VARIABLE, DEFAULT_WAIT
from sichuan.schemas.rules import DEFAULT_BUDGET

Decorator = Callable[[Any], Any]
PATH = click.Path(path_type=Path)

_HELP = {
    "rules": (None, "classic is --bends 2 --outside --copies any.  [default: friends]"),
    "bends": ("0|1|2", "Most bends in a route.  [default: 1]"),
    "outside": (None, "Let routes go round the outside of the board."),
    "copies": (None, "any: each kind occurs an even number of times.  [default: 2]"),
    "gravity": (None, "Which way tiles slide after each move.  [default: none]"),
    "budget": ("N", f"Search steps per board before it is unknown.  [default: {DEFAULT_BUDGET}]"),
    "playouts": ("N", "Add win_rate: the share of N random plays that clear the board."),
    "seed": ("S", "Seed of whatever is random.  [default: 0]"),
    "board_column": ("NAME", "The column or key that holds the board."),
    "id_column": ("NAME", "The column or key that names the board."),
    "exclude": ("GLOB", "Leave out matching files and folders."),
    "case_sensitive": (None, "Count a and A as two kinds."),
    "size": ("HxW", "Height and width of boards that are stored as one flat line."),
    "empty_code": ("CODE", "A symbol or number that means empty."),
    "wall_code": ("CODE", "A symbol or number that means wall."),
    "slot_code": ("CODE", "A symbol or number that marks a slot of a layout, as ? does."),
    "encoding": ("NAME", "The encoding of text files.  [default: detected]"),
    "first_line": (None, "What a text block's first line is, where that is in doubt."),
    "min_waves": ("N", "A solvable board must take at least N waves."),
    "max_opening_moves": ("N", "A solvable board must open with at most N moves."),
    "min_solvable": ("SHARE", "At least this share of a layout's deals must be solvable."),
    "deals": ("N", "Deal each layout N times."),
    "kinds": ("N", "How many kinds of tile to deal."),
    "strict": (None, "Count warnings as faults."),
}
RULES = ("rules", "bends", "outside", "copies", "gravity", "budget")
LEGEND = ("empty_code", "wall_code")
READING = (
    "board_column",
    "id_column",
    "exclude",
    "case_sensitive",
    "size",
    *LEGEND,
    "encoding",
    "first_line",
)
PLAYOUTS = ("playouts", "seed")
DIFFICULTY = ("min_waves", "max_opening_moves")


class _Shared(click.Option):
    def get_help_extra(self, context: click.Context) -> Any:
        return {}  # the ranges are only there to refuse nonsense


def shared(*names: str) -> Decorator:
    """Flags that `sichuan.toml` can set too. One that is not given is None."""

    def option(name: str) -> Decorator:
        flag, (metavar, words) = name.replace("_", "-"), _HELP[name]
        if TYPES[name] is click.BOOL:
            return click.option(f"--{flag}/--no-{flag}", default=None, help=words)
        repeatable = name in REPEATABLE
        words += " Repeatable." * repeatable
        return click.option(
            f"--{flag}",
            cls=_Shared,
            type=TYPES[name],
            metavar=metavar,
            multiple=repeatable,
            help=words,
        )

    return lambda command: functools.reduce(
        lambda inner, name: option(name)(inner), reversed(names), command
    )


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
    help="Give up after so long without Redis or another role; 0 never does.",
)
