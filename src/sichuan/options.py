"""The options of each file, from the command line and from `sichuan.toml`."""

import difflib
import logging
import os
import tomllib
from dataclasses import Field, asdict, fields
from pathlib import Path
from typing import Any

import click

from sichuan.readers.files.globs import matches
from sichuan.schemas.errors import UsageError, cause_of
from sichuan.schemas.options import (
    CONFIG_FILE,
    DealOptions,
    Gates,
    Profile,
    ReadOptions,
    SolveOptions,
)
from sichuan.schemas.rules import PRESETS, Rules

log = logging.getLogger(__name__)

Values = dict[str, Any]  # by the names of options
Options = dict[str, Field[Any]]
OPTIONS = {f.name: f for group in (SolveOptions, Rules, ReadOptions, Gates) for f in fields(group)}


def names_in(group: type) -> list[str]:
    return [field.name for field in fields(group)]


def options_named(*names: str) -> Options:
    return {name: OPTIONS[name] for name in names}


RULES = options_named("rules", *names_in(Rules))
PLAY = [name for name in RULES if name != "budget"]  # what a preset settles
READING = options_named(*(name for name in names_in(ReadOptions) if name != "slot_code"))
JOB = RULES | options_named("playouts", "seed") | READING  # which has no layouts
DIFFICULTY = options_named("min_waves", "max_opening_moves")
CODES = options_named("empty_code", "wall_code", "rock_code")
GENERATE = {own.name: own for own in fields(DealOptions)} | options_named("seed") | DIFFICULTY
GENERATE |= RULES | CODES | options_named("slot_code", "board_column", "field", "value", "adapter")


def is_repeatable(option: Field[Any] | None) -> bool:
    return option is not None and option.default == ()


def parser_of(option: Field[Any]) -> Any:
    """The command line, the files and Python's keywords all go through this."""
    values = option.metadata["flag"].values
    if isinstance(values, range):
        return click.IntRange(values.start, values.stop - 1)
    if isinstance(option.default, bool):
        return click.BOOL
    if isinstance(values, tuple):
        return click.Choice(values)
    return click.FloatRange(0, 1) if values is float else click.types.convert_type(values)


def profile_of(values: Values) -> Profile:
    def among(group: type) -> Values:
        return {name: values[name] for name in names_in(group) if name in values}

    values = values | {"rules": Rules.named(values.get("rules", "friends"), **among(Rules))}
    solve = SolveOptions(**among(SolveOptions))
    return Profile(ReadOptions(**among(ReadOptions)), solve, Gates(**among(Gates)))


class Config:
    """Flags over the file's overrides by path, over the file's own values, over `defaults`."""

    def __init__(self, flags: Values, defaults: Values | None = None) -> None:
        self.flags = {name: value for name, value in flags.items() if value not in (None, ())}
        self._defaults = defaults or {}
        here = Path.cwd()
        found = (folder / CONFIG_FILE for folder in (here, *here.parents))
        self.file = next(filter(Path.is_file, found), None)
        self._values: Values = {}
        self._overrides: list[tuple[list[str], Values]] = []
        self.inputs: list[str] = []
        self._profiles: dict[str, Profile] = {}
        if self.file:
            self._load(self.file)

    def _load(self, file: Path) -> None:
        shown = os.path.relpath(file)
        log.info("using %s", shown)
        try:
            table = tomllib.loads(file.read_text("utf-8-sig"))
            inputs = _texts(table.pop("inputs", ["."]))
            overrides = table.pop("override", [])
            if not isinstance(overrides, list) or not all(
                isinstance(o, dict) and "path" in o for o in overrides
            ):
                raise UsageError('write each override as [[override]] with a path = "GLOB"')
            self._overrides = [
                (_texts(override.pop("path")), checked(override)) for override in overrides
            ]
            self._values = checked(table)
            if any("adapter" in own for own in (self._values, *(o for _, o in self._overrides))):
                raise UsageError("an adapter is code, which only its flag may run; use --adapter")
        except UsageError as error:
            raise UsageError(f"{shown}: {error}") from None
        except (OSError, ValueError) as error:
            raise UsageError(
                f"{shown}: cannot be read ({cause_of(error)}); save it as TOML in UTF-8"
            ) from None
        self.inputs = [
            name if "://" in name else os.path.relpath(file.parent / name) for name in inputs
        ]

    def profile(self, path: Path | None = None) -> Profile:
        """The flags for one file, or for boards that come from none."""
        relative = self._relative(path)
        overrides = [
            values for globs, values in self._overrides if relative and matches(relative, globs)
        ]
        merged: Values = {}
        for layer in (self._defaults, self._values, *overrides, self.flags):
            # A set of rules is named whole, and only the flags beside or above it change it.
            reset = PLAY if "rules" in layer else ()
            merged = (
                {k: v for k, v in merged.items() if k not in reset} | layer | _fields(merged, layer)
            )
        # The file's globs are relative to it, wherever the command runs.
        for name in ("exclude", "include"):
            globs = [glob for layer in (self._values, *overrides) for glob in layer.get(name, ())]
            merged[name] = (
                ("*",) if relative and matches(relative, globs) else self.flags.get(name, ())
            )
        if repr(merged) not in self._profiles:
            self._profiles[repr(merged)] = profile_of(merged)
        return self._profiles[repr(merged)]

    def warn_of_idle_overrides(self, paths: set[str]) -> None:
        """A mistyped path would switch its checks off without a word."""
        for globs, _ in self._overrides:
            if not any(matches(self._relative(Path(path)), globs) for path in paths):
                log.warning(
                    "%s: the override for %s matches no level file", CONFIG_FILE, ", ".join(globs)
                )

    def _relative(self, path: Path | None) -> str:
        return os.path.relpath(path, self.file.parent) if path and self.file else ""


