"""Running `init`, and answering its choices in the file, as a user would."""

import re
import tomllib
from pathlib import Path

from sichuan.config import Config
from sichuan.packs.init.pack import guess_pack
from sichuan.packs.init.toml import as_toml

from support.packs import validated

SETTINGS = Path("sichuan.toml")
_OPTION = re.compile(r"# (?P<line>\S.* = .*?)  # (?P<number>\d+): .*")


def init(*packs):
    """The settings that it is sure of, but for those that all packs have, and its questions."""
    SETTINGS.unlink(missing_ok=True)
    guess = guess_pack(packs or ["."], lambda _: None)
    SETTINGS.write_text(as_toml(guess.top, guess.overrides))
    settings = tomllib.loads(SETTINGS.read_text())
    assert settings.pop("strict-fields")
    for usual in ("inputs", "deals"):
        settings.pop(usual, None)
    return settings, [each.question for each in guess.choices if "routes" not in each.question]


def answer(*wanted, pick=lambda options: options[0]):
    """Take the option that has each of these lines. `pick` answers every other choice."""
    missing = set(wanted)
    blocks = []
    for block in SETTINGS.read_text().split("\n\n"):
        if options := list(filter(None, map(_OPTION.fullmatch, block.splitlines()))):
            chosen = next((each for each in options if each["line"] in wanted), None)
            number = (chosen or pick(options))["number"]
            for each in (each for each in options if each["number"] == number):
                block = block.replace(each[0], each[0].removeprefix("# "))
                missing.discard(each["line"])
        blocks.append(block)
    assert not missing, SETTINGS.read_text()
    SETTINGS.write_text("\n\n".join(blocks))


def checked():
    config = Config({})
    assert not config.open_choices
    return validated(*config.inputs).levels


def picture(level):
    return "/".join(map("".join, (level.layout or level.board).symbols()))


def codes(level):
    return [finding.code for finding in level.findings if finding.fails]
