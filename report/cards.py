"""Giving the reports their boards, each with its moves or its reason."""

from collections.abc import Sequence

from sichuan.core.explain.reasons import reason_for, steps_of
from sichuan.report.page import Card, job_page, pack_page
from sichuan.report.words import counted, percent
from sichuan.schemas.board import MAX_SIDE, Board, picture
from sichuan.schemas.explanation import Step
from sichuan.schemas.level import CheckedLevel
from sichuan.schemas.ranges import Ranges
from sichuan.schemas.results import Result
from sichuan.schemas.rules import Rules
from sichuan.schemas.summary import Summary

# Replaying gravity in Python costs a pass over the cells per move, and a report has a second.
_FALLING_CELLS = 150_000


def job_report(summary: Summary, missing: Ranges | None = None) -> str:
    hardest, impossible = [], []
    for example in summary.examples:
        rules = Rules(**example.get("rules") or summary.rules or {})
        board = Board.parse(example["board"], example["case_sensitive"])
        result = Result._from_row(example)
        title = f"Row {example['row']:,}" if example["id"] is None else f"Board {example['id']}"
        card = title, [_facts(board, result)], board.symbols()
        if result.status == "solved":
            hardest.append(Card(*card, steps=_steps(board, result, rules)))
        else:
            reason = reason_for(board, result, rules)
            impossible.append(Card(*card, reason=reason, notes=[(reason.code, reason.message, "")]))
    return job_page(summary, hardest, impossible, missing)


def pack_report(pack: Sequence[CheckedLevel]) -> str:
    cards = []
    for number, level in enumerate(pack, 1):
        board, result, rules = level.board, level.result, level.profile.solve.rules
        card = Card(
            title=level.name,
            facts=[f"#{number} · {level.where}", *([_facts(board, result)] if board else [])],
            board=[cells[:MAX_SIDE] for cells in picture(level.rows)[:MAX_SIDE]],
            steps=_steps(board, result, rules) if board and result.solvable else (),
            reason=level.reason,
            marks=[cell for finding in level.findings for cell in finding.marks],
            notes=[(finding.code, finding.message, finding.help) for finding in level.findings],
        )
        cards.append(card)
    return pack_page(pack, cards)


def _steps(board: Board, result: Result, rules: Rules) -> tuple[Step, ...]:
    work = len(result.moves or ()) * board.height * board.width * (rules.gravity != "none")
    return () if work > _FALLING_CELLS else steps_of(board, result, rules)


def _facts(board: Board, result: Result) -> str:
    facts = [f"{board.height} × {board.width}"]
    if result.status == "solved":
        effort = (result.waves, "wave") if result.waves else (result.nodes or 0, "search step")
        facts += [counted(*effort), counted(result.opening_moves or 0, "opening move")]
    if result.win_rate is not None:
        facts.append(f"{percent(result.win_rate, 0)} won at random")
    return " · ".join(facts)
