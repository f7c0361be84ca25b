"""Looking at tree-sitter's nodes."""

from collections.abc import Iterator
from typing import Any, NamedTuple

from tree_sitter import Node

WRAPPERS = (
    "parenthesized_expression",
    "as_expression",
    "satisfies_expression",
    "non_null_expression",
)
# Steps in a path, beside the names of keys.
ANY_ITEM = "[]"
RESULT = "()"  # of a call
MAX_NAME = 200  # bytes
_MEMBERS = ("member_expression", "subscript_expression")
_BRANCHING = ("binary_expression", "ternary_expression")
_COPYING = ("slice", "filter", "concat", "toReversed", "toSorted", "values", "entries", "flat")
Path = tuple[str, ...]  # `levels[0].map` is ("levels", ANY_ITEM, "map"), and `this` is left out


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


def bound_names(pattern: Node | None) -> list[str]:
    """The names that a parameter or a destructuring pattern binds."""
    inner = list(walk(pattern)) if pattern else []
    defaults = {
        field(node, "right") or field(node, "value")
        for node in inner
        if node.type != "pair_pattern"
    }
    kinds = ("identifier", "shorthand_property_identifier_pattern")
    return [name_of(node) for node in inner if node.type in kinds and node not in defaults]


def method_call(node: Node) -> Call:
    function = field(node, "function")
    arguments = parts(field(node, "arguments"))
    if function.type in _MEMBERS:
        return Call(field(function, "object"), _key_of(function), arguments)
    return Call(None, name_of(function), arguments)


def path_of(node: Node | None) -> Path:
    """The variable that an expression reaches into, and its keys. Empty for any other."""
    keys: list[str] = []
    while node is not None and node.type not in ("identifier", "property_identifier", "this"):
        node, key = _step_back(node)
        keys += key
    if node is None:
        return ()
    if node.type != "this":
        keys.append(name_of(node))
    return tuple(reversed(keys))


def _key_of(member: Node) -> str:
    if member.type == "member_expression":
        return name_of(field(member, "property"))
    index = field(member, "index")
    return name_of(index)[1:-1] if index.type == "string" else ANY_ITEM


def _step_back(node: Node) -> tuple[Node | None, list[str]]:
    """The expression that this one reaches into, and the key by which it does, if any."""
    if node.type in _MEMBERS:
        key = _key_of(node)
        whole = field(node, "object")
        return (original_of(whole) if key == ANY_ITEM else whole), [key]
    if node.type in WRAPPERS:
        return parts(node)[0], []
    if node.type != "call_expression":
        return None, []
    owner, name, _ = method_call(node)
    if owner is None or owner.type == "this":
        return field(node, "function"), [RESULT]
    if name in ("find", "findLast", "at"):
        return original_of(owner), [ANY_ITEM]
    return None, []


def original_of(node: Node) -> Node:
    """The list that an expression is a shallow copy of, and so shares its items with."""
    while node.type == "call_expression":
        owner, name, arguments = method_call(node)
        if name_of(owner) in ("Object", "Array") and name in ("values", "entries", "from"):
            owner = arguments[0] if len(arguments) == 1 else None
        elif name not in _COPYING:
            owner = None
        if owner is None:
            break
        node = owner
    return node


def choices_in(node: Node) -> Iterator[Node]:
    """What an expression may come to: `a` or `b`, for `a || b` and for `hard ? a : b`."""
    waiting = [node]
    while waiting:
        node = waiting.pop()
        if node.type == "ternary_expression":
            waiting += field(node, "consequence"), field(node, "alternative")
        elif name_of(field(node, "operator")) in ("||", "??", "&&"):
            waiting += field(node, "left"), field(node, "right")
        elif node.type in WRAPPERS:
            waiting.append(parts(node)[0])
        else:
            yield node


def runs_on_load(node: Node) -> bool:
    """Whether it stands in no function, but for those that `forEach` or `(...)()` runs at once."""
    while parent := node.parent:
        if field(node, "body") and ("function" in node.type or "method" in node.type):
            call = parent.parent
            if call is None or call.type != "call_expression":
                return False
            if parent.type == "arguments" and method_call(call).name != "forEach":
                return False
        node = parent
    return True


def block_of(node: Node) -> Node:
    """The block, or the branch without braces, that a statement stands in."""
    statement = node
    while statement.parent and not statement.type.endswith(("statement", "declaration")):
        statement = statement.parent
        if "function" in statement.type or statement.type in _BRANCHING:
            return statement
    while statement.parent and statement.parent.type == "export_statement":
        statement = statement.parent
    return statement.parent or statement
