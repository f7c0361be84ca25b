"""The value of an expression that is written out. No code is run.

A name stands for the literal that it was given, and any other expression for `Unevaluated`.
"""

import itertools
import json
import re
from collections.abc import Mapping
from typing import Any

from tree_sitter import Node

from sichuan.inputs.boards.values import MAX_NESTING
from sichuan.inputs.formats.documents import nodes
from sichuan.inputs.formats.documents.nodes import (
    MAX_VALUES,
    SPREAD,
    Array,
    Object,
    Text,
    Unevaluated,
    as_typed,
    placed,
)
from sichuan.inputs.formats.scripts.syntax import (
    WRAPPERS,
    field,
    method_call,
    name_of,
    parts,
    start_line,
    text_of,
)
from sichuan.schemas.refusals import Refusal

_CONSTANTS = {"true": True, "false": False, "null": None, "undefined": None}
_ESCAPE = re.compile(
    r"\\(?P<as_in_json>u[0-9a-fA-F]{4}|[bfnrt])|\\x(?P<hex>[0-9a-fA-F]{2})|\\\n|\\(?P<itself>.)"
)
_MOST_QUOTED = 60  # characters of an expression
_MAX_NUMBER = 40  # bytes
_CHARACTERS_PER_VALUE = 16  # a long text counts as several values


