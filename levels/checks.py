"""Checking a level pack: from each level's result to its findings."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from sichuan.core.boards.grids import likeness
from sichuan.core.explain.reasons import reason_for
from sichuan.levels.layouts import check_layout, layout_of, mistaken_layout
from sichuan.levels.pack import Pack
from sichuan.levels.repairs import find_repair
from sichuan.readers.cells import QUOTES
from sichuan.report.words import counted
from sichuan.schemas.board import Board, Cell, letter_in_both_cases, picture
from sichuan.schemas.errors import UsageError
from sichuan.schemas.level import MANY_FINDINGS, CheckedLevel, Finding
from sichuan.schemas.options import Gates
from sichuan.schemas.results import NO_ANSWER, Defect
from sichuan.schemas.rules import is_wide


def check_pack(pack: Pack) -> list[CheckedLevel]:
    for profile in {level.profile for level in pack.levels}:
        if profile.gates.min_waves is not None and profile.solve.rules.gravity != "none":
            raise UsageError(
                "--min-waves cannot be checked: with gravity there are no waves; leave it out"
            )
        if profile.gates.min_solvable is not None and not profile.gates.deals:
            raise UsageError("--min-solvable is a share of deals; add --deals N")
    levels, duplicates = pack.solve(), _Duplicates()
    for level in levels:
        if layout := layout_of(level):
            found = [*check_layout(level, layout)]
        else:
            if level.result.status != "invalid":
                level.board = Board.parse(level.rows, level.profile.read.case_sensitive)
            found = [*_faults(level), *mistaken_layout(level), *_doubtful_symbols(level)]
        for finding in (*found, *duplicates.of(level)):
            is_raised = finding.is_warning and level.profile.gates.strict
            level.findings.append(replace(finding, category="error") if is_raised else finding)
    impossible = [
        (level, level.board, level.reason) for level in levels if level.board and level.reason
    ]
    for level, board, reason in impossible[:MANY_FINDINGS]:
        repair = find_repair(board, reason, level.profile.solve.rules)
        advice = repair.message if repair else reason.without_repair
        level.findings[0] = replace(level.findings[0], help=advice)
    return levels


def _faults(level: CheckedLevel) -> Iterator[Finding]:
    result, expected = level.result, str(level.expected or "").strip().strip(QUOTES)
    if not level.profile.read.case_sensitive or expected.upper() == NO_ANSWER:
        expected = expected.upper()
    if defect := level.defect:
        yield Finding(result.status, *defect[:3], _marks(level, defect))
    elif level.board and result.status == "impossible" and expected != NO_ANSWER:
        level.reason = reason = reason_for(level.board, result, level.profile.solve.rules)
        advice = "`sichuan explain FILE --id ID` looks for a repair"
        yield Finding("impossible", reason.code, reason.message, advice, reason.cells)
    elif result.status == "solved":
        yield from _too_easy(level, level.profile.gates)
    comparable = result.solvable is not None and (result.answer or expected == NO_ANSWER)
    if expected and comparable and expected != result.answer:
        found = f"the answer is {result.answer}" if result.answer else "the board is solvable"
        advice = "correct the answer, or the board"
        yield Finding("error", "wrong_answer", f"{found}, not {expected}", advice)


def _doubtful_symbols(level: CheckedLevel) -> Iterator[Finding]:
    if not is_wide(level.profile.solve.rules):
        return
    if level.board and not level.board.numbered and _is_digits_with_zeros(level.board):
        message = "its zeros count as tiles"
        yield Finding("warning", "zero_is_a_tile", message, "use --empty-code 0 if they are empty")
    if not level.profile.read.case_sensitive and (letter := letter_in_both_cases(level.rows)):
        message = f"{letter} and {letter.lower()} count as one kind"
        yield Finding("warning", "mixed_case", message, "use --case-sensitive if they are two")


def _is_digits_with_zeros(board: Board) -> bool:
    tiles = "".join(board.symbol(kind) for kind in set().union(*board.rows) if kind > 0)
    return tiles.isdigit() and "0" in tiles


def _marks(level: CheckedLevel, defect: Defect) -> tuple[Cell, ...]:
    """The cells that a defect is about."""
    if (row := defect.row) is None:
        return ()
    symbols = picture(level.rows, level.profile.read.case_sensitive)
    if defect.column is None:
        return tuple((row, column) for column in range(len(symbols[row])))
    if defect.error != "unpaired_tile":
        return ((row, defect.column),)
    tile = symbols[row][defect.column]
    return tuple((r, c) for r, line in enumerate(symbols) for c, s in enumerate(line) if s == tile)


def _too_easy(level: CheckedLevel, gates: Gates) -> Iterator[Finding]:
    waves, opening = level.result.waves, level.result.opening_moves or 0
    if gates.min_waves is not None and waves is None:
        raise UsageError(
            f"{level.where}: --min-waves cannot be checked, since only boards of letters in pairs "
            "have waves; leave it out, or set it by path in sichuan.toml"
        )
    if waves is not None and waves < (gates.min_waves or 0):
        message = f"it clears in {counted(waves, 'wave')}, and --min-waves is {gates.min_waves}"
        yield Finding("error", "too_few_waves", message, "put more pairs in each other's way")
    if gates.max_opening_moves is not None and opening > gates.max_opening_moves:
        moves = counted(opening, "move")
        message = f"it opens with {moves}, and --max-opening-moves is {gates.max_opening_moves}"
        advice = "block some of the pairs that are free at the start"
        yield Finding("error", "too_many_opening_moves", message, advice)


class _Duplicates:
    """The first level that had each id, and each board."""

    def __init__(self) -> None:
        self._ids: dict[str, CheckedLevel] = {}
        self._boards: dict[Any, CheckedLevel] = {}

    def of(self, level: CheckedLevel) -> Iterator[Finding]:
        if level.is_named and (first := self._ids.setdefault(level.name, level)) is not level:
            message = f"the level at {first.where} has this id too"
            yield Finding("error", "duplicate_id", message, "rename one of them")
        if level.board:
            rules = level.profile.solve.rules
            key = rules, likeness(np.array(level.board.rows, np.int32), rules)
            if (first := self._boards.setdefault(key, level)) is not level:
                how = "" if first.board == level.board else ", rotated, mirrored or relettered"
                message = f'it is the board of "{first.name}" at {first.where}{how}'
                yield Finding("warning", "duplicate_board", message, "change or remove one of them")
