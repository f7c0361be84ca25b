"""Opening a job's input again, under the rules and flags that the job had."""

import json
import logging
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from sichuan.config import PLAY, Config, Values
from sichuan.deals import read_deals
from sichuan.readers.dataset import Dataset
from sichuan.readers.files.discovery import named_under
from sichuan.readers.files.input_file import DEALS_ENDING, InputFile
from sichuan.readers.inputs import Inputs
from sichuan.results.reader import OutputReader
from sichuan.schemas.columns import own_columns
from sichuan.schemas.errors import UsageError
from sichuan.schemas.job import RULES_BY_FILE, Job, Mode
from sichuan.schemas.options import Profile, SolveOptions
from sichuan.schemas.ranges import Ranges
from sichuan.schemas.rules import Rules, play_alike

log = logging.getLogger(__name__)


def input_of(results: OutputReader, names: Sequence[str], flags: Values) -> Dataset:
    job = results.job
    config = Config(flags, job.shared_flags() if job else None)
    options = job.options if job else SolveOptions(Rules(**results.rules or {}))
    is_told = not job and "rules" in own_columns(results.schema)  # nothing else is left to say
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
        return Profile(own.read, replace(options, rules=own.solve.rules) if is_told else options)

    inputs = Inputs(names, profile_for, job.flags.get("keep", ()) if job else (), read_deals)
    files, stored = inputs.find(results.output.own_paths), results.output.stored()
    files = [_under_its_rules(file, job) for file in files] if job else files
    if not (stored and stored.job.has_gone_on):
        if not job or job.files.keys() != {file.name for file in files}:
            inputs = replace(inputs, keep=())
        return inputs.open(files)
    # After an append, only the manifest knows each file's rows, and some may have left.
    dataset = inputs.open(files, replace(stored, missing=Ranges()), Mode(retry_unknown=True))
    if left := Ranges([(0, stored.job.rows)]) - dataset.rows:
        log.warning("rows %s cannot be checked, as this input lacks some files of the job", left)
    return dataset


def _under_its_rules(file: InputFile, job: Job) -> InputFile:
    stored = job.flags.get(RULES_BY_FILE)
    if isinstance(stored, dict):
        stored = stored.get(named_under(job.root, file).name) or stored.get(file.name)
    if file.sweep or not stored:
        return file
    rules = replace(Rules(**json.loads(stored)), budget=job.options.rules.budget)
    return replace(file, profile=replace(file.profile, solve=replace(job.options, rules=rules)))
