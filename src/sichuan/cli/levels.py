"""The commands for people who make levels: `generate`, `validate` and `explain`."""

import gc
import json
import os
from collections import Counter
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from sichuan.cli import flags
from sichuan.config import Config, ConfigFile
from sichuan.options import GENERATE, READING, RULES, SOLVING, option_names, options_named
from sichuan.report.words import counted
from sichuan.schemas.errors import UsageError, redacted
from sichuan.schemas.options import CONFIG_FILE, Gates
from sichuan.schemas.text import printable

if TYPE_CHECKING:
    from sichuan.outputs.store.storage import Location
    from sichuan.packs.pack import Pack
    from sichuan.schemas.level import CheckedPack, Finding, PackLevel


@click.command(name="generate")
@click.argument("out", type=flags.location)
@flags.replace_file
@flags.quiet
@flags.shared(GENERATE)
def generate_command(out: "Location", overwrite: bool, **given: Any) -> int:
    """Make seeded boards. OUT ends in .parquet, .txt, .csv, .tsv, .json or .jsonl.

    With --copies any there are four tiles of each kind, unless --kinds says otherwise. The exit
    code is 1 if a board misses its --win-rate.

    \b
    Example:
      sichuan generate boards.parquet --count 1000000 --solvable 0.6
      sichuan generate deals.txt --count 5 --rules classic --size 8x18 --pairs 72 --walls 0
      sichuan generate pack.json --count 50 --rules classic --layout heart.txt --win-rate 1..0.6
    """
    from sichuan.deals.files import split_flags
    from sichuan.deals.generate import recipe_for, shape_for, write_boards
    from sichuan.deals.spelling import Spelling
    from sichuan.outputs.store.targets import Target
    from sichuan.packs.writing import Writer
    from sichuan.report.progress import counting

    asked, shared = split_flags(given)
    config = Config(shared)
    for what, name in (("layout", asked.layout), ("adapter", given["adapter"])):
        if name and out.resolve() == Path(name).resolve():
            raise UsageError(f"{out}: the boards would replace their {what}; name another file")
    shape = shape_for(asked, config.profile)
    profile = config.profile(Path(str(out)))
    recipe = recipe_for(asked, profile, shape)
    spelling = Spelling(recipe, profile.read)
    writer = Writer(Target(out, "boards", overwrite), given["adapter"], profile.read)
    with counting(recipe.count) as advance:
        misses = write_boards(writer, spelling, shape, advance)
    message = f"wrote {counted(recipe.count, 'board')} to {printable(out)}"
    if misses:
        message += f"; {len(misses):,} could not be brought within 0.05 of their win rate"
    click.echo(message)
    return 1 if misses else 0


@click.command(name="validate")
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
@click.option("--fix", is_flag=True, help="Make the repairs in the pack's own files.")
@click.option(
    "--baseline", metavar="FILE", help="An earlier --format json. List changes; fail on new faults."
)
@flags.replace_file
@flags.quiet
@flags.shared(options_named(*option_names(Gates)) | SOLVING | options_named("slot_code"))
def validate_command(
    inputs: tuple[str, ...],
    style: str,
    report: "Location | None",
    fixed: "Location | None",
    fix: bool,
    baseline: str | None,
    overwrite: bool,
    **shared: Any,
) -> int:
    """Check a level pack, and say why each broken level is broken. Exit code 1 on faults.

    Without INPUT, it checks the inputs of the nearest sichuan.toml.

    \b
    Example:
      sichuan validate levels/ --min-waves 3 --report pack.html
      sichuan validate --baseline main.json
    """
    if fix and fixed:
        raise UsageError("--fix edits the pack, and --fixed writes a copy; use one of them")
    config = Config(shared)
    names = inputs or config.inputs
    gc.set_threshold(1_000_000)  # every level is kept, so a collection would find little
    if not names:
        raise UsageError(f"name the levels to check, or list them as `inputs` in a {CONFIG_FILE}")
    from sichuan.outputs.store.targets import Target
    from sichuan.packs.check.baseline import compared, read_baseline
    from sichuan.packs.pack import read_pack_to_check
    from sichuan.packs.repair.fixing import require_safe_to_fix, write_fixed
    from sichuan.packs.repair.in_place import fix_in_place
    from sichuan.packs.writing import Writer
    from sichuan.report.ci_formats import pack_in_format
    from sichuan.report.findings import repair_line, what_was_read

    page = Target(report, "report", overwrite) if report else None
    earlier = read_baseline(baseline) if baseline else None
    try:
        pack = read_pack_to_check(names, config.profile)
    finally:  # an open choice is also the likeliest cause of a file that cannot be read
        _require_answers(config)
    if style == "text":
        click.echo("\n".join([*what_was_read(pack.reading), ""]))
    writer = None
    if fixed:
        writer = Writer(Target(fixed, "pack", overwrite), shared["adapter"], pack.files[0].options)
        require_safe_to_fix(writer, pack)
    checked = _checked(pack, config, repair_all=fix or writer is not None)
    if fix and (repairs := [repair_line(level) for level in checked.levels if level.repair]):
        fix_in_place(pack.files, checked.levels)
        click.echo("\n".join(repairs), err=style != "text")
        checked = _checked(read_pack_to_check(names, config.profile), config)
    checked = compared(checked, earlier) if earlier else checked
    click.echo(pack_in_format(checked, style))
    if writer:
        write_fixed(writer, checked.levels)
    if page:
        from sichuan.report.pages.cards import pack_report

        page.write_text(pack_report(checked))
    return 0 if checked.passes else 1


