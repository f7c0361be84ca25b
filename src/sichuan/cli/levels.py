"""The commands for people who make levels: `generate`, `validate` and `explain`."""

import json
import os
from collections import Counter
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from sichuan.cli import flags
from sichuan.config import Config, ConfigFile
from sichuan.options import GENERATE, JOB, READING, RULES, names_in, options_named
from sichuan.report.words import counted, printable
from sichuan.schemas.errors import UsageError, redacted
from sichuan.schemas.options import CONFIG_FILE, Gates

if TYPE_CHECKING:
    from sichuan.results.storage import Location
    from sichuan.schemas.level import Finding, PackLevel


@click.command()
@click.argument("out", type=flags.location)
@flags.replace_file
@flags.quiet
@flags.shared(GENERATE)
def generate(out: "Location", overwrite: bool, **given: Any) -> int:
    """Make seeded boards. OUT ends in .parquet, .txt, .csv, .tsv, .json or .jsonl.

    With --copies any there are four tiles of each kind, unless --kinds says otherwise. The exit
    code is 1 if a board misses its --win-rate.

    \b
    Example:
      sichuan generate boards.parquet --count 1000000 --solvable 0.6
      sichuan generate deals.txt --count 5 --rules classic --size 8x18 --pairs 72 --walls 0
      sichuan generate pack.json --count 50 --rules classic --layout heart.txt --win-rate 1..0.6
    """
    from sichuan.jobs.deals import split_flags
    from sichuan.levels.generate import recipe_for, shape_for, write_boards
    from sichuan.levels.spelling import Spelling
    from sichuan.levels.writing import Writer
    from sichuan.readers.legend import legend_of
    from sichuan.report.progress import counting
    from sichuan.results.targets import Target

    own, shared = split_flags(given)
    config = Config(shared)
    for what, name in (("layout", own.layout), ("adapter", given["adapter"])):
        if name and out.resolve() == Path(name).resolve():
            raise UsageError(f"{out}: the boards would replace their {what}; name another file")
    shape = shape_for(own, config.profile)
    profile = config.profile(Path(str(out)))
    recipe = recipe_for(own, profile, shape)
    spelling = Spelling(recipe, legend_of(profile.read))
    writer = Writer(Target(out, overwrite), given["adapter"], profile.read)
    with counting(recipe.count) as advance:
        misses = write_boards(writer, spelling, shape, advance)
    missed = f"; {len(misses):,} could not be brought within 0.05 of their win rate"
    click.echo(f"wrote {counted(recipe.count, 'board')} to {printable(out)}{missed * bool(misses)}")
    return 1 if misses else 0


