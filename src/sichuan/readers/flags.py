"""The reading flags that are part of what a job is."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import asdict, replace
from typing import Any

from sichuan.schemas.job import RULES_BY_FILE
from sichuan.schemas.options import PLAY_ROLES, Profile, ReadOptions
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
    flags = (flag for flag in asdict(ReadOptions()) if flag not in _NO_PART_OF_A_JOB)
    values = {flag: {name: getattr(p.read, flag) for name, p in profiles.items()} for flag in flags}
    for name, fields in values["field"].items():
        values["field"][name] = tuple(field for field in fields if field not in TURNED_OFF)
    rules = {name: profile.solve.rules for name, profile in profiles.items()}
    if with_rules or len(set(rules.values())) > 1:
        values[RULES_BY_FILE] = {
            name: json.dumps(stored_values(replace(each, budget=1))) for name, each in rules.items()
        }
    return values


def job_flags(reading: dict[str, dict[str, Any]], keep: Sequence[str]) -> dict[str, Any]:
    """The flags that are set: one value where all files share it, else one a file."""
    flags: dict[str, Any] = {"keep": list(dict.fromkeys(keep))} if keep else {}
    for flag, by_file in reading.items():
        values = set(by_file.values())
        if values - {getattr(ReadOptions, flag, None)}:
            flags[flag] = values.pop() if len(values) == 1 else by_file
    return flags
