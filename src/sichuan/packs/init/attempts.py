"""Trying to read some files under a draft, and asking about what the readers doubt."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from sichuan.inputs.boards.roles import ASK_INIT
from sichuan.inputs.files.input_file import InputFile
from sichuan.inputs.opening import open_source
from sichuan.inputs.spool import Spool
from sichuan.packs.init.draft import ONE_SIZE, Choice, Draft, Key, Option
from sichuan.packs.pack import Pack
from sichuan.schemas.board import MAX_SIDE
from sichuan.schemas.errors import SichuanError
from sichuan.schemas.level import PackLevel
from sichuan.schemas.options import Profile
from sichuan.schemas.refusals import Answer, Refusal

_MOST_DOUBTS = 3


class Unread(NamedTuple):
    """A file that gives no levels, why, and the settings that might help."""

    file: InputFile
    why: str
    answers: Sequence[Answer] = ()


class Attempt(NamedTuple):
    """What some files give under some settings."""

    levels: list[PackLevel]
    unread: list[Unread]


def attempt(files: Sequence[InputFile], profile: Profile) -> Attempt:
    spool = Spool()
    sources = []
    unread = []
    for file in files:
        try:
            sources.append(open_source(replace(file, profile=profile), None, spool))
        except Refusal as refusal:
            why = refusal.about(file.shown).removesuffix(f"; {ASK_INIT}")
            unread.append(Unread(file, why, refusal.answers))
        except SichuanError as error:
            unread.append(Unread(file, str(error)))
    try:
        levels = Pack(sources).levels if sources else []
    except SichuanError as error:
        return Attempt([], [Unread(files[0], str(error)), *unread])
    with_levels = {level.file for level in levels if not _is_a_size_in_pixels(level)}
    others = (each.file for each in sources if each.rows and each.file.shown not in with_levels)
    unread += [Unread(file, f"{file.shown}: it has only sizes in pixels") for file in others]
    return Attempt([level for level in levels if level.file in with_levels], unread)


def _is_a_size_in_pixels(level: PackLevel) -> bool:
    return "board" not in level.roles and max(side or 0 for side in level.size) > MAX_SIDE


def attempt_past_doubts(files: Sequence[InputFile], draft: Draft) -> Attempt:
    """Each doubt of a reader becomes a choice."""
    found = attempt(files, draft.profile())
    for _ in range(_MOST_DOUBTS):
        choices = (
            Choice(f"How is this to be read? {each.why}.", list(map(_as_option, each.answers)))
            for each in found.unread
        )
        if not any(map(draft.choose, choices)):
            break
        found = attempt(files, draft.profile())
    return found


def _as_option(answer: Answer) -> Option:
    ((dotted, value),) = answer.items()
    key: Key = tuple(dotted.split(".")) if "." in dotted else dotted
    if value is None:
        return ONE_SIZE
    return Option({key: value}, f"{dotted} is {value}")
