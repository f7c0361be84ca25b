"""A pack with its repairs made, as records that read as the pack did under the same flags."""

import itertools
import logging
import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from sichuan.inputs.boards.expressions import expressions_of
from sichuan.inputs.boards.legend import legend_of
from sichuan.inputs.boards.values import as_word
from sichuan.inputs.files.input_file import InputFile
from sichuan.packs.pack import Pack, read_again
from sichuan.packs.repair.repairs import edited_rows
from sichuan.packs.shapes import rectangle_of
from sichuan.packs.writing import LevelRecord, Writer, could_hold_zero_tiles
from sichuan.report.words import counted
from sichuan.schemas.board import EMPTY, Rows
from sichuan.schemas.errors import UsageError
from sichuan.schemas.level import CheckedLevel, PackLevel
from sichuan.schemas.options import PLAY_ROLES, Profile

log = logging.getLogger(__name__)


def require_safe_to_fix(writer: Writer, pack: Pack) -> None:
    """Refuse to write over the pack, or to lose what its levels are played by."""
    inputs = {name for file in pack.files for name in (file.path, file.options.adapter) if name}
    if writer.path.resolve() in {Path(name).resolve() for name in inputs}:
        raise UsageError(f"{writer.path}: --fixed would replace this input; name a new file")
    first, *others = {_meaning_flags(level): level.file for level in pack.levels}.values()
    if others:
        raise UsageError(
            f"--fixed writes one file, but {first} and {others[0]} have different rules or codes; "
            "fix them apart"
        )
    writer.require_room_for(_fields_played_by(pack.levels))


def _fields_played_by(levels: Sequence[PackLevel]) -> list[str]:
    roles = (*PLAY_ROLES, "kinds", "counts")
    return [each.roles[role] for each in levels for role in roles if each.value(role) is not None]


def _meaning_flags(level: PackLevel) -> tuple[object, ...]:
    """The flags that say what a level's cells mean, and how it is played."""
    read = level.profile.read
    codes = *read.codes().values(), read.tile_code, read.case_sensitive
    return codes, read.value, level.profile.solve.rules


def write_fixed(writer: Writer, levels: Sequence[CheckedLevel]) -> None:
    if writer.is_text:
        records = list(map(_as_text, levels))
    else:
        # Files may each have their own name for a role, but one table needs one.
        names = {role: name for level in reversed(levels) for role, name in level.roles.items()}
        records = [_as_stored(level, names) for level in levels]
    for level, record in zip(levels, records, strict=True):
        if level.board and could_hold_zero_tiles(_rows(level), level.profile.read):
            record |= writer.zero_is_empty
    _require_nothing_lost(writer, records, levels)
    writer.write(records)
    fixed = sum(1 for level in levels if level.repair)
    left = sum(1 for level in levels if not level.repair and not level.passes)
    rest = f"; {left:,} with other faults stay as they were" if left else ""
    log.info("wrote %s with %s%s", writer.path, counted(fixed, "repair"), rest)


def plays_as_repaired(level: CheckedLevel, found: PackLevel) -> bool:
    """Whether a level that was written and read again has all that the verdict rests on."""
    if not (level.board or level.layout):
        return True
    expected = rectangle_of(level)
    if expected and level.repair:
        rows = edited_rows(expected.rows, level.repair.cells, EMPTY)
        expected = replace(expected, rows=tuple(map(tuple, rows)))
    board = None if found.defect else rectangle_of(found)
    if not (board and expected) or (board.rows, _iced(found)) != (expected.rows, _iced(level)):
        return False
    return found.rules == level.rules and (not level.layout or _deal_of(found) == _deal_of(level))


def _iced(level: PackLevel) -> str:
    return "".join(level.ice or ()).rstrip("0")


def _deal_of(level: PackLevel) -> list[list[str]]:
    """The numbers in its kinds and counts, however they are written."""
    return [re.findall(r"\d+", as_word(level.value(role))) for role in ("kinds", "counts")]


def _require_nothing_lost(
    writer: Writer, records: list[LevelRecord], levels: Sequence[CheckedLevel]
) -> None:
    found = _read_back(writer, records, levels[0].profile)
    if writer.is_adapted and not found and not _fields_played_by(levels):
        return  # an adapter may write another format than it reads
    for level, again in itertools.zip_longest(levels, found[: len(levels)]):
        is_computed = level.repair and level.roles.get("board") in _expressions(level)
        if is_computed or again is None or not plays_as_repaired(level, again):
            raise UsageError(
                f'{writer.path}: "{level.name}" at {level.where} would not read back with its '
                "repaired board, its ice and its rules; write .json, or use --fix"
            )


def _expressions(level: PackLevel) -> list[str]:
    """What these give cannot be written back to the fields that they read."""
    return [
        each.text for each in expressions_of(level.profile.read) if each.roots & level.fields.keys()
    ]


def _read_back(writer: Writer, records: list[LevelRecord], profile: Profile) -> list[PackLevel]:
    """A trial copy, under the flags of the pack."""
    if not writer.is_adapted:
        profile = replace(profile, read=replace(profile.read, adapter=None, encoding=None))
    with TemporaryDirectory(prefix="sichuan-") as folder:
        trial = Path(folder, writer.path.name)
        writer.aimed_at(trial).write(records)
        file = InputFile(str(trial), trial.name, "", name=trial.name, profile=profile)
        return read_again(file) if trial.is_file() else []


def _as_text(level: CheckedLevel) -> LevelRecord:
    return ({"id": level.id} if level.is_named else {}) | {"board": _rows(level)}


def _as_stored(level: CheckedLevel, names: dict[str, str]) -> LevelRecord:
    """All the level's fields, with its repair made. `names` has the field for each role."""
    renamed = {name: names[role] for role, name in level.roles.items()}
    record = {renamed.get(name, name): value for name, value in level.fields.items()}
    # It may be named by its key or its file. A name with "#" only numbers the levels of a file.
    if level.value("id") is None and (level.is_named or "#" not in level.name):
        id_field = names.get("id", "id")
        record.pop(id_field, None)
        record = {id_field: level.id} | record
    if level.typed_rows and (level.repair or (len(level.fields) == 1 and not level.names)):
        record[names["board"]] = _stored_board(level)
    if level.repair and "answer" in level.roles:
        record[names["answer"]] = level.repair.answer
    return record


def _stored_board(level: CheckedLevel) -> list[Any]:
    """A flat list of cells stays flat if there are other fields, which may give its size."""
    rows = _rows(level) or []
    stored = level.value("board")
    if len(level.fields) == 1 or not isinstance(stored, list):
        return rows
    is_flat = not isinstance(stored[0], list | str | dict)
    return [cell for row in rows for cell in row] if is_flat else rows


def _rows(level: CheckedLevel) -> Rows:
    """Its rows in the pack's own legend, repaired."""
    if level.names and (board := level.board or level.layout):
        return edited_rows(board.symbols(), level.repair.cells if level.repair else (), ".")
    rows = level.typed_rows
    if not (level.repair and rows):
        return rows
    legend = legend_of(level.profile.read)
    if isinstance(rows[0], str):
        edited = edited_rows(rows, level.repair.cells, legend.pack_symbol_for(EMPTY))
        return list(map("".join, edited))
    return edited_rows(rows, level.repair.cells, legend.any_number_for(EMPTY))
