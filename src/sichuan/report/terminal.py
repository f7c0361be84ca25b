"""Summaries, statistics and cluster status as text."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

from rich.cells import cell_len

from sichuan.report.words import counted, duration, interval, percent, played, printable
from sichuan.schemas.ranges import Ranges
from sichuan.schemas.results import STATUSES
from sichuan.schemas.status import ClusterStatus, JobStatus, WorkerStatus
from sichuan.schemas.summary import Summary

Figures = Mapping[str, Any]
_ERRORS_SHOWN = 3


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
    counts = [f"{figures[s]:,} {s}" for s in STATUSES if figures[s] or s in STATUSES[:2]]
    rows: list[tuple[str, object]] = [("boards", f"{summary.boards:,}: {', '.join(counts)}")]
    if summary.solvable_rate is not None:
        rate = percent(summary.solvable_rate, 2)
        rows.append(("solvable", f"{rate} (95% interval {interval(figures, 2)})"))
    if summary.play:
        rows.append(("plays", played(summary.play)))
    if summary.boards:
        times = (
            f"{name} {duration(summary.solve_ns[name])}" for name in ("p50", "p90", "p99", "max")
        )
        rows.append(("per board", ", ".join(times)))
    if summary.boards_per_second:
        workers = counted(len(summary.workers), "worker")
        speed = f"{summary.boards_per_second:,.0f} boards/s, {summary.seconds:,.1f} s in all"
        rows.append(("speed", f"{speed} ({summary.engine}, {workers})"))
    for index, (code, count) in enumerate(list(summary.errors.items())[:_ERRORS_SHOWN]):
        first = summary.first_errors[code]
        example = f"{first['source']}, board {first['source_row'] + 1:,}: {first['message']}"
        rows.append(("" if index else "errors", f"{count:,} {code}, first in {example}"))
    rows += [("" if index else "output", place) for index, place in enumerate(places)]
    return table(rows, left=2)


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
    **{name: _time(name) for name in ("p50", "p90", "p99")},
}
_MEANS = ("waves", "opening", "forced", "nodes", "win %", "reshuffles", "dead", "effort")


def statistics(figures: Figures, by: Sequence[str]) -> str:
    outputs = figures.get("outputs", [figures])
    shown = {
        name: cell
        for name, cell in _COLUMNS.items()
        if name in ("boards", "solved", "impossible") or {cell(o) for o in outputs} - {"-", "0"}
    }
    rows = [["", *(output["output"] for output in outputs)], ["state", *map(_state, outputs)]]
    if any(output["missing_rows"] for output in outputs):
        rows.append(["rows missing", *(Ranges(o["missing_rows"]) or "-" for o in outputs)])
    for name, cell in shown.items():
        title = f"mean {name}" if name in _MEANS else f"{name} time" if name[0] == "p" else name
        rows.append([title, *map(cell, outputs)])
    text = table(rows)
    if by:
        several = ["output"] * (len(outputs) > 1)
        keyed = [
            (
                [*(_key(group["key"][name]) for name in by), *[output["output"]] * len(several)],
                group,
            )
            for total in figures["groups"]
            for output in outputs
            for group in output["groups"]
            if group["key"] == total["key"]
        ]
        body = [[*key, *(cell(group) for cell in shown.values())] for key, group in keyed]
        text += "\n\n" + table([[*by, *several, *shown], *body], left=len(by) + len(several))
    return text


def _key(value: object) -> str:
    return "null" if value is None else str(value)


def _state(output: Figures) -> str:
    if output["finished"]:
        return "finished"
    expected = output["expected_boards"]
    return f"unfinished ({percent(output['boards'] / expected, 0)})" if expected else "unfinished"


def cluster_text(status: ClusterStatus) -> str:
    def figures(job: JobStatus) -> list[str]:
        values = job.done, job.boards, job.boards_per_second, job.chunks_waiting, job.chunks_solving
        return ["-" if value is None else f"{value:,.0f}" for value in values]

    def doing(worker: WorkerStatus) -> str:
        chunks = (
            f"{rows.job}, rows {Ranges([(rows.first, rows.stop)])}" for rows in worker.solving
        )
        return "; ".join(chunks) or ("idle" if worker.compatible else "")

    header = ["job", "state", "done", "of", "boards/s", "chunks waiting", "being solved"]
    jobs = [[job.name, job.state, *figures(job)] for job in status.jobs]
    workers = [["", w.name, w.release or "(another version)", doing(w)] for w in status.workers]
    lines = [table([header, *jobs], left=2) if jobs else "no jobs", ""]
    return "\n".join(
        [*lines, counted(len(workers), "live worker"), table(workers, left=4)]
    ).rstrip()
