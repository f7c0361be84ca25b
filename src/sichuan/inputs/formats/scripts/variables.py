"""The literals that a script's top level gives names to, in the order of its text."""

import functools
from collections import defaultdict
from collections.abc import Iterator
from typing import Any

from tree_sitter import Node

from sichuan.inputs.boards.roles import plain_name
from sichuan.inputs.formats.documents.nodes import Object, Unevaluated, placed
from sichuan.inputs.formats.documents.structure import Structure
from sichuan.inputs.formats.documents.tiled import is_tiled
from sichuan.inputs.formats.scripts import syntax
from sichuan.inputs.formats.scripts.literals import Evaluator
from sichuan.inputs.formats.scripts.syntax import field, method_call, name_of, parts, path_of
from sichuan.schemas.options import PLAY_ROLES

_DEFAULT = "default"  # the name of what a script exports without one
# These only hold statements or declarations, which are as much at the top level as they are.
_HOLDERS = (
    *("program", "statement_block", "expression_statement", "sequence_expression"),
    *("lexical_declaration", "variable_declaration", "internal_module"),
    *("class_declaration", "class_body"),
)
# Where each kind of node has the name that it assigns to, and the value.
_ASSIGNMENTS = {
    "variable_declarator": ("name", "value"),
    "assignment_expression": ("left", "right"),
    "field_definition": ("property", "value"),
    "public_field_definition": ("name", "value"),
    "enum_declaration": ("name", "body"),
}
_LITERALS = ("array", "object", "string", "template_string")


class Script:
    """A file's variables, and the places in its code that have been accounted for."""

    def __init__(self, root: Node, structure: Structure) -> None:
        self.root = root
        self.wrapper: Node | None = None  # the function round the whole file
        self.understood: set[Node] = set()  # names where they are declared, added to or copied
        self.locals_of = functools.cache(syntax.locals_of)
        self.structure = structure
        self._values: dict[str, Any] = {}
        self._uses = defaultdict[str, set[str]](set)  # the names in each variable's literal
        self._inside_others: set[str] = set()
        self._evaluator = Evaluator(self._values)
        self._take(root)
        if not self._values and (wrapper := syntax.wrapper_in(root)):
            self.wrapper = wrapper
            self._take(field(wrapper, "body"))

    @property
    def document(self) -> Object:
        names = (name for name in self._values if name not in self._inside_others)
        return placed(Object({name: self._values[name] for name in names}), 1)

    @property
    def tiled_map(self) -> Any:
        """Tiled exports a map as the argument of the function that is all of the file."""
        arguments = map(self.value_of, self.literal_arguments()) if self.wrapper else ()
        return next(filter(is_tiled, arguments), None)

    def value_of(self, node: Node) -> Any:
        return self._evaluator.evaluate(node)

    def holds_container(self, name: str) -> bool:
        return isinstance(self._values.get(name), list | dict)

    def is_top_level(self, node: Node) -> bool:
        return all(each == self.wrapper for each in syntax.functions_round(node))

    def literal_arguments(self) -> Iterator[Node]:
        """Those of the calls at the top level that were not evaluated."""
        for node in syntax.walk(self.root, "arguments"):
            if node.parent not in self.understood and self.is_top_level(node):
                yield from (each for each in parts(node) if each.type in _LITERALS)

    def use_of(self, name: Node) -> Node | None:
        """The expression by which a name stands for a variable, as `window.levels` does."""
        if name.type != "property_identifier":
            return name
        member = name.parent
        if not member or member.type != "member_expression":
            return None
        return member if path_of(member) == [name_of(name)] else None

    def with_all_that_they_use(self, names: set[str]) -> set[str]:
        found = set(names)
        while more := {used for name in found for used in self._uses[name]} - found:
            found |= more
        return found

    def _take(self, node: Node) -> None:
        if node.type in _ASSIGNMENTS:
            target, source = (field(node, name) for name in _ASSIGNMENTS[node.type])
            self._assign(path_of(target), target, source)
            if node.type == "enum_declaration":
                self._inside_others.add(name_of(target))
        elif node.type == "call_expression":
            self._push(node)
        elif node.type == "return_statement" or (
            node.type == "export_statement" and field(node, "value")
        ):
            self._assign([], node, field(node, "value") or next(iter(parts(node)), None))
        elif node.type in (*_HOLDERS, "export_statement"):
            for inner in parts(node):
                self._take(inner)

    def _assign(self, path: list[str] | None, target: Node, source: Node | None) -> None:
        """An empty path stands for the script's exports."""
        if path is None:
            return
        value = self.value_of(source) if source else None
        is_an_alias = isinstance(value, list | dict) and source and path_of(source) is not None
        is_unknown = isinstance(value, Unevaluated) and not {*map(plain_name, path)} & {*PLAY_ROLES}
        if is_an_alias or is_unknown or source is None:
            if path and path[0] not in self._values:
                self.understood.add(target)
        elif not path and isinstance(value, dict):
            self._note_references(*value)
            self._values |= value
            self._inside_others -= value.keys()
        elif self._put(path or [_DEFAULT], value):
            self.understood.add(syntax.variable_in(target))
            self._note_references((path or [_DEFAULT])[0])

    def _put(self, path: list[str], value: Any) -> bool:
        """Only a place that has no value yet can be given one."""
        *outer, last = path
        owner: Any = self._values
        for key in outer:
            if not isinstance(owner, dict):
                return False
            owner = owner.setdefault(key, placed(Object(), 1))
        if isinstance(owner, list) and last.isdecimal() and int(last) == len(owner):
            owner.append(value)
        elif isinstance(owner, dict) and owner.get(last) is None:
            owner[last] = value
        else:
            return False
        return True

    def _push(self, call: Node) -> None:
        owner, method, arguments = method_call(call)
        if not (owner and method == "push" and (path := path_of(owner))):
            return
        found: Any = self._values
        for key in path:
            found = found.get(key) if isinstance(found, dict) else None
        if isinstance(found, list):
            found += self.value_of(arguments)
            self.understood |= {call, syntax.variable_in(owner)}
            self._note_references(path[0])

    def _note_references(self, *users: str) -> None:
        """What a literal takes in is not read again, unless it takes one of several levels."""
        self.understood.update(self._evaluator.calls)
        for node, name, is_whole in self._evaluator.references:
            self.understood.add(syntax.variable_in(node))
            for user in users:
                self._uses[user].add(name)
            if name not in users and (is_whole or not self._has_levels(name)):
                self._inside_others.add(name)

    def _has_levels(self, name: str) -> bool:
        return self.structure.holds_levels(self._values[name], also=self.structure.is_record)
