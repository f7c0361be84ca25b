"""The flags as one table, which the command line, `sichuan.toml` and Python all go through."""

from dataclasses import Field, fields
from typing import Any

import click

from sichuan.schemas.errors import UsageError, cause_of, did_you_mean
from sichuan.schemas.options import (
    DealOptions,
    Gates,
    Profile,
    ReadOptions,
    SolveOptions,
)
from sichuan.schemas.rules import PRESETS, Rules, as_flags

Values = dict[str, Any]  # by the names of options
Options = dict[str, Field[Any]]
OPTIONS = {f.name: f for group in (SolveOptions, Rules, ReadOptions, Gates) for f in fields(group)}


def option_names(group: type) -> list[str]:
    return [field.name for field in fields(group)]


def options_named(*names: str) -> Options:
    return {name: OPTIONS[name] for name in names}


RULES = options_named("rules", *option_names(Rules))
PLAY = [name for name in RULES if name != "budget"]  # what a preset settles
READING = options_named(*(name for name in option_names(ReadOptions) if name != "slot_code"))
SOLVING = RULES | options_named("playouts", "seed") | READING
JOB = SOLVING | options_named("hash")
DIFFICULTY_GATES = options_named("min_waves", "max_opening_moves")
CODES = options_named("empty_code", "wall_code", "rock_code", "tile_code")
BOARD = RULES | CODES | options_named("named_tiles", "case_sensitive", "playouts", "seed", "hash")
GENERATE = {
    **{field.name: field for field in fields(DealOptions)},
    **options_named("seed"),
    **DIFFICULTY_GATES,
    **RULES,
    **CODES,
    **options_named("slot_code", "board_column", "field", "value", "first_index", "adapter"),
    **options_named("levels"),
}


_MOST_PROFILES = 256
_board_profiles: dict[str, Profile] = {}


def is_repeatable(option: Field[Any] | None) -> bool:
    return option is not None and option.default == ()


def parser_of(option: Field[Any]) -> Any:
    values = option.metadata["flag"].values
    if isinstance(values, range):
        return click.IntRange(values.start, values.stop - 1)
    if values is bool or isinstance(option.default, bool):
        return click.BOOL
    if isinstance(values, tuple):
        return click.Choice(values)
    return click.FloatRange(0, 1) if values is float else click.types.convert_type(values)


def profile_of(values: Values) -> Profile:
    rule_values = _values_of(Rules, values)
    rules = Rules.named(values.get("rules", "friends"), **rule_values)
    return Profile(
        solve=SolveOptions(**_values_of(SolveOptions, values | {"rules": rules})),
        read=ReadOptions(**_values_of(ReadOptions, values)),
        gates=Gates(**_values_of(Gates, values)),
        flagged_rules=tuple(name for name in rule_values if name in PLAY),
    )


def board_profile(rules: Rules | str | None, keywords: Values) -> Profile:
    """The options for one board from Python. A loop asks for the same ones again and again."""
    key = repr((rules, keywords))
    if (profile := _board_profiles.get(key)) is None:
        if len(_board_profiles) > _MOST_PROFILES:
            _board_profiles.clear()
        profile = _board_profiles[key] = profile_of(from_keywords(rules, keywords, BOARD))
    return profile


def _values_of(group: type, values: Values) -> Values:
    return {name: values[name] for name in option_names(group) if name in values}


def unreadable_toml(shown: str, error: Exception) -> str:
    """The message for a `sichuan.toml` or a deals file that does not parse."""
    return f"{shown}: cannot be read ({cause_of(error)}); save it as TOML in UTF-8"


def _flattened(key: str, table: dict[Any, Any]) -> list[str]:
    """The tables `[field]` and `[value.ROLE]`, as their flags are typed."""
    if key in ("field", "fields"):
        return [f"{role}={'' if name in (None, False) else name}" for role, name in table.items()]
    if key not in ("value", "values"):
        raise UsageError(f"{key!r} is no setting; write flags as top-level keys, such as seed = 3")
    if not all(isinstance(meanings, dict) for meanings in table.values()):
        raise UsageError(
            'write values as a table for each role, such as [value.gravity] 4 = "left"'
        )
    return [
        f"{role}:{value}={rule}"
        for role, meanings in table.items()
        for value, rule in meanings.items()
    ]


def as_texts(value: Any) -> list[str]:
    return [str(item) for item in value] if isinstance(value, list | tuple) else [str(value)]


def option_name(key: str, options: Options) -> str:
    """The option that a key stands for. That of a repeatable one may be in the plural."""
    name = key.replace("-", "_")
    if is_repeatable(options.get(name.removesuffix("s"))):
        return name.removesuffix("s")
    if name in options:
        return name
    other_keys = ["inputs", "override"] if options is OPTIONS else []
    fix = did_you_mean(name, [*options, *other_keys]) or f"use {', '.join(options)}"
    if "_" not in key:
        fix = fix.replace("_", "-")
    raise UsageError(f"{key!r} is no setting; {fix}")


def parsed_values(table: Values, options: Options = OPTIONS) -> Values:
    """The values of a TOML table or of keywords, as their flags would give them."""
    values = {}
    for key, value in table.items():
        if isinstance(value, dict):
            value = _flattened(key, value)
        name = option_name(key, options)
        if value is not None:
            values[name] = _converted(key, value, options[name])
    ReadOptions(field=values.get("field", ()), value=values.get("value", ()))  # raises if mistyped
    return values


def _converted(key: str, value: Any, option: Field[Any]) -> Any:
    if is_repeatable(option):
        return tuple(as_texts(value))
    text = "x".join(as_texts(value)) if option.name == "size" else str(value)
    try:
        return parser_of(option).convert(text, None, None)
    except click.BadParameter as error:
        raise UsageError(f"{key}: {error.message} Correct it.") from None


def from_keywords(rules: Rules | str | None, keywords: Values, options: Options) -> Values:
    """The flags that a Python function was given."""
    if isinstance(rules, Rules):
        preset, changes = as_flags(rules)
        return {"rules": preset} | changes | parsed_values(keywords, options)
    if rules is not None and rules not in list(PRESETS):
        raise UsageError(
            f"rules must be a sichuan.Rules, {' or '.join(map(repr, PRESETS))}, not {rules!r}"
        )
    return parsed_values(keywords | {"rules": rules}, options)
