"""Finding the levels of a document. docs/input.md states these rules under "What is read"."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from typing import Any

from sichuan.inputs.boards.cells import is_grid
from sichuan.inputs.boards.expressions import levels_at
from sichuan.inputs.boards.roles import ABOUT_A_BOARD, ASK_INIT, find_roles, plain_name
from sichuan.inputs.formats.documents.context import SETTINGS, Found, inherit, inside
from sichuan.inputs.formats.documents.nodes import Attribute, items_of, line_of
from sichuan.inputs.formats.documents.structure import Structure
from sichuan.inputs.formats.documents.tiled import is_tiled, tiled_record
from sichuan.inputs.formats.records import Record, bare
from sichuan.schemas.options import ReadOptions
from sichuan.schemas.refusals import NoLevels, Refusal

_SAY_WHERE = (
    f"say where the levels are with --levels, as in --levels 'worlds[].stages[]'; {ASK_INIT}"
)


class Search:
    """The levels of documents that are read under the same options."""

    def __init__(self, options: ReadOptions, keys_are_ids: bool = True) -> None:
        self._options = options
        self._keys_are_ids = keys_are_ids
        self._boards = Structure(options)
        self._layouts = Structure(options, takes_layouts=True)

    def records(self, document: Any) -> Iterator[Record]:
        return map(self.record_of, self.levels(document))

    def levels(self, document: Any) -> Iterable[Found]:
        root = Found(document, line_of(document, 1))
        if self._options.levels:
            return self._chosen(root, self._options.levels)
        if (rows := self._boards.table_rows(document)) is not None:
            return (Found(fields, root.line, key) for key, fields in rows)
        return self._searched(root)

    def in_line(self, value: Any, line: int) -> Iterator[Record]:
        """A line of JSON Lines is as an item of a list."""
        if self._options.levels:
            return (replace(record, place=line) for record in self.records(value))
        walk = _Walk(self._boards, self._doubt_outside)
        return map(self.record_of, walk.as_item(Found(value, line)))

    def record_of(self, level: Found) -> Record:
        value, line, key, _, inherited = level
        name = key if self._keys_are_ids else None
        if is_tiled(value):
            return replace(tiled_record(value, self._options), place=line)
        if not isinstance(value, dict):
            return inherit(bare(line, value, name), inherited, self._layouts)
        self._doubt_levels_inside(value, line)
        return inherit(Record(line, value, name), inherited, self._layouts)

    def _searched(self, root: Found) -> Iterator[Found]:
        """Layouts count as records only in a document that has no board."""
        named_boards = self._named_boards(root)
        trial = _Walk(self._boards, outside=lambda _: None)
        values = (level.value for level in trial.from_root(root, named_boards))
        has_boards = any(not isinstance(v, dict) or self._boards.has_board(v) for v in values)
        walk = _Walk(self._boards if has_boards else self._layouts, self._doubt_outside)
        is_empty = True
        for level in walk.from_root(root, named_boards):
            is_empty = False
            yield level
        if is_empty and root.value != [] and not self._boards.pack_keys(root.value):
            raise _no_levels()

    def _named_boards(self, root: Found) -> list[Found]:
        """Those of a map that has nothing else, but for numbers and words.

        With an id, a single board is a level's own, under a name that is not known.
        """
        document = root.value
        if not isinstance(document, dict):
            return []
        if self._layouts.pack_keys(document) or self._layouts.is_record(document):
            return []
        values = list(inside(root, self._layouts))
        boards = [each for each in values if self._boards.holds_boards(each.value)]
        others = [each.value for each in values if not self._boards.holds_boards(each.value)]
        if len(boards) == 1 and others and find_roles(document, None, self._options).get("id"):
            return []
        are_plain = all(isinstance(value, int | float | str) and value != "" for value in others)
        return boards if are_plain else []

    def _chosen(self, root: Found, expression: str) -> Iterator[Found]:
        """The levels at --levels. Each inherits from where it stands in the document."""
        chosen = levels_at(expression, root.value)
        if chosen is None:
            raise _no_levels()
        placed = {id(each.value): each for each in self._all_placed(root)}
        outermost = next(inside(root, self._layouts), root)._replace(key=None, top=None)
        is_several = chosen == [] or self._is_a_map_of_levels(chosen)
        for value in self._without_lists(items_of(chosen) if is_several else [chosen]):
            yield placed.get(id(value)) or outermost._replace(value=value)

    def _is_a_map_of_levels(self, value: Any) -> bool:
        if not (value and isinstance(value, dict)) or self._layouts.is_record(value):
            return False
        return all(isinstance(v, dict) or self._boards.holds_boards(v) for v in value.values())

    def _without_lists(self, values: Iterable[Any]) -> Iterator[Any]:
        for value in values:
            is_a_list = isinstance(value, list) and not self._layouts.is_bare(value)
            yield from self._without_lists(value) if is_a_list else [value]

    def _all_placed(self, found: Found) -> Iterator[Found]:
        if hasattr(found.value, "line"):
            yield found
        for each in inside(found, self._layouts):
            yield from self._all_placed(each)

    def _doubt_outside(self, found: Found) -> None:
        key = plain_name(found.key or "")
        if is_grid(found.value) and self._options.names().get(key) != "":
            what = "grid"
        elif self._boards.is_dealt(found.value) and key not in SETTINGS:
            what = "layout"
        else:
            return
        problem = f"{found.key or found.top or 'this'!r} holds a {what} outside the levels"
        raise Refusal(found.line, problem, _SAY_WHERE)

    def _doubt_levels_inside(self, fields: dict[str, Any], line: int) -> None:
        """What has no rows of its own may only be a group, whose levels would be lost."""
        if self._options.levels or self._boards.has_rows(fields):
            return
        used = find_roles(fields, None, self._options).fields.values()
        for name, value in fields.items():
            is_spare = name not in used and plain_name(name) not in ABOUT_A_BOARD
            if is_spare and self._boards.holds_levels(value, also=self._may_be_a_level):
                problem = f"{name!r} holds levels, inside what would be one level"
                raise Refusal(line_of(value, line), problem, _SAY_WHERE)

    def _may_be_a_level(self, value: Any) -> bool:
        return isinstance(value, dict) and ("board" in value or self._boards.is_dealt(value))


def _no_levels() -> NoLevels:
    return NoLevels(None, "no level is found in it", _SAY_WHERE)


class _Walk:
    """Yields the levels of a document, and shows `outside` each value that is in none of them."""

    def __init__(self, structure: Structure, outside: Callable[[Found], None]) -> None:
        self._structure = structure
        self._outside = outside

    def from_root(self, root: Found, named_boards: list[Found]) -> Iterator[Found]:
        if isinstance(root.value, list | str) and root.value != []:
            return self.as_item(root)
        if named_boards:
            return (level for each in named_boards for level in self.as_item(each))
        return self._search(root)

    def as_item(self, item: Found) -> Iterator[Found]:
        """It is a level, valid or not, unless it has a pack key or is a list of levels."""
        if self._structure.pack_keys(item.value):
            return self._search(item)
        if isinstance(item.value, list) and not self._structure.is_bare(item.value):
            return self._items(item)
        return iter([item])

    def _items(self, pack: Found) -> Iterator[Found]:
        for item in inside(pack, self._structure):
            if not isinstance(item.value, Attribute):
                yield from self.as_item(item)

    def _search(self, found: Found) -> Iterator[Found]:
        """In a value that is no level for its place alone."""
        node = found.value
        is_record = self._structure.is_record
        if is_record(node):
            yield found
            return
        if isinstance(node, list) and any(map(is_record, node)):
            yield from self._items(found)
            return
        self._outside(found)
        packs = self._structure.pack_keys(node)
        # An object beside records is a level too, if it shares a field's name with them.
        names = {name for each in filter(is_record, items_of(node)) for name in each}
        for inner in inside(found, self._structure):
            if inner.key in packs and not is_record(inner.value):
                yield from self._items(inner)
            elif isinstance(inner.value, dict) and names & inner.value.keys():
                yield from self.as_item(inner)
            else:
                yield from self._search(inner)
