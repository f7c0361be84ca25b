"""The literals that a script assigns, from its syntax tree. No code is run.

A name stands for the literal that it was last given, and any other expression for its own text in
backquotes, which is no cell of a board.
"""

import itertools
import json
import re
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from tree_sitter import Node

from sichuan.readers.cells import MAX_NESTING
from sichuan.readers.formats.trees.json_syntax import (
    MAX_VALUES,
    Array,
    JsonError,
    Object,
    Text,
    as_typed,
    placed,
)

_CONSTANTS = {"true": True, "false": False, "null": None, "undefined": None}
_WRAPPERS = (
    "parenthesized_expression",
    "as_expression",
    "satisfies_expression",
    "non_null_expression",
)
# Where each kind of node has the name that it assigns to, and the value.
_ASSIGNMENTS = {
    "variable_declarator": ("name", "value"),
    "assignment_expression": ("left", "right"),
    "field_definition": ("property", "value"),
    "public_field_definition": ("name", "value"),
    "export_statement": ("name", "value"),
    "enum_declaration": ("name", "body"),
}
_ESCAPE = re.compile(r"\\(u[0-9a-fA-F]{4}|[bfnrt])|\\x([0-9a-fA-F]{2})|\\\n|\\(.)")


def _refuse_errors(node: Node) -> None:
    if not node.has_error:
        return
    while inner := next((child for child in node.children if child.has_error), None):
        node = inner
    problem = f"this is not valid code (column {node.start_point.column + 1}); correct it there"
    raise JsonError(_line(node), problem)


def _line(node: Node) -> int:
    return node.start_point.row + 1


def _text(node: Node | None) -> str:
    return (node.text or b"").decode() if node else ""


def _short(node: Node | None) -> str:
    """The text of what may be a name."""
    return _text(node) if node and node.end_byte - node.start_byte < 200 else ""


def _parts(node: Node | None) -> list[Node]:
    return [child for child in (node.named_children if node else ()) if child.type != "comment"]