class Evaluator:
    """Gives the values of expressions, and notes what they rest on."""

    def __init__(self, known: Mapping[str, Any]) -> None:
        self._known = known
        self._count = 0  # values so far, in the whole script
        # Of the last expression: each name that was used, with whether all of its value was.
        self.references: list[tuple[Node, str, bool]] = []
        self.calls: list[Node] = []  # that were evaluated

    def evaluate(self, node: Node) -> Any:
        self.references = []
        self.calls = []
        return self._value(node, 0)

    def _value(self, node: Node, depth: int) -> Any:
        self._count_values(1, node, depth)
        if node.type in ("array", "arguments"):
            return self._array(node, depth + 1)
        if node.type == "object":
            return self._object(node, depth + 1)
        if node.type == "enum_body":
            return self._enum(node, depth + 1)
        if node.type in WRAPPERS:
            return self._value(parts(node)[0], depth + 1)
        if node.type == "call_expression":
            return self._call(node, depth + 1)
        if node.type in _CONSTANTS:
            return _CONSTANTS[node.type]
        plain = _plain_value(node)
        return self._reference(node, depth) if plain is None else plain

    def _call(self, node: Node, depth: int) -> Any:
        """`Object.freeze` and `concat` are evaluated, since they only wrap or join literals."""
        owner, method, arguments = method_call(node)
        if (name_of(owner), method) == ("Object", "freeze") and parts(arguments):
            self.calls.append(node)
            return self._value(parts(arguments)[0], depth)
        if owner and method == "concat" and isinstance(first := self._value(owner, depth), list):
            self.calls.append(node)
            more = self._array(arguments, depth)
            lists = (value if isinstance(value, list) else [value] for value in more)
            return placed(Array(itertools.chain(first, *lists)), start_line(node))
        return _unknown(node)

    def _reference(self, node: Node, depth: int) -> Any:
        name = name_of(node)
        keys: list[str] = []
        while name not in self._known and "." in name:
            name, _, key = name.rpartition(".")
            keys.insert(0, key)
        try:
            value = self._known[name]
            for key in keys:
                value = value[key]
        except (KeyError, TypeError):
            return _unknown(node)
        self.references.append((node, name, not keys))
        self._count_copy_of(value, node, depth)
        return value

    def _array(self, node: Node, depth: int) -> Array:
        if _has_a_hole(node):
            raise Refusal(start_line(node), "this array has a hole between commas", "fill it")
        values = placed(Array(), start_line(node))
        for item in parts(node):
            if item.type == "spread_element":
                spread = self._value(parts(item)[0], depth)
                is_text = isinstance(spread, str) and not isinstance(spread, Unevaluated)
                values += spread if isinstance(spread, list) or is_text else [spread]
            else:
                values.append(self._value(item, depth))
        return values

    def _object(self, node: Node, depth: int) -> Object:
        found = placed(Object(), start_line(node))
        written: set[str] = set()  # a key may replace one that was spread, but not one of these
        for part in parts(node):
            if part.type == "spread_element":
                spread = self._value(parts(part)[0], depth)
                found |= spread if isinstance(spread, dict) else {SPREAD: spread}
            elif part.type == "method_definition":
                unknown = _unknown(part)
                if any(child.type == "get" for child in part.children):
                    found[self._key(field(part, "name"), depth)] = unknown
            elif (key := self._key(field(part, "key") or part, depth)) in written:
                raise nodes.doubled_key(start_line(part), key)
            else:
                written.add(key)
                found[key] = self._value(field(part, "value") or part, depth)
        return found

    def _key(self, node: Node, depth: int) -> str:
        if node.type == "computed_property_name":
            return str(self._value(parts(node)[0], depth))
        return str(self._value(node, depth)) if node.type == "string" else text_of(node)

    def _enum(self, node: Node, depth: int) -> Object:
        """A member without a value counts on from the one before, if that is known."""
        members = placed(Object(), start_line(node))
        value: Any = -1
        for part in parts(node):
            if not (source := field(part, "value")):
                value = value + 1 if type(value) is int else _unknown(part)
            elif name_of(source) in members:
                value = members[name_of(source)]
            else:
                value = self._value(source, depth)
            members[self._key(field(part, "name") or part, depth)] = value
        return members

    def _count_values(self, count: int, node: Node, depth: int) -> None:
        self._count += count
        if depth > MAX_NESTING:
            raise nodes.too_deep(start_line(node))
        if self._count > MAX_VALUES:
            raise nodes.too_many_values(start_line(node))

    def _count_copy_of(self, value: Any, node: Node, depth: int) -> None:
        """A name that is used again and again must not make a little text a huge document."""
        characters = len(value) if isinstance(value, str) else 0
        self._count_values(1 + characters // _CHARACTERS_PER_VALUE, node, depth)
        for item in nodes.items_of(value):
            self._count_copy_of(item, node, depth + 1)


def _unknown(node: Node) -> Unevaluated:
    text = name_of(node)[:_MOST_QUOTED] or "..."
    return placed(Unevaluated(f"`{text}`"), start_line(node))


def _has_a_hole(array: Node) -> bool:
    """As `[1, , 2]` and `[, 1]` have."""
    tokens = (child.type for child in array.children if child.type != "comment")
    return any(pair in (("[", ","), (",", ",")) for pair in itertools.pairwise(tokens))


def _plain_value(node: Node) -> Any:
    """That of a string or a number, or else None."""
    if node.type in ("number", "unary_expression"):
        return _number(text_of(node, _MAX_NUMBER).replace(" ", "").lstrip("+"))
    if node.type not in ("string", "template_string"):
        return None
    text = text_of(node)
    if not text or (node.type == "template_string" and "${" in text):
        return None
    return placed(Text(_ESCAPE.sub(_unescaped, text[1:-1])), start_line(node))


def _unescaped(escape: re.Match[str]) -> str:
    if escape["as_in_json"]:
        return json.loads(f'"{escape[0]}"')
    if escape["hex"]:
        return chr(int(escape["hex"], 16))
    return escape["itself"] or ""


def _number(text: str) -> int | float | str | None:
    if re.fullmatch(r"-?(0x[0-9a-f]+|0o[0-7]+|0b[01]+|[1-9](_?[0-9])*)", text, re.IGNORECASE):
        return int(text, 0)
    if re.fullmatch(r"-?0[0-9]?", text):  # a longer one would be octal
        return int(text)
    return as_typed(text) if re.fullmatch(r"-?(\d+\.\d*|\.\d+)", text) else None
