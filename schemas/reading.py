"""What a command has read, and under which rules."""

from collections import defaultdict
from dataclasses import dataclass, field
from typing import NamedTuple

# Why a file under an input was not read.
NOT_OPENED = "not_opened"
EMPTY_TABLE = "empty_table"
EXCLUDED = "excluded"
OF_AN_OUTPUT = "earlier_output"
NOT_IN_TABLE = "not_in_delta_table"
OTHER_NAME = "other_name"
BESIDE_PARQUET = "underscore_beside_parquet"


class Setting(NamedTuple):
    """The rules and the legend that some files were read under."""

    files: int
    rules: str
    fields: dict[str, str]  # that give ice and rules, by their roles
    codes: dict[str, str]  # what each of the pack's own means


@dataclass
class Reading:
    """An account of every file under a command's inputs."""

    levels: int = 0
    files: int = 0
    held_files: int = 0  # that were not opened, since the output has their rows
    left_out: defaultdict[str, list[str]] = field(default_factory=lambda: defaultdict(list))
    sheets_without_levels: list[str] = field(default_factory=list)
    unused: list[str] = field(default_factory=list)  # the names of fields that nothing reads
    settings: list[Setting] = field(default_factory=list)
