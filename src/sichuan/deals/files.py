"""From the flags of `generate` to recipes: typed, as keywords, or as a deals file."""

import itertools
import math
import os
import tomllib
from dataclasses import replace
from typing import Any, NamedTuple, Self

import pyarrow as pa

from sichuan.core.generate.recipe import Combination, Recipe
from sichuan.deals.generate import recipe_for, shape_for, typed_shape, with_fields
from sichuan.deals.spelling import Spelling
from sichuan.inputs.files.input_file import InputFile
from sichuan.options import (
    DIFFICULTY_GATES,
    GENERATE,
    PLAY,
    Values,
    is_repeatable,
    option_name,
    option_names,
    parsed_values,
    profile_of,
    unreadable_toml,
)
from sichuan.schemas.board import ROCK_SYMBOL
from sichuan.schemas.errors import InputError, SichuanError, UsageError
from sichuan.schemas.options import DealOptions, Profile, ReadOptions, SolveOptions
from sichuan.schemas.rules import Rules, is_wide, play_alike

MAX_COMBINATIONS = 5000
_MOST_BYTES = 1 << 20
_Choices = dict[str, list[Any]]  # the values of each option
_Labels = dict[str, dict[Any, Any]]  # of each swept option: what its column shows for each value


class TypedFlags(NamedTuple):
    """Which flags the command was given, since their values alone may look like the defaults."""

    has_budget: bool = False
    has_rules: bool = False

    @classmethod
    def among(cls, flags: Values) -> Self:
        has_rules = any(flags.get(name) not in (None, ()) for name in PLAY)
        return cls(bool(flags.get("budget")), has_rules)


def split_flags(values: Values) -> tuple[DealOptions, Values]:
    """What is asked of the deals, and the flags that other commands have too."""
    given = {name: value for name, value in values.items() if value not in (None, ())}
    asked = {name: given.pop(name) for name in option_names(DealOptions) if name in given}
    deal = DealOptions(**asked)
    _require_sense(deal, given)
    if deal.layout and deal.size:
        given["size"] = deal.size  # which the layout is read with
    return deal, given


def _require_sense(deal: DealOptions, shared: Values) -> None:
    if deal.count is None:
        raise UsageError("--count is missing; say how many boards to make")
    if deal.id is not None and not deal.layout:
        raise UsageError("--id picks a level of --layout; add that, or use --first-id")
    if deal.share is None and shared.keys() & DIFFICULTY_GATES:
        raise UsageError("a plain shuffle aims at no difficulty; use --solvable all, or a share")


def recipe_of(values: Values) -> Recipe:
    """From these flags alone."""
    deal, shared = split_flags(values)
    profile = profile_of(shared)
    return recipe_for(deal, profile, shape_for(deal, lambda _: profile))


def generated_table(values: Values, grid: Any) -> pa.Table:
    """The rows that the command would write. A `grid` takes the place of --layout."""
    deal, shared = split_flags(values)
    profile = profile_of(shared)
    shape = shape_for(deal, lambda _: profile) if grid is None else typed_shape(grid, profile)
    spelling = Spelling(recipe_for(deal, profile, shape), profile.read)
    table = pa.Table.from_batches(spelling.tables(), spelling.recipe.schema)
    fields = shape.rule_fields if shape else {}
    return with_fields(table, "ice", fields | ({"empty": 0} if spelling.has_empty_zeros else {}))


def read_deals(file: InputFile, typed: TypedFlags) -> InputFile:
    """The file with its sweep, and with the rules that the job's columns must suit.

    The command's budget outranks the file's if it is typed, or is not the default.
    """
    if file.profile.solve.rules.budget != Rules.budget:
        typed = typed._replace(has_budget=True)
    with file.reading_errors(), file.open() as raw:
        text = raw.read(_MOST_BYTES + 1)
    try:
        if len(text) > _MOST_BYTES:
            raise UsageError("it is over 1 MB; a deals file holds only the flags of `generate`")
        sweep = _sweep(tomllib.loads(text.decode("utf-8-sig")), file, typed)
    except SichuanError as error:
        raise InputError(f"{file.shown}: {error}") from None
    except (ValueError, RecursionError) as error:
        raise InputError(unreadable_toml(file.shown, error)) from None
    return replace(file, sweep=sweep, profile=_profile_for(sweep))


