"""The fields that give a board its own ice and rules."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from sichuan.inputs.boards.arrow.kept_columns import as_unicode
from sichuan.inputs.boards.masks import read_mask
from sichuan.inputs.boards.values import BadValue, as_word, parse_list
from sichuan.schemas.columns import ROWS, as_text, defect_column, python_values
from sichuan.schemas.errors import UsageError
from sichuan.schemas.jobs.chunks import BoardRules
from sichuan.schemas.options import ReadOptions, parse_value
from sichuan.schemas.results import Defect
from sichuan.schemas.rules import Rules, rule_values, without_budget
from sichuan.schemas.rules.shifts import ARROWS, NO_ARROW


def read_rules(
    columns: dict[str, pa.Array], count: int, flags: Rules, options: ReadOptions
) -> tuple[BoardRules, pa.Array, pa.Array]:
    """Each board's rules, those as text, and the defects of the boards whose values are no rules.

    `columns` go by their roles, in the order in which they outrank the flags and each other.
    """
    by_role = {role: _words_of(role, column, options) for role, column in columns.items()}
    # Rows that have the same words in every column get one number, and are read once.
    combination = np.zeros(count, np.int64)
    for words, indices in by_role.values():
        _, combination = np.unique(combination * len(words) + indices, return_inverse=True)
    _, first_rows = np.unique(combination, return_index=True)
    found = []
    for row in first_rows.tolist():
        of_row = {role: words[indices[row]] for role, (words, indices) in by_role.items()}
        found.append(_rules_or_defect(of_row, flags))
    texts = [None if defect else str(without_budget(rules)) for rules, defect in found]
    return (
        BoardRules([rules for rules, _ in found], combination, options.has_rocks),
        pa.array(texts, pa.string()).take(combination),
        defect_column(defect for _, defect in found).take(combination),
    )


def rules_in(role: str, column: pa.Array, base: Rules, options: ReadOptions) -> Iterator[Rules]:
    """The rules that one column's values make of `base`, for those that make any."""
    words, _ = _words_of(role, column, options)
    for word in filter(None, words):
        rules, defect = _rules_or_defect({role: word}, base)
        if not defect:
            yield rules


def _words_of(role: str, column: pa.Array, options: ReadOptions) -> tuple[list[str], NDArray[Any]]:
    """A column's distinct words, as --value translates them, and each row's index among them."""
    is_plain = pa.types.is_primitive(column.type) or column.type == pa.string()
    if not is_plain or pa.types.is_null(column.type):
        column = pa.array(map(as_text, python_values(as_unicode(column))), pa.string())
    encoded = as_unicode(column).dictionary_encode(null_encoding="encode")
    translations = map(parse_value, options.value)
    meanings = {
        as_word(value).lower(): rule for named, value, rule in translations if named == role
    }
    words = map(as_word, python_values(encoded.dictionary))
    return [meanings.get(word.lower(), word) for word in words], encoded.indices.to_numpy()


def _rules_or_defect(words: dict[str, str], flags: Rules) -> tuple[Rules, Defect | None]:
    """A board whose words are no rules is left with the flags."""
    values = dict(vars(flags))
    try:
        for role, word in words.items():
            if word:
                values |= rule_values(role, _joined(word) if word.startswith("[") else word)
        return Rules(**values), None
    except UsageError as error:
        problem, _, advice = str(error).rpartition("; ")
        return flags, Defect("bad_rules", problem, advice + _hint(words, problem))


def _hint(words: dict[str, str], problem: str) -> str:
    """The flags that would help with the first word that the problem mentions."""
    for role, word in words.items():
        if word and word.lower() in problem.lower():
            ignoring = f"--field {role}= ignores the field"
            if word.isalnum():
                return f" (--value {role}:{word}=RULE translates it, and {ignoring})"
            return f" ({ignoring})"
    return ""


def _joined(pasted: str) -> str:
    """A pasted list as a rule: its items are the rows of a map of arrows, or else shifts."""
    try:
        (items,) = parse_list(pasted)
    except (BadValue, ValueError):
        return pasted
    words = ["".join(map(str, item)) if isinstance(item, list) else str(item) for item in items]
    is_map = set("".join(words)) <= {*ARROWS, NO_ARROW}
    separator = "/" if is_map else ","
    return separator.join(words) or "none"


def read_ice(column: pa.Array) -> tuple[pa.Array, pa.Array]:
    """Each board's ice, and the defects of the boards whose ice cannot be read."""
    grids = []
    defects: list[Defect | None] = []
    for value in python_values(as_unicode(column)):
        try:
            grids.append(read_mask(value, "ice") or [])
            defects.append(None)
        except BadValue as error:
            grids.append([])
            defects.append(error.defect._replace(problem=f"its ice: {error.defect.problem}"))
    return pa.array(grids, ROWS), defect_column(defects)
