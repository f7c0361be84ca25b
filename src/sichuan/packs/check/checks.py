"""Checking a level pack: from each level's result to its findings."""

from collections.abc import Iterator, Sequence
from itertools import chain, compress

from sichuan.core.explain.reasons import reason_for
from sichuan.core.solvers.limit import in_threads
from sichuan.packs.check.answers import stated_verdict, wrong_answer
from sichuan.packs.check.gates import heeded_findings, require_checkable_gates, too_easy, too_hard
from sichuan.packs.check.layouts import check_layout, mistaken_layout
from sichuan.packs.check.unread import unread_fields
from sichuan.packs.explain import knot_and_repair
from sichuan.packs.pack import Pack
from sichuan.packs.shapes import layout_of
from sichuan.report.progress import counting
from sichuan.report.words import counted
from sichuan.schemas.board import Cell, in_a_sentence, letter_in_both_cases
from sichuan.schemas.explanation import Reason
from sichuan.schemas.level import CheckedLevel, CheckedPack, Finding
from sichuan.schemas.options import Profile
from sichuan.schemas.results import Defect
from sichuan.schemas.rules import is_wide

_MOST_REPAIRS = 1000  # unless they are to be written
_MOST_TILES_NAMED = 40
_Firsts = dict[tuple[str, str | None], CheckedLevel]  # the first level to have each id and board


def check_pack(
    pack: Pack, findings: Sequence[Finding] = (), repair_all: bool = False
) -> CheckedPack:
    """Solve and check every level. `findings` are those about the pack as a whole."""
    for file in pack.files:
        require_checkable_gates(file.profile)
    levels = pack.solve()
    _check_levels(levels)
    impossible = list(filter(_needs_repair, levels))
    repaired = impossible if repair_all else impossible[:_MOST_REPAIRS]
    with counting(len(repaired)) as advance:
        for _ in in_threads(_repair, repaired, ahead=len(repaired)):
            advance(1)
    return CheckedPack(levels, pack.reading, findings)


def wrong_count(levels: int, expected: int | None, where: str = "") -> Iterator[Finding]:
    if expected not in (None, levels):
        message = f"{counted(levels, 'level')} found{where}, and --expect is {expected}"
        yield Finding(
            "error", "wrong_count", message, "look at what was read, or correct the number"
        )


def _check_levels(levels: list[CheckedLevel]) -> None:
    """Give each level its findings."""
    firsts = _Firsts()
    layouts = [layout_of(level) if _may_be_dealt(level.profile) else None for level in levels]
    deals = sum(level.profile.gates.deals or 0 for level in compress(levels, layouts))
    with counting(deals) as advance:
        for level, layout in zip(levels, layouts, strict=True):
            found = list(check_layout(level, layout, advance) if layout else _check_board(level))
            found += [*unread_fields(level), *too_hard(level), *_duplicates(level, firsts)]
            level.findings = heeded_findings(found, level.profile.gates)


def _may_be_dealt(profile: Profile) -> bool:
    return bool(profile.gates.deals or profile.read.slot_code)


def _needs_repair(level: CheckedLevel) -> bool:
    """A level that is not wholly understood is left as it is."""
    is_understood = all(finding.code != "unread_field" for finding in level.findings)
    return (
        is_understood
        and level.reason is not None
        and level.reason.code not in level.profile.gates.ignore
    )


def _repair(level: CheckedLevel) -> None:
    """The first finding, which says that the level is impossible, gets the repair as its help."""
    assert level.board
    assert level.reason
    reason, repair = knot_and_repair(level.board, level.reason, level.rules)
    level.reason = reason
    level.repair = repair
    level.findings[0] = _impossible(reason, repair.message if repair else reason.without_repair)


def _impossible(reason: Reason, advice: str) -> Finding:
    return Finding("impossible", reason.code, reason.message, advice, reason.cells)


def _check_board(level: CheckedLevel) -> Iterator[Finding]:
    status = level.result.status
    if level.defect:
        yield _invalid(level, level.defect)
    elif status == "impossible" and level.board and stated_verdict(level) is not False:
        level.reason = reason_for(level.board, level.result, level.rules)
        yield _impossible(level.reason, "`sichuan explain FILE --id ID` looks for a repair")
    elif status == "solved":
        yield from too_easy(level)
    yield from wrong_answer(level)
    yield from mistaken_layout(level)
    yield from _mixed_case(level)


def _invalid(level: CheckedLevel, defect: Defect) -> Finding:
    if defect.error == "unpaired_tile":
        return _unpaired(level, defect)
    advice = "if it is a layout, check it with --deals N" if layout_of(level) else defect.advice
    return Finding(level.result.status, defect.error, defect.problem, advice, _marks(level, defect))


def _mixed_case(level: CheckedLevel) -> Iterator[Finding]:
    """Only a warning: a board that is valid with either meaning is an `ambiguous_cell`."""
    is_case_stated = level.profile.read.case_sensitive is not None
    if is_case_stated or level.is_refused or not is_wide(level.rules):
        return
    if letter := letter_in_both_cases(level.rows):
        message = f"{letter} and {letter.lower()} count as one kind"
        yield Finding("warning", "mixed_case", message, "use --case-sensitive if they are two")


def _marks(level: CheckedLevel, defect: Defect) -> tuple[Cell, ...]:
    """The cells that a defect is about."""
    if (row := defect.row) is None:
        return ()
    symbols = level.picture()
    if defect.column is None:
        return tuple((row, column) for column in range(len(symbols[row])))
    return ((row, defect.column),)


def _unpaired(level: CheckedLevel, defect: Defect) -> Finding:
    """The defect names only the first kind that does not pair up. The finding names them all."""
    tiles = level.parse().unpaired_tiles(level.rules.copies)
    others = [name for name, cells in tiles.items() if cells[0] != (defect.row, defect.column)]
    message = defect.problem
    if others:
        verb = "do" if len(others) > 1 else "does"
        message += f", and {in_a_sentence(others, _MOST_TILES_NAMED)} {verb} not pair up either"
    marks = tuple(sorted(chain(*tiles.values())))
    return Finding("invalid", defect.error, message, defect.advice, marks)


def _duplicates(level: CheckedLevel, firsts: _Firsts) -> Iterator[Finding]:
    """Note a level, and say what it repeats of the earlier ones."""
    if level.is_named:
        first = firsts.setdefault(("id", level.name), level)
        if first is not level:
            message = f"the level at {first.where} has this id too"
            yield Finding("error", "duplicate_id", message, "rename one of them")
    if level.is_valid:
        first = firsts.setdefault(("board", level.result.board_hash), level)
        if first is not level:
            how = "" if first.board == level.board else ", rotated, mirrored or relettered"
            message = f'it is the board of "{first.name}" at {first.where}{how}'
            yield Finding("warning", "duplicate_board", message, "change or remove one of them")
