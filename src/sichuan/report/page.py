"""An HTML report: one file that needs nothing else."""

import base64
import functools
import gzip
import importlib.metadata
import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

import jinja2

from sichuan.report import charts, words
from sichuan.report.pictures import drawn_routes, glyphs, hues, kept_holes
from sichuan.report.terms import TERMS
from sichuan.schemas.board import Board, Cell
from sichuan.schemas.explanation import Explanation
from sichuan.schemas.rules import Rules, without_budget
from sichuan.schemas.text import printable

_TITLE_LENGTH = 200


class Note(NamedTuple):
    """What a card says is wrong with its board, and what helps."""

    code: str
    message: str
    help: str = ""


class Headline(NamedTuple):
    """A figure at the top of the page."""

    figure: str
    meaning: str
    explanation: str = ""


class Share(NamedTuple):
    """A row of a panel, with a bar."""

    name: str
    figure: str
    share: float  # of the bar that is filled


@dataclass(frozen=True)
class Card:
    """A drawn board."""

    title: str
    facts: Sequence[str]  # lines
    shown: Explanation
    marks: Sequence[Cell] = ()
    notes: Sequence[Note] = ()
    place: str = ""
    tags: Sequence[str] = ()  # that it can be filtered by
    figures: Mapping[str, float] = field(default_factory=dict)  # that it can be sorted by
    rules: Rules | None = None  # if it can be played
    deal: Board | None = None  # on which a layout is played


@functools.cache
def templates() -> jinja2.Environment:
    loader = jinja2.FileSystemLoader(Path(__file__).parent)
    environment = jinja2.Environment(loader=loader, autoescape=True, trim_blocks=True)
    environment.globals.update(words=words, printable=printable, terms=TERMS)
    return environment


def render(
    sections: Mapping[str, list[charts.Chart]],
    galleries: Mapping[str, Sequence[Card]],
    **values: object,
) -> str:
    galleries = {title: cards for title, cards in galleries.items() if cards}
    data = json.dumps([list(map(_card_data, cards)) for cards in galleries.values()])
    # In base 64, no text can end its script element.
    packed = base64.b64encode(gzip.compress(data.encode(), compresslevel=3, mtime=0)).decode()
    page = templates().get_template("page.html")
    licence = importlib.metadata.distribution("sichuan").read_text("licenses/LICENSE")
    return page.render(values, sections=sections, galleries=galleries, data=packed, licence=licence)


def _card_data(card: Card) -> dict[str, Any]:
    """A card as `boards.js` takes it."""
    shown = card.shown
    reason = shown.reason
    routes = drawn_routes(reason) if reason else []
    return {
        "title": printable(card.title)[:_TITLE_LENGTH],
        "facts": "\n".join(map(printable, card.facts)),
        "place": printable(card.place),
        "tags": card.tags,
        "figures": card.figures,
        "game": _game_data(card, card.rules) if card.rules else None,
        "holes": kept_holes(shown),
        "board": shown.board,
        "hues": hues(shown.board, shown.groups),
        "ice": shown.ice,
        "arrows": list(map(glyphs, shown.arrows)),
        "steps": [[step.tile, step.route, step.falls, step.thaws] for step in shown.steps],
        "marks": [*card.marks, *(reason.cells if reason else ())],
        "repair": shown.repair.cells if shown.repair else (),
        "blocked": [[blocked.route, blocked.cell] for blocked in routes],
        "notes": [list(map(printable, note)) for note in card.notes],
    }


def _game_data(card: Card, rules: Rules) -> dict[str, Any]:
    """What `game.js` and `rules.js` need besides."""
    shown = card.shown
    plain = {name: getattr(rules, name) for name in ("bends", "outside", "closing", "holes")}
    game = {
        "rules": plain | {"cycle": shown.arrows, "groups": shown.groups},
        "about": printable(f"Rules: {without_budget(rules)}"),
    }
    if not card.deal:
        return game
    dealt = Explanation._of(card.deal, shown.result, rules)
    return {
        "rules": plain | {"cycle": dealt.arrows, "groups": dealt.groups},
        "about": f"One deal of this layout. {game['about']}",
        "deal": dealt.board,
        "hues": hues(dealt.board, dealt.groups),
    }