def _require_answers(config: Config) -> None:
    if places := config.open_choices:
        raise UsageError(
            f"{', '.join(places)}: no verdict can be trusted while a choice is open; remove the # "
            "before one of its options, or delete the choice if you have set it elsewhere"
        )


def _checked(pack: "Pack", config: Config, repair_all: bool = False) -> "CheckedPack":
    from sichuan.packs.check.checks import check_pack

    checked = check_pack(pack, _wrong_counts(pack.levels, config), repair_all)
    # A level with an ambiguous cell may be a layout, and has its own finding.
    layouts = (each.is_layout or each.result.error == "ambiguous_cell" for each in checked.levels)
    if "deals" in config.flags and not any(layouts):
        raise UsageError(
            "--deals found no layout; name the cells that are dealt to with --slot-code"
        )
    return checked


def _wrong_counts(levels: list["PackLevel"], config: Config) -> list["Finding"]:
    """The flag counts all the levels, and a `sichuan.toml` those that it is over."""
    from sichuan.packs.check.checks import wrong_count

    if "expect" in config.flags:
        return list(wrong_count(len(levels), config.flags["expect"]))
    by_file = Counter(level.file for level in levels)
    counts = Counter[ConfigFile | None]()
    for name, count in by_file.items():
        counts[config.file_for(Path(name))] += count
    findings: list[Finding] = []
    for file, count in counts.items():
        if file:
            where = f" under {os.path.relpath(file.folder)}"
            findings += wrong_count(count, file.values.get("expect"), where)
    return findings


@click.command(name="explain", context_settings={"ignore_unknown_options": True})
@click.argument("board", metavar="BOARD-OR-FILE")
@click.option("--id", "wanted", metavar="ID", help="Which level of a file that has several.")
@click.option("--svg", metavar="FILE.svg", type=flags.ending_in(".svg"), help="Also draw it.")
@flags.replace_file
@flags.as_json
@flags.shared(RULES | READING | options_named("slot_code"))
def explain_command(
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
    from sichuan.packs.explain import explain_level
    from sichuan.packs.pack import read_pack, typed_pack
    from sichuan.report.pictures import explanation_text

    config = Config(shared)
    is_file = _names_a_file(board)
    if is_file:
        pack = read_pack([board], config.profile)
        index = pack.pick(wanted, redacted(board))
        (level,) = pack.solve(index, index + 1)
    else:
        (level,) = typed_pack(board, config.profile()).solve()
    explanation = explain_level(level, as_layout=True)
    if as_json:
        named = {"id": level.id} if is_file else {}
        click.echo(json.dumps(named | explanation.to_dict()))
    else:
        click.echo(explanation_text(explanation))
    if svg:
        from sichuan.outputs.store.targets import Target
        from sichuan.report.svg import explanation_svg

        picture = explanation_svg(explanation, level.name if is_file else None)
        Target(svg, "picture", overwrite).write_text(picture)


def _names_a_file(argument: str) -> bool:
    """Anything else is a board that was typed."""
    from sichuan.inputs.files.input_file import FORMATS

    has_ending = Path(argument.removesuffix(".gz")).suffix in FORMATS
    return argument == "-" or "://" in argument or os.path.exists(argument) or has_ending
