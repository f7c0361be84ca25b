"""What a job is: its settings, its columns, and the manifest of its files."""

import base64
import hashlib
import json
from collections.abc import Iterator
from dataclasses import asdict, dataclass, field, fields
from functools import cached_property
from typing import Any, NamedTuple, Self

import pyarrow as pa

from sichuan.schemas.columns import FORMAT, METADATA_KEY, marked_results, swept_columns
from sichuan.schemas.errors import OutputError, UsageError
from sichuan.schemas.options import SolveOptions
from sichuan.schemas.ranges import Ranges, Span
from sichuan.schemas.rules import stored_values

RULES_BY_FILE = "rules_by_file"  # among a job's flags: each file's rules as JSON, if they differ
STATE = 4  # the version of what an output keeps for itself, beside the FORMAT that readers see
_MOST_STAMPED_GAPS = 100

# What a job may have waived, so that its rows are all read alike.
ZERO_AS_A_KIND = "zero as a kind"  # the doubt whether 0 is a kind among numbers
OTHER_DOUBTS = "other doubts"  # those about cells, and about a file's first line or its board
UNASKED_FIELDS = "unasked fields"  # ice, rules and kept columns that no flag has named


@dataclass(frozen=True)
class Mode:
    """What a command does with an output that is there, beyond resuming it."""

    overwrite: bool = False
    append: bool = False
    retry_unknown: bool = False
    sync: bool = False
    keep_missing: bool = False

    def __post_init__(self) -> None:
        if self.overwrite and self.builds_on_output:
            raise UsageError(
                f"{self._building_flag} keeps the rows that --overwrite removes; leave one out"
            )
        if self.append and self.sync:
            raise UsageError("--sync removes the rows that --append keeps; leave one out")
        if self.keep_missing and not self.takes_new_files:
            raise UsageError("--keep-missing goes with --sync or --append; add one")

    @property
    def takes_new_files(self) -> bool:
        return self.append or self.sync

    @property
    def builds_on_output(self) -> bool:
        return self.takes_new_files or self.retry_unknown

    @property
    def _building_flag(self) -> str:
        if self.sync:
            return "--sync"
        return "--append" if self.append else "--retry-unknown"

    def __or__(self, other: "Mode") -> "Mode":
        """A flag counts whether the producer or the collector is given it."""
        return Mode(**{flag: is_set or getattr(other, flag) for flag, is_set in vars(self).items()})


class Checksum(NamedTuple):
    """The hash of some bytes of an input file, as they were when rows were read from them."""

    source: str
    start: int
    stop: int
    digest: str


