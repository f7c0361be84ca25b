"""The HTML report of a job or a level pack: one file that needs nothing else."""

import base64
import functools
import gzip
import importlib.metadata
import json
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from statistics import median
from typing import Any, NamedTuple

import jinja2

from sichuan.report import charts, words
from sichuan.report.curve import figures_of
from sichuan.report.findings import count_failed, count_warnings
from sichuan.report.pictures import drawn_routes, glyphs, hues
from sichuan.report.reading import what_was_found
from sichuan.report.words import counted, duration, interval, percent, plural
from sichuan.schemas.board import Cell
from sichuan.schemas.explanation import Explanation
from sichuan.schemas.level import CheckedLevel, CheckedPack
from sichuan.schemas.ranges import Ranges
from sichuan.schemas.results import STATUSES
from sichuan.schemas.rules import Rules
from sichuan.schemas.summary import Summary
from sichuan.schemas.text import printable

_WORKERS_SHOWN = 16
_HARDEST_SHOWN = 5
_TITLE_LENGTH = 200


class Note(NamedTuple):
    """What a card says is wrong with its board, and what helps."""

    code: str
    message: str
    help: str = ""


class _Headline(NamedTuple):
    """A figure at the top of the page."""

    figure: str
    meaning: str


class _Share(NamedTuple):
    """A row of a panel, with a bar."""

    name: str
    figure: str
    share: float  # of the bar that is filled


@dataclass(frozen=True)
class Card:
    """A drawn board."""

    title: str
    facts: Sequence[str]  # lines
    shown: Explanation
    marks: Sequence[Cell] = ()
    notes: Sequence[Note] = ()


def job_page(
    summary: Summary, hardest: Sequence[Card], impossible: Sequence[Card], missing: Ranges | None
) -> str:
    return _render(
        charts.job_sections(summary),
        {"The hardest boards": hardest, "Impossible boards, and why": impossible},
        verdict=_job_verdict(summary),
        facts=_job_facts(summary, missing),
        headline=_job_headline(summary),
        shares={"Where the time went": _time_panels(summary)},
        errors=[(code, n, summary.first_errors[code]) for code, n in summary.errors.items()],
    )


def _job_headline(summary: Summary) -> list[_Headline]:
    headline = []
    for status in STATUSES:
        count = getattr(summary, status)
        if count or status in ("solved", "impossible"):
            headline.append(_Headline(f"{count:,}", status))
    if waves := summary.difficulty["waves"]:
        headline.append(_Headline(f"{waves['p50']}", "waves, median"))
    if summary.play:
        headline.append(_Headline(percent(summary.play["win_rate"]), "of random plays win"))
    if summary.solve_ns["p50"] is not None:
        headline.append(_Headline(duration(summary.solve_ns["p50"]), "per board, median"))
    if summary.boards_per_second:
        headline.append(_Headline(f"{summary.boards_per_second:,.0f}", "boards per second"))
    return headline


def _job_facts(summary: Summary, missing: Ranges | None) -> list[str]:
    facts = []
    if summary.solvable_rate is not None:
        facts.append(f"95% interval {interval(vars(summary))}")
    if summary.rules:
        facts.append(f"Rules: {Rules(**summary.rules)}")
    if not summary.finished:
        facts.append("The job is not finished")
    if missing:
        facts.append(f"Rows missing: {missing}")
    return facts


def _time_panels(summary: Summary) -> dict[str, list[_Share]]:
    """The panels by title, without those that have nothing to compare."""
    panels = {}
    stages = summary.stage_seconds
    total = sum(stages.values())
    if total and len(stages) > 1:
        panels["CPU time by stage"] = [
            _with_percent(stage, duration(seconds * 1e9), seconds / total)
            for stage, seconds in stages.items()
        ]
    if len(summary.workers) > 1:
        title = "Boards by worker"
        if len(summary.workers) > _WORKERS_SHOWN:
            title += f" (the busiest of {len(summary.workers):,})"
        panels[title] = [
            _with_percent(worker, f"{boards:,}", boards / summary.boards)
            for worker, boards in Counter(summary.workers).most_common(_WORKERS_SHOWN)
        ]
    return panels


def _with_percent(name: str, figure: str, share: float) -> _Share:
    return _Share(name, f"{figure} · {percent(share, 0)}", share)


def _job_verdict(summary: Summary) -> str:
    valid = summary.boards - summary.invalid
    if not summary.boards:
        return "There are no boards."
    if not valid:
        return f"None of {counted(summary.boards, 'board')} is valid."
    boards = counted(valid, "valid board" if summary.invalid else "board")
    if valid == 1 and not summary.unknown:
        return f"The one board is {'solvable' if summary.solved else 'impossible'}."
    if summary.solved == valid:
        return f"All {boards} are solvable."
    at_least = "At least " if summary.unknown else ""
    return f"{at_least}{percent(summary.solvable_rate)} of {boards} are solvable."


