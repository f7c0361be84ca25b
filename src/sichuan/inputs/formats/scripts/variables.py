"""The literals that a script gives names to, in the order of its text."""

import re
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from tree_sitter import Node

from sichuan.inputs.formats.documents.nodes import Array, Unevaluated, placed
from sichuan.inputs.formats.scripts import syntax
from sichuan.inputs.formats.scripts.literals import Evaluator
from sichuan.inputs.formats.scripts.syntax import block_of, method_call, name_of, start_line
from sichuan.inputs.formats.signs import is_grid

# Where each kind of node has the name that it assigns to, and the value.
_ASSIGNMENTS = {
    "variable_declarator": ("name", "value"),
    "assignment_expression": ("left", "right"),
    "field_definition": ("property", "value"),
    "public_field_definition": ("name", "value"),
    "export_statement": ("name", "value"),
    "enum_declaration": ("name", "body"),
}
_CODE = re.compile(r"function|method_def|(call|new|ternary)_expr|(if|for|for_in|while|switch)_stat")


def is_written_board(value: Any) -> bool:
    """Whether it is a text of several rows, such as "AB/BA"."""
    return isinstance(value, str) and bool(re.search(r"[/\n]", value)) and is_grid(value)


@dataclass(eq=False)
class Variable:
    """A name that is given a literal."""

    name: str
    value: Any
    node: Node  # the declaration or assignment
    uses: set["Variable"] = field(default_factory=set)
    is_part_of_another: bool = False

    @property
    def line(self) -> int:
        return start_line(self.node)

    def with_all_that_it_uses(self) -> set["Variable"]:
        found = {self}
        waiting = [self]
        while waiting:
            more = waiting.pop().uses - found
            found |= more
            waiting += more
        return found


class Script:
    """A file's variables, and what else it holds."""

    def __init__(self, root: Node, holds_levels: Callable[[Any], bool]) -> None:
        self.variables: list[Variable] = []
        self.nameless: list[Any] = []  # literals that are passed on or returned
        self.additions: set[Node] = set()  # the pushes and assignments that were carried out
        self.keys_used: set[str] = set()  # as `b` is in `a.b`, by the variables' values
        self.has_code = False
        self._holds_levels = holds_levels
        self._by_name: dict[str, Variable] = {}
        self._values: dict[str, Any] = {}
        self._evaluator = Evaluator(self._values)
        waiting = [root]
        while waiting:
            waiting += reversed(self._visit(waiting.pop()))

    def _visit(self, node: Node) -> list[Node]:
        """Take in one node, and return those inside it that are still to be visited."""
        if node.type in ("array", "object"):
            self.nameless.append(self._evaluator.evaluate(node))
        elif node.type == "string" or (node.type == "template_string" and not _has_code(node)):
            self.nameless += filter(is_written_board, [self._evaluator.evaluate(node)])
            return []
        elif not (self._take_assignment(node) or self._take_push(node)):
            if _CODE.search(node.type) and "type" not in node.type:
                self.has_code = True
            return node.named_children
        return self._evaluator.code

    def _take_assignment(self, node: Node) -> bool:
        if node.type not in _ASSIGNMENTS:
            return False
        target, source = (syntax.field(node, name) for name in _ASSIGNMENTS[node.type])
        name = name_of(target) if target else "default"
        if not (source and name) or name.startswith(("[", "{")):  # which would be a pattern
            return False
        value = self._evaluator.evaluate(source)
        if isinstance(value, Unevaluated):
            return False
        if node.type == "assignment_expression" and not self._is_new_place(name, node):
            return False
        variable = self._add(name, value, node)
        variable.is_part_of_another = node.type == "enum_declaration"
        self._note_references(variable)
        return True

    def _is_new_place(self, name: str, node: Node) -> bool:
        """Whether an assignment only adds a value, as `maps[0] = [...]` may.

        It does not if it changes a level, or runs in a branch or a loop.
        """
        prefixes = [name[: found.start()] for found in re.finditer(r"[.\[]", name)]
        if not any(prefix in self._by_name for prefix in prefixes):
            return True
        owner = self._by_name.get(prefixes[-1])
        if not owner or block_of(node) != block_of(owner.node):
            return False
        key = name.removeprefix(owner.name).strip(".[]'\"")
        if isinstance(owner.value, dict):
            return key not in owner.value and not self._holds_levels(owner.value)
        return isinstance(owner.value, list) and key.isdigit() and int(key) >= len(owner.value)

    def _take_push(self, node: Node) -> bool:
        if node.type != "call_expression":
            return False
        owner, method, items = method_call(node)
        name = name_of(owner)
        block = block_of(node)
        if method not in ("push", "unshift") or not name:
            return False
        if name not in self._by_name and block.type == "program" and self._is_new_place(name, node):
            self._add(name, placed(Array(), start_line(node)), node)
        variable = self._by_name.get(name)
        if not (variable and isinstance(variable.value, list) and block == block_of(variable.node)):
            return False
        at = len(variable.value) if method == "push" else 0
        variable.value[at:at] = self._evaluator.evaluate_items(items)
        variable.uses.add(variable)
        self.additions.add(node)
        self._note_references(variable)
        return True

    def _add(self, name: str, value: Any, node: Node) -> Variable:
        variable = Variable(name, value, node)
        self.variables.append(variable)
        self.additions.add(node)
        self._values[name] = value
        self._by_name.setdefault(name, variable)
        return variable

    def _note_references(self, user: Variable) -> None:
        for name, keys in self._evaluator.references:
            used = self._by_name[name]
            user.uses.add(used)
            self.keys_used.update(keys)
            # `const width = pack.width` takes nothing away from `pack`.
            if not keys or not self._holds_levels(used.value):
                used.is_part_of_another = used is not user
            elif _is_within(user.value, used.value):
                user.is_part_of_another = True
        self._by_name[user.name] = user  # only now, since `a = [a]` uses the earlier one


def _has_code(template: Node) -> bool:
    return any(child.type == "template_substitution" for child in template.children)


def _is_within(value: Any, whole: Any) -> bool:
    if not isinstance(whole, dict):
        return False
    return any(part is value or _is_within(value, part) for part in whole.values())