@dataclass(frozen=True)
class Job:
    """Everything that the producer and the collector must agree on."""

    files: dict[str, str]  # each file's relative name and digest, in order
    flags: dict[str, Any]  # the flags off their defaults that change rows or columns
    options: SolveOptions
    schema: pa.Schema
    rows: int  # how many row numbers it has used
    stamps: dict[str, str] = field(default_factory=dict)  # see `InputFile.stamp`
    root: str = ""  # the folder or URL that the files' names are relative to
    relative_root: str = ""  # the same, from the folder that holds the output
    root_digest: str = ""  # in the place of `root`, where the output must not show that
    spans: dict[str, Span] = field(default_factory=dict)  # each file's rows, where they are known
    patterns: dict[str, list[str]] = field(default_factory=dict)  # of --include and --exclude
    settings_stamps: dict[str, str] = field(default_factory=dict)  # see `settings_stamp`
    folder_fields: dict[str, dict[str, Any]] = field(default_factory=dict)  # of `key=value` folders
    shards_whole_groups: bool = False  # a shard has the row groups whose middles are in its share
    waived: tuple[str, ...] = ()

    # A job that is built on, with other files or another budget, keeps its first fingerprint here.
    identity: str = ""
    budgets: tuple[int, ...] = ()  # that it has used before
    gaps: tuple[Span, ...] = ()  # the rows that a sync has removed
    settled: int | None = None  # its rows before the last append
    left: tuple[str, ...] = ()  # the files that have left the input, but keep their rows
    left_before: tuple[str, ...] = ()  # `left`, as it was when a run last finished
    # For each file that has been searched, the files whose first records it holds.
    searched: dict[str, list[str]] = field(default_factory=dict)

    # What a plan asks of the output before it is stored.
    is_afresh: bool = False  # all that the output holds is to be removed
    discard_from: int | None = None  # the row from which an append that was cut short is taken back

    is_recovered: bool = False  # from the parts of an output that has lost its state
    has_options: bool = True  # False if it was recovered from parts that do not state them

    @cached_property
    def live_rows(self) -> Ranges:
        return Ranges([(0, self.rows)]) - self.gaps

    @property
    def all_budgets(self) -> list[int]:
        return list(dict.fromkeys([self.options.rules.budget, *self.budgets]))

    @cached_property
    def fingerprint(self) -> str:
        return self.identity or self._digest

    @cached_property
    def _digest(self) -> str:
        identity = [list(self.files.items()), self._all_flags()]
        return hashlib.sha256(json.dumps(identity, sort_keys=True).encode()).hexdigest()[:24]

    @property
    def has_a_history(self) -> bool:
        """Whether it is no longer what one command would make of its files."""
        if self.is_recovered:
            return False
        if self.gaps or self.left:
            return True
        return self.fingerprint != self._digest or len(self.budgets) > 1

    def has_the_rows_of(self, other: "Job") -> bool:
        is_alike = (self.fingerprint, self.live_rows) == (other.fingerprint, other.live_rows)
        return is_alike and (self.files == other.files or other.is_recovered)

    @cached_property
    def revision(self) -> str:
        """Unlike the fingerprint, this changes when a file is added, or as much as touched."""
        columns = [(each.name, str(each.type), bool(each.metadata)) for each in self.schema]
        facts = [
            self._digest,
            self.fingerprint,
            self.stamps,
            self.root,
            self.rows,
            self.spans,
            columns,
        ]
        return hashlib.sha256(json.dumps(facts, sort_keys=True).encode()).hexdigest()[:12]

    @property
    def shared_rules(self) -> dict[str, Any] | None:
        """None where a sweep, fields or overrides give boards different rules."""
        varied = {*swept_columns(self.schema).values(), *marked_results(self.schema)}
        rules = self.options.rules
        return None if varied & {"rules", *vars(rules)} else stored_values(rules)

    def _all_flags(self) -> dict[str, Any]:
        rules = stored_values(self.options.rules)
        if RULES_BY_FILE in self.flags:
            rules = {"budget": rules["budget"]}
        flags = rules | self.flags
        if "nodes" not in self.schema.names:  # nothing is searched
            del flags["budget"]
        if self.options.playouts:
            flags |= {"playouts": self.options.playouts, "seed": self.options.seed}
        if self.options.hash:
            flags["hash"] = True
        return json.loads(json.dumps(flags))  # as they are once stored, with lists for tuples

    def differences_from(self, earlier: "Job") -> Iterator[str]:
        """The ways in which this job is not the earlier one."""
        yield from self._other_files_than(earlier)
        yield from self._other_flags_than(earlier)
        if self.fingerprint != earlier.fingerprint or list(self.files) != list(earlier.files):
            yield "it was made from the same files in another order"
        if self.rows != earlier.rows:
            yield has_other_rows("its input", earlier.rows, self.rows)

    def _other_flags_than(self, earlier: "Job") -> Iterator[str]:
        then, now = earlier._all_flags(), self._all_flags()
        if then.get(RULES_BY_FILE) != now.get(RULES_BY_FILE):
            yield "its files had other rules, or all had the same"
        for flag in then | now:
            if then.get(flag) == now.get(flag):
                continue
            was, wanted = (json.dumps(flags.get(flag, "not set")) for flags in (then, now))
            is_new_budget = flag == "budget" and flag in then and flag in now
            hint = " (--retry-unknown allows that)" if is_new_budget else ""
            yield f"--{flag.replace('_', '-')} was {was} and is now {wanted}{hint}"

    def _other_files_than(self, earlier: "Job") -> Iterator[str]:
        for name in earlier.files | self.files:
            if name not in self.files:
                yield has_left(name)
            elif name not in earlier.files:
                yield is_new(name)
            elif self.files[name] != earlier.files[name]:
                yield has_changed(name)
            elif name in earlier.spans and self.rows_of(name) != earlier.rows_of(name):
                yield has_other_rows(name, earlier.rows_of(name), self.rows_of(name))

    def rows_of(self, name: str) -> int:
        first, stop = self.spans[name]
        return stop - first

    @cached_property
    def stamped_schema(self) -> pa.Schema:
        """The schema with what every part says about itself."""
        stamp = {
            "format": FORMAT,
            "rules": self.shared_rules,
            "fingerprint": self.fingerprint,
            "rows": self.rows,
            "options": asdict(self.options),
            "budgets": self.budgets,
            "waived": self.waived,
            "flags": {flag: v for flag, v in self.flags.items() if not isinstance(v, dict)},
            "removed": self.rows - self.live_rows.size,
            "gaps": self.gaps[:_MOST_STAMPED_GAPS],
        }
        return self.schema.with_metadata({METADATA_KEY: json.dumps(stamp)})

    def to_dict(self) -> dict[str, Any]:
        values = {known.name: getattr(self, known.name) for known in fields(self)}
        values["settings"] = asdict(values.pop("options"))
        values["schema"] = base64.b64encode(self.schema.serialize()).decode()
        return {"format": FORMAT, "state": STATE} | values

    @classmethod
    def from_dict(cls, values: dict[str, Any]) -> Self:
        values = values | {
            "options": SolveOptions.from_dict(values["settings"]),
            "schema": pa.ipc.read_schema(pa.py_buffer(base64.b64decode(values["schema"]))),
            "spans": {name: tuple(span) for name, span in values.get("spans", {}).items()},
            "gaps": tuple(map(tuple, values.get("gaps", ()))),
        }
        lists = "budgets", "left", "left_before", "waived"
        values |= {name: tuple(values.get(name, ())) for name in lists}
        return cls(**{each.name: values[each.name] for each in fields(cls) if each.name in values})


