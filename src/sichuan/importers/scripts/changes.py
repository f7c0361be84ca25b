"""Finding where running a script would make its levels other than they are written."""

from collections import defaultdict
from collections.abc import Iterator, Set
from typing import NamedTuple

from tree_sitter import Node

from sichuan.importers.records import unreadable
from sichuan.importers.scripts.syntax import (
    ANY_ITEM,
    Path,
    block_of,
    field,
    line_of,
    method_call,
    name_of,
    parts,
    path_of,
    walk,
)
from sichuan.importers.scripts.variables import Script, Variable
from sichuan.schemas.diagnostics import Refusal

_IN_PLACE = {"push", "pop", "shift", "unshift", "splice", "reverse", "sort", "fill", "copyWithin"}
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
_HARMLESS_OWNERS = ("console", "JSON", "Math", "Array")


class _Alias(NamedTuple):
    """A name through which some levels can be reached, within a scope."""

    path: Path
    scope: Node

    def keys_in(self, node: Node | None) -> Path | None:
        """The keys by which an expression reaches into it, if it does."""
        path = path_of(node)
        if not node or path[: len(self.path)] != self.path:
            return None
        is_in_scope = self.scope.start_byte <= node.start_byte < self.scope.end_byte
        return path[len(self.path) :] if is_in_scope else None


def needs_running(line: int, problem: str) -> Refusal:
    advice = "write the levels out as they end up, or read the file with an --adapter"
    return unreadable(line, f"{problem}, so only running the script would tell its levels", advice)


def require_constant(root: Node, script: Script, chosen: list[Variable], keys: Set[str]) -> None:
    """Refuse a script that changes these variables, or what they use, under any of these keys."""
    watched = {used for variable in chosen for used in variable.with_all_that_it_uses()}
    nodes = [node for node in walk(root) if node.type not in ("array", "number", "string", "pair")]
    _refuse_second_bindings(nodes, {used.name for variable in watched for used in variable.uses})
    aliases = _Aliases(nodes, {_Alias(_path_of(variable), root) for variable in watched})
    first_given = {variable.name: variable.node for variable in reversed(script.variables)}

    def was_carried_out(node: Node) -> bool:
        if node not in script.additions or not (target := field(node, "left")):
            return node in script.additions
        is_direct = all(alias in aliases.variables for alias, _ in aliases.reaching(target))
        return is_direct and first_given[name_of(target)] == node

    for node in nodes:
        if not was_carried_out(node) and (target := _changed_by(node, aliases, keys)):
            raise needs_running(
                line_of(node), f"this may change {name_of(target)[:60] or 'a level'}"
            )


def _path_of(variable: Variable) -> Path:
    target = field(variable.node, "left")
    return path_of(target) if target else tuple(variable.name.split("."))


def _names_in(pattern: Node | None) -> list[str]:
    """Those that a parameter or a destructuring pattern binds."""
    kinds = ("identifier", "shorthand_property_identifier_pattern")
    defaults = (
        {field(node, "right") or field(node, "value") for node in walk(pattern)}
        if pattern
        else set()
    )
    return [
        name_of(n)
        for n in (walk(pattern) if pattern else ())
        if n.type in kinds and n not in defaults
    ]


def _refuse_second_bindings(nodes: list[Node], names: set[str]) -> None:
    bound: set[str] = set()
    for node in nodes:
        if node.type == "for_in_statement" and not field(node, "kind"):
            continue
        declared = field(node, _DECLARATIONS[node.type]) if node.type in _DECLARATIONS else None
        for name in names.intersection(
            _names_in(node if node.type == "formal_parameters" else declared)
        ):
            if name in bound:
                raise needs_running(line_of(node), f"the name {name} is bound twice")
            bound.add(name)


