"""Looking at tree-sitter's nodes."""

from collections.abc import Iterator
from typing import Any

from tree_sitter import Node

WRAPPERS = (
    "parenthesized_expression",
    "as_expression",
    "satisfies_expression",
    "non_null_expression",
)
ANY_ITEM = "[]"
Path = tuple[str, ...]  # `levels[0].map` is ("levels", ANY_ITEM, "map"), and `this` is left out


def line_of(node: Node) -> int:
    return node.start_point.row + 1


def text_of(node: Node | None, most: int = 1 << 20) -> str:
    if node is None or node.end_byte - node.start_byte > most:
        return ""
    return (node.text or b"").decode()


def name_of(node: Node | None) -> str:
    """The text of what may be a name."""
    return text_of(node, 200).removeprefix("this.")


def field(node: Node, name: str) -> Any:
    return node.child_by_field_name(name)


def parts(node: Node | None) -> list[Node]:
    return [child for child in (node.named_children if node else ()) if child.type != "comment"]


def walk(root: Node) -> Iterator[Node]:
    """Every node in the order of the text, however deep."""
    waiting = [root]
    while waiting:
        yield (node := waiting.pop())
        waiting += reversed(node.named_children)


def method_call(node: Node) -> tuple[Node | None, str, list[Node]]:
    """What a call is made on, the name that is called, and the arguments."""
    function, arguments = field(node, "function"), parts(field(node, "arguments"))
    if function.type == "member_expression":
        return field(function, "object"), name_of(field(function, "property")), arguments
    return None, name_of(function), arguments


def path_of(node: Node | None) -> Path:
    """The variable that an expression reaches into, and its keys. Empty for any other."""
    keys: list[str] = []
    while node is not None and node.type not in ("identifier", "property_identifier", "this"):
        node, key = _step_back(node)
        keys += key
    if node is None:
        return ()
    return tuple(reversed(keys if node.type == "this" else [*keys, name_of(node)]))


def _step_back(node: Node) -> tuple[Node | None, list[str]]:
    if node.type == "member_expression":
        return field(node, "object"), [name_of(field(node, "property"))]
    if node.type == "subscript_expression":
        index = field(node, "index")
        return field(node, "object"), [name_of(index)[1:-1] if index.type == "string" else ANY_ITEM]
    if node.type in WRAPPERS:
        return parts(node)[0], []
    if node.type == "call_expression" and method_call(node)[1] in ("find", "at"):
        return method_call(node)[0], [ANY_ITEM]
    return None, []


def block_of(node: Node) -> Node:
    """The block, or the branch without braces, that a statement stands in."""
    statement = node
    while statement.parent and not statement.type.endswith(("statement", "declaration")):
        statement = statement.parent
        if "function" in statement.type or statement.type in (
            "binary_expression",
            "ternary_expression",
        ):
            return statement
    while statement.parent and statement.parent.type == "export_statement":
        statement = statement.parent
    return statement.parent or statement
