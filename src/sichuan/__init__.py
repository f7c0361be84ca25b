"""A fast, exact batch solver for tile-connect puzzles: Sichuan, Shisen-Sho, Onet.

>>> import sichuan
>>> sichuan.solve(["DBA", "C*A", "CDB"]).answer
'ABCD'
"""

from sichuan.api import cancel, explain, generate, solution, solve, solve_files, solve_table, status
from sichuan.schemas.errors import SichuanError
from sichuan.schemas.explanation import Explanation
from sichuan.schemas.results import Result
from sichuan.schemas.rules import Rules
from sichuan.schemas.status import ClusterStatus, JobStatus
from sichuan.schemas.summary import Summary

__all__ = [
    "ClusterStatus",
    "Explanation",
    "JobStatus",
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
