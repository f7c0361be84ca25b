"""Summaries and statistics as text."""

import itertools
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

from rich.cells import cell_len

from sichuan.report.words import counted, duration, interval, percent, played, rate
from sichuan.schemas.jobs.summary import LastRun, Summary
from sichuan.schemas.ranges import Ranges
from sichuan.schemas.results import STATUSES
from sichuan.schemas.text import printable

Figures = Mapping[str, Any]
_ERRORS_SHOWN = 3
_ALWAYS_SHOWN = "boards", "solved", "impossible"
_PERCENTILES = "p50", "p90", "p99"
_SPREADS = {
    "waves": "waves",
    "opening": "opening_moves",
    "forced": "forced_moves",
    "nodes": "nodes",
    "win %": "win_percent",
}


def table(rows: Sequence[Sequence[object]], left: int = 1) -> str:
    """Columns that are never cut or wrapped. The first `left` are text, the rest figures."""
    cells = [[printable(cell) for cell in row] for row in rows]
    widths = [max(map(cell_len, column)) for column in zip(*cells, strict=True)]

    def padded(index: int, cell: str) -> str:
        padding = " " * (widths[index] - cell_len(cell))
        return cell + padding if index < left else padding + cell

    return "\n".join("  ".join(map(padded, range(len(row)), row)).rstrip() for row in cells)


def job_summary(summary: Summary, places: Sequence[object]) -> str:
    figures = vars(summary)
    shown = (status for status in STATUSES if figures[status] or status in _ALWAYS_SHOWN)
    counts = ", ".join(f"{figures[status]:,} {status}" for status in shown)
    rows: list[tuple[str, object]] = [("boards", f"{summary.boards:,}: {counts}")]
    if summary.solvable_rate is not None:
        share = percent(summary.solvable_rate, 2)
        rows.append(("solvable", f"{share} (95% interval {interval(figures, 2)})"))
    if summary.play:
        rows.append(("plays", played(summary.play)))
    if summary.boards:
        times = (f"{name} {duration(summary.solve_ns[name])}" for name in (*_PERCENTILES, "max"))
        rows.append(("per board", ", ".join(times)))
    if summary.last_run and summary.last_run["solved"]:
        rows.append(("speed", _speed(summary, summary.last_run)))
    rows += _under_title("errors", _commonest_errors(summary))
    rows += _under_title("output", places)
    return table(rows, left=2)


def effects_text(files: dict[str, dict[str, int]]) -> str:
    """The rows of each file that a job would solve, replace or remove."""
    rows = [
        (f"would {verb}", name, counted(count, "row"))
        for verb, counts in files.items()
        for name, count in counts.items()
    ]
    return table(rows, left=2) if rows else "nothing would change"


def _speed(summary: Summary, run: LastRun) -> str:
    engine = summary.engine
    if summary.last_run_workers:
        engine = f"{engine}, {counted(summary.last_run_workers, 'worker')}"
    speed = rate(run["solved"] / run["seconds"])
    share = "in all" if run["solved"] == summary.boards else f"for {run['solved']:,} of them"
    return f"{speed} boards/s, {run['seconds']:,.1f} s {share} ({engine})"


def _commonest_errors(summary: Summary) -> Iterator[str]:
    for code, count in list(summary.errors.items())[:_ERRORS_SHOWN]:
        first = summary.first_errors[code]
        example = f"{first['source']}, board {first['source_row'] + 1:,}: {first['message']}"
        yield f"{count:,} {code}, first in {example}"


def _under_title(title: str, lines: Iterable[object]) -> list[tuple[str, object]]:
    return [(title if index == 0 else "", line) for index, line in enumerate(lines)]


def _cells(figures: Figures) -> dict[str, str]:
    """The figures of an output or a group, by their titles."""
    cells = {name: f"{figures[name]:,}" for name in ("boards", *STATUSES)}
    cells["solvable"] = percent(figures["solvable_rate"])
    cells["95% interval"] = interval(figures)
    for title, name in _SPREADS.items():
        spread = figures["difficulty"].get(name)
        cells[f"mean {title}"] = f"{spread['mean']:,.1f}" if spread else "-"
    play = figures["play"]
    cells["mean reshuffles"] = f"{play['reshuffles']:,.2f}" if play else "-"
    cells["mean dead"] = percent(play["dead_rate"]) if play else "-"
    cells["mean effort"] = f"{play['effort']:,.1f}" if play else "-"
    return cells | {f"{name} time": duration(figures["solve_ns"][name]) for name in _PERCENTILES}


def statistics_text(figures: Figures, by: Sequence[str]) -> str:
    """A table of the outputs side by side, and one of the groups if there are any."""
    outputs = figures.get("outputs", [figures])
    rows = [["", *(output["output"] for output in outputs)], ["state", *map(_state, outputs)]]
    missing = [Ranges(output["missing_rows"]) for output in outputs]
    if any(missing):
        rows.append(["rows missing", *(ranges or "-" for ranges in missing)])
    columns = list(map(_cells, outputs))
    titles = [
        title
        for title in columns[0]
        if title in _ALWAYS_SHOWN or any(cells[title] not in ("-", "0") for cells in columns)
    ]
    text = table(rows + [[title, *(cells[title] for cells in columns)] for title in titles])
    return f"{text}\n\n{_groups_table(figures['groups'], outputs, by, titles)}" if by else text


def _groups_table(
    totals: Sequence[Figures], outputs: Sequence[Figures], by: Sequence[str], titles: Sequence[str]
) -> str:
    """The groups stand in the order of their `totals`, each with a line for each output."""
    are_several = len(outputs) > 1
    header = [*by, "output"] if are_several else list(by)
    rows = [[*header, *(title.removeprefix("mean ").removesuffix(" time") for title in titles)]]
    for total, output in itertools.product(totals, outputs):
        labels = ["null" if total["key"][name] is None else total["key"][name] for name in by]
        if are_several:
            labels.append(output["output"])
        groups = (_cells(group) for group in output["groups"] if group["key"] == total["key"])
        rows += [[*labels, *(cells[title] for title in titles)] for cells in groups]
    return table(rows, left=len(header))


def _state(output: Figures) -> str:
    if output["finished"]:
        return "finished"
    expected = output["expected_boards"]
    return f"unfinished ({percent(output['boards'] / expected, 0)})" if expected else "unfinished"
