"""A few of a pack's levels, on which settings are tried without reading its files again."""

import os
import random
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any

from sichuan.inputs.boards.roles import board_names, find_name
from sichuan.inputs.boards.unused import unused_fields
from sichuan.inputs.files.input_file import InputFile
from sichuan.inputs.formats.records import Record
from sichuan.inputs.levels import level_of
from sichuan.inputs.parsed import ParsedSource
from sichuan.inputs.spool import Spool
from sichuan.packs.init.columns import Fields
from sichuan.packs.init.draft import Lines, as_profile
from sichuan.packs.pack import Pack
from sichuan.schemas.errors import SichuanError
from sichuan.schemas.level import PackLevel
from sichuan.schemas.options import Profile
from sichuan.schemas.refusals import Refusal

_DRAWN = 200
_CODES = (*range(10), *"0123456789")


def few_of(traits: Iterable[set[Any]]) -> list[int]:
    """Of items that have these traits, the first, some at random, and the first with each trait."""
    chosen = {0}
    seen = set[Any]()
    count = 0
    for count, each in enumerate(traits, 1):
        if not each <= seen:
            seen |= each
            chosen.add(count - 1)
    return sorted(chosen.union(random.Random(0).sample(range(count), min(count, _DRAWN))))


def traits_of(fields: Fields) -> set[Any]:
    """Each field that is filled, with its value if that may be the code of a rule."""
    return {(name, value) if value in _CODES else name for name, value in fields.items() if value}


class Excerpt:
    """All its records are read as if they stood in `file`, which holds the first."""

    def __init__(self, file: InputFile, records: Sequence[Record]) -> None:
        self.records = records
        self._file = InputFile(os.devnull, file.shown, "", name=file.name)
        # In a typed file, only a column called `id` is an id.
        is_typed = file.format_by_name in ("parquet", "arrow")
        self._has_no_id = is_typed and not find_name(records[0].fields, ["id"])

    def _profile(self, lines: Lines) -> Profile:
        return as_profile({"field.id": ""} | lines if self._has_no_id else lines)

    def levels(self, lines: Lines) -> list[PackLevel]:
        """None at all if these settings do not fit."""
        file = replace(self._file, profile=self._profile(lines))
        try:
            return Pack([ParsedSource(file, lambda _: iter(self.records), None, Spool())]).levels
        except (Refusal, SichuanError):
            return []

    def unused(self, lines: Lines, most: int | None = None) -> Iterator[Fields]:
        """The fields that nothing reads, of each of so many records."""
        options = self._profile(lines).read
        for record in self.records[:most]:
            with suppress(Refusal):
                level = level_of(record, {}, options)
                yield unused_fields(level.fields, level.roles.fields, options)


def excerpt_of(files: Sequence[InputFile], levels: Sequence[PackLevel]) -> Excerpt:
    """It has every field, code and symbol that any of the levels has."""
    traits = (traits_of(level.fields).union(*level.typed_rows or ()) for level in levels)
    first = next(file for file in files if file.shown == levels[0].file)
    return Excerpt(first, [_as_record(levels[index]) for index in few_of(traits)])


def _as_record(level: PackLevel) -> Record:
    """With the size and the board's field, where not a name but the format told them."""
    height, width = level.size
    size = (height, width) if height and width and "height" not in level.roles else None
    is_by_name = level.roles.get("board") in board_names(level.fields, level.profile.read)
    board_field = None if is_by_name else level.roles.get("board")
    return Record(level.place, level.fields, level.id, size, board_field=board_field)
