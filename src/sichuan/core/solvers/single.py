"""One board, through the kernels of a batch, on arrays that its thread keeps.

Making Arrow columns for one board would take a thousand times as long as solving it.
"""

import functools
import itertools
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from sichuan.core.boards import faults
from sichuan.core.boards.checks import byte_legend, find_zero_kinds, spell_numbers
from sichuan.core.boards.inputs import NO_ICE, Boards, as_kinds
from sichuan.core.boards.letters import HAS_BOTH_CASES, find_doubtful_letters
from sichuan.core.boards.position import WORK_PER_STEP
from sichuan.core.boards.programs import program_of
from sichuan.core.boards.shapes import SHAPE, Bytes
from sichuan.core.native.jit import bound
from sichuan.core.native.memory import kept, read_only, workspace
from sichuan.core.native.simd import BLOCK
from sichuan.core.solvers.default_rules import WORKSPACE, solve_default_rules
from sichuan.core.solvers.limit import KeyboardLimit, Limit
from sichuan.core.solvers.verdicts import Verdicts, first_result
from sichuan.core.solvers.wider_rules import HEAD_START, search
from sichuan.schemas.board import LETTERS, MAX_SIDE
from sichuan.schemas.results import SOLVED, UNKNOWN, Move, Result
from sichuan.schemas.rules import Rules, is_monotone, is_wide

_CELLS = MAX_SIDE * MAX_SIDE
_BRIEF_STEPS = 1 << 16  # about a tenth of a second, for which Ctrl-C can wait


def solve_single(rows: Sequence[Any], rules: Rules, case_sensitive: bool | None) -> Result | None:
    """None for a board that has a fault or may be in doubt, since only a batch can word that.

    The rows are in the standard legend, and any numbers fit 32 bits.
    """
    height, width = len(rows), len(rows[0])
    if not (height <= MAX_SIDE and 0 < width <= MAX_SIDE and len(set(map(len, rows))) == 1):
        return None
    arrays = kept(_Arrays)
    if not arrays.load(rows, height, width):
        return None
    if is_wide(rules):
        return arrays.search(rules, case_sensitive)
    return arrays.solve_in_order(bool(case_sensitive))


class _Arrays:
    """A batch of one board."""

    def __init__(self) -> None:
        self._bytes = bytearray(_CELLS + BLOCK)
        self._text = np.frombuffer(self._bytes, np.uint8)
        self._numbers = np.zeros(_CELLS, np.int32)
        self._ends = np.zeros(2, np.int32)
        self._shapes = np.zeros(1, SHAPE)
        self._faults = np.zeros(1, faults.FAULT)
        self._cause = self._faults["cause"]
        self._marks = np.zeros(1, np.uint8)
        self._out = Verdicts.allocate(1, most_letters=LETTERS)
        self._size = 0, 0
        self._is_numbered = False

        text, numbers, ends = (read_only(a.view()) for a in (self._text, self._numbers, self._ends))
        board = self._shapes, self._faults
        tally = np.zeros(_CELLS, np.int32)
        self._spell = bound(spell_numbers, numbers, *board, self._text)
        self._mark_zeros = bound(find_zero_kinds, numbers, ends, tally, self._marks.view(np.bool_))
        self._mark_letters = [
            bound(find_doubtful_letters, text, ends, byte_legend(True), apart, self._marks)
            for apart in (False, True)
        ]
        self._solve = [
            bound(solve_default_rules, text, *board, legend, workspace(WORKSPACE), self._out)
            for legend in (byte_legend(False), byte_legend(True))
        ]

    def load(self, rows: Sequence[Any], height: int, width: int) -> bool:
        """False for numbers among which 0 may be a kind."""
        cells = height * width
        if self._size != (height, width):
            self._size = height, width
            self._shapes[0] = 0, height, width
            self._ends[1] = cells
        self._cause[0] = faults.NONE
        self._is_numbered = not isinstance(rows[0], str)
        if not self._is_numbered:
            self._bytes[:cells] = "".join(rows).encode("ascii", errors="replace")
            return True
        self._numbers[:cells] = list(itertools.chain.from_iterable(rows))
        self._marks[0] = 0
        self._mark_zeros()
        return not self._marks[0]

    def solve_in_order(self, case_sensitive: bool) -> Result | None:
        if self._is_numbered:
            self._spell()
        self._solve[case_sensitive]()
        return None if self._cause[0] else first_result(self._out, self._size)

    def search(self, rules: Rules, case_sensitive: bool | None) -> Result | None:
        if not self._is_numbered and self._has_doubtful_letters(case_sensitive):
            return None
        cells = (self._numbers if self._is_numbered else self._text)[: self._ends[1]]
        kinds = as_kinds(cells, bool(case_sensitive), rules.group, rocks=False)
        boards = Boards(kinds, self._shapes, *_rules_and_ice(rules))
        letters = LETTERS if self._is_numbered else 2 * LETTERS
        for tried, limit in _tries(rules):
            self._cause[0] = faults.NONE
            out = Verdicts.allocate(1, letters)  # a search needs them blank
            searches = search(boards, self._faults, tried, letters, out, limit())
            if self._cause[0] != faults.OUT_OF_BUDGET:
                break
        if self._cause[0] not in (faults.NONE, faults.OUT_OF_BUDGET):
            return None
        columns: dict[str, Any] = {"nodes": searches.nodes.item()}
        if out.status[0] == SOLVED:
            moves = searches.moves[:, : searches.move_ends[1]].T.tolist()
            columns["moves"] = tuple(map(Move._make, moves))
        elif out.status[0] == UNKNOWN:
            why = faults.describe(self._faults, None, self._is_numbered)
            columns |= {name: why[name][0].as_py() for name in ("error", "message")}
        return first_result(out, self._size, **columns)

    def _has_doubtful_letters(self, case_sensitive: bool | None) -> bool:
        self._mark_letters[bool(case_sensitive)]()
        settled = 0 if case_sensitive is None else HAS_BOTH_CASES
        return bool(self._marks.item() & ~settled)


@functools.lru_cache(256)
def _rules_and_ice(rules: Rules) -> tuple[Bytes, Any, Bytes, Any]:
    """The last four fields of `Boards`, for one board that has no ice."""
    program = np.frombuffer(program_of(rules, rocks=False), np.uint8)
    no_ice = read_only(np.zeros(1, np.uint8))
    return program, np.zeros(1, np.int32), no_ice, np.full(1, NO_ICE, np.int32)


@functools.lru_cache(256)
def _tries(rules: Rules) -> list[tuple[Rules, type[Limit]]]:
    """Most searches end sooner than a thread would start, so a brief one is tried in this thread.

    It must end before any search of sets, whose course depends on its budget.
    """
    steps = _BRIEF_STEPS if is_monotone(rules) else HEAD_START // WORK_PER_STEP
    return [(replace(rules, budget=min(rules.budget, steps)), Limit), (rules, KeyboardLimit)]
