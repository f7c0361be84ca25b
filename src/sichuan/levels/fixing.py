"""A pack with its repairs made, as records that read as the pack did under the same flags."""

import logging
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from sichuan.levels.pack import Pack
from sichuan.levels.writing import Record, Writer
from sichuan.readers.cells import as_number
from sichuan.readers.columns import ANSWER_NAMES, NO_BOARD, find_name
from sichuan.report.words import counted
from sichuan.schemas.board import SYMBOLS
from sichuan.schemas.errors import UsageError
from sichuan.schemas.level import CheckedLevel, Rows
from sichuan.schemas.options import PLAY_ROLES, ReadOptions

log = logging.getLogger(__name__)


def check_target(writer: Writer, pack: Pack) -> None:
    """Refuse to write over the pack, or to lose what its levels are played by."""
    for file in pack.files:
        if writer.path.resolve() in (
            Path(file.path).resolve(),
            Path(file.options.adapter or "/").resolve(),
        ):
            raise UsageError(f"{writer.path}: --fixed would replace this input; name a new file")
    flags = {(repr(f.options.codes()), f.profile.solve.rules): f.shown for f in pack.files}
    if len(flags) > 1:
        first, second, *_ = flags.values()
        raise UsageError(
            f"--fixed writes one file, but {first} and {second} have different rules or codes; "
            "fix them apart"
        )
    named = [
        name
        for f in pack.files
        for role, name in f.options.names().items()
        if name and role in PLAY_ROLES
    ]
    dealt = ["kinds"] * any(level.kinds or level.counts for level in pack.levels)
    writer.require_room_for([*named, *dealt])


def write_fixed(writer: Writer, levels: Sequence[CheckedLevel]) -> None:
    writer.write(_as_text(level) if writer.is_text else _as_stored(level) for level in levels)
    fixed = sum(bool(level.repair) for level in levels)
    left = sum(not level.repair and not level.passes for level in levels)
    rest = f"; {left:,} with other faults stay as they were" * bool(left)
    log.info("wrote %s with %s%s", writer.path, counted(fixed, "repair"), rest)


def _as_text(level: CheckedLevel) -> Record:
    return ({"id": level.id} if level.is_named else {}) | {"board": _rows(level)}


def _as_stored(level: CheckedLevel) -> Record:
    if level.record is None:
        return _as_text(level)
    record = {name: value for name, value in level.record.items() if name != NO_BOARD}
    has_a_name = level.is_named or "#" not in level.name  # which may be its key's, or its file's
    if has_a_name and level.id not in record.values() and "id" not in record:
        record = {"id": level.id} | record
    if level.repair:
        stored, rows = record[level.board_field], _rows(level) or []
        is_flat = isinstance(stored, list) and not isinstance(stored[0], list | str)
        record[level.board_field] = [cell for row in rows for cell in row] if is_flat else rows
        if answer := find_name(record, ANSWER_NAMES):
            record[answer] = level.repair.answer
    return record


def _rows(level: CheckedLevel) -> Rows:
    """Its rows, repaired, and in the pack's own codes."""
    rows: list[Any] = [list(row) for row in level.rows or ()]
    if level.repair and level.board:
        (r1, c1), (r2, c2) = level.repair.cells[0], level.repair.cells[-1]
        gone = 0 if level.board.numbered else SYMBOLS[0]
        rows[r1][c1], rows[r2][c2] = (
            (gone, gone) if (r1, c1) == (r2, c2) else (rows[r2][c2], rows[r1][c1])
        )
    is_text = bool(level.rows) and isinstance((level.rows or [""])[0], str)
    own = _own_codes(level.profile.read, is_text)
    rows = [[own.get(cell, cell) for cell in row] for row in rows]
    return list(map("".join, rows)) if is_text else rows or None


def _own_codes(options: ReadOptions, is_text: bool) -> dict[Any, Any]:
    """The pack's first code for each thing that is no tile, of those that fit the board's form."""
    found: dict[Any, Any] = {}
    for held, codes in options.codes().items():
        for code in reversed(codes):
            if is_text and len(code) == 1 and code != " ":
                found[SYMBOLS[held]] = code
            elif not is_text and as_number(code) is not None:
                found[held] = as_number(code)
    return found
