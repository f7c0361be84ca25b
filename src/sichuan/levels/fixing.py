"""A pack with its repairs made, as records that read as the pack did under the same flags."""

import logging
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from sichuan.levels.pack import Pack
from sichuan.levels.repairs import edited_rows
from sichuan.levels.writing import LevelRecord, Writer
from sichuan.readers.legend import legend_of
from sichuan.report.words import counted
from sichuan.schemas.board import EMPTY, Rows
from sichuan.schemas.errors import UsageError
from sichuan.schemas.level import CheckedLevel, PackLevel
from sichuan.schemas.options import PLAY_ROLES

log = logging.getLogger(__name__)


def require_safe_to_fix(writer: Writer, pack: Pack) -> None:
    """Refuse to write over the pack, or to lose what its levels are played by."""
    _require_new_file(writer, pack)
    _require_one_meaning(pack.levels)
    fields = [
        level.roles[role]
        for level in pack.levels
        for role in (*PLAY_ROLES, "kinds", "counts")
        if level.value(role) is not None
    ]
    writer.require_room_for(fields)


def _require_new_file(writer: Writer, pack: Pack) -> None:
    for file in pack.files:
        sources = [Path(name).resolve() for name in (file.path, file.options.adapter) if name]
        if writer.path.resolve() in sources:
            raise UsageError(f"{writer.path}: --fixed would replace this input; name a new file")


def _require_one_meaning(levels: Sequence[PackLevel]) -> None:
    file_by_flags = {_meaning_flags(level): level.file for level in levels}
    if len(file_by_flags) > 1:
        first, second, *_ = file_by_flags.values()
        raise UsageError(
            f"--fixed writes one file, but {first} and {second} have different rules or codes; "
            "fix them apart"
        )


def _meaning_flags(level: PackLevel) -> tuple[object, ...]:
    """The flags that say what a level's cells mean, and how it is played."""
    read = level.profile.read
    return (
        *read.codes().values(),
        read.tile_code,
        read.case_sensitive,
        read.value,
        level.profile.solve.rules,
    )


def write_fixed(writer: Writer, levels: Sequence[CheckedLevel]) -> None:
    if writer.is_text:
        writer.write(_as_text(level) for level in levels)
    else:
        # Files may each have their own name for a role, but one table needs one.
        names = {role: name for level in reversed(levels) for role, name in level.roles.items()}
        writer.write(_as_stored(level, names) for level in levels)
    _log_repairs(writer, levels)


def _log_repairs(writer: Writer, levels: Sequence[CheckedLevel]) -> None:
    fixed = sum(1 for level in levels if level.repair)
    left = sum(1 for level in levels if not level.repair and not level.passes)
    rest = f"; {left:,} with other faults stay as they were" if left else ""
    log.info("wrote %s with %s%s", writer.path, counted(fixed, "repair"), rest)


def _as_text(level: CheckedLevel) -> LevelRecord:
    return ({"id": level.id} if level.is_named else {}) | {"board": _rows(level)}


def _as_stored(level: CheckedLevel, names: dict[str, str]) -> LevelRecord:
    """All the level's fields, with its repair made. `names` has the field for each role."""
    renamed = {name: names[role] for role, name in level.roles.items()}
    record = {renamed.get(name, name): value for name, value in level.fields.items()}
    if _is_named_outside_its_fields(level):
        id_field = names.get("id", "id")
        record.pop(id_field, None)
        record = {id_field: level.id} | record
    if level.typed_rows and (level.repair or _is_only_a_board(level)):
        record[names["board"]] = _stored_board(level)
    if level.repair and "answer" in level.roles:
        record[names["answer"]] = level.repair.answer
    return record


def _is_named_outside_its_fields(level: CheckedLevel) -> bool:
    """As by its key or its file. A name with "#" only numbers the levels of a file."""
    has_a_name = level.is_named or "#" not in level.name
    return has_a_name and level.value("id") is None


def _is_only_a_board(level: CheckedLevel) -> bool:
    return len(level.fields) == 1


def _stored_board(level: CheckedLevel) -> list[Any]:
    """A flat list of cells stays flat if there are other fields, which may give its size."""
    rows = _rows(level) or []
    stored = level.value("board")
    if _is_only_a_board(level) or not isinstance(stored, list):
        return rows
    is_flat = not isinstance(stored[0], list | str | dict)
    return [cell for row in rows for cell in row] if is_flat else rows


def _rows(level: CheckedLevel) -> Rows:
    """Its rows in the pack's own legend, repaired."""
    rows = level.typed_rows
    if not (level.repair and rows):
        return rows
    legend = legend_of(level.profile.read)
    if isinstance(rows[0], str):
        edited = edited_rows(rows, level.repair.cells, legend.pack_symbol_for(EMPTY))
        return list(map("".join, edited))
    return edited_rows(rows, level.repair.cells, legend.any_number_for(EMPTY))
