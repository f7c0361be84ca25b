"""The commands that look at an output: `verify`, `stats`, `report` and `export`."""

import json
import logging
from typing import TYPE_CHECKING, Any

import click

from sichuan.cli import flags
from sichuan.options import READING, RULES, options_named
from sichuan.report.words import counted
from sichuan.schemas.errors import JobError
from sichuan.schemas.results import STATUSES
from sichuan.schemas.text import printable

if TYPE_CHECKING:
    from sichuan.outputs.store.storage import Location
    from sichuan.verify import Verification

log = logging.getLogger(__name__)


@click.command(name="verify")
@flags.inputs
@click.option(
    "--results",
    "out",
    metavar="OUT",
    type=flags.location,
    required=True,
    help="The output to check.",
)
@flags.number("--sample", 1, None, "Check only N random rows. All are still counted.")
@click.option("--strict", is_flag=True, help="Exit code 1 if any row is unknown, too.")
@click.option("--allow-unproved", is_flag=True, help="Pass rows that cannot be checked or proved.")
@flags.as_json
@flags.quiet
@flags.shared(options_named("seed") | RULES | READING)
def verify_command(
    inputs: tuple[str, ...],
    out: "Location",
    sample: int | None,
    strict: bool,
    allow_unproved: bool,
    as_json: bool,
    **shared: Any,
) -> int:
    """Prove each row of an output from its input, and check the summary.

    The exit code is 0 only if the output is finished and every verdict is proved. The rules
    and reading flags are those that the job ran with.

    \b
    Example:
      sichuan verify boards.parquet --results out --strict
    """
    from sichuan import verify as verification
    from sichuan.outputs.reader import OutputReader
    from sichuan.report.progress import progress
    from sichuan.verify.inputs import input_of

    results = OutputReader(out, with_damaged=True)
    matched = input_of(results, inputs, shared)
    rows = results.job.live_rows.size
    with progress(min(sample or rows, rows)) as advance:
        found = verification.verify(matched, results, sample, shared["seed"] or 0, advance)
    passes = found.passes(allow_unproved, strict)
    if as_json:
        counts = {"rows": rows, "checked": found.checked, **found.outcomes()}
        lists = {"problems": found.problems, "unproved_rows": found.doubts}
        click.echo(json.dumps({"ok": passes, **counts, **lists}, indent=1))
    else:
        click.echo(_verification_text(found, rows, allow_unproved))
    return 0 if passes else 1


def _verification_text(found: "Verification", rows: int, allow_unproved: bool) -> str:
    counts = found.outcomes()
    if found.problem_count:
        verdict = counted(found.problem_count, "problem")
    elif counts["unproved"] or counts["unknown"]:
        verdict = "no problems"
    else:
        verdict = "all correct"
    lines = [
        *found.problems,
        *found.doubts,
        f"{found.checked:,} of {counted(rows, 'row')} checked: {verdict}",
        ", ".join(f"{count:,} {outcome}" for outcome, count in counts.items()),
    ]
    if counts["unproved"] and not allow_unproved:
        lines.append("unproved rows fail; --allow-unproved lets them pass")
    return "\n".join(map(printable, lines))


@click.command(name="stats")
@click.argument("outs", metavar="OUT...", type=flags.location, nargs=-1, required=True)
@click.option(
    "--by",
    metavar="COLUMN",
    multiple=True,
    help="Group by a result column, a kept column, or size. Repeatable.",
)
@flags.as_json
def stats_command(outs: tuple["Location", ...], by: tuple[str, ...], as_json: bool) -> None:
    """Statistics of outputs, finished or still running, side by side.

    \b
    Example:
      sichuan stats out --by size --by walls
    """
    from sichuan.outputs.figures import statistics_of
    from sichuan.outputs.reader import OutputReader
    from sichuan.report import terminal

    readers = list(map(OutputReader, outs))
    figures = statistics_of(readers, by)
    for reader in readers:
        reader.warn_if_unfinished()
    if as_json:
        click.echo(json.dumps(figures, indent=1))
    else:
        click.echo(terminal.statistics_text(figures, list(dict.fromkeys(by))))


