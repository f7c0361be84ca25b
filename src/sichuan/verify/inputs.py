"""Opening a job's input again, under the rules and flags that the job had."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

import pyarrow as pa

from sichuan.config import Config
from sichuan.inputs.dataset import Dataset
from sichuan.inputs.files.input_file import DEALS_ENDING, InputFile
from sichuan.inputs.opening import InputFiles
from sichuan.inputs.sources import Source
from sichuan.jobs.flags import stored_profile
from sichuan.jobs.inputs import Inputs
from sichuan.jobs.names import files_by_name
from sichuan.jobs.roots import find_root
from sichuan.options import PLAY, Values
from sichuan.outputs.reader import OutputReader
from sichuan.schemas.columns import RESERVED, kept_schema_of, marked_results, swept_columns
from sichuan.schemas.errors import UsageError
from sichuan.schemas.jobs.job import RULES_BY_FILE, Job, Mode, StoredJob
from sichuan.schemas.options import RULE_ROLES, Profile
from sichuan.schemas.ranges import Ranges
from sichuan.schemas.rules import Rules, play_alike


class Matched(NamedTuple):
    """The input's files in the rows that they have in the output, and how the two disagree."""

    dataset: Dataset
    problems: list[str]


def input_of(results: OutputReader, names: Sequence[str], flags: Values) -> Matched:
    job = results.job
    config = Config(flags)
    _require_same_rules(results, config)
    keep = job.flags.get("keep", ()) if job.has_options else _kept(results.schema)
    inputs = Inputs(names, lambda path: _profile(job, config.profile(path), path), keep)
    found = inputs.find(results.output.written_paths)
    stored = results.output.described(results.contents, with_spans=True)
    sources = _by_name(stored, found)
    problems = {name: _misfit(source, stored) for name, source in sources.items()}
    placed = {
        name: (first, first + sources[name].rows)
        for name, (first, _) in stored.job.spans.items()
        if name in sources and not problems[name]
    }
    in_order = [sources[name] for name in sorted(placed, key=lambda name: placed[name])]
    dataset = Dataset(in_order, keep, job=replace(stored.job, spans=placed))
    return Matched(dataset, list(filter(None, problems.values())))


def _require_same_rules(results: OutputReader, config: Config) -> None:
    """Flags may repeat the job's rules. A `sichuan.toml` has no say in them."""
    job = results.job
    if _lost_its_rules(job) or set(PLAY).isdisjoint(config.flags):
        return
    if not play_alike(job.options.rules, config.profile().solve.rules):
        raise UsageError(
            f"{results.output.path} was solved under other rules ({job.options.rules}); "
            "leave out the rule flags"
        )


def _lost_its_rules(job: Job) -> bool:
    """Whether the files differed in their rules, and the state that said how is lost."""
    return job.is_recovered and "rules" in marked_results(job.schema) and not job.flags.get("field")


def _profile(job: Job, typed: Profile, path: Path) -> Profile:
    """The profile to find a file with, from the `typed` flags and the job's.

    A file that the job knows gets its stored options later.
    """
    patterns: dict[str, Any] = {
        flag: (*getattr(typed.read, flag), *stored) for flag, stored in job.patterns.items()
    }
    read = replace(typed.read, **patterns)
    options = job.options
    if path.name.lower().endswith(DEALS_ENDING) and job.shared_rules is None:
        is_swept = "budget" in swept_columns(job.schema).values()
        rules = Rules() if is_swept else Rules(budget=options.rules.budget)
        return Profile(read, replace(options, rules=rules))
    if "rules" not in marked_results(job.schema):
        turned_off = [f"{role}=" for role in RULE_ROLES]
        read = replace(read, field=(*read.field, *turned_off))
    if _lost_its_rules(job):
        options = replace(options, rules=replace(typed.solve.rules, budget=options.rules.budget))
    return Profile(read, options)


def _by_name(stored: StoredJob, found: InputFiles) -> dict[str, Source]:
    """The files that hold levels, by their names in the output."""
    job = stored.job
    if job.is_recovered:
        job = replace(job, files=dict.fromkeys(job.spans, ""))
    found.files = [_as_it_was_read(file, job, file.name) for file in found.files]
    root = find_root(replace(stored, job=job), found, mode=None)
    files = files_by_name(job, root, found, Mode())
    found.forget_opened()
    found.files = [_as_it_was_read(file, job, name) for name, file in files.items()]
    return {source.file.name: source for source in found.open_all()}


def _as_it_was_read(file: InputFile, job: Job, name: str) -> InputFile:
    if file.sweep or not job.has_options:
        return file
    profile = stored_profile(job, name, file.options)
    if job.is_recovered:  # the parts tell only the flags that all files shared
        reading_flags = job.flags.keys() - {"keep", RULES_BY_FILE}
        shared = {flag: getattr(profile.read, flag) for flag in reading_flags}
        profile = replace(file.profile, read=replace(file.options, **shared))
    return replace(file, profile=profile)


def _misfit(source: Source, stored: StoredJob) -> str | None:
    """Why a file has no place among the output's rows, if it should have one."""
    job = stored.job
    name = source.file.name
    if name not in job.spans:
        # A job that is recovered from its parts does not know the files of its missing rows.
        if not source.rows or name in job.files or (job.is_recovered and stored.missing):
            return None
        return f"{name} is in the input, but the output has no rows of it"
    first, stop = job.spans[name]
    # A file may be longer than its span if the rows after that are missing from the output.
    if source.rows < stop - first or Ranges([(stop, first + source.rows)]) - stored.missing:
        return f"{name} has {source.rows:,} boards, but the output has rows for {stop - first:,}"
    return None


def _kept(schema: pa.Schema) -> list[str]:
    """What --keep named, as far as the columns tell."""
    unasked = {"id", *swept_columns(schema)}
    if "board" in schema.names:
        unasked |= {"ice", "empty"}
    return [_input_name(name) for name in kept_schema_of(schema).names if name not in unasked]


def _input_name(column: str) -> str:
    """A kept column that has the name of a result column is stored with a prefix."""
    unprefixed = column.removeprefix("input_")
    return unprefixed if unprefixed.lower() in RESERVED else column
