"""Finding where running a script would make its levels other than they are written."""

from collections.abc import Iterator, Set

from tree_sitter import Node

from sichuan.inputs.boards.roles import USUAL_NAMES
from sichuan.inputs.formats.records import unreadable
from sichuan.inputs.formats.scripts.aliases import Alias, Aliases
from sichuan.inputs.formats.scripts.syntax import (
    ANY_ITEM,
    RESULT,
    Path,
    block_of,
    bound_names,
    field,
    method_call,
    name_of,
    path_of,
    runs_on_load,
    start_line,
    walk,
)
from sichuan.inputs.formats.scripts.variables import Script, Variable
from sichuan.schemas.diagnostics import Refusal

_IN_PLACE = {"push", "pop", "shift", "unshift", "splice", "reverse", "sort", "fill", "copyWithin"}
# Where each kind of node has the expression that it changes.
_CHANGES = {
    "assignment_expression": "left",
    "augmented_assignment_expression": "left",
    "update_expression": "argument",
}
# Where each kind of node has the names that it declares.
_DECLARATIONS = {
    "variable_declarator": "name",
    "enum_declaration": "name",
    "function_declaration": "name",
    "class_declaration": "name",
    "import_specifier": "name",
    "for_in_statement": "left",
    "catch_clause": "parameter",
    "arrow_function": "parameter",
}
_LITERALS = ("array", "number", "string", "pair")
_MOST_QUOTED = 60  # characters
_DISCARDING = ("expression_statement", "arrow_function")
_HARMLESS_OWNERS = ("console", "JSON", "Math", "Array")
_PLAIN_KEYS = {"length", *USUAL_NAMES["id"]}  # whose values cannot be changed in place


def needs_running(line: int, problem: str) -> Refusal:
    advice = "write the levels out as they end up, or read the file with an --adapter"
    return unreadable(line, f"{problem}, so only running the script would tell its levels", advice)


def require_constant(root: Node, script: Script, chosen: list[Variable], keys: Set[str]) -> None:
    """Refuse a script that changes these variables, or what they use, under any of these keys."""
    watched = {used for variable in chosen for used in variable.with_all_that_it_uses()}
    nodes = [node for node in walk(root) if node.type not in _LITERALS]
    _refuse_second_bindings(nodes, {used.name for variable in watched for used in variable.uses})
    aliases = Aliases(root, nodes, {Alias(_path_of(variable), root) for variable in watched})
    for node in _not_carried_out(nodes, script, aliases):
        if target := _changed_by(node, aliases, keys):
            changed = name_of(target)[:_MOST_QUOTED] or "a level"
            raise needs_running(start_line(node), f"this may change {changed}")


def _not_carried_out(nodes: list[Node], script: Script, aliases: Aliases) -> Iterator[Node]:
    """All nodes but the pushes and first assignments that the variables' values already show."""
    first_given = {variable.name: variable.node for variable in reversed(script.variables)}
    for node in nodes:
        if node not in script.additions:
            yield node
        elif target := field(node, "left"):
            is_direct = all(alias in aliases.variables for alias, _ in aliases.reaching(target))
            if not (is_direct and first_given[name_of(target)] == node):
                yield node


def _path_of(variable: Variable) -> Path:
    target = field(variable.node, "left")
    return path_of(target) if target else tuple(variable.name.split("."))


def _refuse_second_bindings(nodes: list[Node], names: set[str]) -> None:
    bound: set[str] = set()
    for node in nodes:
        for name in names.intersection(bound_names(_declared_by(node))):
            if name in bound:
                raise needs_running(start_line(node), f"the name {name} is bound twice")
            bound.add(name)


def _declared_by(node: Node) -> Node | None:
    if node.type == "formal_parameters":
        return node
    if node.type == "for_in_statement" and not field(node, "kind"):
        return None
    return field(node, _DECLARATIONS[node.type]) if node.type in _DECLARATIONS else None


def _changed_by(node: Node, aliases: Aliases, keys: Set[str]) -> Node | None:
    """The expression whose value a node may change, if that is part of a level."""
    if node.type == "call_expression":
        return _changed_by_method(node, aliases) or _handed_over(node, aliases, keys)
    is_deletion = node.type == "unary_expression" and name_of(field(node, "operator")) == "delete"
    if not (node.type in _CHANGES or is_deletion):
        return None
    whole = field(node, _CHANGES.get(node.type, "argument"))
    targets = walk(whole) if whole.type.endswith("pattern") else [whole]
    for target in targets:
        for alias, path in aliases.reaching(target):
            is_rebound = not path and alias in aliases.variables
            if is_rebound or _ends_in(path, keys):
                return target
    return None


def _ends_in(path: Path, keys: Set[str]) -> bool:
    return bool(path) and (path[-1] == ANY_ITEM or path[-1] in keys)


def _changed_by_method(call: Node, aliases: Aliases) -> Node | None:
    owner, name, arguments = method_call(call)
    if (name_of(owner), name) == ("Object", "assign") and arguments:
        return arguments[0] if any(aliases.reaching(arguments[0])) else None
    if not any(aliases.reaching(owner)):
        return None
    if name in ("map", "flatMap") and block_of(call).type == "program":
        # A list of ids is harmless. Anything else that is made from each level may be the real one.
        picked = path_of(field(arguments[0], "body")) if arguments else ()
        return None if picked and RESULT not in picked else owner
    return owner if name in _IN_PLACE else None


def _handed_over(call: Node, aliases: Aliases, keys: Set[str]) -> Node | None:
    """The level or board that is passed to an unknown function, which may then change it.

    A whole pack is not counted, since that is how a game is started.
    """
    owner, name, arguments = method_call(call)
    is_known = name in aliases.functions or name_of(owner) in _HARMLESS_OWNERS
    if is_known or any(aliases.reaching(owner)):
        return None
    for argument in arguments:
        if any(_ends_in(path, keys - _PLAIN_KEYS) for _, path in aliases.reaching(argument)):
            is_for_its_effect = call.parent and call.parent.type in _DISCARDING
            return argument if is_for_its_effect and runs_on_load(call) else None
    return None
