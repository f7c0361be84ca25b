"""`init`, which works out how a pack is to be read."""

import os
import sys
from typing import TYPE_CHECKING, Any

import click

from sichuan.report.words import counted
from sichuan.schemas.errors import UsageError
from sichuan.schemas.options import CONFIG_FILE
from sichuan.schemas.text import printable

if TYPE_CHECKING:
    from sichuan.packs.init.draft import Choice, Key, Option
    from sichuan.packs.init.pack import Guess


@click.command(name="init")
@click.argument("packs", metavar="PACK...", nargs=-1, required=True)
@click.option("--no-input", is_flag=True, help="Ask nothing, even on a terminal.")
def init_command(packs: tuple[str, ...], no_input: bool) -> None:
    """Look at a level pack, and write a sichuan.toml for it in the current folder.

    What the files do not tell, it asks on a terminal, and otherwise leaves as commented choices.
    It runs none of the pack's code, and replaces no file.

    \b
    Example:
      sichuan init Assets/Levels
    """
    from sichuan.packs.init.pack import guess_pack
    from sichuan.packs.init.toml import as_toml

    if os.path.lexists(CONFIG_FILE):
        raise UsageError(f"{CONFIG_FILE}: it exists already; edit it, or remove it to start again")
    if "-" in packs:
        raise UsageError("standard input cannot be read again later; name a folder or a file")
    can_ask = not no_input and sys.stdin.isatty() and sys.stdout.isatty()
    guess = guess_pack(packs, _ask if can_ask else lambda _: None)
    text = as_toml(guess.top, guess.overrides)
    with open(CONFIG_FILE, "x", encoding="utf-8", errors="replace") as file:
        file.write(text)
    click.echo("\n".join([text, *_first_level(guess), _next_step(guess)]))


def _ask(choice: "Choice") -> "Option | None":
    click.echo(printable(choice.question))
    for number, option in enumerate(choice.options, 1):
        click.echo(f"  {number}: {printable(option.meaning)}")
    numbers = click.IntRange(0, len(choice.options))
    number = click.prompt("Which? 0 leaves it for later", type=numbers, default=0)
    answer = None
    if number:
        option = choice.options[number - 1]
        answer = option._replace(values={k: _filled(k, v) for k, v in option.values.items()})
    click.echo()
    return answer


def _filled(key: "Key", value: Any) -> Any:
    """A value, which the user types if it is a blank."""
    from sichuan.options import parsed_values
    from sichuan.packs.init.draft import Blank, as_table

    def checked(typed: str) -> int | str:
        try:
            parsed_values(as_table({key: typed}))
        except UsageError as error:
            raise click.BadParameter(str(error)) from None
        return int(typed) if typed.isdecimal() else typed

    return click.prompt(value, value_proc=checked) if isinstance(value, Blank) else value


def _first_level(guess: "Guess") -> list[str]:
    from sichuan.packs.shapes import rectangle_of
    from sichuan.report.pictures import draw

    if not guess.levels:
        return []
    level = guess.levels[0]
    board = rectangle_of(level)
    how = "with the first option of each choice" if guess.is_assuming else "with these settings"
    found = counted(len(guess.levels), "level")
    return [
        printable(f'Found {found}. The first is "{level.name}" at {level.where}, read {how}:'),
        *(draw(board.symbols(), ice=board.ice) if board else draw(level.picture())),
        "(. is empty, * a wall, % a rock, ? a slot, and a tile in brackets is frozen)",
        "",
    ]


def _next_step(guess: "Guess") -> str:
    if guess.choices:
        left = counted(len(guess.choices), "choice").removeprefix("1 ")
        return f"Wrote {CONFIG_FILE}. Answer the {left} in it, and then run `sichuan validate`."
    return f"Wrote {CONFIG_FILE}. Now run `sichuan validate`."
