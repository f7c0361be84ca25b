"""The commands that look at an output: `verify`, `stats`, `report` and `export`."""

import json
import logging
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import click

from sichuan.cli import flags
from sichuan.config import PLAY, READING, RULES, Config, options_named
from sichuan.report.words import counted, printable
from sichuan.schemas.errors import UsageError
from sichuan.schemas.options import Profile, SolveOptions
from sichuan.schemas.results import STATUSES
from sichuan.schemas.rules import Rules, play_alike

if TYPE_CHECKING:
    from sichuan.results.storage import Location

log = logging.getLogger(__name__)


@click.command()
@flags.inputs
@click.option(
    "--results",
    "out",
    metavar="OUT",
    type=flags.location,
    required=True,
    help="The output to check.",
)
@flags.number("--sample", 1, None, "Solve only N random rows again. All are still counted.")
@flags.quiet
@flags.shared(options_named("seed") | RULES | READING)
def verify(inputs: tuple[str, ...], out: "Location", sample: int | None, **shared: Any) -> int:
    """Check a job's rows against its input with the plain reference solver. Exit code 1 on faults.

    The rules and reading flags are those that the job ran with.

    \b
    Example:
      sichuan verify boards.parquet --results out --sample 10000
    """
    from sichuan import verification
    from sichuan.deals import read_deals
    from sichuan.readers.inputs import Inputs
    from sichuan.report.progress import progress
    from sichuan.results.reader import OutputReader

    results = OutputReader(out)
    config = Config(shared, results.job.shared_flags() if results.job else None)
    rules = Rules(**results.rules or {})
    if set(PLAY) & set(config.flags) and not play_alike(rules, config.profile().solve.rules):
        raise UsageError(f"{out} was solved under other rules ({rules}); leave out the rule flags")

    options = replace(results.job.options if results.job else SolveOptions(), rules=rules)
    keep = results.job.flags.get("keep", ()) if results.job else ()
    named = Inputs(
        inputs, lambda path: Profile(config.profile(path).read, options), keep, read_deals
    )
    opened = verification.input_of(results, named)
    with progress(min(sample or opened.rows.size, opened.rows.size)) as advance:
        found = verification.verify(opened, results, sample, config.profile().solve.seed, advance)
    counts = found.counts
    lines = [
        *found.problems,
        f"{counts['checked']:,} of {counted(opened.job.rows, 'row')} solved again: ",
    ]
    lines[-1] += counted(counts["problems"], "problem") if counts["problems"] else "all correct"
    if counts["proved"] or counts["unproved"]:
        lines.append(
            f"impossible verdicts: {counts['proved']:,} proved again, "
            f"{counts['unproved']:,} too large for the reference to prove"
        )
    click.echo("\n".join(map(printable, lines)))
    return 1 if counts["problems"] else 0


@click.command()
@click.argument("outs", metavar="OUT...", type=flags.location, nargs=-1, required=True)
@click.option(
    "--by",
    metavar="COLUMN",
    multiple=True,
    help="Group by a result column, a kept column, or size. Repeatable.",
)
@flags.as_json
def stats(outs: tuple["Location", ...], by: tuple[str, ...], as_json: bool) -> None:
    """Statistics of outputs, finished or still running, side by side.

    \b
    Example:
      sichuan stats out --by size --by walls
    """
    from sichuan.report import terminal
    from sichuan.results.reader import OutputReader
    from sichuan.results.stats import statistics

    readers = list(map(OutputReader, outs))
    figures = statistics(readers, by)
    for reader in readers:
        reader.warn_if_unfinished()
    click.echo(
        json.dumps(figures, indent=1)
        if as_json
        else terminal.statistics(figures, list(dict.fromkeys(by)))
    )


@click.command()
@click.argument("out", type=flags.location)
@click.option(
    "-o",
    "--output",
    "page",
    metavar="FILE.html",
    type=flags.ending_in(".html", ".htm"),
    help="[default: the output's own report.html]",
)
def report(out: "Location", page: "Location | None") -> None:
    """Write the HTML report of an output, finished or still running.

    \b
    Example:
      sichuan report out -o report.html
    """
    from sichuan.report.cards import job_report
    from sichuan.results.reader import OutputReader
    from sichuan.results.stats import summary_of
    from sichuan.results.storage import write_text

    results = OutputReader(out)
    page = page or results.output.report_file
    write_text(page, job_report(summary_of(results), results.missing))
    results.warn_if_unfinished()
    click.echo(f"wrote {printable(page)}")


@click.command()
@click.argument("out", type=flags.location)
@click.option(
    "-o",
    "--output",
    "target",
    metavar="FILE-OR-FOLDER",
    type=flags.location,
    required=True,
    help="A .parquet, .csv, .tsv, .json or .jsonl file, or a new folder.",
)
@click.option(
    "--status",
    "statuses",
    type=click.Choice(STATUSES),
    multiple=True,
    help="Only rows of this status. Repeatable.",
)
@flags.number("--hardest", 1, 10**12, "Only the N hardest, hardest first.")
def export(
    out: "Location", target: "Location", statuses: tuple[str, ...], hardest: int | None
) -> None:
    """Write chosen rows of an output to a file of their own.

    If the job ran with --keep board, the export is itself valid input.

    \b
    Example:
      sichuan export out -o hardest.csv --status solved --hardest 1000
    """
    from sichuan.results.export import check_target, chosen_rows, write_rows
    from sichuan.results.reader import OutputReader

    results, counts = OutputReader(out), Counter[str]()
    check_target(target, results)

    def rows() -> Iterator[Any]:
        for batch in chosen_rows(results, list(statuses), hardest):
            counts.update(rows=len(batch), impossible=batch["solvable"].false_count)
            yield batch

    write_rows(target, results.schema, rows())
    results.warn_if_unfinished()
    if hardest and not statuses and counts["impossible"]:
        log.info(
            "%d of them are impossible; --status solved leaves those out", counts["impossible"]
        )
    if "board" not in results.schema.names:
        log.info(
            "the rows hold no boards; solve with --keep board, or join to the input on id or row"
        )
    click.echo(f"wrote {counted(counts['rows'], 'row')} to {printable(target)}")
