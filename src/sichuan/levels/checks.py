"""Checking a level pack: from each level's result to its findings."""

from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from itertools import chain, compress
from typing import Any

import numpy as np

from sichuan.core.boards.grids import likeness
from sichuan.core.explain.reasons import reason_for
from sichuan.core.native.runtime import usable_cores
from sichuan.levels.explain import reason_and_repair
from sichuan.levels.layouts import check_layout, mistaken_layout
from sichuan.levels.pack import Pack
from sichuan.levels.shapes import layout_of
from sichuan.levels.unread import unread_fields
from sichuan.readers.values import QUOTES
from sichuan.report.progress import counting
from sichuan.report.words import counted, percent
from sichuan.schemas.board import Cell, letter_in_both_cases, listed, picture
from sichuan.schemas.errors import UsageError
from sichuan.schemas.level import CheckedLevel, CheckedPack, Finding
from sichuan.schemas.options import Gates, Profile
from sichuan.schemas.results import NO_ANSWER, Defect
from sichuan.schemas.rules import is_monotone, is_wide

_MOST_REPAIRS = 1000  # unless they are to be written


def check_pack(
    pack: Pack, findings: Sequence[Finding] = (), repair_all: bool = False
) -> CheckedPack:
    """`findings` are those about the pack as a whole."""
    for profile in dict.fromkeys(level.profile for level in pack.levels):
        _check_gates(profile)
    levels, duplicates = pack.solve(), _Duplicates()
    layouts = [layout_of(level) if _may_be_dealt(level.profile) else None for level in levels]
    deals = (level.profile.gates.deals or 0 for level in compress(levels, layouts))
    with counting(sum(deals)) as advance:
        for level, layout in zip(levels, layouts, strict=True):
            found = list(check_layout(level, layout, advance) if layout else _check_board(level))
            found += [*unread_fields(level), *_too_hard(level), *duplicates.of(level)]
            level.findings = _as_gated(found, level.profile.gates)
    impossible = [
        level
        for level in levels
        if level.reason and level.reason.code not in level.profile.gates.ignore
    ]
    _repair(impossible if repair_all else impossible[:_MOST_REPAIRS])
    return CheckedPack(levels, pack.reading, findings)


def wrong_count(levels: int, expected: int | None, where: str = "") -> Iterator[Finding]:
    if expected not in (None, levels):
        message = f"{counted(levels, 'level')} found{where}, and --expect is {expected}"
        yield Finding(
            "error", "wrong_count", message, "look at what was read, or correct the number"
        )


def _may_be_dealt(profile: Profile) -> bool:
    return bool(profile.gates.deals or profile.read.slot_code)


def _check_board(level: CheckedLevel) -> list[Finding]:
    level.board = None if level.result.status == "invalid" else level.parse()
    return [*_faults(level), *mistaken_layout(level), *_mixed_case(level)]


def _as_gated(findings: list[Finding], gates: Gates) -> list[Finding]:
    heeded = [finding for finding in findings if finding.code not in gates.ignore]
    if not gates.strict:
        return heeded
    return [replace(each, category="error") if each.is_warning else each for each in heeded]


def _check_gates(profile: Profile) -> None:
    gates = profile.gates
    if gates.min_waves is not None and not is_monotone(profile.solve.rules):
        raise UsageError(
            "--min-waves cannot be checked: with gravity there are no waves; leave it out"
        )
    if gates.min_solvable is not None and not gates.deals:
        raise UsageError("--min-solvable is a share of deals; add --deals N")
    if (gates.min_win_rate, gates.max_reshuffles) != (None, None) and not profile.solve.playouts:
        flag = "--max-reshuffles" if gates.min_win_rate is None else "--min-win-rate"
        raise UsageError(f"{flag} is measured by random plays; add --playouts N")


def _repair(levels: list[CheckedLevel]) -> None:
    """Give impossible levels their knots and repairs."""

    def look_into(level: CheckedLevel) -> None:
        reason, level.repair = reason_and_repair(level.parse(), level.result, level.rules)
        advice = level.repair.message if level.repair else reason.without_repair
        level.reason = reason
        level.findings[0] = Finding("impossible", reason.code, reason.message, advice, reason.cells)

    pool = ThreadPoolExecutor(usable_cores())
    try:
        with counting(len(levels)) as advance:
            for _ in pool.map(look_into, levels):
                advance(1)
    finally:
        pool.shutdown(cancel_futures=True)


