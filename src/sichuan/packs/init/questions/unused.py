"""The one choice about the fields that nothing reads."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import Any

from sichuan.inputs.boards.roles import ABOUT_A_BOARD, plain_name
from sichuan.inputs.boards.unused import unused_fields
from sichuan.inputs.formats.records import Record
from sichuan.inputs.levels import level_of
from sichuan.packs.init.columns import Column, Fields, Records, samples_of
from sichuan.packs.init.draft import Choice, Draft, Option, parts_of
from sichuan.packs.init.names import resembles
from sichuan.schemas.level import PackLevel
from sichuan.schemas.options import MASK_ROLES
from sichuan.schemas.refusals import Refusal

_QUESTION = (
    "Which of these fields are no matter to a verdict, unless you gave them a role above? "
    "Take any other out of the list, and it is a fault until it is read."
)
_MOST_TRIED = 40  # records, under each option


def ask_about_unused_fields(draft: Draft, records: Records, levels: Sequence[PackLevel]) -> None:
    values = defaultdict[str, list[Any]](list)
    as_read = (unused_fields(each.fields, each.roles, each.profile.read) for each in levels)
    for unused in (*as_read, *_under_other_answers(draft, records)):
        for name, value in unused.items():
            if plain_name(name) not in ABOUT_A_BOARD:
                values[name].append(value)
    if not values:
        return
    harmless = [name for name in values if not _may_matter(name)]
    options = [Option({"ignore-field": list(values)}, "all of them")]
    if 0 < len(harmless) < len(values):
        meaning = "all but those that are called like obstacles or shifts"
        options.append(Option({"ignore-field": harmless}, meaning))
    options.append(Option({"ignore-field": []}, "none"))
    notes = [f"{name}: {samples_of(each)}" for name, each in values.items()]
    draft.choose(Choice(_QUESTION, options, notes))


def _may_matter(name: str) -> bool:
    return resembles(Column((name,), ()), *MASK_ROLES, "gravity")


def _under_other_answers(draft: Draft, records: Records) -> Iterator[Fields]:
    """What is unused with no open choice answered, and with each option of a field by itself."""
    lines = [option.values for option in draft.open_options]
    of_fields = [each for each in lines if any(parts_of(key)[0] == "field" for key in each)]
    for also in [{}, *of_fields] if of_fields else []:
        options = draft.profile(also, is_assuming=False).read
        for fields in records.all[:_MOST_TRIED] if also else records.all:
            with suppress(Refusal):
                level = level_of(Record(1, fields), {}, options)
                yield unused_fields(level.fields, level.roles.fields, options)
