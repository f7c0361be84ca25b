"""Finding the levels of a document. docs/input.md states these rules under "What is read"."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any, NamedTuple

from sichuan.inputs.boards.cells import is_grid
from sichuan.inputs.boards.expressions import levels_at
from sichuan.inputs.boards.roles import ABOUT_A_BOARD, ASK_INIT, find_roles, plain_name
from sichuan.inputs.formats.documents.context import SETTINGS, Context, Inheritance
from sichuan.inputs.formats.documents.nodes import Attribute, items_of, line_of
from sichuan.inputs.formats.documents.structure import Structure
from sichuan.inputs.formats.documents.tiled import is_tiled, tiled_record
from sichuan.inputs.formats.records import Record, bare
from sichuan.schemas.options import ReadOptions
from sichuan.schemas.refusals import NoLevels, Refusal

_SAY_WHERE = (
    f"say where the levels are with --levels, as in --levels 'worlds[].stages[]'; {ASK_INIT}"
)


class Found(NamedTuple):
    """A value of a document that is a level, or that stands outside all of them."""

    value: Any
    context: Context
    is_level: bool = True


class Search:
    """The levels of documents that are read under the same options."""

    def __init__(self, options: ReadOptions, keys_are_ids: bool = True) -> None:
        self._options = options
        self._keys_are_ids = keys_are_ids
        self._inheritance = Inheritance(options)
        self._boards = Structure(options)
        self._layouts = Structure(options, takes_layouts=True)

    def records(self, document: Any) -> Iterator[Record]:
        return map(self.record_of, self.levels(document))

    def levels(self, document: Any) -> Iterator[Found]:
        context = Context(line_of(document, 1))
        is_empty = True
        for found in self._all_in(document, context):
            if found.is_level:
                is_empty = False
                yield found
            else:
                self._doubt_outside(found)
        if is_empty and not self._is_an_empty_table(document):
            raise NoLevels(None, "no level is found in it", _SAY_WHERE)

    def in_line(self, value: Any, line: int) -> Iterator[Record]:
        """A line of JSON Lines is as an item of a list."""
        if self._options.levels:
            yield from (replace(record, place=line) for record in self.records(value))
            return
        for found in self._item(value, Context(line), self._boards):
            if found.is_level:
                yield self.record_of(found)
            else:
                self._doubt_outside(found)

    def record_of(self, found: Found) -> Record:
        value, context, _ = found
        name = context.key if self._keys_are_ids else None
        if is_tiled(value):
            return replace(tiled_record(value, self._options), place=context.line)
        if isinstance(value, dict):
            self._doubt_levels_inside(value, context)
            return self._inheritance.give_to(Record(context.line, value, name), context)
        return self._inheritance.give_to(bare(context.line, value, name), context)

    def _is_an_empty_table(self, document: Any) -> bool:
        if self._options.levels:
            return levels_at(self._options.levels, document) == []
        has_no_rows = document == [] or self._boards.table_rows(document) == []
        return has_no_rows or bool(self._boards.pack_keys(document))

    def _all_in(self, document: Any, context: Context) -> Iterator[Found]:
        if self._options.levels:
            return self._chosen(document, context, self._options.levels)
        if (rows := self._boards.table_rows(document)) is not None:
            return (Found(fields, context._replace(key=key)) for key, fields in rows)
        has_boards = any(map(self._has_a_board, self._from_root(document, context, self._boards)))
        return self._from_root(document, context, self._boards if has_boards else self._layouts)

    def _has_a_board(self, found: Found) -> bool:
        value, _, is_level = found
        return is_level and (not isinstance(value, dict) or self._boards.has_board(value))

    def _from_root(self, document: Any, context: Context, structure: Structure) -> Iterator[Found]:
        if isinstance(document, list):
            return self._item(document, context, structure) if document else iter(())
        if not isinstance(document, dict):
            return iter([Found(document, context)] if isinstance(document, str) else [])
        is_plain_map = not (structure.pack_keys(document) or self._layouts.is_record(document))
        if is_plain_map and (boards := self._named_boards(document, context)):
            return (each for board in boards for each in self._item(*board, structure))
        return self._search(document, context, structure)

    def _named_boards(
        self, document: dict[str, Any], context: Context
    ) -> list[tuple[Any, Context]]:
        """Those of a map that has nothing else, but for numbers and words.

        With an id, a single board is a level's own, under a name that is not known.
        """
        values = list(self._inheritance.inside(document, context))
        boards = [each for each in values if self._boards.holds_boards(each[0])]
        others = [value for value, _ in values if not self._boards.holds_boards(value)]
        if len(boards) == 1 and others and find_roles(document, None, self._options).get("id"):
            return []
        are_plain = all(isinstance(value, int | float | str) and value != "" for value in others)
        return boards if are_plain else []

    def _search(self, node: Any, context: Context, structure: Structure) -> Iterator[Found]:
        """In a value that is no level for its place alone."""
        if structure.is_record(node):
            yield Found(node, context)
        elif isinstance(node, dict):
            yield Found(node, context, is_level=False)
            yield from self._search_object(node, context, structure)
        elif isinstance(node, list) and any(map(structure.is_record, node)):
            yield from self._items(node, context, structure)
        else:
            yield Found(node, context, is_level=False)
            for item, inner in self._inheritance.inside(node, context):
                yield from self._search(item, inner._replace(key=None), structure)

    def _search_object(
        self, node: dict[str, Any], context: Context, structure: Structure
    ) -> Iterator[Found]:
        """An object beside records is a level too, if it shares a field's name with them."""
        packs = structure.pack_keys(node)
        names = {name for each in node.values() if structure.is_record(each) for name in each}
        for value, inner in self._inheritance.inside(node, context):
            if inner.key in packs and not structure.is_record(value):
                yield from self._items(value, inner, structure)
            elif isinstance(value, dict) and names & value.keys():
                yield from self._item(value, inner, structure)
            else:
                yield from self._search(value, inner, structure)

    def _items(self, pack: Any, context: Context, structure: Structure) -> Iterator[Found]:
        for item, inner in self._inheritance.inside(pack, context):
            if not isinstance(item, Attribute):
                yield from self._item(item, inner, structure)

    def _item(self, item: Any, context: Context, structure: Structure) -> Iterator[Found]:
        """It is a level, valid or not, unless it has a pack key or is a list of levels."""
        if structure.pack_keys(item):
            return self._search(item, context, structure)
        if isinstance(item, list) and not structure.is_bare(item):
            return self._items(item, context, structure)
        return iter([Found(item, context)])

    def _chosen(self, document: Any, context: Context, expression: str) -> Iterator[Found]:
        """The levels at --levels. Each inherits from where it stands in the document."""
        contexts = dict(self._contexts(document, context))
        outermost = next(self._inheritance.inside(document, context), (None, context))[1]
        outermost = outermost._replace(key=None, top=None)

        def found_in(value: Any, is_whole: bool) -> Iterator[Found]:
            if self._lists_levels(value, is_whole):
                yield from (each for item in items_of(value) for each in found_in(item, False))
            else:
                yield Found(value, contexts.get(id(value), outermost))

        chosen = levels_at(expression, document)
        return iter(()) if chosen in (None, []) else found_in(chosen, True)

    def _lists_levels(self, value: Any, may_be_a_map: bool) -> bool:
        if isinstance(value, list):
            return not self._layouts.is_bare(value)
        is_a_map = may_be_a_map and isinstance(value, dict) and value
        if not is_a_map or self._layouts.is_record(value):
            return False
        return all(isinstance(v, dict) or self._boards.holds_boards(v) for v in value.values())

    def _contexts(self, node: Any, context: Context) -> Iterator[tuple[int, Context]]:
        if hasattr(node, "line"):
            yield id(node), context
        for item, inner in self._inheritance.inside(node, context):
            yield from self._contexts(item, inner)

    def _doubt_outside(self, found: Found) -> None:
        value, context, _ = found
        key = plain_name(context.key or "")
        if is_grid(value) and self._options.names().get(key) != "":
            what = "grid"
        elif isinstance(value, dict) and self._boards.is_dealt(value) and key not in SETTINGS:
            what = "layout"
        else:
            return
        problem = f"{context.key or context.top or 'this'!r} holds a {what} outside the levels"
        raise Refusal(context.line, problem, _SAY_WHERE)

    def _doubt_levels_inside(self, fields: dict[str, Any], context: Context) -> None:
        """What has no rows of its own may only be a group, whose levels would be lost."""
        if self._options.levels or self._boards.has_rows(fields):
            return
        used = {*find_roles(fields, None, self._options).fields.values()}
        for name, value in fields.items():
            is_spare = name not in used and plain_name(name) not in ABOUT_A_BOARD
            if is_spare and self._has_levels(value):
                problem = f"{name!r} holds levels, inside what would be one level"
                raise Refusal(line_of(value, context.line), problem, _SAY_WHERE)

    def _has_levels(self, node: Any) -> bool:
        if isinstance(node, dict):
            if self._boards.pack_keys(node) or self._boards.is_dealt(node):
                return True
            if "board" in node or (self._boards.is_record(node) and self._boards.has_rows(node)):
                return True
        return any(map(self._has_levels, items_of(node)))