def pack_page(pack: CheckedPack, cards: Sequence[Card]) -> str:
    return _render(
        charts.pack_sections(pack.levels),
        _pack_galleries(pack.levels, cards),
        verdict=_pack_verdict(pack),
        facts=_pack_facts(pack),
        headline=_pack_headline(pack),
        shares={"The difficulty curve": _hardest_panel(pack.levels)},
    )


def _pack_galleries(levels: Sequence[CheckedLevel], cards: Sequence[Card]) -> dict[str, list[Card]]:
    faults, warnings, passed = [], [], []
    for level, card in zip(levels, cards, strict=True):
        if not level.passes:
            faults.append(card)
        elif level.findings:
            warnings.append(card)
        else:
            passed.append(card)
    return {"Faults": faults, "Warnings": warnings, "Levels that pass": passed}


def _pack_verdict(pack: CheckedPack) -> str:
    levels = counted(len(pack.levels), "level")
    if failed := count_failed(pack):
        return f"{failed:,} of {levels} {'has' if failed == 1 else 'have'} faults."
    return f"No faults in {levels}."


def _pack_facts(pack: CheckedPack) -> list[str]:
    rules = list(dict.fromkeys(level.rules for level in pack.levels))
    return [
        f"Rules: {rules[0]}" if len(rules) == 1 else f"{len(rules):,} sets of rules",
        printable(f"Read {what_was_found(pack.reading)}"),
        *(finding.message for finding in pack.findings),
    ]


def _pack_headline(pack: CheckedPack) -> list[_Headline]:
    failed = count_failed(pack)
    headline = [
        _Headline(f"{len(pack.levels) - failed:,}", "pass"),
        _Headline(f"{failed:,}", "with faults"),
    ]
    if warnings := count_warnings(pack):
        headline.append(_Headline(f"{warnings:,}", plural(warnings, "warning")))
    results = [level.result for level in pack.levels]
    if waves := [result.waves for result in results if result.solvable and result.waves]:
        headline.append(_Headline(f"{median(waves):g}", "waves, median"))
    return headline


def _hardest_panel(levels: Sequence[CheckedLevel]) -> dict[str, list[_Share]]:
    efforts = sorted(figures_of(levels, "effort"), key=lambda figure: -figure.value)
    if len(efforts) < 2:
        return {}
    rows = []
    for number, effort in efforts[:_HARDEST_SHOWN]:
        name = levels[number - 1].name[: charts.NAME_LENGTH]
        rows.append(_Share(f"#{number} {name}", f"{effort:,.0f}", effort / efforts[0].value))
    return {"The hardest levels, by effort": rows}


@functools.cache
def templates() -> jinja2.Environment:
    loader = jinja2.FileSystemLoader(Path(__file__).parent)
    environment = jinja2.Environment(loader=loader, autoescape=True, trim_blocks=True)
    environment.globals.update(words=words, printable=printable)
    return environment


def _render(
    sections: Mapping[str, list[charts.Chart]],
    galleries: Mapping[str, Sequence[Card]],
    **values: object,
) -> str:
    galleries = {title: cards for title, cards in galleries.items() if cards}
    data = json.dumps([list(map(_card_data, cards)) for cards in galleries.values()])
    # In base 64, no text can end its script element.
    packed = base64.b64encode(gzip.compress(data.encode(), compresslevel=3, mtime=0)).decode()
    page = templates().get_template("page.html")
    licence = importlib.metadata.distribution("sichuan").read_text("licenses/LICENSE")
    return page.render(values, sections=sections, galleries=galleries, data=packed, licence=licence)


def _card_data(card: Card) -> dict[str, Any]:
    """A card as `boards.js` takes it."""
    shown = card.shown
    reason = shown.reason
    routes = drawn_routes(reason) if reason else []
    return {
        "title": printable(card.title)[:_TITLE_LENGTH],
        "facts": "\n".join(map(printable, card.facts)),
        "board": shown.board,
        "hues": hues(shown.board, shown.groups),
        "ice": shown.ice,
        "arrows": list(map(glyphs, shown.arrows)),
        "steps": [[step.tile, step.route, step.falls, step.thaws] for step in shown.steps],
        "marks": [*card.marks, *(reason.cells if reason else ())],
        "repair": shown.repair.cells if shown.repair else (),
        "blocked": [[blocked.route, blocked.cell] for blocked in routes],
        "notes": [list(map(printable, note)) for note in card.notes],
    }
