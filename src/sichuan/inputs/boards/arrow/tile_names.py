"""Under --named-tiles the core sees numbers. These columns stand between the two."""

import re

import pyarrow as pa

from sichuan.schemas.columns import defect_column
from sichuan.schemas.jobs.chunks import DEFECT, BoardRules
from sichuan.schemas.results import Defect

_GROUPED = Defect(
    "ambiguous_cell",
    "its tiles have names, which a group cannot list",
    "give the tiles of a group one name",
)


def grouped_names(names: pa.Array, rules: BoardRules) -> pa.Array:
    """The defects of boards whose groups would speak of other kinds than were meant."""
    are_named = enumerate(names.is_valid().to_pylist())
    return defect_column(_GROUPED if named and rules[at].group else None for at, named in are_named)


def with_tile_names(verdicts: dict[str, pa.Array], names: pa.Array) -> dict[str, pa.Array]:
    """The core's columns, with messages that call each tile as its board does."""
    defects = list(map(_named, verdicts[DEFECT].to_pylist(), names.to_pylist()))
    messages = pa.array([defect and defect.message for defect in defects], pa.string())
    texts = {"message": messages, DEFECT: defect_column(defects)}
    return verdicts | {name: each.cast(verdicts[name].type) for name, each in texts.items()}


def _named(stored: str | None, names: list[str] | None) -> Defect | None:
    defect = Defect.from_json(stored) if stored else None
    if not (defect and names and defect.error == "unpaired_tile"):
        return defect
    problem = re.sub(r"^tile (\d+)", lambda tile: f"tile {names[int(tile[1]) - 1]}", defect.problem)
    return defect._replace(problem=problem)
