"""The fields that give a board its own ice and rules."""

import logging
import re
from collections.abc import Sequence
from typing import Any

import numpy as np
import pyarrow as pa

from sichuan.readers.arrow.kept_columns import as_unicode
from sichuan.readers.cells import BadBoard, as_number, parse_list, read_rows
from sichuan.readers.columns import find_name, plain_name
from sichuan.readers.sources import Source
from sichuan.schemas.board import EMPTY_SYMBOLS, UNUSABLE, Ice
from sichuan.schemas.chunks import BoardRules
from sichuan.schemas.columns import ROWS, as_text, python_values
from sichuan.schemas.errors import UsageError
from sichuan.schemas.options import PLAY_ROLES, ReadOptions, parse_value
from sichuan.schemas.results import Defect
from sichuan.schemas.rules import Rules, rule_values

log = logging.getLogger(__name__)

_PLAIN = ReadOptions()
_FROZEN = str.maketrans("123456789" + EMPTY_SYMBOLS, "1" * 9 + "0" * len(EMPTY_SYMBOLS))
_TRUTH = re.compile("(true)|false", re.IGNORECASE)


def read_rules(
    columns: dict[str, pa.Array], count: int, flags: Rules, options: ReadOptions
) -> tuple[BoardRules, pa.Array, pa.Array]:
    """Each board's rules, those as text, and the defects of the boards whose values are no rules.

    `columns` go by their roles, in the order in which they outrank the flags and each other.
    """
    meanings = {(role, _word(own)): rule for role, own, rule in map(parse_value, options.value)}
    combined, words = np.zeros(count, np.int64), {}
    for role, column in columns.items():
        codes, spelled = _distinct(column)
        translated = [meanings.get((role, word), word) for word in spelled]
        words[role] = codes, translated
        combined = np.unique(combined * len(spelled) + codes, return_inverse=True)[1]
    firsts = np.unique(combined, return_index=True)[1]
    each = [[own[code] for code in codes[firsts].tolist()] for codes, own in words.values()]
    settings = zip(*each, strict=True) if each else [()]
    found = [_rules_or_defect(dict(zip(words, own, strict=True)), flags) for own in settings]
    distinct = [own if isinstance(own, Rules) else flags for own in found]
    texts = [_text(own) if isinstance(own, Rules) else None for own in found]
    defects = [None if isinstance(own, Rules) else own.to_json() for own in found]
    rules = BoardRules(distinct, combined, bool(options.rock_code))
    named, refused = (pa.array(own, pa.string()).take(combined) for own in (texts, defects))
    return rules, named, refused


def _distinct(column: pa.Array) -> tuple[np.ndarray[Any, Any], list[str]]:
    if not (pa.types.is_primitive(column.type) or column.type == pa.string()) or not column.type.id:
        column = pa.array(map(as_text, python_values(as_unicode(column))), pa.string())
    encoded = as_unicode(column).dictionary_encode(null_encoding="encode")
    return encoded.indices.to_numpy(), list(map(_word, python_values(encoded.dictionary)))


def _word(value: Any) -> str:
    """One spelling for 4, 4.0 and " 4". A null is empty."""
    if (number := as_number(text := (as_text(value) or "").strip().lower())) is not None:
        return str(number)
    return "" if text in ("nan", "null") else text


def _rules_or_defect(words: dict[str, str], flags: Rules) -> Rules | Defect:
    values = dict(vars(flags))
    try:
        for role, word in words.items():
            if word:
                values |= rule_values(role, _joined(word) if word[0] == "[" else word)
        return Rules(**values)
    except UsageError as error:
        problem, _, advice = str(error).rpartition("; ")
        own = next((f"{r}:{w}" for r, w in words.items() if w.isalnum() and repr(w) in problem), "")
        return Defect(
            "bad_rules", problem, advice + f" (--value {own}=RULE translates it)" * bool(own)
        )


def _joined(pasted: str) -> str:
    """A list is the rows of a map of arrows, or else the shifts of a cycle."""
    try:
        (items,) = parse_list(pasted)
    except (BadBoard, ValueError):
        return pasted
    words = ["".join(map(str, item)) if isinstance(item, list) else str(item) for item in items]
    return ("," if re.search(r"[^\^v<>.]", "".join(words)) else "/").join(words) or "none"


def _text(rules: Rules) -> str:
    """The budget is left out, since a retry changes it."""
    return str(rules).replace(f", budget {rules.budget}", "")


def read_ice(column: pa.Array) -> tuple[pa.Array, pa.Array]:
    """Each board's ice, and the defects of the boards whose ice cannot be read."""
    grids, defects = [], list[str | None]()
    for value in python_values(as_unicode(column)):
        try:
            grids.append(_ice(value) or [])
            defects.append(None)
        except BadBoard as error:
            grids.append([])
            defects.append(
                error.defect._replace(problem=f"its ice: {error.defect.problem}").to_json()
            )
    return pa.array(grids, ROWS), pa.array(defects, pa.string())


def _ice(value: Any) -> Ice:
    text = _TRUTH.sub(lambda truth: "1" if truth[1] else "0", as_text(value) or "")
    if _word(text) in ("", "0", "[]") and text.count("0") < 2:
        return None
    rows = [
        row.translate(_FROZEN)
        if isinstance(row, str)
        else "".join("?" if cell == UNUSABLE else "01"[cell > 0] for cell in row)
        for row in read_rows(text, _PLAIN, height=1) or ["?"]
    ]
    if "".join(rows).strip("01"):
        advice = "write 1 for a frozen tile and 0 for any other cell"
        raise BadBoard(Defect("bad_character", "a cell is no whole number", advice))
    if len(set(map(len, rows))) > 1:
        raise BadBoard(
            Defect("size_mismatch", "the rows differ in length", "give it the board's size")
        )
    return rows


def check_fields(sources: Sequence[Source], is_whole: bool) -> None:
    """Refuse a field that is named but nowhere to be found, and point out one that is not named.

    Unless these are the job's `whole` input, a file that is not among them may have the field.
    """
    missing: dict[tuple[str, str], bool] = {}
    notices: dict[str, str] = {}
    for source in (source for source in sources if source.rows and not source.file.sweep):
        options, present = source.file.options, [*source.types, *source.field_names]
        named = options.names()
        for role, name in named.items():
            if name and role not in ("board", "id"):
                is_here = find_name(present, [name])
                missing[role, name] = missing.get((role, name), True) and not is_here
        for role in (role for role in PLAY_ROLES if role not in named):
            own = find_name(present, [role])
            if own and plain_name(own) not in map(plain_name, named.values()):
                fix = f"--field {role}={own} applies it, and --field {role}= ends this notice"
                notice = f"{source.file.shown}: the field {own!r} is not used; {fix}"
                notices.setdefault(role, notice)
            elif any(text.startswith(f"{role}:") for text in options.value):
                notice = f"--value {role}:... has no effect without --field {role}=NAME"
                notices.setdefault(role, notice)
    for role, name in (wanted for wanted, is_missing in missing.items() if is_missing):
        names = dict.fromkeys(
            n for s in sources for n in (*s.types, *s.field_names) if n.isprintable()
        )
        problem = f"--field {role}={name}: no input has that field"
        if is_whole:
            raise UsageError(f"{problem}; the fields are {', '.join(map(repr, names))}")
        log.warning("%s", problem.replace("input", "new file"))
    for notice in notices.values():
        log.warning("%s", notice)