def _faults(level: CheckedLevel) -> Iterator[Finding]:
    result, expected = level.result, _expected_answer(level)
    if level.defect:
        yield _invalid(level, level.defect)
    elif level.board and result.status == "impossible" and expected != NO_ANSWER:
        level.reason = reason = reason_for(level.board, result, level.rules)
        advice = "`sichuan explain FILE --id ID` looks for a repair"
        yield Finding("impossible", reason.code, reason.message, advice, reason.cells)
    elif result.status == "solved":
        yield from _too_easy(level, level.profile.gates)
    is_comparable = result.solvable is not None and (result.answer or expected == NO_ANSWER)
    if expected and is_comparable and expected != result.answer:
        found = f"the answer is {result.answer}" if result.answer else "the board is solvable"
        advice = "correct the answer, or the board"
        yield Finding("error", "wrong_answer", f"{found}, not {expected}", advice)


def _expected_answer(level: CheckedLevel) -> str:
    answer = str(level.value("answer") or "").strip().strip(QUOTES)
    keeps_its_case = level.profile.read.case_sensitive and answer.upper() != NO_ANSWER
    return answer if keeps_its_case else answer.upper()


def _invalid(level: CheckedLevel, defect: Defect) -> Finding:
    if defect.error == "unpaired_tile":
        return _unpaired(level, defect)
    advice = "if it is a layout, check it with --deals N" if layout_of(level) else defect.advice
    return Finding(level.result.status, defect.error, defect.problem, advice, _marks(level, defect))


def _mixed_case(level: CheckedLevel) -> Iterator[Finding]:
    """Such a board is valid at most one way, or it would be an `ambiguous_cell`."""
    if (
        not is_wide(level.rules)
        or level.profile.read.case_sensitive is not None
        or level.is_refused
    ):
        return
    if letter := letter_in_both_cases(level.rows):
        message = f"{letter} and {letter.lower()} count as one kind"
        yield Finding("warning", "mixed_case", message, "use --case-sensitive if they are two")


def _marks(level: CheckedLevel, defect: Defect) -> tuple[Cell, ...]:
    """The cells that a defect is about."""
    if (row := defect.row) is None:
        return ()
    symbols = picture(level.rows, level.profile.read.tells_cases_apart)
    if defect.column is None:
        return tuple((row, column) for column in range(len(symbols[row])))
    return ((row, defect.column),)


def _unpaired(level: CheckedLevel, defect: Defect) -> Finding:
    """The core names only the first kind."""
    tiles = level.parse().unpaired_tiles(level.rules.copies)
    others = [name for name, cells in tiles.items() if cells[0] != (defect.row, defect.column)]
    more = (
        f", and {listed(others, 40)} {'do' if len(others) > 1 else 'does'} not pair up either"
        if others
        else ""
    )
    marks = tuple(sorted(chain(*tiles.values())))
    return Finding("invalid", defect.error, defect.problem + more, defect.advice, marks)


def _too_hard(level: CheckedLevel) -> Iterator[Finding]:
    gates, rate, reshuffles = (
        level.profile.gates,
        level.figure("win_rate"),
        level.figure("reshuffles"),
    )
    if rate is None or level.result.solvable is False:
        return
    advice = "use fewer kinds, or make levels to order with `sichuan generate --win-rate`"
    if gates.min_win_rate is not None and rate < gates.min_win_rate:
        message = f"{percent(rate)} of plays win, and --min-win-rate is {gates.min_win_rate:g}"
        yield Finding("error", "win_rate_too_low", message, advice)
    if gates.max_reshuffles is not None and reshuffles > gates.max_reshuffles:
        needs = f"a mean play needs {reshuffles:.3g} reshuffles"
        message = f"{needs}, and --max-reshuffles is {gates.max_reshuffles:g}"
        yield Finding("error", "too_many_reshuffles", message, advice)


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
            board, rules = level.board, level.rules
            key = rules, likeness(np.array(board.kinds(), np.int32), rules, board.ice)
            if (first := self._boards.setdefault(key, level)) is not level:
                how = "" if first.board == level.board else ", rotated, mirrored or relettered"
                message = f'it is the board of "{first.name}" at {first.where}{how}'
                yield Finding("warning", "duplicate_board", message, "change or remove one of them")