def _profile_for(sweep: list[Combination]) -> Profile:
    """Options under which the boards of every combination can be read and given columns."""
    widest = max((each.options for each in sweep), key=lambda options: is_wide(options.rules))
    has_rocks = any(each.recipe.has_rocks for each in sweep)
    has_ice = any(each.recipe.ice for each in sweep)
    read = ReadOptions(
        rock_code=(ROCK_SYMBOL,) if has_rocks else (), field=("ice=ice",) if has_ice else ()
    )
    return Profile(read, widest)


def _sweep(table: dict[str, Any], file: InputFile, typed: TypedFlags) -> list[Combination]:
    """Every combination of the values that a deals file lists."""
    choices, labels = _choices_and_labels(table, file)
    _require_sweepable(choices, labels, typed.has_budget)
    sweep = []
    for chosen in itertools.product(*choices.values()):
        values = dict(zip(choices, chosen, strict=True))
        swept = {_column_name(name): labels[name][values[name]] for name in labels}
        sweep.append(_combination(values, swept, file.profile.solve, typed))
    if "solvable" not in choices:
        raise UsageError(
            'it does not say what to deal; add solvable = "any" to measure how often a shuffle '
            'can be cleared, "shuffled" for the shuffles that can, or "all" for boards that are '
            "made to be"
        )
    return sweep


def _choices_and_labels(table: dict[str, Any], file: InputFile) -> tuple[_Choices, _Labels]:
    names = [option_name(key, GENERATE) for key in table]
    choices: _Choices = {}
    labels: _Labels = {}
    for name, (key, value) in zip(names, table.items(), strict=True):
        is_swept = isinstance(value, list) and not is_repeatable(GENERATE[name])
        parsed = [_parsed(name, key, item, file) for item in (value if is_swept else [value])]
        if not parsed or len(set(parsed)) < len(parsed) or names.count(name) > 1:
            raise UsageError(f"{key} must have at least one value, and none twice; correct it")
        choices[name] = parsed
        if is_swept:
            labels[name] = dict(zip(parsed, _as_column(name, value, parsed), strict=True))
    return choices, labels


def _parsed(name: str, key: str, value: Any, file: InputFile) -> Any:
    """One value of the option `name`, which the file spells `key`."""
    if name == "layout":
        value = os.path.join(os.path.dirname(file.shown), str(value))
    return parsed_values({key: value}, GENERATE)[name]


def _require_sweepable(choices: _Choices, labels: _Labels, has_budget: bool) -> None:
    if any(choices.get("unique", ())):
        raise UsageError("workers cannot keep boards unique; remove `unique`, or use `generate`")
    for name in choices.keys() & {"win_rate", "adapter"}:
        raise UsageError(f"only `generate` takes {name.replace('_', '-')}; remove it, or use that")
    if has_budget and "budget" in labels:
        raise UsageError("it sweeps the budget, so the command cannot set one; leave out --budget")
    if math.prod(map(len, choices.values())) > MAX_COMBINATIONS:
        raise UsageError(f"it has over {MAX_COMBINATIONS:,} combinations; shorten its lists")


def _column_name(option: str) -> str:
    """The column `id` is the boards', so a swept --id takes another."""
    return "input_id" if option == "id" else option


def _as_column(name: str, typed: list[Any], parsed: list[Any]) -> list[Any]:
    """A swept key's values in one type."""
    if name == "size":
        return [f"{height}x{width}" for height, width in parsed]
    if name == "solvable" and all(isinstance(share, int | float) for share in typed):
        return list(map(float, typed))
    return parsed if all(isinstance(value, int) for value in parsed) else list(map(str, typed))


def _combination(
    values: Values, swept: dict[str, Any], command: SolveOptions, typed: TypedFlags
) -> Combination:
    try:
        recipe = recipe_of(values)
    except UsageError as error:
        at = ", ".join(f"{name} = {value}" for name, value in swept.items())
        raise UsageError(f"with {at}: {error}" if at else str(error)) from None
    has_rules = values.keys() & PLAY or is_wide(recipe.rules)  # which its layout may give
    rules = recipe.rules if has_rules else command.rules
    asks_for_rules = typed.has_rules or is_wide(command.rules)
    if asks_for_rules and not play_alike(rules, command.rules):
        raise UsageError(
            f"its rules ({rules}) are not those of the command ({command.rules}); "
            "leave the rule flags out, since the file's rules govern solving"
        )
    budget = command.rules.budget if typed.has_budget else recipe.rules.budget
    return Combination(recipe, replace(command, rules=replace(rules, budget=budget)), swept)
