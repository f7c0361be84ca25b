"""Refusing flags that do not fit the fields that the input has."""

from collections.abc import Sequence

from sichuan.readers.fields import rules_in
from sichuan.readers.roles import find_name
from sichuan.readers.sources import Source
from sichuan.schemas.errors import InputError, UsageError
from sichuan.schemas.options import RULE_ROLES, parse_value
from sichuan.schemas.rules import Rules


def require_named_fields(sources: Sequence[Source]) -> None:
    """A field that is named but nowhere to be found is a typo, which would drop ice or rules."""
    sources = [source for source in sources if source.rows and not source.file.sweep]
    fields = list(dict.fromkeys(name for source in sources for name in source.field_names))
    listed = ", ".join(map(repr, fields))
    played = {role for source in sources for role in source.roles.play}
    for options in {source.file.options for source in sources}:
        for role, name in options.names().items():
            if name and role not in ("board", "id") and not find_name(fields, [name]):
                problem = f"--field {role}={name}: no input has that field"
                raise UsageError(f"{problem}; the fields are {listed}")
        for role, value, _ in map(parse_value, options.value):
            if role not in played and role not in options.names():
                problem = f"--value {role}:{value}=...: no field gives {role}"
                raise UsageError(f"{problem}; name one of {listed} with --field {role}=NAME")


def require_fields_to_agree(source: Source) -> None:
    """A flag and a field that nobody named may each be what is meant."""
    for role, column in source.roles.play.items():
        if role == "ice" or role in source.file.options.names():
            continue
        if difference := _first_difference(source, role, column):
            rule, value, flag = difference
            raise InputError(
                f"{source.file.shown}: its field `{role}` makes {rule} {value}, but --{rule} is "
                f"{flag}; say which counts with --field {role}={role} for the field, or "
                f"--field {role}= for the flag"
            )


def _first_difference(source: Source, role: str, column: str) -> tuple[str, str, str] | None:
    """A rule that both set, with the field's value and the flag's."""
    profile = source.file.profile
    # As `rules` are printed, they name a shift only if there is one.
    covered = set(RULE_ROLES) - set(source.roles.play) if role == "rules" else {role}
    flagged = [rule for rule in profile.flagged_rules if rule in covered]
    for values in source.values(column) if flagged else ():
        for rules in rules_in(role, values, Rules(), profile.read):
            for rule in flagged:
                value, flag = getattr(rules, rule), getattr(profile.solve.rules, rule)
                if value != flag:
                    return rule, str(value).lower(), str(flag).lower()
    return None
