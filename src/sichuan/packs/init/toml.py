"""Drafts as the text of a `sichuan.toml`."""

import textwrap
from collections.abc import Iterator, Mapping

from sichuan.config import CHOICE
from sichuan.packs.init.draft import Draft, Lines, assignment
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
        path = _explained({"path": pattern}, "the files that this part is for")
        lines += ["", "[[override]]", *path, *_lines_of(draft)]
    return "\n".join(lines) + "\n"


def _lines_of(draft: Draft) -> Iterator[str]:
    for setting in draft.settings:
        yield from _explained(setting.values, setting.meaning)
    for remark in draft.remarks:
        yield from _comment(remark)
    for choice in sorted(draft.choices, key=lambda each: bool(each.condition)):
        start = f"Only {choice.condition}:" if choice.condition else CHOICE
        yield from ["", *_comment(f"{start} {choice.question}")]
        yield from (f"#     {printable(note)}" for note in choice.notes)
        for number, (values, meaning, _) in enumerate(choice.options, 1):
            yield from (f"# {line}" for line in _explained(values, f"{number}: {meaning}"))


def _explained(values: Lines, why: str) -> list[str]:
    return [f"{assignment(key, value)}  # {printable(why)}" for key, value in values.items()]


def _comment(text: str) -> list[str]:
    return textwrap.wrap(printable(text), _WIDTH, initial_indent="# ", subsequent_indent="#   ")
