"""All of a job's input as one run of rows."""

import bisect
import itertools
import json
import logging
from collections.abc import Generator, Iterable, Iterator, Sequence
from dataclasses import asdict, replace
from functools import cached_property
from typing import Any

import pyarrow as pa

from sichuan.readers.arrow.kept_columns import common_type, holds, is_text, surely_holds
from sichuan.readers.columns import find_name
from sichuan.readers.deals import DealsSource
from sichuan.readers.decoder import Decoder
from sichuan.readers.fields import check_fields
from sichuan.readers.files.discovery import root_of
from sichuan.readers.files.input_file import InputFile
from sichuan.readers.parquet import ParquetSource, checksum_of
from sichuan.readers.sources import Source, Stored, spans_of
from sichuan.readers.spool import SelectedSource, Spool
from sichuan.schemas.chunks import Batch
from sichuan.schemas.columns import RESERVED, SWEPT_KEY, own_columns, result_schema, swept_columns
from sichuan.schemas.errors import UsageError
from sichuan.schemas.job import RULES_BY_FILE, Checksum, Job
from sichuan.schemas.options import RULE_ROLES, ReadOptions
from sichuan.schemas.ranges import Ranges, Span
from sichuan.schemas.rules import stored_values

log = logging.getLogger(__name__)


