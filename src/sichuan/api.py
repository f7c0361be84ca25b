"""The Python API. Each function imports what it needs, so that `import sichuan` stays quick."""

import math
import os
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any, Literal

from sichuan.schemas.board import AnyBoard
from sichuan.schemas.errors import InputError, UsageError
from sichuan.schemas.explanation import Explanation
from sichuan.schemas.jobs.status import ClusterStatus
from sichuan.schemas.jobs.summary import Summary
from sichuan.schemas.options import DEFAULT_WAIT, Profile, parse_shard
from sichuan.schemas.results import Result
from sichuan.schemas.rules import AnyRules

if TYPE_CHECKING:
    import pyarrow as pa

AnyPath = str | os.PathLike[str]

_DEFAULTS = Profile()


def solution(m: int, n: int, board: Sequence[str]) -> str:
    """The alphabetically first order that clears an `m` by `n` board, or "IMPOSSIBLE".

    This is the signature of Programmers problem 1836, under the default rules.

    Raises:
        SichuanError: If the board is invalid, or is not of that size.
    """
    from sichuan.packs.single import result_of

    result = result_of(board, _DEFAULTS, size=(m, n))
    if result.answer is None:
        raise InputError(f"{result.error}: {result.message}")
    return result.answer


def solve(
    board: AnyBoard,
    *,
    rules: AnyRules = None,
    case_sensitive: bool | None = None,
    playouts: int = 0,
    seed: int = 0,
    ice: AnyBoard | None = None,
    hash: bool = False,
    **flags: Any,
) -> Result:
    """Solve one board: rows of text, rows joined by "/", or a grid of numbers.

    A bad board raises nothing: its `status` is "invalid", and `message` says why. With
    `playouts`, `win_rate` is the share of so many seeded random plays that clear the board.
    `ice` is a grid of 0 and 1. `flags` are the rule flags and the codes of cells, such as
    `gravity="in-x"` or `rock_code="%"`.

    For many boards, `solve_table` is faster than a loop, and uses every core.
    """
    from sichuan.packs.single import result_of

    flags |= {"case_sensitive": case_sensitive, "playouts": playouts, "seed": seed, "hash": hash}
    return result_of(board, _board_profile(rules, flags), ice)


def explain(
    board: AnyBoard,
    *,
    rules: AnyRules = None,
    case_sensitive: bool | None = None,
    ice: AnyBoard | None = None,
    **flags: Any,
) -> Explanation:
    """A board's moves with their routes, or why it is impossible and one edit that repairs it."""
    from sichuan.packs.explain import explain_level
    from sichuan.packs.single import solved_level

    flags |= {"case_sensitive": case_sensitive}
    return explain_level(solved_level(board, _board_profile(rules, flags), ice))


def solve_table(
    table: Any,
    *,
    rules: AnyRules = None,
    board_column: str | None = None,
    id_column: str | None = None,
    keep: str | Sequence[str] = (),
    case_sensitive: bool | None = None,
    playouts: int = 0,
    seed: int = 0,
    **flags: Any,
) -> "pa.Table":
    """Solve boards that are in memory, in threads.

    `table` is a pyarrow, pandas or polars table, or just the boards: any iterable of them, a
    NumPy array of grids, or an Arrow tensor array. `flags` are the rule and reading flags of
    `sichuan solve`, such as `gravity="down"` or `field={"solution": "moves"}`.

    The result has a row for each row, in order, with the columns of a job's output and then
    those named in `keep`.

    Raises:
        SichuanError: If the table has no board column.
    """
    from sichuan.jobs.solve import run_in_memory

    flags |= {"board_column": board_column, "id_column": id_column}
    profile = _profile(rules, case_sensitive, playouts, seed, flags)
    return run_in_memory(table, profile, _names(keep))


