"""What a job is: its input, its settings and its columns."""

import base64
import hashlib
import json
from dataclasses import asdict, dataclass, field
from functools import cached_property
from typing import Any, NamedTuple, Self

import pyarrow as pa

from sichuan.schemas.columns import FORMAT, METADATA_KEY
from sichuan.schemas.options import SolveOptions
from sichuan.schemas.rules import is_wide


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
    stamps: dict[str, str] = field(default_factory=dict)  # while its stamp stays, a file has too

    @cached_property
    def fingerprint(self) -> str:
        identity = [list(self.files.items()), self._all_flags()]
        return hashlib.sha256(json.dumps(identity, sort_keys=True).encode()).hexdigest()[:24]

    @cached_property
    def revision(self) -> str:
        """Unlike the fingerprint, this changes when a file is as much as touched."""
        return hashlib.sha256(json.dumps([self.fingerprint, self.stamps]).encode()).hexdigest()[:12]

    def _all_flags(self) -> dict[str, Any]:
        flags = asdict(self.options.rules) | self.flags
        if not is_wide(self.options.rules):
            del flags["budget"]
        if self.options.playouts:
            flags |= {"playouts": self.options.playouts, "seed": self.options.seed}
        return json.loads(json.dumps(flags))

    def shared_flags(self) -> dict[str, Any]:
        """The rule and reading flags that hold for all files, as the command line gives them."""
        flags = {k: tuple(v) if isinstance(v, list) else v for k, v in self.flags.items()}
        return asdict(self.options.rules) | {
            k: v for k, v in flags.items() if not isinstance(v, dict)
        }

    def difference_from(self, earlier: "Job") -> str:
        """The first way in which this job is not the earlier one."""
        for name in earlier.files | self.files:
            if name not in self.files:
                return f"it was made from {name}, which is not in this input"
            if name not in earlier.files:
                return f"it was made without {name}"
            if self.files[name] != earlier.files[name]:
                return f"{name} has changed since"
        then, now = earlier._all_flags(), self._all_flags()
        for flag in then | now:
            if then.get(flag) != now.get(flag):
                was, wanted = (json.dumps(flags.get(flag, "not set")) for flags in (then, now))
                return f"--{flag.replace('_', '-')} was {was} and is now {wanted}"
        return "it was made from the same files in another order"

    @cached_property
    def stamped_schema(self) -> pa.Schema:
        """The schema with what every part says about itself."""
        stamp = {
            "format": FORMAT,
            "rules": asdict(self.options.rules),
            "fingerprint": self.fingerprint,
            "rows": self.rows,
        }
        return self.schema.with_metadata({METADATA_KEY: json.dumps(stamp)})

    def to_json(self) -> str:
        return json.dumps(
            {
                "format": FORMAT,
                "files": self.files,
                "flags": self.flags,
                "settings": asdict(self.options),
                "schema": base64.b64encode(self.schema.serialize()).decode(),
                "rows": self.rows,
                "stamps": self.stamps,
            }
        )

    @classmethod
    def from_json(cls, text: str | bytes) -> Self:
        values = json.loads(text)
        schema = pa.ipc.read_schema(pa.py_buffer(base64.b64decode(values["schema"])))
        options = SolveOptions.from_dict(values["settings"])
        return cls(
            values["files"],
            values["flags"],
            options,
            schema,
            values["rows"],
            values.get("stamps", {}),
        )
