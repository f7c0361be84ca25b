"""The options of each file, from the command line and from `sichuan.toml`."""

import logging
import os
import re
import tomllib
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from sichuan.inputs.files.patterns import matches
from sichuan.options import PLAY, Values, as_texts, parsed_values, profile_of, unreadable_toml
from sichuan.schemas.errors import UsageError
from sichuan.schemas.options import CONFIG_FILE, Profile

log = logging.getLogger(__name__)

_EVERYTHING = ("*",)
CHOICE = "CHOICE:"  # as `init` starts a question. It is open while all its lines are comments.
_UNANSWERED = re.compile(
    rf"^# {CHOICE}.*\n(?:(?!# {CHOICE})#.*\n)*+(?=[ \t]*\n|# {CHOICE}|\Z)", re.MULTILINE
)
_PLAIN_NAME = re.compile(r"\w([\w. -]*\w)?")
CODE_MEANINGS = ("empty", "wall", "rock", "slot", "tile")


class Override(NamedTuple):
    """The values that hold for the files that some patterns match."""

    patterns: list[str]
    values: Values


@dataclass(eq=False)
class ConfigFile:
    """One `sichuan.toml`. Its patterns are relative to its folder."""

    folder: Path
    inputs: list[str] = field(default_factory=list)
    values: Values = field(default_factory=dict)
    overrides: list[Override] = field(default_factory=list)
    open_choices: list[str] = field(default_factory=list)  # the place of each

    def layers(self, path: Path | None) -> list[Values]:
        """The top-level values, and then those of each override that matches a file."""
        matching = self.matching(os.path.relpath(path, self.folder)) if path else []
        return [self.values, *(self.overrides[index].values for index in matching)]

    def matching(self, relative: str) -> list[int]:
        """The indexes of the overrides that match a path from this file's folder."""
        names = (None, *relative.split("/"))
        likely = {index for name in names for index in self._by_name.get(name, ())}
        return [at for at in sorted(likely) if matches(relative, self.overrides[at].patterns)]

    @cached_property
    def _by_name(self) -> dict[str | None, list[int]]:
        """Each override under the name of a file or a folder that a path needs to match it."""
        by_name = defaultdict[str | None, list[int]](list)
        for index, override in enumerate(self.overrides):
            for pattern in override.patterns:
                plain = [name for name in pattern.split("/") if _PLAIN_NAME.fullmatch(name)]
                by_name[plain[-1] if plain else None].append(index)
        return by_name

    def lists(self, option: str, path: Path | None) -> bool:
        """Whether a file matches the patterns of an option, which is `exclude` or `include`."""
        patterns = [pattern for layer in self.layers(path) for pattern in layer.get(option, ())]
        return bool(path and patterns and matches(os.path.relpath(path, self.folder), patterns))


def load_config_file(path: Path) -> ConfigFile:
    shown = os.path.relpath(path)
    try:
        text = path.read_text("utf-8-sig")
        file = _parsed(tomllib.loads(text), path.parent)
    except UsageError as error:
        raise UsageError(f"{shown}: {error}") from None
    except (OSError, ValueError) as error:
        raise UsageError(unreadable_toml(shown, error)) from None
    log.info("using %s", shown)
    file.open_choices = [f"{shown}:{line}" for line in _open_choices(text)]
    for place in file.open_choices[:1]:
        log.warning("%s: this choice is not answered, so verdicts may be wrong", place)
    return file


def _open_choices(text: str) -> Iterator[int]:
    return (text.count("\n", 0, found.start()) + 1 for found in _UNANSWERED.finditer(text + "\n"))


def settings_in(table: Values) -> Values:
    """`code.9 = "wall"` adds to `wall-code`, so that each symbol can have a line of its own."""
    table = dict(table)
    codes = table.pop("code", {})
    if not isinstance(codes, dict) or not all(each in CODE_MEANINGS for each in codes.values()):
        raise UsageError(f'write each code as code.9 = "wall", with {", ".join(CODE_MEANINGS)}')
    values = parsed_values(table)
    for code, meaning in codes.items():
        if meaning != "tile" or code == "0":  # any other is a tile anyway
            values[f"{meaning}_code"] = (*values.get(f"{meaning}_code", ()), code)
    return values


