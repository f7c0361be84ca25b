"""The other names through which a script can reach its levels."""

from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from tree_sitter import Node

from sichuan.inputs.formats.scripts.syntax import (
    ANY_ITEM,
    RESULT,
    Path,
    block_of,
    bound_names,
    choices_in,
    field,
    method_call,
    name_of,
    original_of,
    parts,
    path_of,
    walk,
)


class Alias(NamedTuple):
    """A name through which some levels can be reached, within a scope."""

    path: Path
    scope: Node

    def keys_in(self, path: Path, node: Node) -> Path | None:
        """The rest of a path that starts with this alias, or None. `node` is where it is used."""
        is_in_scope = self.scope.start_byte <= node.start_byte < self.scope.end_byte
        if is_in_scope and path[: len(self.path)] == self.path:
            return path[len(self.path) :]
        return None


class _Flow(NamedTuple):
    """The value at a path, which stands at a node, gets another name."""

    path: Path
    node: Node
    target: Alias


class Aliases:
    """Every name that the levels flow to: by assignment, a loop, an argument or a `return`."""

    def __init__(self, root: Node, nodes: list[Node], variables: set[Alias]) -> None:
        self.variables = variables
        self.functions = dict(_named_functions(nodes))
        self._root = root
        self._by_name = defaultdict[str, set[Alias]](set)
        flows = defaultdict[str, list[_Flow]](list)
        for node in nodes:
            for flow in self._flows_in(node):
                flows[flow.path[0]].append(flow)
        self._follow(flows)

    def _follow(self, flows: defaultdict[str, list[_Flow]]) -> None:
        """Find every alias. Flows and aliases are filed under the first name in their path."""
        waiting = [alias for alias in self.variables if alias.path]
        while waiting:
            alias = waiting.pop()
            if alias in self._by_name[alias.path[0]]:
                continue
            self._by_name[alias.path[0]].add(alias)
            for path, node, target in flows[alias.path[0]]:
                if alias.keys_in(path, node) is not None:
                    waiting.append(target)

    def reaching(self, node: Node | None) -> Iterator[tuple[Alias, Path]]:
        """The aliases that an expression reaches into, each with the keys by which it does."""
        path = path_of(node)
        if not (node and path):
            return
        for alias in self._by_name.get(path[0], ()):
            keys = alias.keys_in(path, node)
            if keys is not None:
                yield alias, keys

    def _flows_in(self, node: Node) -> Iterator[_Flow]:
        if node.type == "variable_declarator" and (value := field(node, "value")):
            yield from _bound(value, field(node, "name"), block_of(node))
        elif node.type == "for_in_statement":
            yield from _each_item(field(node, "right"), field(node, "left"), node)
        elif node.type == "assignment_expression" and (path := path_of(field(node, "left"))):
            yield from _flows(field(node, "right"), Alias(path, self._root))
        elif node.type == "call_expression":
            yield from self._flows_in_call(node)
        for name, function in _named_functions([node]):
            for result in _results_of(function):
                yield from _flows(result, Alias((name, RESULT), self._root))

    def _flows_in_call(self, call: Node) -> Iterator[_Flow]:
        owner, name, arguments = method_call(call)
        function = self.functions.get(name) or next(choices_in(field(call, "function")))
        for argument, parameter in zip(arguments, _parameters(function), strict=False):
            yield from _bound(argument, parameter, function)
        if owner and arguments:  # as in `levels.forEach(level => ...)`
            callback = self.functions.get(name_of(arguments[0]), arguments[0])
            parameters = _parameters(callback)
            item = 1 if name == "reduce" else 0  # `reduce` passes its total first
            if item < len(parameters):
                yield from _each_item(owner, parameters[item], callback)


def _flows(source: Node, target: Alias) -> Iterator[_Flow]:
    """A shallow copy may be changed, but its items are still those of the original."""
    for choice in choices_in(source):
        original = original_of(choice)
        if not (path := path_of(original)):
            continue
        if original == choice:
            yield _Flow(path, choice, target)
        else:
            yield _Flow((*path, ANY_ITEM), choice, Alias((*target.path, ANY_ITEM), target.scope))


def _bound(source: Node, pattern: Node, scope: Node) -> Iterator[_Flow]:
    for name in bound_names(pattern):
        yield from _flows(source, Alias((name,), scope))


def _each_item(source: Node, pattern: Node, scope: Node) -> Iterator[_Flow]:
    if path := path_of(original_of(source)):
        for name in bound_names(pattern):
            yield _Flow((*path, ANY_ITEM), source, Alias((name,), scope))


def _named_functions(nodes: list[Node]) -> Iterator[tuple[str, Node]]:
    for node in nodes:
        function = field(node, "value") if node.type == "variable_declarator" else node
        is_function = function and (field(function, "parameters") or field(function, "parameter"))
        if is_function and field(node, "name") and field(function, "body"):
            yield name_of(field(node, "name")), function


def _parameters(function: Node) -> list[Node]:
    lone = field(function, "parameter")
    return [lone] if lone else parts(field(function, "parameters"))


def _results_of(function: Node) -> list[Node]:
    body = field(function, "body")
    if body.type != "statement_block":
        return [body]
    return [
        value for node in walk(body) if node.type == "return_statement" for value in parts(node)
    ]
