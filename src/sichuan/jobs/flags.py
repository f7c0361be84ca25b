"""Holding a command's flags against those that an output was made with."""

import json
from collections.abc import Container, Mapping, Sequence
from dataclasses import fields, replace
from typing import Any

from sichuan.inputs.field_checks import require_named_fields
from sichuan.inputs.files.input_file import InputFile
from sichuan.inputs.flags import TURNED_OFF, job_flags, reading_flags
from sichuan.inputs.sources import Source
from sichuan.schemas.columns import marked_results
from sichuan.schemas.errors import OutputError
from sichuan.schemas.jobs.job import (
    OTHER_DOUBTS,
    RULES_BY_FILE,
    UNASKED_FIELDS,
    Job,
    Mode,
    StoredJob,
)
from sichuan.schemas.options import PLAY_ROLES, RULE_ROLES, Profile, ReadOptions
from sichuan.schemas.rules import Rules

_UNASKED = {f"{role}={role}" for role in PLAY_ROLES}
# In a job that has waived its doubts, these flags only say what was taken to be meant.
_SETTLING = ("board_column", "first_line", "case_sensitive")


def stored_value(job: Job, flag: str, name: str) -> Any:
    """What a reading flag was for one file. For a new file it is what all the others share."""
    default = _default(flag)
    value: Any = job.flags.get(flag, default)
    value = value.get(name, default) if isinstance(value, dict) else value
    if flag == "field":
        return tuple(field for field in value if field not in TURNED_OFF)
    return tuple(value) if isinstance(value, list) else value


def stored_profile(job: Job, name: str, typed: ReadOptions) -> Profile:
    """The options that one of a job's files was read and solved under."""
    flags = {flag.name for flag in fields(ReadOptions)} & {*job.flags, "field"}
    values = {flag: stored_value(job, flag, name) for flag in flags}
    values["field"] = (*TURNED_OFF, *values["field"])
    choosing = {flag: getattr(typed, flag) for flag in ("exclude", "include", "adapter")}
    options = job.options
    if rules := stored_value(job, RULES_BY_FILE, name):
        options = replace(
            options, rules=Rules(**json.loads(rules) | {"budget": options.rules.budget})
        )
    return Profile(ReadOptions(**values, **choosing), options)


def next_flags(
    stored: StoredJob,
    job: Job,
    files: Mapping[str, InputFile],
    opened: Mapping[str, Source],
    names: Sequence[str],
    keep: Sequence[str],
    mode: Mode,
) -> dict[str, Any]:
    """The flags of a job whose files are now `names`. Those that `job` has must keep theirs."""
    known = {field for name in job.files for field in stored_value(job, "field", name)}
    _require_newly_named_fields(job, list(opened.values()), known)
    for name, source in opened.items():
        fields = stored_value(job, "field", name) if name in job.files else known
        _refuse_new_fields(stored.output, job, source, fields)
        if name not in job.files and _lacks_columns(job, source.profile.read):
            problem = f"it has no columns for the ice, rocks, rules or games of {source.file.shown}"
            raise stored.other_job(problem)
    if not files:
        return job.flags
    profiles = {
        name: opened[name].profile if name in opened else _with_stored_fields(job, name, file)
        for name, file in files.items()
    }
    if RULES_BY_FILE not in job.flags and len({each.solve for each in profiles.values()}) > 1:
        raise stored.other_job("all its files had the same rules, and these differ")
    now = reading_flags(profiles, with_rules=RULES_BY_FILE in job.flags)
    if difference := _first_difference(job, now, mode):
        raise stored.other_job(difference)
    _require_same_options(stored, next(iter(profiles.values())), keep, mode)
    by_flag = {
        flag: {name: values.get(name, stored_value(job, flag, name)) for name in names}
        for flag, values in now.items()
    }
    return job_flags(by_flag, keep)


def is_read_otherwise(job: Job, source: Source) -> bool:
    """Whether one of a job's files now has other reading flags, or another number of rows."""
    name = source.file.name
    if name in job.spans and source.rows != job.rows_of(name):
        return True
    flags = reading_flags({name: source.profile})
    return any(values[name] != stored_value(job, flag, name) for flag, values in flags.items())


