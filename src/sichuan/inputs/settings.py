"""The rules and the legend that some files were read under, for the `rules` lines."""

from collections import Counter
from collections.abc import Sequence

from sichuan.inputs.sources import Source
from sichuan.schemas.board import EMPTY, ROCK, SLOT, WALL
from sichuan.schemas.options import OBSTACLE_ROLES, PLAY_ROLES, Profile
from sichuan.schemas.reading import Setting
from sichuan.schemas.rules import without_budget

_MEANINGS = {EMPTY: "empty", WALL: "a wall", SLOT: "a slot", ROCK: "a rock"}


def settings_of(sources: Sequence[Source]) -> list[Setting]:
    """Each setting once, with the number of files that were read under it."""
    numbered = {source.profile for source in sources if source.has_numbers}
    counts = Counter((source.profile, bool(source.file.sweep)) for source in sources)
    merged: dict[str, Setting] = {}
    for (profile, is_dealt), files in counts.items():
        setting = Setting(0, "as the deals file says", {}, {})
        if not is_dealt:
            setting = _setting(profile, profile in numbered)
        key = repr((setting.rules, setting.fields, setting.codes))
        so_far = merged.get(key, setting)
        merged[key] = so_far._replace(files=so_far.files + files)
    return list(merged.values())


def _setting(profile: Profile, has_numbers: bool) -> Setting:
    """That of a profile, with no files counted yet."""
    options = profile.read
    told = (*OBSTACLE_ROLES, *PLAY_ROLES)
    fields = {role: name for role, name in options.names().items() if name and role in told}
    codes = {"0": "empty"} if has_numbers else {}
    codes |= {code: _MEANINGS[held] for held, codes in options.codes().items() for code in codes}
    codes |= dict.fromkeys(options.tile_code, "a tile")
    return Setting(0, str(without_budget(profile.solve.rules)), fields, codes)
