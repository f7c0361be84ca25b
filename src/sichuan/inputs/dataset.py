"""All of a job's input as one run of rows."""

import itertools
import secrets
from collections.abc import Generator, Iterator, Sequence
from dataclasses import replace
from functools import cached_property

import pyarrow as pa

from sichuan.inputs.decoder import Decoder
from sichuan.inputs.files.discovery import root_of
from sichuan.inputs.flags import job_flags, reading_flags, settings_stamp
from sichuan.inputs.kept import Kept, find_kept, new_names, stored_names
from sichuan.inputs.sources import Source, Stored, consecutive_spans
from sichuan.inputs.spool import Spool, selection_of
from sichuan.schemas.columns import REPLAY_COLUMNS, kept_schema_of, marked_results, result_schema
from sichuan.schemas.jobs.chunks import Batch
from sichuan.schemas.jobs.job import Job
from sichuan.schemas.options import RULE_ROLES
from sichuan.schemas.ranges import Ranges, Span, overlapping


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
        self.sources = sources
        self._keep = keep
        self._job = job
        self._asked = [Kept("id", {})] if bare else find_kept(sources, keep)
        self.kept: dict[str, Kept] = {}  # by their names in the output
        self.left_out: list[Kept] = []  # those that the output has no column for
        if job:
            self.spans = [job.spans[source.file.name] for source in sources]
            self.schema = job.schema
            self.kept, self.left_out = stored_names(self._asked, kept_schema_of(job.schema))
        else:
            self.spans = consecutive_spans(source.rows for source in sources)
            self.schema = self._new_schema()
        self.rows = Ranges(self.spans)

    def _new_schema(self) -> pa.Schema:
        profiles = {source.profile for source in self.sources}
        rules_differ = len({profile.solve.rules for profile in profiles}) > 1
        optional = set[str]()
        if rules_differ or any(profile.read.names_any(RULE_ROLES) for profile in profiles):
            optional.add("rules")
        if any(profile.read.names_any(["solution"]) for profile in profiles):
            optional.update(REPLAY_COLUMNS)
        self.kept = new_names(self._asked, self.sources, optional)
        fields = {name: each.field(name) for name, each in self.kept.items()}
        id_type = fields.pop("id").type if "id" in fields else None
        is_searched = any(profile.is_searched for profile in profiles)
        options = self.sources[0].profile.solve
        return result_schema(options, id_type, [*fields.values()], is_searched, optional)

    @cached_property
    def job(self) -> Job:
        if self._job:
            return self._job
        files = [source.file for source in self.sources]
        profiles = {source.file.name: source.profile for source in self.sources}
        return Job(
            files={source.file.name: source.digest for source in self.sources},
            flags=job_flags(reading_flags(profiles), self._keep),
            options=files[0].profile.solve,
            schema=self.schema,
            rows=self.rows.size,
            stamps={source.file.name: source.stamp for source in self.sources},
            root=root_of(files),
            spans=dict(zip(profiles, self.spans, strict=True)),
            patterns=files[0].options.patterns,
            settings_stamps={file.name: settings_stamp(file) for file in files},
            folder_fields={file.name: file.partitions for file in files if file.partitions},
        )

    def groups(self) -> list[Span]:
        """The job's rows in the pieces that can be read by themselves."""
        return [
            (first + start, first + stop)
            for source, (first, _) in zip(self.sources, self.spans, strict=True)
            for start, stop in source.groups
            if start < stop
        ]

    def shard(self, index: int, count: int) -> Ranges:
        """The `index`th of `count` equal shares of the rows, from 1."""
        rows = self.job.rows
        if not self.job.shards_whole_groups:
            return Ranges([(rows * (index - 1) // count, rows * index // count)])
        middles = ((start + stop) * count // (2 * rows) + 1 for start, stop in self.groups())
        shares = zip(self.groups(), middles, strict=True)
        return Ranges(group for group, share in shares if share == index)

    def pieces(self, span: Span) -> Iterator[tuple[int, Span]]:
        """The sources with rows in a span of the job, with those rows as each counts them."""
        start, stop = span
        for index in overlapping(self.spans, start, stop):
            first, end = self.spans[index]
            if first < end:
                yield index, (max(start, first) - first, min(stop, end) - first)

    def decoder(self, index: int) -> Decoder:
        source = self.sources[index]
        return Decoder(
            source=source.file.name,
            first_row=self.spans[index][0],
            rows=source.rows,
            profile=source.profile,
            roles=source.roles,
            partitions=source.file.partitions,
            kept={name: each.columns.get(source) for name, each in self.kept.items()},
            has_unnamed=source.has_unnamed,
            names_rules="rules" in marked_results(self.schema),
            waived=(*(self._job.waived if self._job else ()), *source.waived),
        )

    def read(self, wanted: Ranges) -> Generator[tuple[Decoder, Stored], None, None]:
        """The wanted rows in order, as they are stored."""
        for index, wanted_here in self._by_source(wanted):
            decoder = self.decoder(index)
            for stored in self.sources[index].read(wanted_here, decoder.stored_columns):
                for piece in stored.within(wanted_here):
                    yield decoder, piece

    def select(self, wanted: Ranges) -> "Dataset":
        """A bare dataset of only these rows."""
        spool = Spool()
        sources = [
            selection_of(self.sources[index], rows, self.decoder(index).stored_columns, spool)
            for index, rows in self._by_source(wanted)
        ]
        kept = kept_schema_of(self.schema).names
        spans = consecutive_spans(source.rows for source in sources)
        job = replace(
            self.job,
            schema=pa.schema(field for field in self.schema if field.name not in kept),
            spans={source.file.name: span for source, span in zip(sources, spans, strict=True)},
            rows=wanted.size,
            gaps=(),
            identity=secrets.token_hex(12),  # no other job's chunks are those of this one
        )
        return Dataset(sources, bare=True, job=job)

    def _by_source(self, wanted: Ranges) -> Iterator[tuple[int, Ranges]]:
        pieces = (piece for span in wanted for piece in self.pieces(span))
        for index, of_one in itertools.groupby(pieces, lambda piece: piece[0]):
            yield index, Ranges(span for _, span in of_one)

    def batches(self, wanted: Ranges) -> Generator[Batch, None, None]:
        return (decoder.decode(stored, self.schema) for decoder, stored in self.read(wanted))
