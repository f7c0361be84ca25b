"""The flags that say how to read, solve and judge boards, from the command and `sichuan.toml`."""

import codecs
import difflib
import logging
import os
import tomllib
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Any

import click

from sichuan.schemas.errors import UsageError, cause_of
from sichuan.schemas.findings import Gates
from sichuan.schemas.reading import FIRST_LINES, SETTINGS_FILE, ReadOptions, matches, parse_size
from sichuan.schemas.rules import GRAVITIES, PRESETS, Rules, SolveOptions

log = logging.getLogger(__name__)

Values = dict[str, Any]
_PRESET_FLAGS = ("bends", "outside", "copies", "gravity")


def _encoding(name: str) -> str:
    try:
        b"".decode(name) or b" ".decode(name, errors="ignore")
        return codecs.lookup(name).name
    except LookupError:
        raise UsageError(f"there is no encoding {name!r}; try utf-8, cp949 or cp1252") from None


_COUNT, _POSITIVE = click.IntRange(0, 2**63 - 1), click.IntRange(1, 2**63 - 1)
# What each flag takes. The command line and the file both go through these.
TYPES: dict[str, Any] = {
    name: click.types.convert_type(kind)
    for name, kind in {
        "rules": click.Choice(list(PRESETS)),
        "bends": click.IntRange(0, 2),
        "outside": bool,
        "copies": click.Choice(["2", "any"]),
        "gravity": click.Choice(GRAVITIES),
        "budget": _POSITIVE,
        "playouts": _COUNT,
        "seed": _COUNT,
        "board_column": str,
        "id_column": str,
        "exclude": str,
        "case_sensitive": bool,
        "size": parse_size,
        "empty_code": str,
        "wall_code": str,
        "slot_code": str,
        "encoding": _encoding,
        "first_line": click.Choice(FIRST_LINES),
        "min_waves": _COUNT,
        "max_opening_moves": _COUNT,
        "min_solvable": click.FloatRange(0, 1),
        "deals": _POSITIVE,
        "kinds": click.IntRange(1, 255),
        "strict": bool,
    }.items()
}
REPEATABLE = ("exclude", "empty_code", "wall_code", "slot_code")


@dataclass(frozen=True)
class Profile:
    """All the flags, as they stand for one file."""

    reading: ReadOptions
    settings: SolveOptions
    gates: Gates

    @classmethod
    def of(cls, values: Values) -> "Profile":
        def among(kind: type) -> Values:
            return {
                field.name: values[field.name] for field in fields(kind) if field.name in values
            }

        rules = among(Rules)
        if rules.get("copies") == "2":
            rules["copies"] = 2
        named = Rules.named(values.get("rules", "friends"), **rules)
        settings = SolveOptions(named, values.get("playouts", 0), values.get("seed", 0))
        return cls(ReadOptions(**among(ReadOptions)), settings, Gates(**among(Gates)))


class Options:
    """Flags over the file's overrides by path, over the file's own values, over `defaults`."""

    def __init__(self, flags: Values, defaults: Values | None = None) -> None:
        self.flags = {
            name: value for name, value in flags.items() if value is not None and value != ()
        }
        self._defaults = defaults or {}
        here = Path.cwd()
        found = (folder / SETTINGS_FILE for folder in (here, *here.parents))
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
                (_texts(override.pop("path")), _checked(override)) for override in overrides
            ]
            self._values = _checked(table)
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
            merged = {
                k: v for k, v in merged.items() if "rules" not in layer or k not in _PRESET_FLAGS
            } | layer
        # The file's globs are relative to it, wherever the command runs.
        globs = [glob for layer in (self._values, *overrides) for glob in layer.get("exclude", ())]
        merged["exclude"] = (
            ("*",) if relative and matches(relative, globs) else self.flags.get("exclude", ())
        )
        if repr(merged) not in self._profiles:
            self._profiles[repr(merged)] = Profile.of(merged)
        return self._profiles[repr(merged)]

    def warn_of_idle_overrides(self, paths: set[str]) -> None:
        """A mistyped path would switch its checks off without a word."""
        for globs, _ in self._overrides:
            if not any(matches(self._relative(Path(path)), globs) for path in paths):
                log.warning(
                    "%s: the override for %s matches no level file", SETTINGS_FILE, ", ".join(globs)
                )

    def _relative(self, path: Path | None) -> str:
        return os.path.relpath(path, self.file.parent) if path and self.file else ""

    def reading_and_settings(self, path: Path) -> tuple[ReadOptions, SolveOptions]:
        profile = self.profile(path)
        return profile.reading, profile.settings


def _texts(value: Any) -> list[str]:
    return [str(item) for item in value] if isinstance(value, list) else [str(value)]


def _checked(table: Values) -> Values:
    values = {}
    for key, value in table.items():
        name = key.replace("-", "_")
        name = name.removesuffix("s") if name.removesuffix("s") in REPEATABLE else name
        if name not in TYPES or isinstance(value, dict):
            close = difflib.get_close_matches(name, [*TYPES, "inputs", "override"], 1)
            fix = (
                f"did you mean {close[0].replace('_', '-')}?"
                if close and close[0] != name
                else "write flags as top-level keys, such as min-waves = 3"
            )
            raise UsageError(f"{key!r} is no setting; {fix}")
        try:
            values[name] = (
                tuple(_texts(value))
                if name in REPEATABLE
                else TYPES[name].convert(str(value), None, None)
            )
        except click.BadParameter as error:
            raise UsageError(f"{key}: {error.message} Correct it.") from None
    return values
