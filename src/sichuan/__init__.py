"""A fast, exact batch solver for tile-connect puzzles: Sichuan, Shisen-Sho, Onet.

>>> import sichuan
>>> sichuan.solve(["DBA", "C*A", "CDB"]).answer
'ABCD'
"""

from typing import TYPE_CHECKING, Any

from sichuan.api import cancel, explain, generate, solution, solve, solve_files, solve_table, status
from sichuan.schemas.errors import SichuanError
from sichuan.schemas.explanation import Explanation
from sichuan.schemas.jobs.status import ClusterStatus, JobStatus
from sichuan.schemas.jobs.summary import Summary
from sichuan.schemas.results import Move, Result
from sichuan.schemas.rules import Rules

if TYPE_CHECKING:
    from sichuan.game import Game

__all__ = [
    "ClusterStatus",
    "Explanation",
    "Game",
    "JobStatus",
    "Move",
    "Result",
    "Rules",
    "SichuanError",
    "Summary",
    "cancel",
    "explain",
    "generate",
    "solution",
    "solve",
    "solve_files",
    "solve_table",
    "status",
]


def __getattr__(name: str) -> Any:
    """`Game` needs the compiled core, which is loaded only when it is asked for."""
    if name != "Game":
        raise AttributeError(f"module 'sichuan' has no attribute {name!r}")
    from sichuan.game import Game

    return Game
