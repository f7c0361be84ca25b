"""The Python API. Each function imports what it needs, so that `import sichuan` stays quick."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

from sichuan.schemas.errors import InputError, UsageError
from sichuan.schemas.explanation import Explanation
from sichuan.schemas.options import Profile, ReadOptions, SolveOptions
from sichuan.schemas.results import Result
from sichuan.schemas.rules import Rules
from sichuan.schemas.summary import Summary

if TYPE_CHECKING:
    import pyarrow as pa

AnyBoard = str | Sequence[str] | Sequence[Sequence[int]]
AnyPath = str | os.PathLike[str]


def solution(m: int, n: int, board: Sequence[str]) -> str:
    """The alphabetically first order that clears an `m` by `n` board, or "IMPOSSIBLE".

    This is the signature of Programmers problem 1836, under the default rules.

    Raises:
        SichuanError: If the board is invalid, or is not of that size.
    """
    from sichuan.levels.explain import solve_one

    _, result = solve_one(board, SolveOptions(), size=(m, n))
    if result.answer is None:
        raise InputError(f"{result.error}: {result.message}")
    return result.answer


def solve(
    board: AnyBoard,
    *,
    rules: Rules | None = None,
    case_sensitive: bool = False,
    playouts: int = 0,
    seed: int = 0,
) -> Result:
    """Solve one board: rows of text, rows joined by "/", or a grid of numbers.

    A bad board raises nothing: its `status` is "invalid", and `message` says why. With
    `playouts`, `win_rate` is the share of so many seeded random plays that clear the board.
    For many boards, `solve_table` is hundreds of times faster than a loop.
    """
    from sichuan.levels.explain import solve_one

    return solve_one(board, SolveOptions(rules or Rules(), playouts, seed), case_sensitive)[1]


def explain(
    board: AnyBoard, *, rules: Rules | None = None, case_sensitive: bool = False
) -> Explanation:
    """A board's moves with their routes, or why it is impossible and one edit that repairs it."""
    from sichuan.levels.explain import explain_result, solve_one

    options = SolveOptions(rules or Rules())
    return explain_result(*solve_one(board, options, case_sensitive), options.rules, case_sensitive)


def solve_table(
    table: Any,
    *,
    rules: Rules | None = None,
    board_column: str | None = None,
    id_column: str | None = None,
    keep: str | Sequence[str] = (),
    case_sensitive: bool = False,
    playouts: int = 0,
    seed: int = 0,
) -> "pa.Table":
    """Solve the boards of a pyarrow, pandas or polars table in threads.

    The result has a row for each row, in order, with the columns of a job's output and then
    those named in `keep`.

    Raises:
        SichuanError: If the table has no board column.
    """
    from sichuan import jobs

    read = ReadOptions(
        board_column=board_column, id_column=id_column, case_sensitive=case_sensitive
    )
    profile = Profile(read, SolveOptions(rules or Rules(), playouts, seed))
    return jobs.solve_table(table, profile, _names(keep))


def solve_files(
    inputs: AnyPath | Sequence[AnyPath],
    output: AnyPath,
    *,
    rules: Rules | None = None,
    engine: Literal["celery", "threads"] | None = None,
    workers: int | None = None,
    broker: str | None = None,
    overwrite: bool = False,
    board_column: str | None = None,
    id_column: str | None = None,
    keep: str | Sequence[str] = (),
    case_sensitive: bool = False,
    playouts: int = 0,
    seed: int = 0,
) -> Summary:
    """Run or resume the whole job, as `sichuan solve` does with the flags of the same names.

    Unlike the command, it reads neither `sichuan.toml` nor `SICHUAN_BROKER`.

    Raises:
        SichuanError: If the input cannot be read, the output belongs to another job, or the
            job cannot finish. In the last case the same call resumes it.
    """
    from sichuan import jobs
    from sichuan.readers.dataset import Inputs

    paths = [inputs] if isinstance(inputs, str | os.PathLike) else inputs
    if not paths:
        raise UsageError("inputs is empty; name at least one file, folder or glob")
    read = ReadOptions(
        board_column=board_column, id_column=id_column, case_sensitive=case_sensitive
    )
    profile = Profile(read, SolveOptions(rules or Rules(), playouts, seed))
    named = Inputs([os.fspath(path) for path in paths], lambda _: profile, _names(keep))
    return jobs.solve(named, Path(output), jobs.Engine(engine, workers, broker), overwrite)


def _names(keep: str | Sequence[str]) -> list[str]:
    return [keep] if isinstance(keep, str) else list(keep)
