"""The flags that several commands share."""

import functools
import math
from collections.abc import Callable
from dataclasses import Field
from typing import TYPE_CHECKING, Any

import click

from sichuan import logs
from sichuan.options import Options, is_repeatable, parser_of
from sichuan.schemas.options import BROKER_VARIABLE, DEFAULT_WAIT

if TYPE_CHECKING:
    from sichuan.outputs.store.storage import Location

Decorator = Callable[[Any], Any]
_ROLES = {"produce": "producer", "collect": "collector"}  # where they are not the commands' names
_MODE_FLAGS = {
    "overwrite": "Replace another job's results, or finished ones.",
    "append": "Solve only the files that the output does not hold yet.",
    "sync": "Make the output match the input: add, replace and remove rows.",
    "keep_missing": "With --sync or --append, files that have left keep their rows.",
    "retry_unknown": "Solve the unknown rows again, at the job's --budget.",
}


def location(text: str) -> "Location":
    """A path, or the URL of a place in a bucket."""
    from sichuan.outputs.store.storage import locate

    return locate(text)


class _Shared(click.Option):
    """An option whose help leaves out its range, which is only there to refuse nonsense."""

    def get_help_extra(self, context: click.Context) -> Any:
        return {}


def shared(options: Options) -> Decorator:
    """Flags that files and Python can set too. One that is not given is None."""

    def decorate(command: Any) -> Any:
        for name, option in reversed(options.items()):
            command = _shared_flag(name, option)(command)
        return command

    return decorate


def _shared_flag(name: str, option: Field[Any]) -> Decorator:
    flag = name.replace("_", "-")
    parser = parser_of(option)
    _, metavar, words = option.metadata["flag"]
    if is_repeatable(option):
        words += " Repeatable."
    if option.default:
        words += f"  [default: {option.default}]"
    return click.option(
        f"--{flag}/--no-{flag}" if parser is click.BOOL else f"--{flag}",
        cls=_Shared,
        help=words,
        type=parser,
        metavar=metavar,
        multiple=is_repeatable(option),
        default=None,
    )


def mode(can_overwrite: bool = True) -> Decorator:
    """The flags of a `Mode`, which the command gets as `mode`."""
    names = [name for name in _MODE_FLAGS if can_overwrite or name != "overwrite"]

    def decorate(command: Any) -> Any:
        @functools.wraps(command)
        def with_mode(**values: Any) -> Any:
            from sichuan.schemas.jobs.job import Mode

            chosen = Mode(**{name: values.pop(name) for name in names})
            return command(mode=chosen, **values)

        for name in reversed(names):
            flag = "--" + name.replace("_", "-")
            click.option(flag, is_flag=True, help=_MODE_FLAGS[name])(with_mode)
        return with_mode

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
        logs.quieten()


def _set_log_format(context: click.Context, _: click.Parameter, name: str) -> None:
    logs.set_format(name)
    logs.add_fields(role=_ROLES.get(str(context.info_name), context.info_name))


def _name_job(_: click.Context, __: click.Parameter, name: str | None) -> str | None:
    if name == "":
        raise click.BadParameter("it is empty")
    if name:
        logs.add_fields(job=name)
    return name


def job(required: bool = True) -> Decorator:
    words = "The job's name."
    if not required:
        words += "  [default: the same for every run into OUT]"
    return click.option("--job", metavar="NAME", required=required, callback=_name_job, help=words)


inputs = click.argument("inputs", metavar="INPUT...", nargs=-1, required=True)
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
log_format = click.option(
    "--log-format",
    type=click.Choice(logs.LOG_FORMATS),
    default="text",
    envvar="SICHUAN_LOG_FORMAT",
    show_envvar=True,
    expose_value=False,
    is_eager=True,
    callback=_set_log_format,
    help="json logs one object a line.  [default: text]",
)