def _first_difference(job: Job, flags: Mapping[str, Mapping[str, Any]], mode: Mode) -> str | None:
    """`flags` has each flag's value for each file. A sync solves again those that it changes."""
    for flag, values in flags.items():
        if mode.sync and flag != RULES_BY_FILE:
            continue
        for name, value in values.items():
            if problem := _difference(job, flag, name, value):
                return problem
    return None


def _lacks_columns(job: Job, read: ReadOptions) -> bool:
    """An output keeps the columns that it began with."""
    for column, roles in (("rules", RULE_ROLES), ("replay", ["solution"])):
        if read.names_any(roles) and column not in marked_results(job.schema):
            return True
    return (read.has_rocks or read.names_any(PLAY_ROLES)) and "nodes" not in job.schema.names


def _with_stored_fields(job: Job, name: str, file: InputFile) -> Profile:
    """For a file that is not opened again. It has the fields that it had."""
    unasked = _UNASKED.intersection(stored_value(job, "field", name))
    options = replace(file.options, field=(*unasked, *file.options.field))
    return replace(file.profile, read=options)


def _require_newly_named_fields(job: Job, opened: list[Source], known: set[str]) -> None:
    """Under a flag that the job has not had, every file is open, so a typo shows."""
    values = {value for name in job.files for value in stored_value(job, "value", name)}
    for options in {source.file.options for source in opened}:
        fields = {field for field in options.field if not field.endswith("=")}
        if fields - known or set(options.value) - values:
            require_named_fields(opened)
            return


def _refuse_new_fields(output: str, job: Job, source: Source, known: Container[str]) -> None:
    """Ice and rules from a field that the output's rows were made without, or have no room for."""
    typed = source.file.options.field
    for role in source.roles.play:
        field = f"{role}={role}"
        if field in known or field in typed or field not in source.profile.read.field:
            continue
        if role == "ice":
            has_room = "nodes" in job.schema.names
        else:
            has_room = "rules" in marked_results(job.schema)
        if source.file.name in job.files or not has_room or UNASKED_FIELDS in job.waived:
            raise OutputError(
                f"{output} was begun without reading the field `{role}`, which "
                f"{source.file.shown} has; go on as it was begun with --field {role}=, "
                "or name another output to apply the field"
            )


def _difference(job: Job, flag: str, name: str, value: Any) -> str | None:
    """How one file's value of a reading flag departs from what the job had."""
    was = stored_value(job, flag, name)
    if name not in job.files:
        if isinstance(job.flags.get(flag), dict) or not job.files:
            return None  # each file has had its own
        if flag == "field":
            was, value = _typed_fields(was), _typed_fields(value)
    if was == value or _is_harmless(job, flag, was, value):
        return None
    if flag == RULES_BY_FILE:
        return "its files had other rules, or all had the same"
    change = f"was {_shown(flag, was)} and is now {_shown(flag, value)}"
    return f"--{flag.replace('_', '-')} {change} (--sync solves those files again)"


def _typed_fields(fields: Sequence[str]) -> tuple[str, ...]:
    return tuple(field for field in fields if field not in _UNASKED)


def _is_harmless(job: Job, flag: str, was: Any, value: Any) -> bool:
    """Whether two values of a flag give the job the same rows."""
    if flag == "id_column" and "id" not in job.schema.names:
        return not was and not value
    settles_a_doubt = flag in _SETTLING and was == _default(flag) and value is not True
    return settles_a_doubt and OTHER_DOUBTS in job.waived


def _default(flag: str) -> Any:
    return getattr(ReadOptions, flag, None)


def _shown(flag: str, value: Any) -> str:
    return "not set" if value == _default(flag) else json.dumps(value)


def _require_same_options(
    stored: StoredJob, profile: Profile, keep: Sequence[str], mode: Mode
) -> None:
    job = stored.job
    options = profile.solve
    if mode.retry_unknown or options.rules.budget in job.all_budgets:
        options = replace(options, rules=replace(options.rules, budget=job.options.rules.budget))
    flags = {flag: value for flag, value in job.flags.items() if flag != "keep"}
    flags |= job_flags({}, keep)
    asked = replace(job, flags=flags, options=options, identity=job.fingerprint)
    if job.files and (problem := next(asked.differences_from(job), None)):
        raise stored.other_job(problem)
