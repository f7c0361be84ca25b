"""Working out a whole `sichuan.toml`: which files hold levels, and how each sort is read."""

import os
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from sichuan.config import Config
from sichuan.inputs.files.discovery import find_files, name_under, root_of
from sichuan.inputs.files.input_file import InputFile
from sichuan.inputs.files.patterns import escaped
from sichuan.inputs.files.triage import Fate, fate_of
from sichuan.inputs.files.urls import Url, is_url
from sichuan.packs.init.attempts import Attempts
from sichuan.packs.init.draft import Ask, Choice, Draft, Option
from sichuan.packs.init.folders import level_folders
from sichuan.packs.init.group import guess_group
from sichuan.packs.init.questions.rules import guess_preset
from sichuan.schemas.errors import InputError, UsageError
from sichuan.schemas.level import PackLevel
from sichuan.schemas.options import CONFIG_FILE, Profile
from sichuan.schemas.ordering import natural_order

_MOST_LISTED = 8  # folders, or files that cannot be read
UNFINISHED = "Then run `sichuan init` again, which goes on from there."


class Guess:
    """A `sichuan.toml` for the current folder, and the levels that it was worked out from."""

    def __init__(self, ask: Ask) -> None:
        self.top = Draft(ask)
        self.overrides: dict[str, Draft] = {}  # by their patterns
        self.total = 0  # of levels
        self.levels: list[PackLevel] = []  # a few of them, from the first on
        self.is_unfinished = False  # it has asked only for the folder

    @property
    def choices(self) -> list[Choice]:
        """Those that must be answered."""
        drafts = (self.top, *self.overrides.values())
        return [each for draft in drafts for each in draft.choices if not each.condition]


def guess_pack(names: Sequence[str], ask: Ask) -> Guess:
    guess = Guess(ask)
    top = guess.top
    attempts = Attempts()
    inputs = list(map(_as_input, names))
    files = _files_to_guess(names, top)
    if folders := level_folders(files, inputs, attempts):
        files = _files_to_guess(_ask_for_folder(top, folders), top)
    else:
        top.set("inputs", inputs, "what a bare `sichuan validate` checks")
    top.set("strict-fields", True, "a field that nothing reads or ignores is a fault")
    if len(folders) > 1 and guess.choices:
        guess.is_unfinished = True
    elif drafts := _drafts_for(files, guess, attempts):
        _place_drafts(guess, drafts, inputs)
        guess_preset(top, guess.levels)
    elif not top.remarks:  # or all its files have settings of their own
        advice = "name the folder that holds them, or read a format of your own with an --adapter"
        raise InputError(f"{', '.join(inputs)}: no levels found; {advice}")
    return guess


def _ask_for_folder(top: Draft, folders: list[str]) -> list[str]:
    options = [Option({"inputs": [each]}, "only there") for each in folders[:_MOST_LISTED]]
    if len(folders) > 1:
        options.append(Option({"inputs": folders}, "in all of those"))
    top.choose("Where are the levels?", options, [UNFINISHED] if len(folders) > 1 else [])
    return list(top.assumed["inputs"])


def _drafts_for(files: list[InputFile], guess: Guess, attempts: Attempts) -> dict[str, Draft]:
    """One for each ending that has levels, by its pattern."""
    drafts = {}
    unread: dict[str, str] = {}  # why, by the patterns that leave them out
    include = []
    for pattern, group in _by_pattern(files).items():
        draft = Draft(guess.top.ask)
        found = guess_group(draft, group, attempts)
        if not (found.total or draft.choices or draft.settings):
            if found.unread:
                unread[pattern] = found.unread[0].why
            continue
        drafts[pattern] = draft
        guess.total += found.total
        guess.levels += found.levels
        unread |= {_pattern_for(each.file): each.why for each in found.unread}
        if any(fate_of(file) is Fate.STOPS for file in group):
            include.append(pattern)
    if include:
        guess.top.set("include", include, "such files are read only if they are asked for")
    if drafts and unread:
        options = [
            Option({"exclude": list(unread)}, "no, leave them out"),
            Option({"exclude": []}, "yes; correct them, or write an --adapter"),
        ]
        notes = list(unread.values())[:_MOST_LISTED]
        guess.top.choose("Should these files give levels?", options, notes)
    return drafts


def _as_input(name: str) -> str:
    """People commit the file, so a URL goes in without its secrets."""
    return Url.parse(name).without_secrets if is_url(name) else os.path.relpath(name)


def _files_to_guess(names: Sequence[str], top: Draft) -> list[InputFile]:
    """All but those that have settings of their own, which would outrank the new ones."""
    config = Config({})
    above_here = config.file_for(None)
    files = []
    found = (each for name in names for each in find_files(name, lambda _: Profile()).files)
    for file, why_not in found:
        if why_not or file.format_by_name == "deals" or fate_of(file) is Fate.COUNTED:
            continue
        settings = config.file_for(Path(file.shown))
        if not settings or (settings is above_here and not _is_outside(file.shown)):
            files.append(file)
            continue
        remark = f"The levels under {os.path.relpath(settings.folder)} keep its {CONFIG_FILE}."
        if remark not in top.remarks:
            top.remarks.append(remark)
    root = root_of(files) if files else ""
    files.sort(key=lambda file: natural_order(file.path))
    return [replace(file, name=name_under(root, file)) for file in files]


def _is_outside(name: str) -> bool:
    return "://" in name or os.path.relpath(name).split(os.sep)[0] == os.pardir


def _by_pattern(files: list[InputFile]) -> dict[str, list[InputFile]]:
    """By a pattern for their ending."""
    groups = defaultdict[str, list[InputFile]](list)
    for file in files:
        name = Path(file.path)
        groups[f"*{escaped(name.suffix)}" if name.suffix else escaped(name.name)].append(file)
    return groups


def _pattern_for(file: InputFile) -> str:
    path = os.path.relpath(file.shown)
    return escaped(os.path.basename(path)) if _is_outside(file.shown) else f"./{escaped(path)}"


def _place_drafts(guess: Guess, drafts: dict[str, Draft], inputs: list[str]) -> None:
    """The settings of one sort of file go at the top. Several sorts each get an override."""
    if len(drafts) == 1:
        (draft,) = drafts.values()
        guess.top.settings += draft.settings
        guess.top.choices[:0] = draft.choices
        return
    guess.overrides = {at: each for at, each in drafts.items() if each.settings or each.choices}
    if guess.overrides and any(map(_is_outside, inputs)):
        raise UsageError(
            f"{', '.join(inputs)}: its files need different settings, which a {CONFIG_FILE} can "
            "give only from above them; run `sichuan init` in a folder that holds the pack"
        )
