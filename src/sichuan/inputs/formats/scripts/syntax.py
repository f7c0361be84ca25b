"""Looking at tree-sitter's nodes."""

import itertools
from collections.abc import Iterator
from typing import Any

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
_BINDINGS = ("identifier", "shorthand_property_identifier_pattern")
_GLOBALS = ("window", "globalThis", "global", "self", "this", "module", "exports")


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


def walk(root: Node, *types: str) -> Iterator[Node]:
    """Every node of these types, in the order of the text, however deep."""
    waiting = [root]
    while waiting:
        node = waiting.pop()
        if node.type in types:
            yield node
        waiting += reversed(node.named_children)


def method_call(node: Node) -> tuple[Node | None, str, Node]:
    """The three parts of `owner.name(arguments)`. A plain function has no owner."""
    function = field(node, "function")
    arguments = field(node, "arguments")
    if function.type == "member_expression":
        return field(function, "object"), name_of(field(function, "property")), arguments
    return None, name_of(function), arguments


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
    statements = [each for each in parts(root) if not _is_an_aside(each)]
    if len(statements) != 1 or not any(walk(root, "call_expression")):
        return None
    functions = walk(root, "function_expression", "arrow_function")
    return max(functions, key=lambda each: each.end_byte - each.start_byte, default=None)


def _is_an_aside(statement: Node) -> bool:
    is_a_directive = [each.type for each in parts(statement)] == ["string"]
    return is_a_directive or statement.type in ("import_statement", "empty_statement")


def locals_of(function: Node) -> set[str]:
    """The names of its parameters, and of the variables that are declared in it."""
    patterns = [field(function, "parameters"), field(function, "parameter")]
    patterns += (field(each, "name") for each in walk(function, "variable_declarator"))
    loops = walk(function, "for_in_statement")
    patterns += (field(loop, "left") for loop in loops if field(loop, "kind"))
    names = (each for pattern in filter(None, patterns) for each in walk(pattern, *_BINDINGS))
    return set(map(name_of, names))
