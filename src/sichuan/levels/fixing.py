"""A pack with its repairs made, as records that read as the pack did under the same flags."""

import logging
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from sichuan.levels.pack import Pack
from sichuan.levels.writing import Record, Writer
from sichuan.readers.legend import legend_of
from sichuan.report.words import counted
from sichuan.schemas.board import EMPTY, Rows
from sichuan.schemas.errors import UsageError
from sichuan.schemas.level import CheckedLevel, PackLevel
from sichuan.schemas.options import PLAY_ROLES

log = logging.getLogger(__name__)


def check_target(writer: Writer, pack: Pack) -> None:
    """Refuse to write over the pack, or to lose what its levels are played by."""
    for file in pack.files:
        sources = [Path(name).resolve() for name in (file.path, file.options.adapter) if name]
        if writer.path.resolve() in sources:
            raise UsageError(f"{writer.path}: --fixed would replace this input; name a new file")
    flags = {_meaning_flags(level): level.file for level in pack.levels}
    if len(flags) > 1:
        first, second, *_ = flags.values()
        raise UsageError(
            f"--fixed writes one file, but {first} and {second} have different rules or codes; "
            "fix them apart"
        )
    played_by = (*PLAY_ROLES, "kinds", "counts")
    needed = (
        level.roles[r] for level in pack.levels for r in played_by if level.value(r) is not None
    )
    writer.require_room_for(list(dict.fromkeys(needed)))


def _meaning_flags(level: PackLevel) -> tuple[object, ...]:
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
    fixed = sum(1 for level in levels if level.repair)
    left = sum(1 for level in levels if not level.repair and not level.passes)
    rest = f"; {left:,} with other faults stay as they were" if left else ""
    log.info("wrote %s with %s%s", writer.path, counted(fixed, "repair"), rest)


def _as_text(level: CheckedLevel) -> Record:
    return ({"id": level.id} if level.is_named else {}) | {"board": _rows(level)}


def _as_stored(level: CheckedLevel, names: dict[str, str]) -> Record:
    renamed = {name: names[role] for role, name in level.roles.items()}
    record = {renamed.get(name, name): value for name, value in level.fields.items()}
    has_a_name = level.is_named or "#" not in level.name  # which may be its key's, or its file's
    if has_a_name and level.value("id") is None:
        id_field = names.get("id", "id")
        record = {id_field: level.id} | {n: value for n, value in record.items() if n != id_field}
    stored, is_bare = level.value("board"), len(level.fields) == 1
    if level.typed_rows and (level.repair or is_bare):
        rows = _rows(level) or []
        is_flat = (
            not is_bare
            and isinstance(stored, list)
            and not isinstance(stored[0], list | str | dict)
        )
        record[names["board"]] = [cell for row in rows for cell in row] if is_flat else rows
    if level.repair and "answer" in level.roles:
        record[names["answer"]] = level.repair.answer
    return record


def _rows(level: CheckedLevel) -> Rows:
    """Its rows in the pack's own legend, repaired."""
    if not (level.repair and level.typed_rows):
        return level.typed_rows
    is_text, legend = isinstance(level.typed_rows[0], str), legend_of(level.profile.read)
    rows: list[Any] = [list(row) for row in level.typed_rows]
    (r1, c1), (r2, c2) = level.repair.cells[0], level.repair.cells[-1]
    if (r1, c1) == (r2, c2):
        rows[r1][c1] = legend.own_symbol_for(EMPTY) if is_text else legend.any_number_for(EMPTY)
    else:
        rows[r1][c1], rows[r2][c2] = rows[r2][c2], rows[r1][c1]
    return list(map("".join, rows)) if is_text else rows