class _Aliases:
    """Every name that the levels flow to: by assignment, by a loop, or as an argument."""

    def __init__(self, nodes: list[Node], variables: set[_Alias]) -> None:
        self.variables, self.functions = variables, dict(_named_functions(nodes))
        self._by_name = defaultdict[str, set[_Alias]](set)
        flows = defaultdict[str, list[tuple[Node, _Alias]]](list)
        for source, target in (flow for node in nodes for flow in self._flows_in(node)):
            if path := path_of(source):
                flows[path[0]].append((source, target))
        waiting = [alias for alias in variables if alias.path]
        while waiting:
            if (alias := waiting.pop()) not in self._by_name[alias.path[0]]:
                self._by_name[alias.path[0]].add(alias)
                waiting += (to for at, to in flows[alias.path[0]] if alias.keys_in(at) is not None)

    def reaching(self, node: Node | None) -> Iterator[tuple[_Alias, Path]]:
        for alias in self._by_name.get(next(iter(path_of(node)), ""), ()):
            if (keys := alias.keys_in(node)) is not None:
                yield alias, keys

    def _flows_in(self, node: Node) -> Iterator[tuple[Node, _Alias]]:
        if node.type == "variable_declarator" and field(node, "value"):
            yield from _flows(field(node, "value"), field(node, "name"), block_of(node))
        elif node.type == "for_in_statement":
            yield from _flows(field(node, "right"), field(node, "left"), node)
        elif node.type == "assignment_expression" and (path := path_of(field(node, "left"))):
            yield field(node, "right"), _Alias(path, _root_of(node))
        elif node.type == "call_expression":
            yield from self._flows_in_call(*method_call(node))

    def _flows_in_call(
        self, owner: Node | None, name: str, arguments: list[Node]
    ) -> Iterator[tuple[Node, _Alias]]:
        if function := self.functions.get(name):
            for argument, parameter in zip(arguments, _parameters(function), strict=False):
                yield from _flows(argument, parameter, function)
        if owner and arguments:  # as in `levels.forEach(level => ...)`
            callback = self.functions.get(name_of(arguments[0]), arguments[0])
            for parameter in _parameters(callback)[:1]:
                yield from _flows(owner, parameter, callback)


def _flows(source: Node, pattern: Node, scope: Node) -> Iterator[tuple[Node, _Alias]]:
    return ((source, _Alias((name,), scope)) for name in _names_in(pattern))


def _root_of(node: Node) -> Node:
    while node.parent:
        node = node.parent
    return node


def _named_functions(nodes: list[Node]) -> Iterator[tuple[str, Node]]:
    for node in nodes:
        function = field(node, "value") if node.type == "variable_declarator" else node
        if function and field(node, "name") and _parameters(function):
            yield name_of(field(node, "name")), function


def _parameters(function: Node) -> list[Node]:
    lone = field(function, "parameter")
    return [lone] if lone else parts(field(function, "parameters"))


def _changed_by(node: Node, aliases: _Aliases, keys: Set[str]) -> Node | None:
    """The expression whose value a node may change, if that is part of a level."""
    if node.type == "call_expression":
        return _changed_by_call(node, aliases)
    is_deletion = node.type == "unary_expression" and name_of(field(node, "operator")) == "delete"
    if not (node.type in _CHANGES or is_deletion):
        return None
    whole = field(node, _CHANGES.get(node.type, "argument"))
    for target in walk(whole) if whole.type.endswith("pattern") else [whole]:
        for alias, path in aliases.reaching(target):
            if (path and path[-1] in (ANY_ITEM, *keys)) or (
                not path and alias in aliases.variables
            ):
                return target
    return None


def _changed_by_call(node: Node, aliases: _Aliases) -> Node | None:
    owner, name, arguments = method_call(node)
    is_at_the_top = block_of(node).type == "program"
    if any(aliases.reaching(owner)):
        # A list of ids is harmless. Anything else that is made from each level may be the real one.
        body = field(arguments[0], "body") if arguments else None
        makes_levels = name in ("map", "flatMap") and is_at_the_top and not path_of(body)
        return owner if name in _IN_PLACE or makes_levels else None
    is_for_its_effect = is_at_the_top and node.parent and node.parent.type == "expression_statement"
    if not is_for_its_effect or name in aliases.functions or name_of(owner) in _HARMLESS_OWNERS:
        return None
    # A whole pack is handed to a game, but one level or board is handed over to be worked on.
    is_assignment = (name_of(owner), name) == ("Object", "assign")
    reached = (a for a in arguments for _, keys in aliases.reaching(a) if keys or is_assignment)
    return next(reached, None)
