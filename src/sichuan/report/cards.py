"""Giving the reports their boards, each with its moves or its reason."""

from dataclasses import replace

from sichuan.core.explain.reasons import reason_for, steps_of
from sichuan.report.curve import curve_breaks
from sichuan.report.page import Card, job_page, pack_page
from sichuan.report.words import counted, dealt, percent, played
from sichuan.schemas.board import MAX_SIDE, Board, picture
from sichuan.schemas.explanation import Explanation
from sichuan.schemas.level import CheckedPack
from sichuan.schemas.ranges import Ranges
from sichuan.schemas.results import Result
from sichuan.schemas.rules import Rules, is_monotone
from sichuan.schemas.summary import Summary

# Replaying gravity in Python costs a pass over the cells per move, and a report has a second.
_FALLING_CELLS = 150_000


def job_report(summary: Summary, missing: Ranges | None = None) -> str:
    hardest, impossible = [], []
    for example in summary.examples:
        rules = Rules(**example.get("rules") or summary.rules or {})
        board = Board.parse(
            example["board"], example["case_sensitive"], rules.group, example.get("ice")
        )
        result = Result._from_row(example)
        title = f"Row {example['row']:,}" if example["id"] is None else f"Board {example['id']}"
        facts = [_facts(board, result), *[f"Rules: {rules}"] * (not summary.rules)]
        if result.status == "solved":
            hardest.append(Card(title, facts, _shown(board, result, rules)))
        else:
            reason = reason_for(board, result, rules)
            shown = replace(_shown(board, result, rules), reason=reason)
            impossible.append(Card(title, facts, shown, notes=[(reason.code, reason.message, "")]))
    return job_page(summary, hardest, impossible, missing)


def pack_report(pack: CheckedPack) -> str:
    cards, differ = [], len({level.rules for level in pack.levels}) > 1
    breaks = curve_breaks(pack.levels)
    for number, level in enumerate(pack.levels, 1):
        facts, result = [f"#{number} · {level.where}"], level.result
        if board := level.board or level.layout:
            shown = replace(
                _shown(board, result, level.rules), reason=level.reason, repair=level.repair
            )
            facts += [_facts(board, result), *[f"Rules: {level.rules}"] * differ]
            facts += [dealt(level.deals)] if level.deals else []
        else:
            shown = Explanation(
                tuple(row[:MAX_SIDE] for row in picture(level.rows)[:MAX_SIDE]), result
            )
        notes = [(finding.code, finding.message, finding.help) for finding in level.findings]
        notes += [("breaks_the_curve", breaks[number], "")] if number in breaks else []
        marks = [cell for finding in level.findings for cell in finding.marks]
        cards.append(Card(level.name, facts, shown, marks, notes))
    return pack_page(pack, cards)


def _shown(board: Board, result: Result, rules: Rules) -> Explanation:
    work = len(result.moves or ()) * board.height * board.width * (not is_monotone(rules))
    steps = (
        steps_of(board, result, rules)
        if result.status == "solved" and work <= _FALLING_CELLS
        else ()
    )
    return replace(Explanation._of(board, result, rules), steps=steps)


def _facts(board: Board, result: Result) -> str:
    facts = [f"{board.height} × {board.width}"]
    if result.status == "solved":
        if result.waves or result.effort is None:
            effort = (result.waves, "wave") if result.waves else (result.nodes or 0, "search step")
            facts.append(counted(*effort))
        facts.append(counted(result.opening_moves or 0, "opening move"))
    if result.reshuffles is not None:
        facts.append(played(vars(result)))
    elif result.win_rate is not None and result.effort is not None:
        facts.append(f"{percent(result.win_rate, 0)} won at random, effort {result.effort:,.0f}")
    return " · ".join(facts)
