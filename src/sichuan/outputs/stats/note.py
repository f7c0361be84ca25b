"""What a part's footer and the log's index say of some result rows."""

from dataclasses import dataclass, field
from typing import Any, Self

from sichuan.outputs.stats.tally import Tally
from sichuan.schemas.jobs.job import Checksum


@dataclass
class PartNote:
    """What is known about some result rows without reading them. It adds up."""

    tally: Tally = field(default_factory=Tally)
    checksums: set[Checksum] = field(default_factory=set)  # of the input that they came from
    first_records: dict[int, str] = field(default_factory=dict)  # of files, by their first rows

    def add(self, other: "PartNote") -> None:
        self.tally.add(other.tally)
        self.checksums |= other.checksums
        self.first_records |= other.first_records

    def to_dict(self) -> dict[str, Any]:
        return {
            "tally": self.tally.to_dict(),
            "checksums": sorted(self.checksums),
            "first_records": list(self.first_records.items()),
        }

    @classmethod
    def from_dict(cls, values: dict[str, Any]) -> Self:
        checksums = {Checksum(*checksum) for checksum in values.get("checksums", ())}
        return cls(
            Tally.from_dict(values["tally"]), checksums, dict(values.get("first_records", ()))
        )
