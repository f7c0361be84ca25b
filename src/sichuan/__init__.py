"""A fast, exact batch solver for tile-connect puzzles: Sichuan, Shisen-Sho, Onet.

>>> import sichuan
>>> sichuan.solve(["DBA", "C*A", "CDB"]).answer
'ABCD'
"""

from sichuan.api import explain, generate, solution, solve, solve_files, solve_table
from sichuan.schemas.errors import SichuanError
from sichuan.schemas.explanation import Explanation
from sichuan.schemas.results import Result
from sichuan.schemas.rules import Rules
from sichuan.schemas.summary import Summary

__all__ = [
    "Explanation",
    "Result",
    "Rules",
    "SichuanError",
    "Summary",
    "explain",
    "generate",
    "solution",
    "solve",
    "solve_files",
    "solve_table",
]