def _parsed(table: Values, folder: Path) -> ConfigFile:
    names = as_texts(table.pop("inputs", ["."]))
    overrides = _parsed_overrides(table.pop("override", []))
    values = settings_in(table)
    if "adapter" in values or any("adapter" in override.values for override in overrides):
        raise UsageError("an adapter is code, which only its flag may run; use --adapter")
    inputs = [name if "://" in name else os.path.relpath(folder / name) for name in names]
    file = ConfigFile(folder, inputs, values, overrides)
    _check_overrides(file)
    return file


def _parsed_overrides(tables: object) -> list[Override]:
    if not isinstance(tables, list) or not all(isinstance(t, dict) and "path" in t for t in tables):
        raise UsageError('write each override as [[override]] with a path = "PATTERN"')
    return [Override(as_texts(table.pop("path")), settings_in(table)) for table in tables]


def _check_overrides(file: ConfigFile) -> None:
    if any("expect" in override.values for override in file.overrides):
        raise UsageError("`expect` counts the whole pack; move it out of the override")
    # A mistyped path would switch its rules and checks off without a word.
    unmatched = set(range(len(file.overrides)))
    paths = _files_under(file.folder)
    while unmatched and (path := next(paths, None)):
        unmatched.difference_update(file.matching(path))
    if unmatched:
        raise UsageError(
            f"the override for {', '.join(file.overrides[min(unmatched)].patterns)} matches no "
            "file; correct its path, which starts from this file's folder"
        )


def _files_under(folder: Path) -> Iterator[str]:
    """Relative paths. Hidden folders are passed over, and links are followed but not in circles."""
    seen = set[str]()
    for parent, folders, files in os.walk(folder, followlinks=True):
        real = os.path.realpath(parent)
        folders[:] = [] if real in seen else [name for name in folders if not name.startswith(".")]
        seen.add(real)
        yield from (os.path.relpath(os.path.join(parent, name), folder) for name in files)


class Config:
    """The options of any file. Flags outrank overrides, which outrank the rest of the settings."""

    def __init__(self, flags: Values) -> None:
        self.flags = {name: value for name, value in flags.items() if value not in (None, ())}
        self._above: dict[Path, ConfigFile | None] = {}
        self._profiles: dict[str, Profile] = {}
        self._here = self._nearest_above(Path.cwd())
        self.inputs = self._here.inputs if self._here else []

    @property
    def open_choices(self) -> list[str]:
        """Those of every file that has been used so far."""
        files = dict.fromkeys(filter(None, self._above.values()))
        return [place for file in files for place in file.open_choices]

    def _nearest_above(self, folder: Path) -> ConfigFile | None:
        if folder not in self._above:
            if os.path.isfile(folder / CONFIG_FILE):
                self._above[folder] = load_config_file(folder / CONFIG_FILE)
            else:
                self._above[folder] = self._nearest_above(folder.parent) if folder.name else None
        return self._above[folder]

    def file_for(self, path: Path | None) -> ConfigFile | None:
        """The nearest `sichuan.toml` above a file, or else above the current folder."""
        if path is None or (self._here and self._here.lists("exclude", path)):
            return self._here
        return self._nearest_above(Path(os.path.abspath(path)).parent) or self._here

    def profile(self, path: Path | None = None) -> Profile:
        """The options for one file, or for boards that come from none."""
        values = self._values_for(path)
        key = repr(values)
        if key not in self._profiles:
            self._profiles[key] = profile_of(values)
        return self._profiles[key]

    def _values_for(self, path: Path | None) -> Values:
        file = self.file_for(path)
        layers = file.layers(path) if file else []
        merged = Values()
        for layer in (*layers, self.flags):
            merged = _overlaid(merged, layer)
        # Only here is it known which folder the patterns of the settings start from.
        for option in ("exclude", "include"):
            is_listed = file is not None and file.lists(option, path)
            merged[option] = (*(_EVERYTHING if is_listed else ()), *self.flags.get(option, ()))
        return merged


def _overlaid(below: Values, layer: Values) -> Values:
    """The values below, with those of a layer in their place.

    A layer that names a preset in `rules` drops the single rules below it. `field`, `value`,
    `ignore` and `ignore_field` add to those below.
    """
    reset = PLAY if "rules" in layer else ()
    merged = {name: value for name, value in below.items() if name not in reset} | layer
    columns = {role: layer.get(f"{role}_column") for role in ("board", "id")}
    named = [f"{role}={name}" for role, name in columns.items() if name]
    merged["field"] = (*below.get("field", ()), *named, *layer.get("field", ()))
    for option in ("value", "ignore", "ignore_field"):
        merged[option] = (*below.get(option, ()), *layer.get(option, ()))
    return merged
