"""Opening a job's input again, under the rules and flags that the job had."""

import logging
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import pyarrow as pa

from sichuan.config import Config
from sichuan.jobs.flags import stored_profile
from sichuan.jobs.inputs import Inputs
from sichuan.options import PLAY, Values
from sichuan.readers.dataset import Dataset
from sichuan.readers.files.discovery import named_under
from sichuan.readers.files.input_file import DEALS_ENDING, InputFile
from sichuan.results.reader import OutputReader
from sichuan.schemas.columns import RESERVED, kept_schema_of, own_columns, swept_columns
from sichuan.schemas.errors import UsageError
from sichuan.schemas.job import Job, Mode
from sichuan.schemas.options import RULE_ROLES, Profile, SolveOptions
from sichuan.schemas.ranges import Ranges
from sichuan.schemas.rules import Rules, play_alike

log = logging.getLogger(__name__)


def input_of(results: OutputReader, names: Sequence[str], flags: Values) -> Dataset:
    job, config = results.job, Config(flags)
    options = job.options if job else SolveOptions(Rules(**results.rules or {}))
    has_rules = "rules" in own_columns(results.schema)
    is_told = not job and has_rules  # nothing else is left to say
    is_alike = is_told or play_alike(options.rules, config.profile().solve.rules)
    if set(PLAY) & set(config.flags) and not is_alike:
        raise UsageError(
            f"{results.output.path} was solved under other rules ({options.rules}); "
            "leave out the rule flags"
        )

    def profile_for(path: Path) -> Profile:
        own = config.profile(path)
        if path.name.lower().endswith(DEALS_ENDING) and not results.rules:
            return Profile(own.read, replace(options, rules=Rules(budget=options.rules.budget)))
        read = (
            own.read
            if has_rules
            else replace(own.read, field=(*own.read.field, *(f"{r}=" for r in RULE_ROLES)))
        )
        return Profile(read, replace(options, rules=own.solve.rules) if is_told else options)

    inputs = Inputs(names, profile_for, job.flags.get("keep", ()) if job else _kept(results.schema))
    found, stored = inputs.find(results.output.own_paths), results.output.stored()
    if job:
        found.files = [_as_it_was_read(file, job) for file in found.files]
    if not (stored and stored.job.has_gone_on):
        return inputs.open(found)
    # After an append, only the manifest knows each file's rows, and some may have left.
    dataset = inputs.open(found, replace(stored, missing=Ranges()), Mode(retry_unknown=True))
    if left := Ranges([(0, stored.job.rows)]) - dataset.rows:
        log.warning("rows %s cannot be checked, as this input lacks some files of the job", left)
    return dataset


def _as_it_was_read(file: InputFile, job: Job) -> InputFile:
    name = named_under(job.root, file).name
    name = name if name in job.files else file.name
    return file if file.sweep else replace(file, profile=stored_profile(job, name, file.options))


def _kept(schema: pa.Schema) -> list[str]:
    """What --keep named, as far as the columns tell."""
    unasked = {"id", *swept_columns(schema), *(["ice"] if "board" in schema.names else [])}
    names = (name for name in kept_schema_of(schema).names if name not in unasked)
    return [asked if (asked := name.removeprefix("input_")) in RESERVED else name for name in names]
