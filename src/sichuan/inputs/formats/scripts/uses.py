"""What a script's code does with its levels. No aliases are followed."""

from tree_sitter import Node

from sichuan.inputs.boards.cells import is_grid
from sichuan.inputs.boards.roles import ASK_INIT
from sichuan.inputs.formats.scripts.syntax import (
    MEMBERS,
    WRAPPERS,
    field,
    functions_round,
    name_of,
    parts,
    start_line,
    walk,
)
from sichuan.inputs.formats.scripts.variables import Script
from sichuan.schemas.refusals import Refusal

_NAMES = ("identifier", "shorthand_property_identifier", "property_identifier")
_ASSIGNING = ("assignment_expression", "augmented_assignment_expression")
_CHANGING = ("push", "unshift", "splice", "pop", "shift", "fill")
_EXPORTS = ("export_statement", "export_specifier", "return_statement", "type_query")
_SETTLE = f"if the levels are all written out, say where with --levels; {ASK_INIT}"


def needs_running(line: int, problem: str) -> Refusal:
    advice = "write the levels out, or use an --adapter"
    return Refusal(line, f"{problem}, and only running the script would tell how", advice)


def check_uses(script: Script, names: set[str], is_settled: bool) -> None:
    """Refuse a change to these variables, or to those in their literals, and doubt other uses."""
    watched = script.with_all_that_they_use(names)
    for node in walk(script.root, *_NAMES):
        if (name := name_of(node)) not in watched:
            continue
        use = script.use_of(node)
        if use is None or use in script.understood or _is_shadowed(node, script):
            continue
        if _is_changed(use):
            raise needs_running(start_line(node), f"this changes {name}")
        is_harmless = name not in names or not script.holds_container(name) or _is_allowed(use)
        if script.is_top_level(node) and not (is_settled or is_harmless):
            raise Refusal(
                start_line(node), f"this code may change {name}", _SETTLE, {"levels": name}
            )


def _is_shadowed(node: Node, script: Script) -> bool:
    """Whether a function round it has a parameter or a variable of that name."""
    functions = (each for each in functions_round(node) if each != script.wrapper)
    return node.type != "property_identifier" and any(
        name_of(node) in script.locals_of(each) for each in functions
    )


def _is_changed(use: Node) -> bool:
    whole = use
    while (
        (outer := whole.parent) and outer.type in (*MEMBERS, *WRAPPERS) and parts(outer)[0] == whole
    ):
        whole = outer
    if not outer:
        return False
    if outer.type == "call_expression" and field(outer, "function") == whole:
        return name_of(field(whole, "property")) in _CHANGING
    if outer.type in (*_ASSIGNING, "variable_declarator"):
        return whole == (field(outer, "left") or field(outer, "name"))
    return outer.type == "update_expression" or name_of(field(outer, "operator")) == "delete"


def _is_allowed(use: Node) -> bool:
    """Top-level code may export a variable, take its length, or pass it whole to a call."""
    outer = use.parent
    while outer and outer.type in WRAPPERS:
        outer = outer.parent
    assert outer
    if outer.type == "member_expression":
        return name_of(field(outer, "property")) == "length"
    if outer.type == "assignment_expression":
        return field(outer, "left").type in MEMBERS
    if outer.type in ("object", "pair"):  # as in `if (...) module.exports = {levels}`
        return _is_allowed(outer)
    return outer.type in (*_EXPORTS, "arguments")


def doubt_arguments(script: Script) -> None:
    for argument in script.literal_arguments():
        if script.structure.holds_levels(script.value_of(argument), also=is_grid):
            problem = "a level or a grid is passed to a call here"
            raise Refusal(start_line(argument), problem, _SETTLE)
