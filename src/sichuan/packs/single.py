"""One board from Python: reading it as a file's boards are read, and solving it."""

from typing import Any

import numpy as np
import pyarrow as pa

from sichuan.core.proofs.reference import error_of
from sichuan.core.solvers.single import solve_single
from sichuan.inputs.boards.arrow.boards import columns_of
from sichuan.inputs.boards.cells import Parsed, parse_board
from sichuan.inputs.boards.legend import legend_of
from sichuan.inputs.boards.values import as_plain_values, as_side
from sichuan.inputs.decoder import for_the_core
from sichuan.packs.pack import rows_of, with_result
from sichuan.schemas.board import BAD_SIZE
from sichuan.schemas.columns import as_text, decoded
from sichuan.schemas.errors import InputError, UsageError
from sichuan.schemas.jobs.chunks import BOARD, DEFECT, HEIGHT, ICE, WIDTH, Batch, BoardRules
from sichuan.schemas.level import CheckedLevel, PackLevel
from sichuan.schemas.options import Profile
from sichuan.schemas.results import Result
from sichuan.worker.solving import verdicts_of


def result_of(board: Any, profile: Profile, ice: Any = None, size: tuple[Any, ...] = ()) -> Result:
    """A sound board that needs no more than its rules is solved without a batch."""
    read, options = profile.read, profile.solve
    parsed = parse_board(as_plain_values(board), read)
    rows = parsed.rows
    needs_a_batch = ice is not None or options.playouts or options.hash or parsed.names
    if rows and not needs_a_batch and legend_of(read).is_standard:
        result = solve_single(rows, options.rules, read.case_sensitive)
        is_plain = all(isinstance(side, int | np.integer) for side in size)
        if result is not None and is_plain and size in ((), (result.height, result.width)):
            return result
    return _solved(*_as_level(parsed, profile, ice, size)).result


def solved_level(board: Any, profile: Profile, ice: Any = None) -> CheckedLevel:
    """The board as a level, with its result."""
    parsed = parse_board(as_plain_values(board), profile.read)
    return _solved(*_as_level(parsed, profile, ice))


def valid_level(board: Any, profile: Profile, ice: Any) -> PackLevel:
    """The board as a level that is not solved. Raises if it is invalid."""
    parsed = parse_board(as_plain_values(board), profile.read)
    level, batch = _as_level(parsed, profile, ice)
    facts = batch.case_sensitive, (None, None), profile.read.has_rocks, level.ice
    if DEFECT in batch.columns or error_of(level.rows, level.rules, *facts):
        result = _solved(level, batch).result
        raise InputError(f"{result.error}: {result.message}")
    return level


def _solved(level: PackLevel, batch: Batch) -> CheckedLevel:
    return with_result(level, {name: each[0].as_py() for name, each in verdicts_of(batch).items()})


def _as_level(
    parsed: Parsed, profile: Profile, ice: Any, size: tuple[Any, ...] = ()
) -> tuple[PackLevel, Batch]:
    """The board as a level, and as a batch of one."""
    options = profile.read
    rules = BoardRules.of(profile.solve.rules, 1, rocks=options.has_rocks)
    read = columns_of([parsed]) | _size_columns(size)
    if ice is not None:
        read[ICE] = pa.array([as_text(as_plain_values(ice))])
    columns = for_the_core(read, options, rules, np.array([parsed.has_blanks]))
    batch = Batch(
        table=pa.record_batch(columns),
        options=profile.solve,
        case_sensitive=options.tells_cases_apart,
        rules=rules if ice is not None or options.has_rocks else None,
    )
    level = PackLevel(
        rows=rows_of(columns[BOARD])[0],
        typed_rows=parsed.rows,
        names=parsed.names or (),
        ice=decoded(columns[ICE][0].as_py()) if ICE in columns else None,
        profile=profile,
        rules=profile.solve.rules,
    )
    return level, batch


def _size_columns(size: tuple[Any, ...]) -> dict[str, pa.Array]:
    """A stated height and width, each as a column of one row."""
    sides = [as_side(as_plain_values(side)) for side in size]
    if None in sides or BAD_SIZE in sides:
        raise UsageError(f"the height and width cannot be {size}; use whole numbers")
    stated = zip((HEIGHT, WIDTH), sides, strict=False)
    return {name: pa.array([side], pa.int32()) for name, side in stated}
