"""The HTML report of a job or a level pack: one file that needs nothing else."""

import base64
import gzip
import importlib.util
import json
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from statistics import median
from typing import Any

import jinja2

from sichuan.report import charts, words
from sichuan.report.words import counted, duration, interval, percent, printable
from sichuan.schemas.board import Cell
from sichuan.schemas.explanation import Reason, Step
from sichuan.schemas.findings import CheckedLevel
from sichuan.schemas.results import STATUSES
from sichuan.schemas.rules import Rules
from sichuan.schemas.summary import Summary

_HERE = Path(__file__).parent
_WORKERS_SHOWN = 16


@dataclass(frozen=True)
class Card:
    """A drawn board."""

    title: str
    facts: Sequence[str]  # lines
    board: Sequence[Sequence[str]]
    steps: Sequence[Step] = ()
    reason: Reason | None = None
    marks: Sequence[Cell] = ()
    notes: Sequence[tuple[str, str, str]] = ()  # a code, what is wrong, and what helps


def job_page(summary: Summary, hardest: Sequence[Card], impossible: Sequence[Card]) -> str:
    figures, times = vars(summary), summary.solve_ns
    headline = [(f"{figures[s]:,}", s) for s in STATUSES if figures[s] or s in STATUSES[:2]]
    if waves := summary.difficulty["waves"]:
        headline.append((f"{waves['p50']}", "waves, median"))
    if times["p50"] is not None:
        headline.append((duration(times["p50"]), "per board, median"))
    if summary.boards_per_second:
        headline.append((f"{summary.boards_per_second:,.0f}", "boards per second"))
    busiest = sorted(summary.workers.items(), key=lambda item: -item[1])
    stages, total = summary.stage_seconds, sum(summary.stage_seconds.values())
    shares = {
        "CPU time by stage": [
            (name, duration(s * 1e9), s / total) for name, s in stages.items() if total
        ],
        "Boards by worker"
        + (f" (the busiest of {len(busiest):,})" if len(busiest) > _WORKERS_SHOWN else ""): [
            (name, f"{boards:,}", boards / summary.boards)
            for name, boards in busiest[:_WORKERS_SHOWN]
        ],
    }
    sections = charts.job_sections(summary)
    sections[-1]["shares"] = {title: rows for title, rows in shares.items() if len(rows) > 1}
    facts = [f"Rules: {Rules(**summary.rules)}"] if summary.rules else []
    if summary.solvable_rate is not None:
        facts.insert(0, f"95% interval {interval(figures)}")
    return _render(
        _job_verdict(summary),
        facts + ([] if summary.finished else ["The job is not finished"]),
        headline,
        sections,
        {"The hardest boards": hardest, "Impossible boards, and why": impossible},
        errors=[
            (code, count, summary.first_errors[code]) for code, count in summary.errors.items()
        ],
    )


def _job_verdict(summary: Summary) -> str:
    valid = summary.boards - summary.invalid
    if not valid:
        return (
            f"None of {counted(summary.boards, 'board')} is valid."
            if summary.boards
            else "There are no boards."
        )
    boards = counted(valid, "valid board" if summary.invalid else "board")
    if valid == 1 and not summary.unknown:
        return f"The one board is {'solvable' if summary.solved else 'impossible'}."
    if summary.solved == valid:
        return f"All {boards} are solvable."
    share = "At least " * bool(summary.unknown) + percent(summary.solvable_rate)
    return f"{share} of {boards} are solvable."


def pack_page(pack: Sequence[CheckedLevel], cards: Sequence[Card]) -> str:
    failed = sum(not level.passes for level in pack)
    levels = counted(len(pack), "level")
    verdict = (
        f"{failed:,} of {levels} {'has' if failed == 1 else 'have'} faults."
        if failed
        else f"No faults in {levels}."
    )
    results = [level.result for level in pack]
    headline = [(f"{len(pack) - failed:,}", "pass"), (f"{failed:,}", "with faults")]
    if warnings := sum(finding.is_warning for level in pack for finding in level.findings):
        headline.append((f"{warnings:,}", "warning" + "s" * (warnings > 1)))
    if waves := [row["waves"] for row in results if row["solvable"] and row["waves"]]:
        headline.append((f"{median(waves):g}", "waves, median"))
    galleries: dict[str, list[Card]] = {"Faults": [], "Warnings": [], "Levels that pass": []}
    for level, card in zip(pack, cards, strict=True):
        galleries[
            "Faults" if not level.passes else "Warnings" if level.findings else "Levels that pass"
        ].append(card)
    rules = "; ".join(dict.fromkeys(str(level.profile.solve.rules) for level in pack))
    return _render(verdict, [f"Rules: {rules}"], headline, charts.pack_sections(results), galleries)


def _render(
    verdict: str,
    facts: list[str],
    headline: list[tuple[str, str]],
    sections: list[dict[str, Any]],
    galleries: Any,
    errors: Sequence[Any] = (),
) -> str:
    drawn = [chart for section in sections for chart in section["charts"]]
    galleries = {title: cards for title, cards in galleries.items() if cards}
    data = {
        "charts": drawn,
        "galleries": [list(map(_card_data, cards)) for cards in galleries.values()],
    }
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(_HERE), autoescape=True, trim_blocks=True
    )
    return environment.get_template("page.html").render(
        verdict=verdict,
        facts=facts,
        headline=headline,
        sections=[section for section in sections if section["charts"] or section.get("shares")],
        galleries=galleries,
        errors=errors,
        words=words,
        data=_packed(json.dumps(data, separators=(",", ":")).encode()),
        plotly=_packed(_plotly_source()) if drawn else "",
    )


def _card_data(card: Card) -> dict[str, Any]:
    routes = card.reason.routes if card.reason else ()
    return {
        "title": printable(card.title)[:200],
        "facts": "\n".join(map(printable, card.facts)),
        "board": card.board,
        "steps": [[step.tile, step.route, step.falls] for step in card.steps],
        "marks": [*card.marks, *(card.reason.cells if card.reason else ())],
        "blocked": [[blocked.route, blocked.cell] for blocked in routes if len(blocked.route) < 4],
        "notes": [list(map(printable, note)) for note in card.notes],
    }


def _plotly_source() -> bytes:
    """The script that the `plotly` package ships. Importing the package would cost far more."""
    package = importlib.util.find_spec("plotly")
    assert package
    return (
        Path(str(package.origin)).with_name("package_data").joinpath("plotly.min.js").read_bytes()
    )


def _packed(data: bytes) -> str:
    """Compressed, Plotly fits a small file; in base 64, no text can end its script element."""
    return base64.b64encode(gzip.compress(data, compresslevel=3, mtime=0)).decode()
