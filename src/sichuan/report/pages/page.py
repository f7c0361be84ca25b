"""An HTML report: one file that needs nothing else."""

import base64
import functools
import gzip
import importlib.metadata
import json
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import jinja2

from sichuan.report import words
from sichuan.report.pages import charts
from sichuan.report.pages.terms import TERMS
from sichuan.schemas.text import printable

Card = dict[str, Any]  # a drawn board, as `boards.js` takes it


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
    data = json.dumps(list(galleries.values()))
    # In base 64, no text can end its script element.
    packed = base64.b64encode(gzip.compress(data.encode(), compresslevel=3, mtime=0)).decode()
    page = templates().get_template("page.html")
    licence = importlib.metadata.distribution("sichuan").read_text("licenses/LICENSE")
    return page.render(values, sections=sections, galleries=galleries, data=packed, licence=licence)
