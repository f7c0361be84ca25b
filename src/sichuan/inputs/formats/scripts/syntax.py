"""Looking at tree-sitter's nodes."""

import itertools
from collections.abc import Iterator
from typing import Any, NamedTuple

from tree_sitter import Node

WRAPPERS = (
    "parenthesized_expression",
    "as_expression",
    "satisfies_expression",
    "non_null_expression",
)
MAX_NAME = 200  # bytes
MEMBERS = ("member_expression", "subscript_expression")
_FUNCTIONS = ("function_expression", "function_declaration", "arrow_function", "method_definition")
_GLOBALS = ("window", "globalThis", "global", "self", "this", "module", "exports")


class Call(NamedTuple):
    """The parts of `owner.name(arguments)`. A plain function has no owner."""

    owner: Node | None
    name: str
    arguments: list[Node]


def start_line(node: Node) -> int:
    return node.start_point.row + 1


def text_of(node: Node | None, most: int = 1 << 20) -> str:
    if node is None or node.end_byte - node.start_byte > most:
        return ""
    return (node.text or b"").decode()


def name_of(node: Node | None) -> str:
    """The text of what may be a name."""
    return text_of(node, MAX_NAME).removeprefix("this.")


def field(node: Node, name: str) -> Any:
    return node.child_by_field_name(name)


def parts(node: Node | None) -> list[Node]:
    return [child for child in (node.named_children if node else ()) if child.type != "comment"]


def walk(root: Node) -> Iterator[Node]:
    """Every node in the order of the text, however deep."""
    waiting = [root]
    while waiting:
        node = waiting.pop()
        yield node
        waiting += reversed(node.named_children)


def method_call(node: Node) -> Call:
    function = field(node, "function")
    arguments = parts(field(node, "arguments"))
    if function.type == "member_expression":
        return Call(field(function, "object"), name_of(field(function, "property")), arguments)
    return Call(None, name_of(function), arguments)


def path_of(node: Node) -> list[str] | None:
    """The name and the keys of `a.b[0]`, less a `window.` or `exports.`. None for other code."""
    keys: list[str] = []
    while node.type in MEMBERS:
        key = field(node, "property") or field(node, "index")
        if key.type not in ("property_identifier", "number", "string"):
            return None
        keys.insert(0, name_of(key).strip("'\""))
        node = field(node, "object")
    if node.type not in ("identifier", "property_identifier", "this"):
        return None
    return list(itertools.dropwhile(_GLOBALS.__contains__, [text_of(node, MAX_NAME), *keys]))


def variable_in(node: Node) -> Node:
    """The part of `window.a.b[0]` that stands for the variable."""
    while node.type in MEMBERS and path_of(field(node, "object")):
        node = field(node, "object")
    return node


def functions_round(node: Node) -> Iterator[Node]:
    while parent := node.parent:
        node = parent
        if node.type in _FUNCTIONS:
            yield node


def wrapper_in(root: Node) -> Node | None:
    """The longest function that the file's one statement calls, or passes to a call."""
    asides = ("import_statement", "empty_statement")
    statements = [
        each for each in parts(root) if each.type not in asides and not _is_directive(each)
    ]
    if len(statements) != 1 or not any(each.type == "call_expression" for each in walk(root)):
        return None
    functions = (
        each for each in walk(root) if each.type in ("function_expression", "arrow_function")
    )
    return max(functions, key=lambda each: each.end_byte - each.start_byte, default=None)


def _is_directive(statement: Node) -> bool:
    return [each.type for each in parts(statement)] == ["string"]


def locals_of(function: Node) -> set[str]:
    """The names of its parameters, and of the variables that are declared in it."""
    patterns = [field(function, "parameters"), field(function, "parameter")]
    for node in walk(function):
        if node.type == "variable_declarator":
            patterns.append(field(node, "name"))
        elif node.type == "for_in_statement" and field(node, "kind"):
            patterns.append(field(node, "left"))
    names = (each for pattern in filter(None, patterns) for each in walk(pattern))
    return {name_of(each) for each in names if "identifier" in each.type}
