"""The fields that give a board its own ice and rules."""

import re
from collections.abc import Iterator
from typing import Any

import numpy as np
import pyarrow as pa

from sichuan.readers.arrow.kept_columns import as_unicode
from sichuan.readers.cells import read_rows
from sichuan.readers.values import BadValue, as_number, parse_list
from sichuan.schemas.board import EMPTY_SYMBOLS, UNUSABLE, Ice
from sichuan.schemas.chunks import BoardRules
from sichuan.schemas.columns import ROWS, as_text, python_values
from sichuan.schemas.errors import UsageError
from sichuan.schemas.options import ReadOptions, parse_value
from sichuan.schemas.results import Defect
from sichuan.schemas.rules import Rules, rule_values, without_budget

_PLAIN = ReadOptions()
_FROZEN = str.maketrans("123456789" + EMPTY_SYMBOLS, "1" * 9 + "0" * len(EMPTY_SYMBOLS))
_TRUTH = re.compile("(true)|false", re.IGNORECASE)


def read_rules(
    columns: dict[str, pa.Array], count: int, flags: Rules, options: ReadOptions
) -> tuple[BoardRules, pa.Array, pa.Array]:
    """Each board's rules, those as text, and the defects of the boards whose values are no rules.

    `columns` go by their roles, in the order in which they outrank the flags and each other.
    """
    combined, words = np.zeros(count, np.int64), {}
    for role, column in columns.items():
        codes, distinct = words[role] = _distinct(role, column, options)
        combined = np.unique(combined * len(distinct) + codes, return_inverse=True)[1]
    found = [
        _rules_or_defect({role: each[codes[row]] for role, (codes, each) in words.items()}, flags)
        for row in np.unique(combined, return_index=True)[1].tolist()
    ]
    texts = [None if defect else str(without_budget(rules)) for rules, defect in found]
    defects = [defect and defect.to_json() for _, defect in found]
    return (
        BoardRules([rules for rules, _ in found], combined, bool(options.rock_code)),
        pa.array(texts, pa.string()).take(combined),
        pa.array(defects, pa.string()).take(combined),
    )


def rules_in(role: str, column: pa.Array, base: Rules, options: ReadOptions) -> Iterator[Rules]:
    """The rules that one column's values make of `base`, for those that make any."""
    for word in filter(None, _distinct(role, column, options)[1]):
        rules, defect = _rules_or_defect({role: word}, base)
        if not defect:
            yield rules


def _distinct(role: str, column: pa.Array, options: ReadOptions) -> tuple[Any, list[str]]:
    """Each row's index into the column's words, and those words as --value translates them."""
    is_plain = pa.types.is_primitive(column.type) or column.type == pa.string()
    if not is_plain or pa.types.is_null(column.type):
        column = pa.array(map(as_text, python_values(as_unicode(column))), pa.string())
    encoded = as_unicode(column).dictionary_encode(null_encoding="encode")
    translations = map(parse_value, options.value)
    meanings = {_word(own).lower(): rule for named, own, rule in translations if named == role}
    words = map(_word, python_values(encoded.dictionary))
    return encoded.indices.to_numpy(), [meanings.get(word.lower(), word) for word in words]


def _word(value: Any) -> str:
    """One spelling for 4, 4.0 and " 4". A null is empty."""
    text = (as_text(value) or "").strip()
    if (number := as_number(text)) is not None:
        return str(number)
    return "" if text.lower() in ("nan", "null") else text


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
    for role, word in words.items():
        if word and word.lower() in problem.lower():
            translation = (
                f"--value {role}:{word}=RULE translates it, and " if word.isalnum() else ""
            )
            advice += f" ({translation}--field {role}= ignores the field)"
            break
    return flags, Defect("bad_rules", problem, advice)


def _joined(pasted: str) -> str:
    """A list is the rows of a map of arrows, or else the shifts of a cycle."""
    try:
        (items,) = parse_list(pasted)
    except (BadValue, ValueError):
        return pasted
    words = ["".join(map(str, item)) if isinstance(item, list) else str(item) for item in items]
    return ("," if re.search(r"[^\^v<>.]", "".join(words)) else "/").join(words) or "none"


def read_ice(column: pa.Array) -> tuple[pa.Array, pa.Array]:
    """Each board's ice, and the defects of the boards whose ice cannot be read."""
    grids, defects = [], list[str | None]()
    for value in python_values(as_unicode(column)):
        try:
            grids.append(_ice(value) or [])
            defects.append(None)
        except BadValue as error:
            grids.append([])
            defects.append(
                error.defect._replace(problem=f"its ice: {error.defect.problem}").to_json()
            )
    return pa.array(grids, ROWS), pa.array(defects, pa.string())


def _ice(value: Any) -> Ice:
    text = _TRUTH.sub(lambda truth: "1" if truth[1] else "0", as_text(value) or "")
    if _word(text) in ("", "0", "[]") and text.count("0") < 2:
        return None
    rows = list(map(_ice_row, read_rows(text, _PLAIN, height=1) or ["?"]))
    if "".join(rows).strip("01"):
        advice = (
            "write 1 for a frozen tile and 0 for any other cell, or ignore it with --field ice="
        )
        raise BadValue("bad_character", "a cell is no whole number", advice)
    if len(set(map(len, rows))) > 1:
        raise BadValue("size_mismatch", "the rows differ in length", "give it the board's size")
    return rows


def _ice_row(row: str | list[int]) -> str:
    if isinstance(row, str):
        return row.translate(_FROZEN)
    return "?" if UNUSABLE in row else "".join("1" if cell > 0 else "0" for cell in row)
