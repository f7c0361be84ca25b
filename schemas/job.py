"""What a job is: its settings, its columns, and the manifest of its files."""

import base64
import hashlib
import json
from collections.abc import Iterator
from dataclasses import asdict, dataclass, field, fields
from functools import cached_property
from typing import Any, NamedTuple, Self

import pyarrow as pa

from sichuan.schemas.columns import FORMAT, METADATA_KEY, own_columns, swept_columns
from sichuan.schemas.errors import OutputError, UsageError
from sichuan.schemas.options import SolveOptions
from sichuan.schemas.ranges import Ranges, Span
from sichuan.schemas.rules import stored_values

LISTED = " listed as "
RULES_BY_FILE = "rules_by_file"  # among a job's flags: each file's rules as JSON, if they differ
STATE = 2  # the version of what an output keeps for itself, beside the FORMAT that readers see


@dataclass(frozen=True)
class Mode:
    """What a command does with an output that is there, beyond resuming it."""

    overwrite: bool = False
    append: bool = False
    retry_unknown: bool = False

    def __post_init__(self) -> None:
        if self.overwrite and self.goes_on:
            flag = "--append" if self.append else "--retry-unknown"
            raise UsageError(f"{flag} keeps the rows that --overwrite removes; leave one out")

    @property
    def goes_on(self) -> bool:
        return self.append or self.retry_unknown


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
    rows: int
    stamps: dict[str, str] = field(default_factory=dict)  # see `InputFile.stamp`
    root: str = ""  # the folder or URL that the files' names are relative to
    spans: dict[str, Span] = field(default_factory=dict)  # each file's rows, where they are known
    # A job that goes on, with more files or another budget, keeps its first fingerprint here.
    identity: str = ""
    budgets: tuple[int, ...] = ()  # that it has used before
    settled: int | None = None  # its rows before the last append
    undone: int | None = None  # the row from which an append that was cut short is taken back

    @cached_property
    def fingerprint(self) -> str:
        return self.identity or self._digest

    @cached_property
    def _digest(self) -> str:
        identity = [list(self.files.items()), self._all_flags()]
        return hashlib.sha256(json.dumps(identity, sort_keys=True).encode()).hexdigest()[:24]

    @property
    def has_gone_on(self) -> bool:
        return self.fingerprint != self._digest or len(self.budgets) > 1

    @cached_property
    def revision(self) -> str:
        """Unlike the fingerprint, this changes when a file is added, or as much as touched."""
        facts = [self._digest, self.stamps, self.root]
        return hashlib.sha256(json.dumps(facts, sort_keys=True).encode()).hexdigest()[:12]

    def touched_since(self, stamps: dict[str, str]) -> Iterator[str]:
        def own(stamp: str) -> str:
            return stamp.partition(LISTED)[0]

        return (name for name, now in self.stamps.items() if own(stamps.get(name, "")) != own(now))

    @property
    def shared_rules(self) -> dict[str, Any] | None:
        """None where a sweep, fields or overrides give boards different rules."""
        varied = {*swept_columns(self.schema).values(), *own_columns(self.schema)}
        rules = self.options.rules
        return None if varied & {"rules", *vars(rules)} else stored_values(rules)

    def _all_flags(self) -> dict[str, Any]:
        rules = stored_values(self.options.rules)
        flags = ({"budget": rules["budget"]} if RULES_BY_FILE in self.flags else rules) | self.flags
        if "nodes" not in self.schema.names:
            del flags["budget"]
        if self.options.playouts:
            flags |= {"playouts": self.options.playouts, "seed": self.options.seed}
        return json.loads(json.dumps(flags))

    def difference_from(self, earlier: "Job") -> str | None:
        """The first way in which this job is not the earlier one."""
        for name in earlier.files | self.files:
            if name not in self.files:
                return f"it was made from {name}, which is not in this input"
            if name not in earlier.files:
                return f"it was made without {name} (--append adds files)"
            if self.files[name] != earlier.files[name]:
                return f"{name} has changed since"
        then, now = earlier._all_flags(), self._all_flags()
        if then.get(RULES_BY_FILE) != now.get(RULES_BY_FILE):
            return "its files had other rules, or all had the same"
        for flag in then | now:
            if then.get(flag) != now.get(flag):
                was, wanted = (json.dumps(flags.get(flag, "not set")) for flags in (then, now))
                hint = " (--retry-unknown allows that)" * (
                    flag == "budget" and flag in then and flag in now
                )
                return f"--{flag.replace('_', '-')} was {was} and is now {wanted}{hint}"
        is_same = self.fingerprint == earlier.fingerprint and [*self.files] == [*earlier.files]
        return None if is_same else "it was made from the same files in another order"

    @cached_property
    def stamped_schema(self) -> pa.Schema:
        """The schema with what every part says about itself."""
        stamp = {
            "format": FORMAT,
            "rules": self.shared_rules,
            "fingerprint": self.fingerprint,
            "rows": self.rows,
        }
        return self.schema.with_metadata({METADATA_KEY: json.dumps(stamp)})

    def to_json(self) -> str:
        values = {known.name: getattr(self, known.name) for known in fields(self)}
        values["settings"] = asdict(values.pop("options"))
        values["schema"] = base64.b64encode(self.schema.serialize()).decode()
        return json.dumps({"format": FORMAT, "state": STATE} | values)

    @classmethod
    def from_json(cls, text: str | bytes) -> Self:
        values = json.loads(text)
        values |= {
            "options": SolveOptions.from_dict(values["settings"]),
            "schema": pa.ipc.read_schema(pa.py_buffer(base64.b64decode(values["schema"]))),
            "spans": {name: tuple(span) for name, span in values.get("spans", {}).items()},
            "budgets": tuple(values.get("budgets", ())),
        }
        return cls(
            **{known.name: values[known.name] for known in fields(cls) if known.name in values}
        )


@dataclass(frozen=True)
class StoredJob:
    """The job that an output holds, and the rows that it still lacks."""

    job: Job
    missing: Ranges
    output: str  # as messages name it

    @property
    def rows(self) -> Ranges:
        return Ranges([(0, self.job.rows)]) - self.missing

    def is_like(self, earlier: "StoredJob | None", beside_others: bool) -> bool:
        """Whether no other command has been at work since, but for the other shards of one job."""
        if not earlier or earlier.job.files != self.job.files:
            return False
        return beside_others or earlier.missing == self.missing


def other_job(output: object, problem: str) -> OutputError:
    return OutputError(
        f"{output} belongs to another job: {problem}; name another output, or use --overwrite"
    )
