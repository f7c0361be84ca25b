"""The cards of a report. Each shows a board, with its moves or why it is impossible."""

from dataclasses import replace

from sichuan.core.explain.reasons import reason_for, steps_of
from sichuan.report.changes import what_changed
from sichuan.report.curve import curve_breaks
from sichuan.report.job_page import job_page
from sichuan.report.pack_page import ORDERS, pack_page
from sichuan.report.page import Card, Note
from sichuan.report.words import counted, dealt, number_beside, percent, played
from sichuan.schemas.board import MAX_SIDE, Board
from sichuan.schemas.explanation import Explanation
from sichuan.schemas.level import CheckedLevel, CheckedPack, Finding
from sichuan.schemas.ranges import Ranges
from sichuan.schemas.results import Result
from sichuan.schemas.rules import Rules, is_monotone
from sichuan.schemas.summary import Example, Summary

# Replaying gravity in Python costs a pass over the cells per move, and a report should take
# about a second. So a board whose moves times cells exceed this is shown without its moves.
_MOST_CELLS_REPLAYED = 150_000
_STANDINGS = ("no findings", "warnings", "known faults", "faults")


def job_report(summary: Summary, missing: Ranges | None = None) -> str:
    cards = [_example_card(example, summary) for example in summary.examples]
    hardest = [card for card in cards if card.shown.result.status == "solved"]
    impossible = [card for card in cards if card.shown.result.status != "solved"]
    return job_page(summary, hardest, impossible, missing)


def _example_card(example: Example, summary: Summary) -> Card:
    rule_values = example.get("rules") or summary.rules or {}
    rules = Rules(**rule_values)
    board = Board.parse(
        example["board"], example["case_sensitive"], rules.group, example.get("ice")
    )
    result = Result._from_row(example)
    title = f"Row {example['row']:,}" if example["id"] is None else f"Board {example['id']}"
    facts = [_facts(board, result)]
    if not summary.rules:
        facts.append(f"Rules: {rules}")
    shown = _explanation(board, result, rules)
    if result.status == "solved":
        return Card(title, facts, shown)
    reason = reason_for(board, result, rules)
    return Card(
        title, facts, replace(shown, reason=reason), notes=[Note(reason.code, reason.message)]
    )


def pack_report(pack: CheckedPack) -> str:
    rules_differ = len({level.rules for level in pack.levels}) > 1
    breaks = curve_breaks(pack.levels)
    changes = {change.row: change for change in pack.changes or ()}
    cards = []
    for row, level in enumerate(pack.levels):
        remarks = []
        if change := changes.get(row):
            remarks.append(Note(change.kind, what_changed(change)))
        if row + 1 in breaks:
            remarks.append(Note("breaks_the_curve", breaks[row + 1]))
        cards.append(_level_card(level, row + 1, remarks, rules_differ))
    return pack_page(pack, cards)


def _level_card(level: CheckedLevel, number: int, remarks: list[Note], with_rules: bool) -> Card:
    """`remarks` are the notes that are no findings."""
    notes = [*map(_note, level.findings), *remarks]
    standing = _standing(level)
    figures = {name: value for name in ORDERS if (value := level.figure(name)) is not None}
    return Card(
        level.name,
        _level_facts(level, with_rules),
        _level_explanation(level),
        marks=[cell for finding in level.findings for cell in finding.marks],
        notes=notes,
        place=number_beside(level.name, number) + level.where,
        tags=list(dict.fromkeys([standing, level.result.status, *(note.code for note in notes)])),
        figures=figures | {"number": number, "severity": _STANDINGS.index(standing)},
        rules=level.rules if level.board or level.deal else None,
        deal=level.deal,
    )


def _note(finding: Finding) -> Note:
    known = " (the baseline has this too)" if finding.is_known else ""
    return Note(finding.code, finding.message + known, finding.help)


def _standing(level: CheckedLevel) -> str:
    if not level.passes:
        return "faults"
    if not all(finding.is_warning for finding in level.findings):
        return "known faults"
    return "warnings" if level.findings else "no findings"


def _level_facts(level: CheckedLevel, with_rules: bool) -> list[str]:
    board = level.board or level.layout
    if not board:
        return []
    facts = [_facts(board, level.result)]
    if with_rules:
        facts.append(f"Rules: {level.rules}")
    if level.deals:
        facts.append(dealt(level.deals))
    return facts


def _level_explanation(level: CheckedLevel) -> Explanation:
    if board := level.board or level.layout:
        shown = _explanation(board, level.result, level.rules)
        return replace(shown, reason=level.reason, repair=level.repair)
    clipped = tuple(row[:MAX_SIDE] for row in level.picture()[:MAX_SIDE])
    return Explanation(clipped, level.result)


def _explanation(board: Board, result: Result, rules: Rules) -> Explanation:
    """The board, with its moves if it is solved and they are quick to replay."""
    shown = Explanation._of(board, result, rules)
    cells_replayed = len(result.moves or ()) * board.height * board.width
    is_quick = is_monotone(rules) or cells_replayed <= _MOST_CELLS_REPLAYED
    if result.status == "solved" and is_quick:
        return replace(shown, steps=steps_of(board, result, rules))
    return shown


def _facts(board: Board, result: Result) -> str:
    facts = [f"{board.height} × {board.width}"]
    if result.status == "solved":
        if result.waves:
            facts.append(counted(result.waves, "wave"))
        elif result.effort is None:
            facts.append(counted(result.nodes or 0, "search step"))
        facts.append(counted(result.opening_moves or 0, "opening move"))
    if result.reshuffles is not None:
        facts.append(played(vars(result)))
    elif result.win_rate is not None and result.effort is not None:
        facts.append(f"{percent(result.win_rate, 0)} won at random, effort {result.effort:,.0f}")
    return " · ".join(facts)