@dataclass(frozen=True, kw_only=True)
class StoredJob:
    """The job that an output holds, how far it is, and what its rows were made from."""

    job: Job
    missing: Ranges
    output: str  # as messages name it
    roots: tuple[str, ...]  # where the job's root is if it has moved with the output, and if not
    is_sealed: bool  # it says that it is finished
    is_finished: bool  # it is sealed, and its rows and its summary are all there
    generation: str  # which changes when the output is started afresh
    checksums: tuple[Checksum, ...]
    first_records: dict[int, str]  # the key of each file's first id and board, by its first row

    @property
    def rows(self) -> Ranges:
        return self.job.live_rows - self.missing

    def is_like(self, earlier: "StoredJob") -> bool:
        """Whether no other command has been at work since."""
        return (
            self.generation == earlier.generation
            and self.job.revision == earlier.job.revision
            and self.missing == earlier.missing
            and self.is_finished == earlier.is_finished
        )

    def other_job(self, problem: str, advice: str = "name another output") -> OutputError:
        return OutputError(f"{self.output} belongs to another job: {problem}; {advice}")

    def to_dict(self) -> dict[str, Any]:
        plain = {"job": self.job.to_dict(), "missing": self.missing.spans}
        return vars(self) | plain | {"first_records": list(self.first_records.items())}

    @classmethod
    def from_dict(cls, values: dict[str, Any]) -> Self:
        parsed: dict[str, Any] = {
            "job": Job.from_dict(values["job"]),
            "missing": Ranges(map(tuple, values["missing"])),
            "checksums": tuple(Checksum(*checksum) for checksum in values["checksums"]),
            "roots": tuple(values["roots"]),
            "first_records": dict(values["first_records"]),
        }
        return cls(**values | parsed)


def has_left(name: str) -> str:
    return f"it was made from {name}, which is not in this input (--sync removes its rows)"


def is_new(name: str) -> str:
    return f"it was made without {name} (--append or --sync adds files)"


def has_changed(name: str) -> str:
    return f"{name} has changed since (--sync replaces its rows)"


def has_other_rows(name: str, was: int, now: int) -> str:
    return f"{name} gave {was:,} rows, and now gives {now:,} (--sync replaces its rows)"
