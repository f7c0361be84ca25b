"""Refusing flags that do not fit the fields that the input has."""

from collections.abc import Sequence
from itertools import product

from sichuan.inputs.boards.expressions import expression_of
from sichuan.inputs.boards.fields import rules_in
from sichuan.inputs.boards.roles import find_name, quoted
from sichuan.inputs.sources import Source, field_names_of
from sichuan.schemas.errors import InputError, UsageError
from sichuan.schemas.options import RULE_ROLES, ReadOptions, parse_value
from sichuan.schemas.rules import Rules


def require_named_fields(sources: Sequence[Source]) -> None:
    """A field that is named but nowhere to be found is a typo, which would drop ice or rules."""
    sources = [source for source in sources if source.rows and not source.file.sweep]
    fields = field_names_of(sources)
    played = {role for source in sources for role in source.roles.play}
    for options in {source.file.options for source in sources}:
        _check_field_flags(options, fields)
        _check_value_flags(options, fields, played)


def _check_field_flags(options: ReadOptions, fields: list[str]) -> None:
    for role, name in options.names().items():
        if name and role not in ("board", "id") and not find_name(fields, [name]):
            problem = f"--field {role}={name}: no input has that field"
            if expression_of(name):
                problem += ", and as an expression it is null for every level"
            elif not name.isidentifier():
                problem += ", and it is no JMESPath expression"
            raise UsageError(f"{problem}; the fields are {quoted(fields)}")


def _check_value_flags(options: ReadOptions, fields: list[str], played: set[str]) -> None:
    for role, value, _ in map(parse_value, options.value):
        if role not in played and role not in options.names():
            problem = f"--value {role}:{value}=...: no field gives {role}"
            raise UsageError(f"{problem}; name one of {quoted(fields)} with --field {role}=NAME")


def require_fields_to_agree(source: Source) -> None:
    """Refuse a field that contradicts a rule flag, unless --field says which of the two counts."""
    for role, column in source.roles.play.items():
        if role != "ice" and role not in source.file.options.names():
            _require_to_agree(source, role, column)


def _require_to_agree(source: Source, role: str, column: str) -> None:
    profile = source.file.profile
    # A `rules` field speaks for every rule that has no field of its own, even by its silence.
    covered = set(RULE_ROLES) - set(source.roles.play) if role == "rules" else {role}
    flagged = [rule for rule in profile.flagged_rules if rule in covered]
    if not flagged:
        return
    for values in source.values(column):
        for rules, rule in product(rules_in(role, values, Rules(), profile.read), flagged):
            value, flag = getattr(rules, rule), getattr(profile.solve.rules, rule)
            if value != flag:
                raise InputError(
                    f"{source.file.shown}: its field `{role}` makes {rule} {str(value).lower()}, "
                    f"but --{rule} is {str(flag).lower()}; say which counts with "
                    f"--field {role}={role} for the field, or --field {role}= for the flag"
                )
