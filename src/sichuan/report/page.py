"""The HTML report of a job or a level pack: one file that needs nothing else."""

import base64
import gzip
import importlib.metadata
import json
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from statistics import median
from typing import Any

import jinja2

from sichuan.report import charts, words
from sichuan.report.curve import figures_of, measure_of
from sichuan.report.pictures import glyphs, hues
from sichuan.report.reading import what_was_found
from sichuan.report.words import counted, duration, interval, percent, printable
from sichuan.schemas.board import Cell
from sichuan.schemas.explanation import Explanation
from sichuan.schemas.level import CheckedLevel, CheckedPack
from sichuan.schemas.ranges import Ranges
from sichuan.schemas.results import STATUSES
from sichuan.schemas.rules import Rules
from sichuan.schemas.summary import Summary

_WORKERS_SHOWN, _HARDEST_SHOWN = 16, 5


@dataclass(frozen=True)
class Card:
    """A drawn board."""

    title: str
    facts: Sequence[str]  # lines
    shown: Explanation
    marks: Sequence[Cell] = ()
    notes: Sequence[tuple[str, str, str]] = ()  # a code, what is wrong, and what helps


def job_page(
    summary: Summary, hardest: Sequence[Card], impossible: Sequence[Card], missing: Ranges | None
) -> str:
    figures, times = vars(summary), summary.solve_ns
    headline = [(f"{figures[s]:,}", s) for s in STATUSES if figures[s] or s in STATUSES[:2]]
    if waves := summary.difficulty["waves"]:
        headline.append((f"{waves['p50']}", "waves, median"))
    if summary.play:
        headline.append((percent(summary.play["win_rate"]), "of random plays win"))
    if times["p50"] is not None:
        headline.append((duration(times["p50"]), "per board, median"))
    if summary.boards_per_second:
        headline.append((f"{summary.boards_per_second:,.0f}", "boards per second"))
    facts = [f"95% interval {interval(figures)}"] if summary.solvable_rate is not None else []
    facts += [f"Rules: {Rules(**summary.rules)}"] if summary.rules else []
    facts += [] if summary.finished else ["The job is not finished"]
    facts += [f"Rows missing: {missing}"] if missing else []
    return _render(
        charts.job_sections(summary),
        {"The hardest boards": hardest, "Impossible boards, and why": impossible},
        verdict=_job_verdict(summary),
        facts=facts,
        headline=headline,
        shares={"Where the time went": _shares(summary)},
        errors=[(code, n, summary.first_errors[code]) for code, n in summary.errors.items()],
    )


def _shares(summary: Summary) -> dict[str, list[tuple[str, str, float]]]:
    """Panels of names, each with a figure and its share of the whole."""
    stages, total = summary.stage_seconds, sum(summary.stage_seconds.values())
    busiest = Counter(summary.workers).most_common(_WORKERS_SHOWN)
    among = f" (the busiest of {len(summary.workers):,})" * (len(summary.workers) > len(busiest))
    panels = {
        "CPU time by stage": [
            (k, duration(s * 1e9), s / total) for k, s in stages.items() if total
        ],
        f"Boards by worker{among}": [(k, f"{n:,}", n / summary.boards) for k, n in busiest],
    }
    return {
        title: [(name, f"{figure} · {percent(share, 0)}", share) for name, figure, share in rows]
        for title, rows in panels.items()
        if len(rows) > 1
    }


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
    share = "At least " * bool(summary.unknown) + percent(summary.solvable_rate)
    return f"{share} of {boards} are solvable."


def pack_page(whole: CheckedPack, cards: Sequence[Card]) -> str:
    pack = whole.levels
    failed = sum(not level.passes for level in pack)
    levels = counted(len(pack), "level")
    have = f"{failed:,} of {levels} {'has' if failed == 1 else 'have'} faults."
    results = [level.result for level in pack]
    headline = [(f"{len(pack) - failed:,}", "pass"), (f"{failed:,}", "with faults")]
    if warnings := sum(finding.is_warning for level in pack for finding in level.findings):
        headline.append((f"{warnings:,}", "warning" + "s" * (warnings > 1)))
    if waves := [result.waves for result in results if result.solvable and result.waves]:
        headline.append((f"{median(waves):g}", "waves, median"))
    galleries: dict[str, list[Card]] = {"Faults": [], "Warnings": [], "Levels that pass": []}
    for level, card in zip(pack, cards, strict=True):
        title = (
            "Faults" if not level.passes else "Warnings" if level.findings else "Levels that pass"
        )
        galleries[title].append(card)
    rules = list(dict.fromkeys(level.rules for level in pack))
    facts = [f"Rules: {rules[0]}" if len(rules) == 1 else f"{len(rules):,} sets of rules"]
    facts.append(printable(f"Read {what_was_found(whole.reading)}"))
    facts += [finding.message for finding in whole.findings]
    return _render(
        charts.pack_sections(pack),
        galleries,
        verdict=have if failed else f"No faults in {levels}.",
        facts=facts,
        headline=headline,
        shares={"The difficulty curve": _hardest(pack)},
    )


def _hardest(pack: Sequence[CheckedLevel]) -> dict[str, list[tuple[str, str, float]]]:
    points = sorted(figures_of(pack, name := measure_of(pack)), key=lambda point: -point[1])
    rows = [
        (f"#{n} {pack[n - 1].name[:60]}", f"{y:,.0f}", y / points[0][1])
        for n, y in points[:_HARDEST_SHOWN]
    ]
    return {f"The hardest levels, by {name}": rows} if len(rows) > 1 and name == "effort" else {}


def _render(
    sections: Mapping[str, list[charts.Chart]],
    galleries: Mapping[str, Sequence[Card]],
    **values: object,
) -> str:
    galleries = {title: cards for title, cards in galleries.items() if cards}
    data = json.dumps([list(map(_card_data, cards)) for cards in galleries.values()])
    # In base 64, no text can end its script element.
    packed = base64.b64encode(gzip.compress(data.encode(), compresslevel=3, mtime=0)).decode()
    loader = jinja2.FileSystemLoader(Path(__file__).parent)
    page = jinja2.Environment(loader=loader, autoescape=True, trim_blocks=True).get_template(
        "page.html"
    )
    licence = importlib.metadata.distribution("sichuan").read_text("licenses/LICENSE")
    return page.render(
        values, sections=sections, galleries=galleries, words=words, data=packed, licence=licence
    )


def _card_data(card: Card) -> dict[str, Any]:
    shown, reason = card.shown, card.shown.reason
    routes = reason.routes if reason else ()
    return {
        "title": printable(card.title)[:200],
        "facts": "\n".join(map(printable, card.facts)),
        "board": shown.board,
        "hues": hues(shown.board, shown.groups),
        "ice": shown.ice,
        "arrows": list(map(glyphs, shown.arrows)),
        "steps": [[step.tile, step.route, step.falls, step.thaws] for step in shown.steps],
        "marks": [*card.marks, *(reason.cells if reason else ())],
        "repair": shown.repair.cells if shown.repair else (),
        "blocked": [[blocked.route, blocked.cell] for blocked in routes if len(blocked.route) < 4],
        "notes": [list(map(printable, note)) for note in card.notes],
    }
