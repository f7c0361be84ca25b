"""The reading flags that are part of what a job is."""

import functools
import json
from collections.abc import Mapping, Sequence
from dataclasses import asdict, replace
from typing import Any

import xxhash

from sichuan.inputs.files.input_file import InputFile
from sichuan.schemas.jobs.job import RULES_BY_FILE
from sichuan.schemas.options import PLAY_ROLES, Profile, ReadOptions
from sichuan.schemas.release import RELEASE
from sichuan.schemas.rules import stored_values

# These choose files, or are in a file's digest, as an adapter's work is.
_NO_PART_OF_A_JOB = ("exclude", "include", "adapter", "slot_code")
TURNED_OFF = {f"{role}=" for role in PLAY_ROLES}


def reading_flags(
    profiles: Mapping[str, Profile], with_rules: bool = False
) -> dict[str, dict[str, Any]]:
    """Each reading flag that changes rows, with its value for each file, and rules that differ.

    `field` lists the fields that did give ice or rules, whether they were named or not.
    """
    values = {
        flag: {name: _value_of(flag, profile.read) for name, profile in profiles.items()}
        for flag in asdict(ReadOptions())
        if flag not in _NO_PART_OF_A_JOB
    }
    rules = {name: profile.solve.rules for name, profile in profiles.items()}
    if with_rules or len(set(rules.values())) > 1:
        # The budget is a flag of the whole job, so here it is the same for all.
        values[RULES_BY_FILE] = {
            name: json.dumps(stored_values(replace(each, budget=1))) for name, each in rules.items()
        }
    return values


def _value_of(flag: str, options: ReadOptions) -> Any:
    if flag == "field":
        return tuple(field for field in options.field if field not in TURNED_OFF)
    return getattr(options, flag)


def job_flags(reading: dict[str, dict[str, Any]], keep: Sequence[str]) -> dict[str, Any]:
    """The flags that are set: one value where all files share it, else one a file."""
    flags: dict[str, Any] = {"keep": list(dict.fromkeys(keep))} if keep else {}
    for flag, by_file in reading.items():
        values = set(by_file.values())
        default = getattr(ReadOptions, flag, None)
        if values - {default}:
            flags[flag] = values.pop() if len(values) == 1 else by_file
    return flags


def settings_stamp(file: InputFile) -> str:
    """It changes with whatever may make the same bytes give other rows."""
    settings = [RELEASE, _flags_as_typed(file.options), file.partitions]
    return xxhash.xxh3_64_hexdigest(json.dumps(settings).encode())


@functools.lru_cache(256)
def _flags_as_typed(options: ReadOptions) -> str:
    return repr([value for flag, value in vars(options).items() if flag not in _NO_PART_OF_A_JOB])
