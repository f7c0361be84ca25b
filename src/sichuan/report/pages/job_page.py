"""The HTML report of a job."""

from collections import Counter
from collections.abc import Sequence

from sichuan.report.pages import charts
from sichuan.report.pages.page import Card, Headline, Share, render
from sichuan.report.pages.terms import TERMS
from sichuan.report.words import counted, duration, interval, percent
from sichuan.schemas.jobs.summary import Summary
from sichuan.schemas.ranges import Ranges
from sichuan.schemas.results import STATUSES
from sichuan.schemas.rules import Rules

_WORKERS_SHOWN = 16


def job_page(
    summary: Summary, hardest: Sequence[Card], impossible: Sequence[Card], missing: Ranges | None
) -> str:
    return render(
        charts.job_sections(summary),
        {"The hardest boards": hardest, "Impossible boards, and why": impossible},
        verdict=_job_verdict(summary),
        facts=_job_facts(summary, missing),
        headline=_job_headline(summary),
        shares={"Where the time went": _time_panels(summary)},
        errors=[(code, n, summary.first_errors[code]) for code, n in summary.errors.items()],
    )


def _job_headline(summary: Summary) -> list[Headline]:
    headline = []
    for status in STATUSES:
        count = getattr(summary, status)
        if count or status in ("solved", "impossible"):
            headline.append(Headline(f"{count:,}", status))
    waves = summary.difficulty["waves"]
    if waves and 2 * sum(boards for _, boards in waves["histogram"]) > summary.boards:
        headline.append(Headline(f"{waves['p50']}", "waves, median", TERMS["wave"]))
    if summary.play:
        share = percent(summary.play["win_rate"])
        headline.append(Headline(share, "won at random", TERMS["won at random"]))
    if summary.solve_ns["p50"] is not None:
        headline.append(Headline(duration(summary.solve_ns["p50"]), "per board, median"))
    if summary.boards_per_second:
        headline.append(Headline(f"{summary.boards_per_second:,.0f}", "boards per second"))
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


def _time_panels(summary: Summary) -> dict[str, list[Share]]:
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


def _with_percent(name: str, figure: str, share: float) -> Share:
    return Share(name, f"{figure} · {percent(share, 0)}", share)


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
