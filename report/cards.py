"""Giving the reports their boards, each with its moves or its reason."""

from collections.abc import Mapping, Sequence
from typing import Any

from sichuan.core.explain.reasons import reason_for, steps_of
from sichuan.report.words import counted, percent
from sichuan.schemas.board import MAX_SIDE, Board, picture
from sichuan.schemas.explanation import Step
from sichuan.schemas.findings import CheckedLevel
from sichuan.schemas.rules import Rules
from sichuan.schemas.summary import Summary

# Replaying gravity in Python costs a pass over the cells per move, and a report has a second.
_FALLING_CELLS = 150_000


def job_report(summary: Summary) -> str:
    from sichuan.report.page import Card, job_page

    rules, hardest, impossible = Rules(**summary.rules or {}), [], []
    for row in summary.examples:
        board = Board.parse(row["board"], row["case_sensitive"])
        title = f"Row {row['row']:,}" if row["id"] is None else f"Board {row['id']}"
        card = title, [_facts(board, row)], board.symbols()
        if row["status"] == "solved":
            hardest.append(Card(*card, steps=_steps(board, row, rules)))
        else:
            reason = reason_for(board, row, rules)
            impossible.append(Card(*card, reason=reason, notes=[(reason.code, reason.message, "")]))
    return job_page(summary, hardest, impossible)


def pack_report(pack: Sequence[CheckedLevel]) -> str:
    from sichuan.report.page import Card, pack_page

    cards = []
    for number, level in enumerate(pack, 1):
        board, row = level.board, level.result
        cards.append(
            Card(
                title=level.name,
                facts=[f"#{number} · {level.where}", *([_facts(board, row)] if board else [])],
                board=[cells[:MAX_SIDE] for cells in picture(level.rows)[:MAX_SIDE]],
                steps=_steps(board, row, level.profile.solve.rules)
                if board and row["solvable"]
                else (),
                reason=level.reason,
                marks=[cell for finding in level.findings for cell in finding.marks],
                notes=[(finding.code, finding.message, finding.help) for finding in level.findings],
            )
        )
    return pack_page(pack, cards)


def _steps(board: Board, row: Mapping[str, Any], rules: Rules) -> tuple[Step, ...]:
    work = len(row.get("moves") or ()) * board.height * board.width
    return () if rules.gravity != "none" and work > _FALLING_CELLS else steps_of(board, row, rules)


def _facts(board: Board, row: Mapping[str, Any]) -> str:
    facts = [f"{board.height} × {board.width}"]
    if row["status"] == "solved":
        effort = (
            counted(row["waves"], "wave") if row["waves"] else counted(row["nodes"], "search step")
        )
        facts += [effort, counted(row["opening_moves"], "opening move")]
    if row.get("win_rate") is not None:
        facts.append(f"{percent(row['win_rate'], 0)} won at random")
    return " · ".join(facts)
