"""What `init` asks on a terminal, and what it says at the end."""

import click

from sichuan.options import parsed_values
from sichuan.packs.init.draft import Choice, Option, assignment
from sichuan.packs.init.pack import Guess
from sichuan.packs.shapes import rectangle_of
from sichuan.report.pictures import draw
from sichuan.report.words import counted
from sichuan.schemas.errors import UsageError
from sichuan.schemas.options import CONFIG_FILE
from sichuan.schemas.text import printable


def ask_on_terminal(choice: Choice) -> Option | None:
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


def _typed(key: str) -> int | str:
    def checked(typed: str) -> int | str:
        try:
            parsed_values({key: typed})
        except UsageError as error:
            raise click.BadParameter(str(error)) from None
        return int(typed) if typed.isdecimal() else typed

    return click.prompt(key, value_proc=checked)


def first_level(guess: Guess) -> list[str]:
    if not guess.levels:
        return []
    level = guess.levels[0]
    board = rectangle_of(level)
    how = "with the first option of each choice" if guess.choices else "with these settings"
    found = counted(guess.total, "level")
    name = f'"{level.name}" ' if level.is_named else ""
    return [
        printable(f"Found {found}. The first is {name}at {level.where}, read {how}:"),
        *(draw(board.symbols(), ice=board.ice) if board else draw(level.picture())),
        "(. is empty, * a wall, % a rock, ? a slot, and a tile in brackets is frozen)",
        "",
    ]


def next_step(guess: Guess) -> str:
    if guess.choices:
        left = counted(len(guess.choices), "choice").removeprefix("1 ")
        command = "init" if guess.is_unfinished else "validate"
        return f"Wrote {CONFIG_FILE}. Answer the {left} in it, and then run `sichuan {command}`."
    return f"Wrote {CONFIG_FILE}. Now run `sichuan validate`."
