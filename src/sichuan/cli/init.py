"""`init`, which works out how a pack is to be read."""

import os
import sys
import tomllib
from contextlib import suppress
from pathlib import Path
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
@click.argument("packs", metavar="PACK...", nargs=-1)
@click.option("--no-input", is_flag=True, help="Ask nothing, even on a terminal.")
def init_command(packs: tuple[str, ...], no_input: bool) -> None:
    """Look at a level pack, and write a sichuan.toml for it in the current folder.

    What the files do not tell, it asks on a terminal, and otherwise leaves as commented choices.
    It runs none of the pack's code, and replaces no file but one that it has left unfinished.

    \b
    Example:
      sichuan init Assets/Levels
    """
    from sichuan.packs.init.pack import guess_pack
    from sichuan.packs.init.toml import as_toml

    is_begun = os.path.lexists(CONFIG_FILE)
    packs = _chosen_folders(packs) if is_begun else packs
    if not packs:
        raise UsageError("name the folder or the file that holds the levels, such as . for this")
    if "-" in packs:
        raise UsageError("standard input cannot be read again later; name a folder or a file")
    can_ask = not no_input and sys.stdin.isatty() and sys.stdout.isatty()
    guess = guess_pack(packs, _ask if can_ask else lambda _: None)
    text = as_toml(guess.top, guess.overrides)
    with open(CONFIG_FILE, "w" if is_begun else "x", encoding="utf-8", errors="replace") as file:
        file.write(text)
    click.echo("\n".join([text, *_first_level(guess), _next_step(guess)]))


def _chosen_folders(named: tuple[str, ...]) -> tuple[str, ...]:
    """Those of a file in which `init` has asked only for the folder."""
    from sichuan.packs.init.pack import UNFINISHED

    text, table = "", {}
    with suppress(OSError, ValueError):
        text = Path(CONFIG_FILE).read_text("utf-8-sig")
        table = tomllib.loads(text)
    if UNFINISHED not in text or table.keys() - {"inputs", "strict-fields"}:
        raise UsageError(f"{CONFIG_FILE}: it exists already; edit it, or remove it to start again")
    return tuple(table.get("inputs", named))


def _ask(choice: "Choice") -> "Option | None":
    from sichuan.packs.init.toml import assignment

    click.echo(printable(choice.question))
    for note in choice.notes:
        click.echo(f"     {printable(note)}")
    for number, (values, meaning, _) in enumerate(choice.options, 1):
        setting = ", ".join(assignment(key, value) for key, value in values.items())
        click.echo(printable(f"  {number}: {setting}  ({meaning})"))
    numbers = click.IntRange(0, len(choice.options))
    number = click.prompt("Which? 0 leaves it for later", type=numbers, default=0)
    answer = choice.options[number - 1] if number else None
    if answer and answer.is_an_example:
        answer = answer._replace(values={key: _typed(key) for key in answer.values})
    click.echo()
    return answer


def _typed(key: "Key") -> Any:
    from sichuan.options import parsed_values
    from sichuan.packs.init.draft import as_table

    def checked(typed: str) -> int | str:
        try:
            parsed_values(as_table({key: typed}))
        except UsageError as error:
            raise click.BadParameter(str(error)) from None
        return int(typed) if typed.isdecimal() else typed

    return click.prompt(str(key), value_proc=checked)


def _first_level(guess: "Guess") -> list[str]:
    from sichuan.packs.shapes import rectangle_of
    from sichuan.report.pictures import draw

    if not guess.levels:
        return []
    level = guess.levels[0]
    board = rectangle_of(level)
    how = "with the first option of each choice" if guess.choices else "with these settings"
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
        command = "init" if guess.is_unfinished else "validate"
        return f"Wrote {CONFIG_FILE}. Answer the {left} in it, and then run `sichuan {command}`."
    return f"Wrote {CONFIG_FILE}. Now run `sichuan validate`."