def _fields(below: Values, layer: Values) -> Values:
    """A layer's fields and values add to those below it, role by role."""
    own = [
        f"{role}={layer[f'{role}_column']}"
        for role in ("board", "id")
        if layer.get(f"{role}_column")
    ]
    return {
        "field": (*below.get("field", ()), *own, *layer.get("field", ())),
        "value": (*below.get("value", ()), *layer.get("value", ())),
    }


def _flattened(name: str, table: dict[Any, Any]) -> list[str]:
    """The tables `[field]` and `[value.ROLE]`, as their flags are typed."""
    if name == "field":
        return [f"{role}={'' if own in (None, False) else own}" for role, own in table.items()]
    if not all(isinstance(own, dict) for own in table.values()):
        raise UsageError(
            'write values as a table for each role, such as [value.gravity] 4 = "left"'
        )
    return [f"{role}:{own}={rule}" for role, rules in table.items() for own, rule in rules.items()]


def _texts(value: Any) -> list[str]:
    return [str(item) for item in value] if isinstance(value, list | tuple) else [str(value)]


def option_name(key: str, options: Options) -> str:
    """Raises if there is no such option."""
    name = key.replace("-", "_")
    name = name.removesuffix("s") if is_repeatable(options.get(name.removesuffix("s"))) else name
    if name in options:
        return name
    own = ["inputs", "override"] if options is OPTIONS else []
    close = difflib.get_close_matches(name, [*options, *own], 1)
    spell = str if "_" in key else lambda name: name.replace("_", "-")
    fix = f"did you mean {spell(close[0])}?" if close else f"use {', '.join(map(spell, options))}"
    raise UsageError(f"{key!r} is no setting; {fix}")


def checked(table: Values, options: Options = OPTIONS) -> Values:
    """The values of a TOML table or of keywords, as their flags would give them."""
    values = {}
    for key, value in table.items():
        if isinstance(value, dict) and key.removesuffix("s") in ("field", "value"):
            value = _flattened(key.removesuffix("s"), value)
        if isinstance(value, dict):
            raise UsageError(
                f"{key!r} is no setting; write flags as top-level keys, such as seed = 3"
            )
        option = options[name := option_name(key, options)]
        if is_repeatable(option) and value is not None:
            values[name] = tuple(_texts(value))
        elif value is not None:
            text = "x".join(_texts(value)) if name == "size" else str(value)
            try:
                values[name] = parser_of(option).convert(text, None, None)
            except click.BadParameter as error:
                raise UsageError(f"{key}: {error.message} Correct it.") from None
    ReadOptions(field=values.get("field", ()), value=values.get("value", ()))  # which checks them
    return values


def from_keywords(rules: Rules | str | None, keywords: Values, options: Options) -> Values:
    """The flags that a Python function was given."""
    if isinstance(rules, Rules):
        return asdict(rules) | checked(keywords, options)
    if rules is not None and rules not in list(PRESETS):
        raise UsageError(
            f"rules must be a sichuan.Rules, {' or '.join(map(repr, PRESETS))}, not {rules!r}"
        )
    return checked(keywords | {"rules": rules}, options)
