"""The one choice about the fields that nothing reads."""

from collections import defaultdict
from typing import Any

from sichuan.inputs.boards.roles import ABOUT_A_BOARD, plain_name
from sichuan.packs.init.columns import Column, samples_of
from sichuan.packs.init.draft import Draft, Option
from sichuan.packs.init.excerpt import Excerpt
from sichuan.packs.init.names import resembles
from sichuan.schemas.options import MASK_ROLES

_QUESTION = (
    "Which of these fields are no matter to a verdict, unless you gave them a role above? "
    "Take any other out of the list, and it is a fault until it is read."
)
_MAY_MATTER = (*MASK_ROLES, "gravity")
_MOST_TRIED = 40  # records, under each option


def ask_about_unused_fields(draft: Draft, excerpt: Excerpt) -> None:
    """It lists those that are unused under any of the answers that are still open."""
    found = [*excerpt.unused(draft.assumed), *excerpt.unused(draft.sure)]
    for option in draft.open_options:
        if any(key.startswith("field.") for key in option.values):
            found += excerpt.unused(draft.sure | option.values, _MOST_TRIED)
    values = defaultdict[str, list[Any]](list)
    for unused in found:
        for name, value in unused.items():
            if plain_name(name) not in ABOUT_A_BOARD:
                values[name].append(value)
    if not values:
        return
    harmless = [name for name in values if not resembles(Column((name,), ()), *_MAY_MATTER)]
    options = [Option({"ignore-field": list(values)}, "all of them")]
    if 0 < len(harmless) < len(values):
        meaning = "all but those that are called like obstacles or shifts"
        options.append(Option({"ignore-field": harmless}, meaning))
    options.append(Option({"ignore-field": []}, "none"))
    notes = [f"{name}: {samples_of(each)}" for name, each in values.items()]
    draft.choose(_QUESTION, options, notes)