class Dataset:
    """Opened files as one run of rows. Unless it is `bare`, their ids go along with the boards."""

    def __init__(
        self,
        sources: list[Source],
        keep: Sequence[str] = (),
        bare: bool = False,
        job: Job | None = None,
    ) -> None:
        """With a `job`, the sources are some of its files, and take their places in it."""
        self.sources, self._keep, self._job = sources, keep, job
        self.spans = spans_of(source.rows for source in sources)
        files = [source.file for source in sources]
        self.names_rules = _rules_differ(files) or any(
            f.options.names_any(RULE_ROLES) for f in files
        )
        self.names_rules = "rules" in own_columns(job.schema) if job else self.names_rules
        reserved = RESERVED | ({"rules"} if self.names_rules else set())
        check_fields([s for s in sources if not isinstance(s, SelectedSource)], is_whole=not job)
        # For each column that passes through: its name in each source, where it has one.
        self._kept, swept = {"id": [source.columns.id for source in sources]}, {}
        keys = [] if bare else [key for source in sources for key in source.swept]
        for name in dict.fromkeys([*keep, *keys]):
            output_name = name
            while output_name in reserved or output_name in self._kept:
                output_name = f"input_{output_name}"
            self._kept[output_name] = self._find_kept(name)
            swept[output_name] = {SWEPT_KEY: name} if name in keys else None
        if bare or not any(self._kept["id"]):
            del self._kept["id"]
        if job:
            self.spans = [job.spans[source.file.name] for source in sources]
            ours = {*RESERVED, *own_columns(job.schema).values()} - {"id"}
            self.kept_schema = pa.schema(field for field in job.schema if field.name not in ours)
            self.left_out = [name for name in self._kept if name not in job.schema.names]
            self._kept = {
                n: self._kept.get(n, [None] * len(sources)) for n in self.kept_schema.names
            }
        else:
            self.kept_schema = pa.schema(
                pa.field(name, self._type_of(name), metadata=swept.get(name)) for name in self._kept
            )
        self.rows = Ranges(self.spans)

    @cached_property
    def job(self) -> Job:
        if self._job:
            return self._job
        files, kept = [source.file for source in self.sources], self.kept_schema
        options, names = files[0].profile.solve, [file.name for file in files]
        id_type = kept.field("id").type if "id" in kept.names else None
        others = [field for field in kept if field.name != "id"]
        is_searched = any(file.profile.is_searched for file in files)
        return Job(
            files={source.file.name: source.digest for source in self.sources},
            flags=job_flags(reading_flags(files), self._keep),
            options=options,
            schema=result_schema(options, id_type, others, is_searched, self.names_rules),
            rows=self.rows.size,
            stamps={source.file.name: source.stamp for source in self.sources},
            root=root_of(files),
            spans=dict(zip(names, self.spans, strict=True)),
        )

    def adopt(self, schema: pa.Schema) -> None:
        """Give the columns that pass through the types that an output already has for them."""
        self.kept_schema = pa.schema(
            schema.field(f.name) if f.name in schema.names else f for f in self.kept_schema
        )

    def _find_kept(self, name: str) -> list[str | None]:
        found = [
            source.columns.board if name == "board" else find_name(source.types, [name])
            for source in self.sources
        ]
        if not any(found) and not self._job:
            names = dict.fromkeys(n for s in self.sources for n in (*s.types, *s.field_names))
            listed = ", ".join(repr(n) for n in names if n.isprintable())
            raise UsageError(f"--keep {name}: no input has that column; the columns are {listed}")
        return found

    def _type_of(self, kept: str) -> pa.DataType:
        columns = [(s, n) for s, n in zip(self.sources, self._kept[kept], strict=True) if n]
        columns = [(source, name) for source, name in columns if source.rows] or columns
        types = {kind for source, name in columns for kind in source.types_of(name)}
        common = common_type(types)
        doubtful = (
            values
            for source, name in columns
            if not all(surely_holds(common, kind) for kind in source.types_of(name))
            for values in _values(source, name)
        )
        if pa.types.is_null(common) or not all(holds(common, values) for values in doubtful):
            common = pa.string()
        if common == pa.string() and not all(map(is_text, types)):
            found = " and ".join(sorted({str(t).partition("<")[0] for t in types} - {"null"}))
            log.warning("the column %r holds %s, so it is written as strings", kept, found)
        return common

    def misfit(self, index: int) -> str | None:
        """What keeps a source's values out of the columns that pass through, if anything does."""
        source = self.sources[index]
        if keys := set(source.swept) - set(swept_columns(self.kept_schema).values()):
            return f"it sweeps {min(keys)}, for which the output has no column"
        for field in self.kept_schema:
            name = self._kept[field.name][index]
            for kind in source.types_of(name) if name and source.rows else ():
                common = common_type([field.type, kind])
                if common == field.type and surely_holds(common, kind):
                    continue
                is_alike = is_text(kind) or not is_text(common)  # as 7 and a date are not
                is_named = not (name == source.columns.id and source.has_unnamed)
                if not (
                    is_alike
                    and is_named
                    and all(holds(field.type, v) for v in _values(source, name))
                ):
                    return f"its column {field.name!r} holds {kind}, and the output's {field.type}"
        return None

    def lacked_by(self, indices: Sequence[int]) -> list[str]:
        """The columns that pass through, but that none of these sources has."""
        return [name for name, own in self._kept.items() if not any(own[i] for i in indices)]

    def groups(self) -> list[Span]:
        """The job's rows in the pieces that can be read by themselves."""
        pairs = zip(self.sources, self.spans, strict=True)
        return [(at + a, at + b) for source, (at, _) in pairs for a, b in source.groups if a < b]

    def shard(self, index: int, count: int) -> Ranges:
        """The row groups whose middle falls in the `index`th of `count` equal shares, from 1."""
        for source in self.sources:
            if not isinstance(source, ParquetSource | DealsSource):
                raise UsageError(
                    f"{source.file.shown}: --shard takes Parquet only, or deals; leave it out"
                )
        total = 2 * self.job.rows
        return Ranges((a, b) for a, b in self.groups() if (a + b) * count // total == index - 1)

    def pieces(self, span: Span) -> Iterator[tuple[int, Span]]:
        """The sources with rows in a span of the job, with those rows as each counts them."""
        first_index = bisect.bisect_right(self.spans, span[0], key=lambda own: own[1])
        for index in range(first_index, bisect.bisect_left(self.spans, (span[1], span[1]))):
            first, stop = self.spans[index]
            if first < stop:
                yield index, (max(span[0], first) - first, min(span[1], stop) - first)

    def decoder(self, index: int) -> Decoder:
        source = self.sources[index]
        return Decoder(
            source=source.file.name,
            first_row=self.spans[index][0],
            rows=source.rows,
            profile=source.file.profile,
            columns=source.columns,
            partitions=source.file.partitions,
            kept={name: names[index] for name, names in self._kept.items()},
            is_parsed=source.is_parsed,
            has_unnamed=source.has_unnamed,
            names_rules=self.names_rules,
        )

    def read(self, wanted: Ranges) -> Generator[tuple[Decoder, Stored], None, None]:
        """The wanted rows in order, as they are stored."""
        pieces = (piece for span in wanted for piece in self.pieces(span))
        for index, own in itertools.groupby(pieces, lambda piece: piece[0]):
            within, decoder = Ranges(span for _, span in own), self.decoder(index)
            for stored in self.sources[index].read(within, decoder.stored_columns):
                for start, stop in within & [(stored.first, stored.first + len(stored.table))]:
                    table = stored.table.slice(start - stored.first, stop - start)
                    yield decoder, stored._replace(first=start, table=table)

    def select(self, wanted: Ranges) -> "Dataset":
        """A bare dataset of only these rows."""
        pieces, spool = (piece for span in wanted for piece in self.pieces(span)), Spool()
        return Dataset(
            [
                SelectedSource(
                    self.sources[i],
                    Ranges(span for _, span in own),
                    self.decoder(i).stored_columns,
                    spool,
                )
                for i, own in itertools.groupby(pieces, lambda piece: piece[0])
            ],
            bare=True,
        )

    def batches(self, wanted: Ranges) -> Generator[Batch, None, None]:
        return (decoder.decode(stored, self.kept_schema) for decoder, stored in self.read(wanted))

    def first_changed(self, checksums: Iterable[Checksum]) -> str | None:
        """The name of a file that no longer holds the bytes that results were made from."""
        sources = {source.file.name: source for source in self.sources}
        for name, own in itertools.groupby(checksums, lambda checksum: checksum.source):
            source = sources[name]
            assert isinstance(source, ParquetSource)
            with source.opened() as raw:
                if any(checksum_of(raw, name, (c.start, c.stop)) != c for c in own):
                    return name
        return None


def _values(source: Source, name: str | None) -> Iterator[pa.Array]:
    if name in source.file.partitions:
        yield pa.array([source.file.partitions[name]])
    for stored in source.read(Ranges(source.groups), [source.columns.board, str(name)]):
        if name in stored.table.schema.names:
            yield stored.table[name]


def _rules_differ(files: Sequence[InputFile]) -> bool:
    return len({file.profile.solve.rules for file in files}) > 1


def reading_flags(
    files: Sequence[InputFile], with_rules: bool = False
) -> dict[str, dict[str, Any]]:
    """Each reading flag that changes rows, with its value for each file, and rules that differ."""
    others = "exclude", "include", "adapter", "slot_code"  # a file's digest has an adapter's work
    flags = (flag for flag in asdict(ReadOptions()) if flag not in others)
    values = {flag: {file.name: getattr(file.options, flag) for file in files} for flag in flags}
    if with_rules or _rules_differ(files):
        rules = (stored_values(replace(file.profile.solve.rules, budget=1)) for file in files)
        values[RULES_BY_FILE] = {
            f.name: json.dumps(own) for f, own in zip(files, rules, strict=True)
        }
    return values


def job_flags(reading: dict[str, dict[str, Any]], keep: Sequence[str]) -> dict[str, Any]:
    """The flags that are set: one value where all files share it, else one a file."""
    flags: dict[str, Any] = {"keep": list(dict.fromkeys(keep))} if keep else {}
    for flag, by_file in reading.items():
        if (values := set(by_file.values())) - {getattr(ReadOptions, flag, None)}:
            flags[flag] = values.pop() if len(values) == 1 else by_file
    return flags
