"""Trying to read some files under a draft, and asking about what the readers doubt."""

import re
import shlex
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from sichuan.inputs.boards.roles import ASK_INIT
from sichuan.inputs.files.input_file import InputFile
from sichuan.inputs.opening import open_source
from sichuan.inputs.parsed import RECORD
from sichuan.inputs.spool import Spool
from sichuan.packs.init.draft import Blank, Choice, Draft, Key, Option
from sichuan.packs.pack import Pack
from sichuan.schemas.diagnostics import Diagnostic, Refusal
from sichuan.schemas.errors import SichuanError
from sichuan.schemas.level import PackLevel

_FLAG = re.compile(r"--(first-line|size|field|board-column|encoding) ('[^']*'|[^\s,;]+)")


class Attempt(NamedTuple):
    """What some files give under the settings so far."""

    levels: list[PackLevel]
    refused: list[tuple[InputFile, Diagnostic]]
    empty: list[InputFile]  # that seem to hold no level


def attempt(files: Sequence[InputFile], draft: Draft, is_assuming: bool = True) -> Attempt:
    profile = draft.profile(is_assuming)
    spool = Spool()
    sources = []
    refused = []
    empty = []
    for file in files:
        try:
            sources.append(open_source(replace(file, profile=profile), [RECORD], spool))
        except Refusal as refusal:
            if refusal.diagnostic.code == "no_levels":
                empty.append(file)
            else:
                refused.append((file, _without_init(refusal.diagnostic)))
        except SichuanError as error:
            refused.append((file, _as_diagnostic(error, file)))
    try:
        return Attempt(Pack(sources).levels if sources else [], refused, empty)
    except SichuanError as error:
        return Attempt([], [(files[0], _as_diagnostic(error, files[0])), *refused], empty)


def _without_init(why: Diagnostic) -> Diagnostic:
    return replace(why, help=why.help.removesuffix(f"; {ASK_INIT}"))


def _as_diagnostic(error: SichuanError, file: InputFile) -> Diagnostic:
    message, _, advice = str(error).removeprefix(f"{file.shown}: ").partition("; ")
    return Diagnostic(None, "unreadable", message, advice)


def ask_about_doubt(draft: Draft, found: Attempt) -> bool:
    """A reader's doubt names the flags that settle it. Returns whether there was a new one."""
    for file, why in found.refused:
        options = [_as_option(*flag) for flag in _FLAG.findall(why.help)]
        question = f"How is this to be read? {why.about(file.shown)}."
        is_new = all(choice.options != options for choice in draft.choices)
        if why.code == "doubt" and options and is_new:
            draft.choose(Choice(question, options))
            return True
    return False


def _as_option(flag: str, typed: str) -> Option:
    (value,) = shlex.split(typed) if typed.startswith("'") else [typed]
    key: Key = flag
    if flag == "field":
        role, _, value = value.partition("=")
        key = ("field", role)
    is_blank = value in ("NAME", "HxW", "HEIGHTxWIDTH")
    return Option({key: Blank(value) if is_blank else value}, f"as with --{flag} {typed}")
