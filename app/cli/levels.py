"""The commands for people who make levels: `generate`, `validate` and `explain`."""

import json
import os
import re
from fractions import Fraction
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from sichuan.cli import flags
from sichuan.config import TYPES, Options
from sichuan.report.words import counted, printable
from sichuan.schemas.errors import InputError, UsageError
from sichuan.schemas.reading import SETTINGS_FILE

if TYPE_CHECKING:
    from sichuan.levels.pack import Entry


def _share(text: str) -> Fraction | None:
    if text in ("all", "any"):
        return Fraction(1) if text == "all" else None
    if not re.fullmatch(r"0|1(\.0*)?|0?\.\d{0,12}\d", text):
        raise UsageError(f"--solvable {text}: use all, any, or a share from 0 to 1 such as 0.6")
    return Fraction(text)


@click.command()
@click.argument("out", type=flags.PATH)
@click.option(
    "--count", metavar="N", type=click.IntRange(0, 10**12), required=True, help="How many boards."
)
@click.option(
    "--size", metavar="HxW", type=TYPES["size"], help="Height and width.  [default: 10x10]"
)
@click.option(
    "--pairs",
    metavar="N",
    type=click.IntRange(min=1),
    help="Pairs on each board.  [default: 26, or as a layout has slots]",
)
@click.option(
    "--walls",
    metavar="N",
    type=click.IntRange(min=0),
    help="Walls at random places.  [default: 6, or 0 with a layout]",
)
@click.option(
    "--solvable",
    metavar="all|any|SHARE",
    type=_share,
    default="all",
    help="any is a plain shuffle.  [default: all]",
)
@click.option("--layout", metavar="FILE", help="Fill this layout: ? or any tile marks a slot.")
@click.option(
    "--unique", is_flag=True, help="No board is another one rotated, mirrored or relettered."
)
@flags.quiet
@flags.shared(
    "seed", "kinds", *flags.DIFFICULTY, *flags.RULES, "board_column", *flags.LEGEND, "slot_code"
)
def generate(
    out: Path,
    count: int,
    size: tuple[int, int] | None,
    pairs: int | None,
    walls: int | None,
    solvable: Fraction | None,
    layout: str | None,
    unique: bool,
    **shared: Any,
) -> None:
    """Make seeded boards. OUT ends in .parquet, .txt, .csv, .tsv, .json or .jsonl.

    With --copies any there are four tiles of each kind, unless --kinds says otherwise.

    \b
    Example:
      sichuan generate boards.parquet --count 1000000 --solvable 0.6
      sichuan generate deals.txt --count 5 --rules classic --size 8x18 --pairs 72 --walls 0
    """
    from sichuan.levels.generate import Shape, recipe_for, write_boards
    from sichuan.report.progress import progress

    options = Options(shared | {"size": size if layout else None})
    if solvable is None and set(flags.DIFFICULTY) & set(options.flags):
        raise UsageError("a plain shuffle aims at no difficulty; use --solvable all, or a share")
    if layout and out.resolve() == Path(layout).resolve():
        raise UsageError(f"{out}: the boards would replace their layout; name another file")
    shape = Shape(size, pairs, walls, layout)
    recipe = recipe_for(shape, solvable, unique, options, options.profile(out))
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
@flags.shared(
    "strict",
    *flags.DIFFICULTY,
    "deals",
    "slot_code",
    "kinds",
    "min_solvable",
    *flags.RULES,
    *flags.PLAYOUTS,
    *flags.READING,
)
def validate(inputs: tuple[str, ...], style: str, report: Path | None, **shared: Any) -> int:
    """Check a level pack, and say why each broken level is broken. Exit code 1 on faults.

    Without INPUT, it checks the inputs of the nearest sichuan.toml.

    \b
    Example:
      sichuan validate levels/ --min-waves 3 --report pack.html
    """
    options = Options(shared)
    if not (inputs or options.inputs):
        raise UsageError(f"name the levels to check, or list them as `inputs` in a {SETTINGS_FILE}")
    from sichuan.levels.checks import check_pack
    from sichuan.levels.pack import read_pack
    from sichuan.report.findings import FORMATS

    pack = check_pack(read_pack(list(inputs or options.inputs), options))
    if not inputs:
        options.warn_of_idle_overrides({level.file for level in pack})
    if "deals" in options.flags and all(level.result["status"] != "layout" for level in pack):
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
@flags.shared(*flags.RULES, *flags.READING)
def explain(board: str, wanted: str | None, svg: Path | None, as_json: bool, **shared: Any) -> None:
    """Show how a board is cleared, or why it cannot be and how to repair it.

    \b
    Example:
      sichuan explain 'DBA/C*A/CDB' --svg moves.svg
      sichuan explain levels/pack.txt --id 'Level 3'
    """
    from sichuan.levels.explain import explain_result
    from sichuan.levels.pack import entry_from_text, read_pack, solve_pack
    from sichuan.report.pictures import explanation_text

    options = Options(shared)
    is_file = (
        board == "-"
        or "://" in board
        or os.path.exists(board)
        or re.search(r"\w\.[a-z]{2,8}$", board)
    )
    entry = (
        _pick(read_pack([board], options), wanted, board)
        if is_file
        else entry_from_text(board, options)
    )
    (row,), profile = solve_pack([entry]), entry.profile
    explanation = explain_result(
        entry.level.rows, row, profile.settings.rules, profile.reading.case_sensitive
    )
    named = {"id": entry.name} if is_file else {}
    click.echo(
        json.dumps(named | explanation.to_dict()) if as_json else explanation_text(explanation)
    )
    if svg:
        from sichuan.report.svg import explanation_svg
        from sichuan.results.storage import write_text

        write_text(svg, explanation_svg(explanation, str(entry.name) if is_file else None))


def _pick(entries: "list[Entry]", wanted: str | None, source: str) -> "Entry":
    from sichuan.schemas.secrets import redacted

    found = [entry for entry in entries if wanted in (None, str(entry.name))]
    if len(found) == 1:
        return found[0]
    names = ", ".join(repr(str(entry.name)) for entry in entries[:8]) + ", ..." * (len(entries) > 8)
    if wanted is None:
        raise UsageError(
            f"{redacted(source)}: it holds {len(entries):,} levels; pick one of {names} with --id"
        )
    if found:
        places = " and ".join(f"{entry.file.shown}:{entry.level.place}" for entry in found[:2])
        raise InputError(f"{places} are both called {wanted!r}; rename one")
    raise InputError(f"{redacted(source)}: no level is called {wanted!r}; the ids are {names}")
