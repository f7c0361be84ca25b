"""`init`, which works out how a pack is to be read."""

import os
import sys
import tomllib
from contextlib import suppress
from pathlib import Path

import click

from sichuan.schemas.errors import UsageError
from sichuan.schemas.options import CONFIG_FILE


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
    from sichuan.packs.init.interview import ask_on_terminal, first_level, next_step
    from sichuan.packs.init.pack import guess_pack
    from sichuan.packs.init.toml import as_toml

    is_begun = os.path.lexists(CONFIG_FILE)
    packs = _chosen_folders(packs) if is_begun else packs
    if not packs:
        raise UsageError("name the folder or the file that holds the levels, such as . for this")
    if "-" in packs:
        raise UsageError("standard input cannot be read again later; name a folder or a file")
    can_ask = not no_input and sys.stdin.isatty() and sys.stdout.isatty()
    guess = guess_pack(packs, ask_on_terminal if can_ask else lambda _: None)
    text = as_toml(guess.top, guess.overrides)
    with open(CONFIG_FILE, "w" if is_begun else "x", encoding="utf-8", errors="replace") as file:
        file.write(text)
    click.echo("\n".join([text, *first_level(guess), next_step(guess)]))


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
