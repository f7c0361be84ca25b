"""Trying to read some files under a draft, and asking about what the readers doubt."""

import re
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from sichuan.inputs.files.input_file import InputFile
from sichuan.inputs.opening import open_source
from sichuan.inputs.spool import Spool
from sichuan.packs.init.draft import Blank, Choice, Draft, Option
from sichuan.packs.pack import Pack
from sichuan.schemas.errors import SichuanError
from sichuan.schemas.level import PackLevel
from sichuan.schemas.refusals import NoLevels, Refusal

_FLAG = re.compile(r"--(first-line|size|field|board-column|encoding) ('[^']*'|[^\s,;]+)")


class Attempt(NamedTuple):
    """What some files give under the settings so far."""

    levels: list[PackLevel]
    refused: list[tuple[InputFile, Refusal]]
    empty: list[InputFile]  # that seem to hold no level


def attempt(files: Sequence[InputFile], draft: Draft, is_assuming: bool = True) -> Attempt:
    profile = draft.profile(is_assuming)
    spool = Spool()
    sources = []
    refused = []
    empty = []
    for file in files:
        try:
            sources.append(open_source(replace(file, profile=profile), None, spool))
        except NoLevels:
            empty.append(file)
        except Refusal as refusal:
            refused.append((file, refusal))
        except SichuanError as error:
            refused.append((file, Refusal(None, str(error), "")))
    try:
        return Attempt(Pack(sources).levels if sources else [], refused, empty)
    except SichuanError as error:
        return Attempt([], [(files[0], Refusal(None, str(error), "")), *refused], empty)


def ask_about_doubt(draft: Draft, found: Attempt) -> bool:
    """A reader's doubt names the flags that settle it. Returns whether there was a new one."""
    for file, why in found.refused:
        options = [
            Option({tuple(k.split(".")): v or Blank("HxW") for k, v in each.items()}, "")
            for each in why.answers
        ]
        question = f"How is this to be read? {why.about(file.shown)}."
        is_new = all(choice.options != options for choice in draft.choices)
        if options and is_new:
            draft.choose(Choice(question, options))
            return True
    return False
