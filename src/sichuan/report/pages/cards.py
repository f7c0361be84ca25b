"""The cards of a report. Each shows a board, with its moves or why it is impossible."""

from collections import defaultdict
from dataclasses import replace
from typing import Any, NamedTuple

from sichuan.core.explain.reasons import reason_for, steps_of
from sichuan.report.changes import what_changed
from sichuan.report.curve import curve_breaks
from sichuan.report.pages.job_page import job_page
from sichuan.report.pages.pack_page import ORDERS, pack_page
from sichuan.report.pages.page import Card
from sichuan.report.pictures import drawn_routes, glyphs, hues, kept_holes
from sichuan.report.words import counted, dealt, number_beside, percent, played
from sichuan.schemas.board import MAX_SIDE, Board
from sichuan.schemas.explanation import Explanation
from sichuan.schemas.jobs.summary import Example, Summary
from sichuan.schemas.level import CheckedLevel, CheckedPack, Finding
from sichuan.schemas.ranges import Ranges
from sichuan.schemas.results import Result
from sichuan.schemas.rules import Rules, is_monotone, without_budget
from sichuan.schemas.text import printable

# Replaying gravity in Python costs a pass over the cells per move, and a report should take
# about a second. So a board whose moves times cells exceed this is shown without its moves.
_MOST_CELLS_REPLAYED = 150_000
_TITLE_LENGTH = 200
_STANDINGS = ("no findings", "warnings", "known faults", "faults")


class Note(NamedTuple):
    """What a card says is wrong with its board, and what helps."""

    code: str
    message: str
    help: str = ""


def job_report(summary: Summary, missing: Ranges | None = None) -> str:
    cards = defaultdict[str, list[Card]](list)
    for example in summary.examples:
        cards[example["status"]].append(_example_card(example, summary))
    return job_page(summary, cards["solved"], cards["impossible"], missing)


def _example_card(example: Example, summary: Summary) -> Card:
    rules = Rules(**example.get("rules") or summary.rules or {})
    board = Board.parse(
        example["board"], example["case_sensitive"], rules.group, example.get("ice")
    )
    result = Result._from_row(example)
    title = f"Row {example['row']:,}" if example["id"] is None else f"Board {example['id']}"
    facts = _facts(board, result, None if summary.rules else rules)
    reason = None if result.status == "solved" else reason_for(board, result, rules)
    shown = replace(_explanation(board, result, rules), reason=reason)
    return _card(title, facts, shown, [Note(reason.code, reason.message)] if reason else [])


def pack_report(pack: CheckedPack) -> str:
    rules_differ = len({level.rules for level in pack.levels}) > 1
    breaks = curve_breaks(pack.levels)
    changes = {change.row: change for change in pack.changes or ()}
    cards = []
    for row, level in enumerate(pack.levels):
        notes = list(map(_note, level.findings))
        if change := changes.get(row):
            notes.append(Note(change.kind, what_changed(change)))
        if row + 1 in breaks:
            notes.append(Note("breaks_the_curve", breaks[row + 1]))
        cards.append(_level_card(level, row + 1, notes, rules_differ))
    return pack_page(pack, cards)


def _level_card(level: CheckedLevel, number: int, notes: list[Note], with_rules: bool) -> Card:
    """Unlike those of a job, it can be filtered by its `tags` and sorted by its `figures`."""
    if board := level.board or level.layout:
        facts = _facts(board, level.result, level.rules if with_rules else None)
        shown = _explanation(board, level.result, level.rules)
    else:
        facts = []
        clipped = tuple(row[:MAX_SIDE] for row in level.picture()[:MAX_SIDE])
        shown = Explanation(clipped, level.result)
    if level.deals:
        facts.append(dealt(level.deals))
    card = _card(level.name, facts, replace(shown, reason=level.reason), notes)
    standing = _standing(level)
    figures = {name: value for name in ORDERS if (value := level.figure(name)) is not None}
    return card | {
        "place": printable(number_beside(level.name, number) + level.where),
        "tags": list(dict.fromkeys([standing, level.result.status, *(n.code for n in notes)])),
        "figures": figures | {"number": number, "severity": _STANDINGS.index(standing)},
        "marks": [cell for finding in level.findings for cell in finding.marks] + card["marks"],
        "repair": level.repair.cells if level.repair else (),
        "game": _game(level, shown) if level.board or level.deal else None,
    }


def _card(title: str, facts: list[str], shown: Explanation, notes: list[Note]) -> Card:
    reason = shown.reason
    return {
        "title": printable(title)[:_TITLE_LENGTH],
        "facts": "\n".join(map(printable, facts)),
        "holes": kept_holes(shown),
        "board": shown.board,
        "hues": hues(shown.board, shown.groups),
        "ice": shown.ice,
        "arrows": list(map(glyphs, shown.arrows)),
        "steps": [[step.tile, step.route, step.falls, step.thaws] for step in shown.steps],
        "marks": list(reason.cells) if reason else [],
        "repair": (),
        "blocked": [[each.route, each.cell] for each in drawn_routes(reason)] if reason else [],
        "notes": [list(map(printable, note)) for note in notes],
    }


def _game(level: CheckedLevel, shown: Explanation) -> dict[str, Any]:
    """What `game.js` and `rules.js` need besides. A layout is played on one of its deals."""
    rules = level.rules
    game: dict[str, Any] = {"about": printable(f"Rules: {without_budget(rules)}")}
    if level.deal:
        shown = Explanation._of(level.deal, level.result, rules)
        game["about"] = f"One deal of this layout. {game['about']}"
        game |= {"deal": shown.board, "hues": hues(shown.board, shown.groups)}
    plain = {name: getattr(rules, name) for name in ("bends", "outside", "closing", "holes")}
    return game | {"rules": plain | {"cycle": shown.arrows, "groups": shown.groups}}


def _note(finding: Finding) -> Note:
    known = " (the baseline has this too)" if finding.is_known else ""
    return Note(finding.code, finding.message + known, finding.help)


def _standing(level: CheckedLevel) -> str:
    if not level.passes:
        return "faults"
    if not all(finding.is_warning for finding in level.findings):
        return "known faults"
    return "warnings" if level.findings else "no findings"


def _explanation(board: Board, result: Result, rules: Rules) -> Explanation:
    """The board, with its moves if it is solved and they are quick to replay."""
    shown = Explanation._of(board, result, rules)
    cells_replayed = len(result.moves or ()) * board.height * board.width
    is_quick = is_monotone(rules) or cells_replayed <= _MOST_CELLS_REPLAYED
    if result.status == "solved" and is_quick:
        return replace(shown, steps=steps_of(board, result, rules))
    return shown


def _facts(board: Board, result: Result, rules: Rules | None) -> list[str]:
    """A line about the board, and one for any rules of its own."""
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
    return [" · ".join(facts), *([f"Rules: {rules}"] if rules else [])]
