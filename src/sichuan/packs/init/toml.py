"""Drafts as the text of a `sichuan.toml`."""

import json
import re
import textwrap
from collections.abc import Iterator, Mapping
from typing import Any

from sichuan.config import CHOICE
from sichuan.packs.init.draft import Choice, Draft, Key, parts_of
from sichuan.schemas.text import printable

_WIDTH = 100
_HOW_TO_CHOOSE = (
    "Each CHOICE below is something that the files do not tell. To answer it, remove the # "
    "before the lines of one option. If none fits, write your own line in their place."
)


def as_toml(top: Draft, overrides: Mapping[str, Draft]) -> str:
    """`overrides` go by their patterns."""
    lines = _comment("Written by `sichuan init`. `sichuan validate` uses these settings.")
    if any(draft.choices for draft in (top, *overrides.values())):
        lines += _comment(_HOW_TO_CHOOSE)
    lines += ["", *_lines_of(top)]
    for pattern, draft in overrides.items():
        lines += ["", "[[override]]", line("path", pattern, "the files that this part is for")]
        lines += _lines_of(draft)
    return "\n".join(lines) + "\n"


def _lines_of(draft: Draft) -> Iterator[str]:
    yield from (line(key, each.values[key], each.meaning) for key, each in draft.settings.items())
    for remark in draft.remarks:
        yield from _comment(remark)
    for choice in sorted(draft.choices, key=lambda each: bool(each.condition)):
        yield ""
        yield from _choice_lines(choice)


def _choice_lines(choice: Choice) -> Iterator[str]:
    start = f"Only {choice.condition}:" if choice.condition else CHOICE
    yield from _comment(f"{start} {choice.question}")
    yield from (f"#     {printable(note)}" for note in choice.notes)
    for number, (values, meaning, _) in enumerate(choice.options, 1):
        yield from (
            f"# {line(key, value, f'{number}: {meaning}')}" for key, value in values.items()
        )


def line(key: Key, value: Any, why: str) -> str:
    return f"{assignment(key, value)}  # {printable(why)}"


def assignment(key: Key, value: Any) -> str:
    return f"{'.'.join(map(_key_part, parts_of(key)))} = {_value(value)}"


def _key_part(part: str) -> str:
    return part if re.fullmatch(r"[A-Za-z0-9_-]+", part) else _value(part)


def _value(value: Any) -> str:
    """JSON's numbers, strings and lists are TOML's too, but for one character."""
    return json.dumps(value, ensure_ascii=False).replace("\x7f", "\\u007f")


def _comment(text: str) -> list[str]:
    return textwrap.wrap(printable(text), _WIDTH, initial_indent="# ", subsequent_indent="#   ")
