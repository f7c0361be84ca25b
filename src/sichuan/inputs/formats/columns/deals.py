"""A deals file as a source. None of its boards is stored: whoever reads a row makes it."""

import hashlib
from collections.abc import Iterator, Sequence
from dataclasses import replace

import pyarrow as pa

from sichuan.core.generate.recipe import Combination
from sichuan.inputs.boards.roles import Roles
from sichuan.inputs.files.input_file import InputFile
from sichuan.inputs.sources import Source, Stored, consecutive_spans
from sichuan.schemas.errors import InputError, UsageError
from sichuan.schemas.jobs.job import ZERO_AS_A_KIND
from sichuan.schemas.ranges import Ranges, Span

_GROUPS = 256  # of each combination, for shards to share out


class DealsSource(Source):
    """The boards of each combination of a sweep in turn."""

    waived = (ZERO_AS_A_KIND,)

    def __init__(self, file: InputFile) -> None:
        self.file = file
        first = file.sweep[0]
        self.roles = Roles({"board": "board", "id": "id"})
        self.spans = consecutive_spans(each.recipe.count for each in file.sweep)
        self.swept = list(first.values)
        self.groups = [group for span in self.spans for group in _groups_in(*span)]
        self.types = {"id": {pa.int64()}, "board": set(map(_board_type, file.sweep))}
        if file.options.field:
            self.roles.fields["ice"] = "ice"
            self.types["ice"] = {pa.list_(pa.string())}
        self.types |= {key: {pa.scalar(value).type} for key, value in first.values.items()}
        asked = repr(list(map(_facts, file.sweep))).encode()
        self.digest = f"deals:{hashlib.sha256(asked).hexdigest()[:24]}"

    def pieces(self, wanted: Ranges) -> Iterator[tuple[Combination, int, Span]]:
        """Runs of wanted rows: the combination, the first row, and the boards' numbers in it."""
        for each, (first, end) in zip(self.file.sweep, self.spans, strict=True):
            for start, stop in wanted & [(first, end)]:
                yield each, start, (start - first, stop - first)

    def read(self, wanted: Ranges, columns: Sequence[str]) -> Iterator[Stored]:
        for piece in self.pieces(wanted):
            yield from dealt_rows(self.file.shown, *piece)


def dealt_rows(source: str, each: Combination, row: int, ids: Span) -> Iterator[Stored]:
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


def _groups_in(first: int, stop: int) -> list[Span]:
    size = (stop - first) // _GROUPS + 1
    return [(start, min(start + size, stop)) for start in range(first, stop, size)]


def _board_type(combination: Combination) -> pa.DataType:
    return combination.recipe.schema.field("board").type


def _facts(combination: Combination) -> list[object]:
    """All that decides a combination's rows, but for the budget.

    Defaults are left out, so that a new option changes no digest.
    """
    recipe = combination.recipe
    options = [
        _without_defaults(replace(recipe.rules, budget=1)),
        _without_defaults(replace(combination.options.rules, budget=1)),
        _without_defaults(recipe.gates),
    ]
    shape = recipe.template.tolist(), recipe.pairs, recipe.walls, recipe.kinds, *recipe.ice
    facts = [*shape, str(recipe.solvable), recipe.seed, recipe.count, combination.values, options]
    if recipe.is_shuffled:
        facts.append("shuffled")
    optional = recipe.first_id, recipe.kinds_ramp, recipe.counts
    if any(optional):
        facts.append(optional)
    return [*facts, recipe.faces] if recipe.faces else facts


def _without_defaults(options: object) -> dict[str, object]:
    defaults = type(options)
    return {
        name: value for name, value in vars(options).items() if value != getattr(defaults, name)
    }