class Script:
    """Goes through a file's assignments in order."""

    def __init__(self, holds_levels: Callable[[Any], bool]) -> None:
        self.unread: list[tuple[int, str]] = []  # the line and name of what may belong to a level
        self._holds_levels, self._functions = holds_levels, list[Node]()
        self._values: dict[str, Any] = {}  # by name, as they stand
        self._unused: dict[int, tuple[str, Any]] = {}  # by identity, those that no other holds
        self._count = 0

    def literals(self, root: Node) -> Object:
        _refuse_errors(root)
        waiting = [root]
        while waiting:
            self._functions = []  # that a literal holds, which may assign more
            is_taken = self._take(node := waiting.pop())
            waiting += reversed(self._functions if is_taken else node.named_children)
        document = placed(Object(), 1)
        for name, value in self._unused.values():
            if value and isinstance(value, list | dict):
                document[f"{name}#{value.line}" if name in document else name] = value  # type: ignore[union-attr]
        return document

    def numbers(self) -> dict[str, int]:
        """Those that have names, since they may give the size of a board beside them."""
        return {name: value for name, value in self._values.items() if type(value) is int}

    def _take(self, node: Node) -> bool:
        """Whether the node gives a literal to a name, or adds one to a list."""
        if node.type == "call_expression":
            return self._take_call(node)
        if node.type not in _ASSIGNMENTS:
            return False
        target, source = map(node.child_by_field_name, _ASSIGNMENTS[node.type])
        if not source or isinstance(value := self._value(source, 0), _Code):
            return False
        name = _text(target).removeprefix("this.") or "default"
        is_cell = type(value) is int and re.search(r"\[\d+\]$", name)
        if is_cell and self._values.get(re.split(r"[.\[]", name)[0]):
            self.unread.append((_line(node), f"the change to {name[:60]}"))
        self._assign(name, value)
        if node.type == "enum_declaration":
            del self._unused[id(value)]
        return True

    def _take_call(self, node: Node) -> bool:
        function = _field(node, "function")
        name, _, method = _short(function).removeprefix("this.").rpartition(".")
        items = _parts(_field(node, "arguments"))
        literals = [item for item in items if item.type in ("array", "object")]
        is_known = any(isinstance(self._values.get(_short(item)), list | dict) for item in items)
        if method in ("push", "unshift") and (literals or is_known):
            if not isinstance(self._values.get(name), Array):
                self._assign(name, placed(Array(), _line(node)))
            at = len(self._values[name]) if method == "push" else 0
            self._values[name][at:at] = self._items(items, 1)
            return True
        unused = dict(self._unused) if literals else self._unused
        for item in literals:
            with suppress(JsonError):
                if self._holds_levels(self._value(item, 1)):
                    what = f"the level that is passed to {_short(function)}"
                    self.unread.append((_line(item), what))
        self._unused = unused
        return False

    def _assign(self, name: str, value: Any) -> None:
        self._values[name], self._unused[id(value)] = value, (name, value)

    def _value(self, node: Node, depth: int) -> Any:
        self._spend(1, node, depth)
        kind = node.type
        if kind == "array":
            if _has_holes(node):
                raise JsonError(_line(node), "this array has a hole between commas; fill it")
            return placed(Array(self._items(_parts(node), depth + 1)), _line(node))
        if kind in ("object", "enum_body"):
            return self._object(node, depth + 1)
        if kind in _WRAPPERS:
            return self._value(_parts(node)[0], depth + 1)
        if kind == "call_expression" and (value := self._called(node, depth + 1)) is not None:
            return value
        text = _text(node) if node.end_byte - node.start_byte < 1 << 20 else "..."
        if kind == "string" or (kind == "template_string" and "${" not in text):
            return placed(Text(_ESCAPE.sub(_unescaped, text[1:-1])), _line(node))
        if kind in ("number", "unary_expression") and (number := _number(text)) is not None:
            return number
        if kind in _CONSTANTS:
            return _CONSTANTS[kind]
        return self._named(text, node, depth)

    def _called(self, node: Node, depth: int) -> Any:
        """What one of the two calls that only wrap or join literals gives."""
        function, arguments = _field(node, "function"), _parts(_field(node, "arguments"))
        if _short(function) == "Object.freeze" and arguments:
            return self._value(arguments[0], depth)
        if _short(_field(function, "property")) != "concat":
            return None
        if not isinstance(first := self._value(_field(function, "object"), depth), list):
            return None
        more = (self._value(argument, depth) for argument in arguments)
        lists = (value if isinstance(value, list) else [value] for value in more)
        return placed(Array(itertools.chain(first, *lists)), _line(node))

    def _named(self, text: str, node: Node, depth: int) -> Any:
        name, keys = text.removeprefix("this."), list[str]()
        while name not in self._values and "." in name and len(keys) < 9:
            name, _, key = name.rpartition(".")
            keys.insert(0, key)
        try:
            value = self._values[name]
            for key in keys:
                value = value[key]
        except (KeyError, TypeError):
            self._functions += node.named_children
            return placed(_Code(f"`{text[:60]}`"), _line(node))
        is_part = keys and (not isinstance(value, list) or self._holds_levels(self._values[name]))
        if not is_part and (depth or not keys):
            self._unused.pop(id(self._values[name]), None)
        self._spend_on(value, node, depth)
        return value

    def _items(self, nodes: list[Node], depth: int) -> list[Any]:
        items = []
        for node in nodes:
            if node.type == "spread_element":
                spread = self._value(_parts(node)[0], depth)
                items += spread if isinstance(spread, list) else [spread]
            else:
                items.append(self._value(node, depth))
        return items

    def _object(self, node: Node, depth: int) -> Object:
        found, own, number = placed(Object(), _line(node)), set[str](), -1
        for part in _parts(node):
            key, source = _field(part, "key") or _field(part, "name") or part, _field(part, "value")
            name = self._value(key, depth) if key.type == "string" else _text(key)
            if key.type == "computed_property_name":
                name = self._value(_parts(key)[0], depth)
            if part.type == "spread_element":
                spread = self._value(_parts(part)[0], depth)
                found |= spread if isinstance(spread, dict) else {}
            elif part.type == "method_definition":
                self._functions.append(part)
            elif (name := str(name)) in own:
                problem = f"the key {name!r} occurs twice, which would hide a value; rename one"
                raise JsonError(_line(part), problem)
            else:
                own.add(name)
                is_counted = node.type == "enum_body" and not source
                found[name] = number + 1 if is_counted else self._value(source or part, depth)
                number = found[name] if type(found[name]) is int else number
        return found

    def _spend(self, count: int, node: Node, depth: int) -> None:
        self._count += count
        if depth > MAX_NESTING:
            raise JsonError(_line(node), f"values nest more than {MAX_NESTING} deep; flatten them")
        if self._count > MAX_VALUES:
            raise JsonError(_line(node), f"it holds over {MAX_VALUES:,} values; use JSON Lines")

    def _spend_on(self, value: Any, node: Node, depth: int) -> None:
        """A name that is used again and again must not make a little text a huge document."""
        self._spend(1 + len(value) // 16 if isinstance(value, str) else 1, node, depth)
        items = list(value.values()) if isinstance(value, dict) else value
        for item in items if isinstance(items, list) else ():
            self._spend_on(item, node, depth + 1)


class _Code(Text):
    """An expression whose value is not known."""


def _field(node: Node, name: str) -> Any:
    return node.child_by_field_name(name)


def _has_holes(array: Node) -> bool:
    marks = "".join(
        c.type if c.type in "[," else "x" for c in array.children if c.type != "comment"
    )
    return ",," in marks or "[," in marks


def _unescaped(escape: re.Match[str]) -> str:
    if escape[1]:
        return json.loads(f'"{escape[0]}"')
    return chr(int(escape[2], 16)) if escape[2] else escape[3] or ""


def _number(text: str) -> int | float | str | None:
    if len(text := text.replace(" ", "").lstrip("+")) > 40:
        return None
    if re.fullmatch(r"-?(0[xob][0-9a-f_]+|[1-9][0-9_]*)", text, re.IGNORECASE):
        return int(text, 0)
    if re.fullmatch(r"-?0[0-9]?", text):  # a longer one would be octal
        return int(text)
    return as_typed(text) if re.fullmatch(r"-?(\d+\.\d*|\.\d+)", text) else None
