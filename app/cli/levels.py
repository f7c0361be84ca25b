"""The commands for people who make levels: `generate`, `validate` and `explain`."""

import json
import os
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from sichuan.cli import flags
from sichuan.config import GENERATE, JOB, READING, RULES, Config, names_in, options_named
from sichuan.report.words import counted, printable
from sichuan.schemas.errors import InputError, UsageError, redacted
from sichuan.schemas.level import PackLevel
from sichuan.schemas.options import CONFIG_FILE, Gates

if TYPE_CHECKING:
    from sichuan.results.storage import Location


@click.command()
@click.argument("out", type=flags.location)
@flags.quiet
@flags.shared(GENERATE)
def generate(out: "Location", **given: Any) -> None:
    """Make seeded boards. OUT ends in .parquet, .txt, .csv, .tsv, .json or .jsonl.

    With --copies any there are four tiles of each kind, unless --kinds says otherwise.

    \b
    Example:
      sichuan generate boards.parquet --count 1000000 --solvable 0.6
      sichuan generate deals.txt --count 5 --rules classic --size 8x18 --pairs 72 --walls 0
    """
    from sichuan.deals import split_flags
    from sichuan.levels.generate import recipe_for, write_boards
    from sichuan.report.progress import progress

    own, shared = split_flags(given)
    config, count = Config(shared), own.count or 0
    if own.layout and out.resolve() == Path(own.layout).resolve():
        raise UsageError(f"{out}: the boards would replace their layout; name another file")
    recipe = recipe_for(own, config.profile(Path(str(out))), config.profile)
    with progress(count) as advance:
        write_boards(out, recipe, count, advance)
    click.echo(f"wrote {counted(count, 'board')} to {printable(out)}")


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
@flags.quiet
@flags.shared(options_named(*names_in(Gates)) | JOB | options_named("slot_code"))
def validate(inputs: tuple[str, ...], style: str, report: "Location | None", **shared: Any) -> int:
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
    from sichuan.levels.pack import read_pack
    from sichuan.report.findings import FORMATS

    pack = check_pack(read_pack(inputs or config.inputs, config.profile))
    if not inputs:
        config.warn_of_idle_overrides({level.file for level in pack})
    if "deals" in config.flags and all(level.result.status != "layout" for level in pack):
        raise UsageError(
            "--deals found no layout; name the cells that are dealt to with --slot-code"
        )
    click.echo(FORMATS[style](pack))
    if report:
        from sichuan.report.cards import pack_report
        from sichuan.results.storage import write_text

        write_text(report, pack_report(pack))
    return 0 if all(level.passes for level in pack) else 1


@click.command(context_settings={"ignore_unknown_options": True})
@click.argument("board", metavar="BOARD-OR-FILE")
@click.option("--id", "wanted", metavar="ID", help="Which level of a file that has several.")
@click.option("--svg", metavar="FILE.svg", type=flags.ending_in(".svg"), help="Also draw it.")
@flags.as_json
@flags.shared(RULES | READING)
def explain(
    board: str, wanted: str | None, svg: "Location | None", as_json: bool, **shared: Any
) -> None:
    """Show how a board is cleared, or why it cannot be and how to repair it.

    \b
    Example:
      sichuan explain 'DBA/C*A/CDB' --svg moves.svg
      sichuan explain levels/pack.txt --id 'Level 3'
    """
    from sichuan.levels.explain import explain_result
    from sichuan.levels.pack import read_pack, typed_pack
    from sichuan.readers.files.input_file import FORMATS
    from sichuan.report.pictures import explanation_text

    config = Config(shared)
    has_ending = Path(board.removesuffix(".gz")).suffix in FORMATS
    is_file = board == "-" or "://" in board or os.path.exists(board) or has_ending
    pack = read_pack([board], config.profile) if is_file else typed_pack(board, config.profile())
    index = _pick(pack.levels, wanted, redacted(board)) if is_file else 0
    (level,) = pack.solve(index, index + 1)
    rules, case_sensitive = level.profile.solve.rules, level.profile.read.case_sensitive
    explanation = explain_result(level.rows, level.result, rules, case_sensitive)
    named = {"id": level.id} if is_file else {}
    click.echo(
        json.dumps(named | explanation.to_dict()) if as_json else explanation_text(explanation)
    )
    if svg:
        from sichuan.report.svg import explanation_svg
        from sichuan.results.storage import write_text

        write_text(svg, explanation_svg(explanation, level.name if is_file else None))


def _pick(levels: list[PackLevel], wanted: str | None, source: str) -> int:
    found = [index for index, level in enumerate(levels) if wanted in (None, level.name)]
    if len(found) == 1:
        return found[0]
    names = ", ".join(repr(level.name) for level in levels[:8]) + ", ..." * (len(levels) > 8)
    if wanted is None:
        raise UsageError(
            f"{source}: it holds {len(levels):,} levels; pick one of {names} with --id"
        )
    if found:
        places = " and ".join(levels[index].where for index in found[:2])
        raise InputError(f"{places} are both called {wanted!r}; rename one")
    raise InputError(f"{source}: no level is called {wanted!r}; the ids are {names}")