def solve_files(
    inputs: AnyPath | Sequence[AnyPath],
    output: AnyPath,
    *,
    rules: AnyRules = None,
    engine: Literal["celery", "threads"] | None = None,
    workers: int | None = None,
    broker: str | None = None,
    job: str | None = None,
    overwrite: bool = False,
    board_column: str | None = None,
    id_column: str | None = None,
    keep: str | Sequence[str] = (),
    case_sensitive: bool | None = None,
    playouts: int = 0,
    seed: int = 0,
    append: bool = False,
    sync: bool = False,
    keep_missing: bool = False,
    retry_unknown: bool = False,
    shard: str | tuple[int, int] | None = None,
    wait: float = DEFAULT_WAIT,
    progress: Callable[[int, int], object] | None = None,
    **flags: Any,
) -> Summary:
    """Run or resume the whole job, as `sichuan solve` does with the flags of the same names.

    `flags` are its rule and reading flags, such as `budget=10_000` or `encoding="cp949"`.
    `progress(done, total)` is called as results arrive. Unlike the command, this reads neither
    `sichuan.toml` nor `SICHUAN_BROKER`.

    Raises:
        SichuanError: If the input cannot be read, the output belongs to another job, or the
            job cannot finish. In the last case its `exit_code` is 3, and the same call resumes it.
    """
    from sichuan.deals.files import TypedFlags
    from sichuan.jobs.engines import EngineOptions
    from sichuan.jobs.inputs import Inputs
    from sichuan.jobs.solve import run_job
    from sichuan.outputs.store.storage import locate
    from sichuan.schemas.jobs.job import Mode

    paths = [inputs] if isinstance(inputs, str | os.PathLike) else inputs
    if not paths:
        raise UsageError("inputs is empty; name at least one file, folder or glob")
    flags |= {"board_column": board_column, "id_column": id_column}
    profile = _profile(rules, case_sensitive, playouts, seed, flags)
    typed = TypedFlags.among(flags | {"rules": rules})
    named = Inputs([os.fspath(path) for path in paths], lambda _: profile, _names(keep), typed)
    share = "/".join(map(str, shard)) if isinstance(shard, tuple | list) else shard
    return run_job(
        named,
        locate(output),
        EngineOptions(engine, workers, broker, wait or math.inf, job),
        Mode(overwrite, append, retry_unknown, sync, keep_missing),
        None if share is None else parse_shard(str(share)),
        progress,
    )


def status(broker: str) -> ClusterStatus:
    """The jobs and workers of a Redis, as `sichuan status --json` gives them.

    A job is listed while it runs and for a day afterwards, as in `status(url).job("nightly")`.

    Raises:
        SichuanError: If Redis cannot be reached.
    """
    from sichuan.broker.status import cluster_status, connected

    with connected(broker) as connection:
        return cluster_status(connection)


def cancel(job: str, broker: str) -> bool:
    """Stop a job, from any process. Its output stays, and can be resumed.

    Return False if it had finished, been cancelled or reported an error. It then keeps its state.

    Raises:
        SichuanError: If Redis cannot be reached, or has no such job.
    """
    from sichuan.broker.status import cancel_job, connected

    with connected(broker) as connection:
        return cancel_job(connection, job)


def generate(count: int, *, rules: AnyRules = None, **flags: Any) -> "pa.Table":
    """A table of the boards that `sichuan generate` makes with the flags of the same names.

    For example: `generate(1000, size="8x18", pairs=72, walls=0, rules="classic", solvable="any")`.

    `layout` is the name of a file, or a grid such as `["????", "?**?"]`.
    With `win_rate`, the columns `target` and `win_rate` show how near each board came.

    Raises:
        SichuanError: If there is no such flag, or no board can be as it asks.
    """
    from sichuan.deals.files import generated_table
    from sichuan.options import GENERATE, from_keywords

    is_a_file = isinstance(flags.get("layout"), str | os.PathLike | None)
    grid = None if is_a_file else flags.pop("layout")
    return generated_table(from_keywords(rules, flags | {"count": count}, GENERATE), grid)


def _profile(
    rules: AnyRules, case_sensitive: bool | None, playouts: int, seed: int, flags: dict[str, Any]
) -> Profile:
    from sichuan.options import JOB, from_keywords, profile_of

    keywords = {"case_sensitive": case_sensitive, "playouts": playouts, "seed": seed}
    return profile_of(from_keywords(rules, flags, JOB) | keywords)


def _board_profile(rules: AnyRules, flags: dict[str, Any]) -> Profile:
    from sichuan.options import board_profile

    return board_profile(rules, flags)


def _names(keep: str | Sequence[str]) -> list[str]:
    return [keep] if isinstance(keep, str) else list(keep)
