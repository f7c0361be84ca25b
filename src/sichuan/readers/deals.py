"""A deals file as a source. None of its boards is stored: whoever reads a row makes it."""

import hashlib
from collections.abc import Iterator, Sequence
from dataclasses import replace

import pyarrow as pa

from sichuan.core.generate.recipe import Combination
from sichuan.readers.files.input_file import InputFile
from sichuan.readers.roles import Roles
from sichuan.readers.sources import Source, Stored, spans_of
from sichuan.schemas.errors import InputError, UsageError
from sichuan.schemas.ranges import Ranges, Span

_GROUPS = 256  # of each combination, for shards to share out


class DealsSource(Source):
    """The boards of each combination of a sweep in turn."""

    def __init__(self, file: InputFile) -> None:
        self.file, first = file, file.sweep[0]
        self.roles = Roles({"board": "board", "id": "id"})
        self.spans = spans_of(each.recipe.count for each in file.sweep)
        self.swept = list(first.values)
        steps = ((span, (span[1] - span[0]) // _GROUPS + 1) for span in self.spans)
        self.groups = [(a, min(a + step, s[1])) for s, step in steps for a in range(*s, step)]
        self.types = {"id": pa.int64(), "board": first.recipe.schema.field("board").type}
        if file.options.field:
            self.roles.fields["ice"] = "ice"
            self.types["ice"] = pa.list_(pa.string())
        self.types |= {key: pa.scalar(value).type for key, value in first.values.items()}
        asked = repr(list(map(_facts, file.sweep))).encode()
        self.digest = f"deals:{hashlib.sha256(asked).hexdigest()[:24]}"

    def types_of(self, name: str) -> set[pa.DataType]:
        boards = {each.recipe.schema.field("board").type for each in self.file.sweep}
        return boards if name == "board" else super().types_of(name)

    def pieces(self, wanted: Ranges) -> Iterator[tuple[Combination, int, Span]]:
        """Runs of wanted rows: the combination, the first row, and the boards' numbers in it."""
        for each, (first, end) in zip(self.file.sweep, self.spans, strict=True):
            for start, stop in wanted & [(first, end)]:
                yield each, start, (start - first, stop - first)

    def read(self, wanted: Ranges, columns: Sequence[str]) -> Iterator[Stored]:
        for piece in self.pieces(wanted):
            yield from deal(self.file.shown, *piece)


def deal(source: str, each: Combination, row: int, ids: Span) -> Iterator[Stored]:
    from sichuan.core.generate.generator import BoardGenerator  # only now is Numba needed

    try:
        each.recipe.check()
        for table in BoardGenerator(each.recipe).tables(*ids):
            for key, value in each.values.items():
                table = table.append_column(key, pa.repeat(value, len(table)))
            yield Stored(row, table, options=each.options)
            row += len(table)
    except UsageError as error:
        raise InputError(f"{source}: {error}") from None


def _facts(each: Combination) -> list[object]:
    """All that decides a combination's rows, but for the budget. A default is left out, so that
    an option which is added later changes no digest."""
    recipe = each.recipe
    rules = [replace(r, budget=1) for r in (each.recipe.rules, each.options.rules)]
    options = [
        {name: value for name, value in vars(own).items() if value != getattr(type(own), name)}
        for own in (*rules, recipe.gates)
    ]
    shape = recipe.template.tolist(), recipe.pairs, recipe.walls, recipe.kinds, *recipe.ice
    facts = [*shape, str(recipe.solvable), recipe.seed, recipe.count, each.values, options]
    later = recipe.first_id, recipe.kinds_ramp, recipe.counts
    return [*facts, later] if any(later) else facts