@click.command()
@click.argument("inputs", metavar="[INPUT]...", nargs=-1)
@click.option(
    "--format",
    "style",
    type=click.Choice(["text", "json", "github", "junit"]),
    default="text",
    help="[default: text]",
)
@click.option(
    "--report",
    metavar="FILE.html",
    type=flags.ending_in(".html", ".htm"),
    help="Also write a page with every level drawn.",
)
@click.option(
    "--fixed", metavar="FILE", type=flags.location, help="Also write the pack with its repairs."
)
@flags.replace_file
@flags.quiet
@flags.shared(options_named(*names_in(Gates)) | JOB | options_named("slot_code"))
def validate(
    inputs: tuple[str, ...],
    style: str,
    report: "Location | None",
    fixed: "Location | None",
    overwrite: bool,
    **shared: Any,
) -> int:
    """Check a level pack, and say why each broken level is broken. Exit code 1 on faults.

    Without INPUT, it checks the inputs of the nearest sichuan.toml.

    \b
    Example:
      sichuan validate levels/ --min-waves 3 --report pack.html
    """
    config = Config(shared)
    if not (inputs or config.inputs):
        raise UsageError(f"name the levels to check, or list them as `inputs` in a {CONFIG_FILE}")
    from sichuan.levels.checks import check_pack
    from sichuan.levels.fixing import check_target, write_fixed
    from sichuan.levels.pack import read_pack
    from sichuan.levels.writing import Writer
    from sichuan.report.findings import FORMATS, what_was_read, write_step_summary
    from sichuan.results.targets import Target

    page = Target(report, overwrite) if report else None
    read = read_pack(inputs or config.inputs, config.profile)
    writer = (
        Writer(Target(fixed, overwrite), shared["adapter"], read.files[0].options)
        if fixed
        else None
    )
    if style == "text":
        click.echo("\n".join([*what_was_read(read.reading), ""]))
    if writer:
        check_target(writer, read)
    pack = check_pack(read, _wrong_counts(read.levels, config), repair_all=bool(writer))
    may_be_layouts = (
        each.is_layout or each.result.error == "ambiguous_cell" for each in pack.levels
    )
    if "deals" in config.flags and not any(may_be_layouts):
        raise UsageError(
            "--deals found no layout; name the cells that are dealt to with --slot-code"
        )
    click.echo(FORMATS[style](pack))
    if style == "github":
        write_step_summary(pack)
    if writer:
        write_fixed(writer, pack.levels)
    if page:
        from sichuan.report.cards import pack_report

        page.write_text(pack_report(pack))
    return 0 if pack.passes else 1


def _wrong_counts(levels: list["PackLevel"], config: Config) -> list["Finding"]:
    """The flag counts all the levels, and a `sichuan.toml` those that it is over."""
    from sichuan.levels.checks import wrong_count

    if "expect" in config.flags:
        return list(wrong_count(len(levels), config.flags["expect"]))
    by_file = Counter(level.file for level in levels)
    counts = Counter[ConfigFile | None]()
    for name, count in by_file.items():
        counts[config.file_for(Path(name))] += count
    return [
        finding
        for file, count in counts.items()
        if file
        for finding in wrong_count(
            count, file.values.get("expect"), f" under {os.path.relpath(file.folder)}"
        )
    ]


@click.command(context_settings={"ignore_unknown_options": True})
@click.argument("board", metavar="BOARD-OR-FILE")
@click.option("--id", "wanted", metavar="ID", help="Which level of a file that has several.")
@click.option("--svg", metavar="FILE.svg", type=flags.ending_in(".svg"), help="Also draw it.")
@flags.replace_file
@flags.as_json
@flags.shared(RULES | READING | options_named("slot_code"))
def explain(
    board: str,
    wanted: str | None,
    svg: "Location | None",
    overwrite: bool,
    as_json: bool,
    **shared: Any,
) -> None:
    """Show how a board is cleared, or why it cannot be and how to repair it.

    \b
    Example:
      sichuan explain 'DBA/C*A/CDB' --svg moves.svg
      sichuan explain levels/pack.txt --id 'Level 3'
    """
    from sichuan.levels.explain import explain_level
    from sichuan.levels.pack import read_pack, typed_pack
    from sichuan.readers.files.input_file import FORMATS
    from sichuan.report.pictures import explanation_text

    config = Config(shared)
    has_ending = Path(board.removesuffix(".gz")).suffix in FORMATS
    is_file = board == "-" or "://" in board or os.path.exists(board) or has_ending
    pack = read_pack([board], config.profile) if is_file else typed_pack(board, config.profile())
    index = pack.pick(wanted, redacted(board)) if is_file else 0
    (level,) = pack.solve(index, index + 1)
    explanation = explain_level(level, as_layout=True)
    named = {"id": level.id} if is_file else {}
    click.echo(
        json.dumps(named | explanation.to_dict()) if as_json else explanation_text(explanation)
    )
    if svg:
        from sichuan.report.svg import explanation_svg
        from sichuan.results.targets import Target

        Target(svg, overwrite).write_text(
            explanation_svg(explanation, level.name if is_file else None)
        )
