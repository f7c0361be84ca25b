"""Working out a whole `sichuan.toml`: which files hold levels, and how each sort is read."""

import os
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from sichuan.config import Config
from sichuan.inputs.files.discovery import find_files, name_under, root_of
from sichuan.inputs.files.input_file import InputFile
from sichuan.inputs.files.triage import Fate, fate_of
from sichuan.inputs.files.urls import Url, is_url
from sichuan.packs.init.attempts import Attempt, attempt
from sichuan.packs.init.draft import Ask, Choice, Draft, Option
from sichuan.packs.init.group import guess_group
from sichuan.packs.init.rules import guess_preset
from sichuan.packs.pack import read_pack
from sichuan.report.words import counted
from sichuan.schemas.errors import InputError, UsageError
from sichuan.schemas.level import PackLevel
from sichuan.schemas.options import CONFIG_FILE, Profile
from sichuan.schemas.ordering import natural_order

_MOST_NAMED = 20  # files that one `exclude` lists


@dataclass
class Guess:
    """A `sichuan.toml` for the current folder, and the levels that it was worked out from."""

    top: Draft
    overrides: dict[str, Draft] = field(default_factory=dict)  # by their patterns
    levels: list[PackLevel] = field(default_factory=list)
    is_assuming: bool = False  # the levels can be read only with the first option of some choice

    @property
    def choices(self) -> list[Choice]:
        return [each for draft in (self.top, *self.overrides.values()) for each in draft.choices]


@dataclass
class _Group:
    """The files that have one ending."""

    files: list[InputFile] = field(default_factory=list)
    needs_include: bool = False  # `validate` would doubt that they are meant


def guess_pack(names: Sequence[str], ask: Ask) -> Guess:
    guess = Guess(Draft(ask))
    inputs = list(map(_as_input, names))
    guess.top.set("inputs", inputs, "what a bare `sichuan validate` checks")
    groups = _groups(list(_files_to_guess(names, guess.top)))
    drafts = {pattern: Draft(ask) for pattern in groups}
    for pattern, group in groups.items():
        found = guess_group(drafts[pattern], group.files)
        if not (found.levels or found.refused or group.needs_include):
            del drafts[pattern]
            continue
        _pick_files(guess.top, pattern, group, found)
        for_sure = attempt(group.files, drafts[pattern], is_assuming=False).levels
        guess.is_assuming |= bool(found.levels) and not for_sure
        guess.levels += for_sure or found.levels
    if drafts:
        _place_drafts(guess, drafts, inputs)
        guess_preset(guess.top, guess.levels)
    elif guess.top.remarks:  # all its files have settings of their own
        guess.levels = read_pack(names, Config({}).profile).levels
    else:
        advice = "name the folder that holds them, or read a format of your own with an --adapter"
        raise InputError(f"{', '.join(inputs)}: no levels found; {advice}")
    return guess


def _as_input(name: str) -> str:
    """People commit the file, so a URL goes in without its secrets."""
    return Url.parse(name).without_secrets if is_url(name) else os.path.relpath(name)


def _files_to_guess(names: Sequence[str], top: Draft) -> Iterator[InputFile]:
    """All but those that have settings of their own, which would outrank the new ones."""
    config = Config({})
    above_here = config.file_for(None)
    found = (file for name in names for file, why in find_files(name, _plain).files if not why)
    for file in found:
        settings = config.file_for(Path(file.shown))
        is_outranked = settings is not above_here or (settings and _is_outside(file.shown))
        if not (settings and is_outranked):
            yield file
            continue
        remark = f"The levels under {os.path.relpath(settings.folder)} keep its {CONFIG_FILE}."
        if remark not in top.remarks:
            top.remarks.append(remark)


def _plain(_: Path) -> Profile:
    return Profile()


def _is_outside(name: str) -> bool:
    return "://" in name or os.path.relpath(name).split(os.sep)[0] == os.pardir


def _groups(files: list[InputFile]) -> dict[str, _Group]:
    """The files that may hold levels, by a pattern for their ending."""
    groups = defaultdict[str, _Group](_Group)
    root = root_of(files) if files else ""
    for file in sorted(files, key=lambda file: natural_order(file.path)):
        name = os.path.basename(file.path)
        pattern = f"*{_escaped(Path(name).suffix)}" if Path(name).suffix else _escaped(name)
        fate = fate_of(file)
        if file.format_by_name == "deals" or fate is Fate.COUNTED:
            continue
        groups[pattern].needs_include |= fate is Fate.STOPS
        groups[pattern].files.append(replace(file, name=name_under(root, file)))
    return groups


def _escaped(name: str) -> str:
    return re.sub(r"[][*?\\!# ]", r"\\\g<0>", name)


def _pick_files(top: Draft, pattern: str, group: _Group, found: Attempt) -> None:
    """Include the files that gave levels, and ask about those that cannot be read."""
    unread = [file for file, _ in found.refused] + (found.empty if group.needs_include else [])
    if found.levels and group.needs_include:
        top.set("include", [pattern], f"{found.levels[0].file} holds levels")
    if not unread:
        return
    why = found.refused[0][1].about(unread[0].shown) if found.refused else unread[0].shown
    named = [_pattern_for(file) for file in unread[:_MOST_NAMED]]
    options = [
        Option({}, "yes; answer the other choices, name their fields, or write an --adapter"),
        Option({"exclude": named if found.levels else [pattern]}, "no, leave them out"),
    ]
    question = f"Are there levels in the {counted(len(unread), 'file')} that cannot be read? {why}."
    top.choose(Choice(question, options), assuming={})


def _pattern_for(file: InputFile) -> str:
    path = os.path.relpath(file.shown)
    return _escaped(os.path.basename(path)) if _is_outside(file.shown) else f"./{_escaped(path)}"


def _place_drafts(guess: Guess, drafts: dict[str, Draft], inputs: list[str]) -> None:
    """The settings of one sort of file go at the top. Several sorts each get an override."""
    if len(drafts) == 1:
        (draft,) = drafts.values()
        guess.top.settings |= draft.settings
        guess.top.remarks += draft.remarks
        guess.top.choices[:0] = draft.choices
        return
    guess.overrides = {at: each for at, each in drafts.items() if each.settings or each.choices}
    if guess.overrides and any(map(_is_outside, inputs)):
        raise UsageError(
            f"{', '.join(inputs)}: its files need different settings, which a {CONFIG_FILE} can "
            "give only from above them; run `sichuan init` in a folder that holds the pack"
        )