@click.command(name="report")
@click.argument("out", type=flags.location)
@click.option(
    "-o",
    "--output",
    "page",
    metavar="FILE.html",
    type=flags.ending_in(".html", ".htm"),
    help="[default: the output's own report.html]",
)
@flags.replace_file
def report_command(out: "Location", page: "Location | None", overwrite: bool) -> None:
    """Write the HTML report of an output, finished or still running.

    \b
    Example:
      sichuan report out -o report.html
    """
    from sichuan.outputs.reader import OutputReader
    from sichuan.outputs.store.targets import Target
    from sichuan.report.pages.cards import job_report

    results = OutputReader(out)
    page = page or results.output.report_file
    Target(page, "report", overwrite).write_text(
        job_report(results.summary_so_far(), results.missing)
    )
    results.warn_if_unfinished()
    click.echo(f"wrote {printable(page)}")


@click.command(name="export")
@click.argument("out", type=flags.location)
@click.option(
    "-o",
    "--output",
    "target",
    metavar="FILE-OR-FOLDER",
    type=flags.location,
    required=True,
    help="A .parquet, .csv, .tsv, .json, .jsonl or .txt file, or a new folder.",
)
@click.option(
    "--status",
    "statuses",
    type=click.Choice(STATUSES),
    multiple=True,
    help="Only rows of this status. Repeatable.",
)
@click.option("--where", metavar="SQL", help="Only rows that meet this, such as 'waves > 3'.")
@click.option("--distinct", is_flag=True, help="Only the first row of each board_hash.")
@flags.number("--sample", 1, 10**12, "Only N of those, at random.")
@flags.number("--seed", 0, 2**63 - 1, "Of the sample.  [default: 0]", default=0)
@flags.number(
    "--hardest", 1, 10**12, "Only the N hardest, hardest first: solved ones, unless --status."
)
@click.option("--sort-by", metavar="COLUMN", help="Order the rows by this column, lowest first.")
@flags.number("--limit", 0, 10**12, "Only the first N, after all of the above.")
@click.option("--columns", metavar="A,B", help="Only these columns, in this order.")
@click.option("--adapter", metavar="FILE.py", help="Write the rows in a format of your own.")
@click.option("--partial", is_flag=True, help="Export an output that is not finished.")
@flags.replace_file
def export_command(
    out: "Location",
    target: "Location",
    columns: str | None,
    adapter: str | None,
    partial: bool,
    overwrite: bool,
    **picks: Any,
) -> None:
    """Write chosen rows of an output to a file of their own.

    If the job ran with --keep board, the export is itself valid input.

    \b
    Example:
      sichuan export out -o hardest.csv --hardest 1000
      sichuan export out -o pack.txt --distinct --where "waves between 4 and 6" --sample 500
    """
    from sichuan.outputs.export.picking import Picks
    from sichuan.outputs.reader import OutputReader
    from sichuan.outputs.store.targets import Target
    from sichuan.packs.exporting import export

    results = OutputReader(out)
    if not (results.finished or partial):
        raise JobError(f"{results.why_unfinished}; finish it with its command, or use --partial")
    if picks["hardest"] and not picks["statuses"]:
        picks["statuses"] = ("solved",)
    names = [] if columns is None else [name.strip() for name in columns.split(",")]
    written = export(results, Target(target, "rows", overwrite), Picks(**picks), names, adapter)
    results.warn_if_unfinished()
    if "board" not in results.schema.names:
        log.info(
            "the rows hold no boards; solve with --keep board, or join to the input on id or row"
        )
    if written < (picks["sample"] or 0) and not (picks["hardest"] or picks["limit"] is not None):
        log.warning("only %s passed, fewer than --sample asks for", counted(written, "row"))
    click.echo(f"wrote {counted(written, 'row')} to {printable(target)}")
