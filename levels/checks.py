"""Checking a level pack: from each level's result to its findings."""

import re
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from sichuan.core.boards.grids import likeness
from sichuan.core.explain.reasons import reason_for
from sichuan.levels.layouts import check_layout, layout_of, mistaken_layout
from sichuan.levels.pack import Entry, solve_pack
from sichuan.levels.repairs import find_repair
from sichuan.readers.formats.cells import QUOTES
from sichuan.report.words import counted
from sichuan.schemas.board import Board, Cell, letter_in_both_cases, picture
from sichuan.schemas.errors import UsageError
from sichuan.schemas.findings import MANY_FINDINGS, CheckedLevel, Finding, Gates
from sichuan.schemas.reading import ANSWER_NAMES
from sichuan.schemas.results import NO_ANSWER
from sichuan.schemas.rules import is_wide


def check_pack(entries: list[Entry]) -> list[CheckedLevel]:
    for profile in {entry.profile for entry in entries}:
        if profile.gates.min_waves is not None and profile.settings.rules.gravity != "none":
            raise UsageError(
                "--min-waves cannot be checked: with gravity there are no waves; leave it out"
            )
        if profile.gates.min_solvable is not None and not profile.gates.deals:
            raise UsageError("--min-solvable is a share of deals; add --deals N")
    pack, duplicates = [], _Duplicates()
    for entry, result in zip(entries, solve_pack(entries), strict=True):
        level = CheckedLevel(
            entry.file.shown, entry.level.place, entry.level.rows, result, entry.profile.settings
        )
        if layout := layout_of(entry, result):
            level.findings += check_layout(entry, layout, level)
        else:
            if result["status"] != "invalid":
                level.board = Board.parse(level.rows, entry.profile.reading.case_sensitive)
            level.findings += _findings(entry, level)
        level.findings += duplicates.of(entry, level)
        if entry.profile.gates.strict:
            level.findings = [
                replace(f, category="error") if f.is_warning else f for f in level.findings
            ]
        pack.append(level)
    impossible = [level for level in pack if level.reason]
    for level in impossible[:MANY_FINDINGS]:
        _offer_repair(level)
    return pack


def _findings(entry: Entry, level: CheckedLevel) -> Iterator[Finding]:
    result, rules, reading = level.result, level.settings.rules, entry.profile.reading
    expected = entry.field(ANSWER_NAMES)
    expected = expected and str(expected).strip().strip(QUOTES)
    if expected and (not reading.case_sensitive or expected.upper() == NO_ANSWER):
        expected = expected.upper()

    if result["error"]:
        message, _, advice = result["message"].partition("; ")
        marks = _marks(level, reading.case_sensitive)
        yield Finding(result["status"], result["error"], message, advice, marks)
    elif level.board and result["status"] == "impossible" and expected != NO_ANSWER:
        level.reason = reason = reason_for(level.board, result, rules)
        advice = "`sichuan explain FILE --id ID` looks for a repair"
        yield Finding("impossible", reason.code, reason.message, advice, reason.cells)
    elif result["status"] == "solved":
        yield from _too_easy(level, entry.profile.gates)
    if expected and result["solvable"] is not None:
        actual = result["answer"]
        if expected != actual and (actual or expected == NO_ANSWER):
            found = f"the answer is {actual}" if actual else "the board is solvable"
            yield Finding(
                "error",
                "wrong_answer",
                f"{found}, not {expected}",
                "correct the answer, or the board",
            )
    yield from mistaken_layout(level)
    if (
        is_wide(rules)
        and level.board
        and not level.board.numbered
        and _is_digits_with_zeros(level.board)
    ):
        message = "its zeros count as tiles"
        yield Finding("warning", "zero_is_a_tile", message, "use --empty-code 0 if they are empty")
    if (
        is_wide(rules)
        and not reading.case_sensitive
        and (letter := letter_in_both_cases(level.rows))
    ):
        message = f"{letter} and {letter.lower()} count as one kind"
        yield Finding("warning", "mixed_case", message, "use --case-sensitive if they are two")


def _is_digits_with_zeros(board: Board) -> bool:
    tiles = "".join(board.symbol(kind) for kind in set().union(*board.rows) if kind > 0)
    return tiles.isdigit() and "0" in tiles


def _marks(level: CheckedLevel, case_sensitive: bool) -> tuple[Cell, ...]:
    """The cells that an error's message speaks of."""
    found = re.search(r"row (\d+)(?:, column (\d+))?", level.result["message"])
    if not found:
        return ()
    symbols, row = picture(level.rows, case_sensitive), int(found[1]) - 1
    if not found[2]:
        return tuple((row, column) for column in range(len(symbols[row])))
    column = int(found[2]) - 1
    if level.result["error"] != "unpaired_tile":
        return ((row, column),)
    return tuple(
        (r, c)
        for r, cells in enumerate(symbols)
        for c, s in enumerate(cells)
        if s == symbols[row][column]
    )


def _too_easy(level: CheckedLevel, gates: Gates) -> Iterator[Finding]:
    waves, opening = level.result["waves"], level.result["opening_moves"]
    if gates.min_waves is not None and waves is None:
        raise UsageError(
            f"{level.where}: --min-waves cannot be checked, since only boards of letters in pairs "
            "have waves; leave it out, or set it by path in sichuan.toml"
        )
    if gates.min_waves is not None and waves < gates.min_waves:
        message = f"it clears in {counted(waves, 'wave')}, and --min-waves is {gates.min_waves}"
        yield Finding("error", "too_few_waves", message, "put more pairs in each other's way")
    if gates.max_opening_moves is not None and opening > gates.max_opening_moves:
        moves = counted(opening, "move")
        message = f"it opens with {moves}, and --max-opening-moves is {gates.max_opening_moves}"
        yield Finding(
            "error",
            "too_many_opening_moves",
            message,
            "block some of the pairs that are free at the start",
        )


def _offer_repair(level: CheckedLevel) -> None:
    assert level.board
    assert level.reason
    repair = find_repair(level.board, level.reason, level.settings.rules)
    level.findings[0] = replace(
        level.findings[0], help=repair.message if repair else level.reason.without_repair
    )


class _Duplicates:
    def __init__(self) -> None:
        self._ids: dict[str, CheckedLevel] = {}
        self._boards: dict[Any, CheckedLevel] = {}

    def of(self, entry: Entry, level: CheckedLevel) -> Iterator[Finding]:
        if (
            entry.level.id is not None
            and (first := self._ids.setdefault(level.name, level)) is not level
        ):
            yield Finding(
                "error",
                "duplicate_id",
                f"the level at {first.where} has this id too",
                "rename one of them",
            )
        if level.board:
            rules = level.settings.rules
            key = rules, likeness(np.array(level.board.rows, np.int32), rules)
            if (first := self._boards.setdefault(key, level)) is not level:
                how = "" if first.board == level.board else ", rotated, mirrored or relettered"
                message = f'it is the board of "{first.name}" at {first.where}{how}'
                yield Finding("warning", "duplicate_board", message, "change or remove one of them")
