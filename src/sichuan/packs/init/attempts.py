"""Reading whole files, to learn which of them give levels."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from sichuan.inputs.boards.roles import ASK_INIT
from sichuan.inputs.files.input_file import InputFile
from sichuan.inputs.opening import open_source
from sichuan.inputs.sources import Source
from sichuan.inputs.spool import Spool
from sichuan.packs.init.draft import Lines, as_profile
from sichuan.packs.pack import Pack
from sichuan.schemas.board import MAX_SIDE
from sichuan.schemas.errors import SichuanError, UsageError
from sichuan.schemas.level import PackLevel
from sichuan.schemas.options import Profile
from sichuan.schemas.refusals import Answer, Refusal


class Unread(NamedTuple):
    """A file that gives no levels, why, and the settings that might help."""

    file: InputFile
    why: str
    answers: Sequence[Answer] = ()


class Attempt(NamedTuple):
    """What some files give under some settings."""

    levels: list[PackLevel]
    unread: list[Unread]


class Attempts:
    """Opens no file twice under the same settings."""

    def __init__(self) -> None:
        self._spool = Spool()
        self._opened: dict[tuple[str, Profile], Source | Unread] = {}

    def read(self, files: Sequence[InputFile], lines: Lines) -> Attempt:
        profile = as_profile(lines)
        for file in files:
            if (file.address, profile) not in self._opened:
                self._opened[file.address, profile] = self._open(replace(file, profile=profile))
        opened = [self._opened[file.address, profile] for file in files]
        unread = [each for each in opened if isinstance(each, Unread)]
        sources = [each for each in opened if isinstance(each, Source) and each.rows]
        try:
            levels = Pack(sources).levels if sources else []
        except UsageError:  # a setting names a field that only other files have
            return Attempt([], unread)
        except SichuanError as error:
            return Attempt([], [Unread(files[0], str(error)), *unread])
        with_levels = {level.file for level in levels if not _is_a_size_in_pixels(level)}
        others = (each.file for each in sources if each.file.shown not in with_levels)
        unread += [Unread(file, f"{file.shown}: it has only sizes in pixels") for file in others]
        return Attempt([level for level in levels if level.file in with_levels], unread)

    def _open(self, file: InputFile) -> Source | Unread:
        try:
            return open_source(file, None, self._spool)
        except Refusal as refusal:
            why = refusal.about(file.shown).removesuffix(f"; {ASK_INIT}")
            return Unread(file, why, refusal.answers)
        except SichuanError as error:
            return Unread(file, str(error))


def _is_a_size_in_pixels(level: PackLevel) -> bool:
    return "board" not in level.roles and max(side or 0 for side in level.size) > MAX_SIDE
