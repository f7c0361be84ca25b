"""Summaries and statistics as text."""

import itertools
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import Any

from rich.cells import cell_len

from sichuan.report.words import counted, duration, interval, percent, played, rate
from sichuan.schemas.ranges import Ranges
from sichuan.schemas.results import STATUSES
from sichuan.schemas.summary import LastRun, Summary
from sichuan.schemas.text import printable

Figures = Mapping[str, Any]
_ERRORS_SHOWN = 3
_ALWAYS_SHOWN = "boards", "solved", "impossible"
_PERCENTILES = "p50", "p90", "p99"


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


def _mean(name: str) -> Callable[[Figures], str]:
    def cell(figures: Figures) -> str:
        spread = figures["difficulty"].get(name)
        return f"{spread['mean']:,.1f}" if spread else "-"

    return cell


def _played(name: str, spell: Callable[[float], str]) -> Callable[[Figures], str]:
    return lambda figures: spell(figures["play"][name]) if figures["play"] else "-"


def _count(name: str) -> Callable[[Figures], str]:
    return lambda figures: f"{figures[name]:,}"


def _time(name: str) -> Callable[[Figures], str]:
    return lambda figures: duration(figures["solve_ns"][name])


_COLUMNS: dict[str, Callable[[Figures], str]] = {
    **{name: _count(name) for name in ("boards", *STATUSES)},
    "solvable": lambda figures: percent(figures["solvable_rate"]),
    "95% interval": interval,
    "waves": _mean("waves"),
    "opening": _mean("opening_moves"),
    "forced": _mean("forced_moves"),
    "nodes": _mean("nodes"),
    "win %": _mean("win_percent"),
    "reshuffles": _played("reshuffles", "{:,.2f}".format),
    "dead": _played("dead_rate", percent),
    "effort": _played("effort", "{:,.1f}".format),
    **{name: _time(name) for name in _PERCENTILES},
}
_MEANS = ("waves", "opening", "forced", "nodes", "win %", "reshuffles", "dead", "effort")


def statistics_text(figures: Figures, by: Sequence[str]) -> str:
    """A table of the outputs side by side, and one of the groups if there are any."""
    outputs = figures.get("outputs", [figures])
    names = [name for name in _COLUMNS if _is_worth_showing(name, outputs)]
    text = _outputs_table(outputs, names)
    if by:
        text += "\n\n" + _groups_table(figures["groups"], outputs, by, names)
    return text


def _is_worth_showing(name: str, outputs: Sequence[Figures]) -> bool:
    cells = map(_COLUMNS[name], outputs)
    return name in _ALWAYS_SHOWN or any(cell not in ("-", "0") for cell in cells)


def _outputs_table(outputs: Sequence[Figures], names: Sequence[str]) -> str:
    rows = [["", *(output["output"] for output in outputs)], ["state", *map(_state, outputs)]]
    missing = [Ranges(output["missing_rows"]) for output in outputs]
    if any(missing):
        rows.append(["rows missing", *(ranges or "-" for ranges in missing)])
    rows += [[_title(name), *map(_COLUMNS[name], outputs)] for name in names]
    return table(rows)


def _title(name: str) -> str:
    if name in _MEANS:
        return f"mean {name}"
    return f"{name} time" if name in _PERCENTILES else name


def _groups_table(
    totals: Sequence[Figures], outputs: Sequence[Figures], by: Sequence[str], names: Sequence[str]
) -> str:
    """The groups stand in the order of their `totals`, each with a line for each output."""
    are_several = len(outputs) > 1
    header = [*by, "output"] if are_several else list(by)
    rows = [[*header, *names]]
    for total, output in itertools.product(totals, outputs):
        labels = [_key(total["key"][name]) for name in by]
        if are_several:
            labels.append(output["output"])
        groups = (group for group in output["groups"] if group["key"] == total["key"])
        rows += [[*labels, *(_COLUMNS[name](group) for name in names)] for group in groups]
    return table(rows, left=len(header))


def _key(value: object) -> str:
    return "null" if value is None else str(value)


def _state(output: Figures) -> str:
    if output["finished"]:
        return "finished"
    expected = output["expected_boards"]
    return f"unfinished ({percent(output['boards'] / expected, 0)})" if expected else "unfinished"
