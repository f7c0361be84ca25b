"""Tables of parameters with any names, nesting and format. Some answers must always be right."""

import csv
import json
import random
import string
from contextlib import chdir
from pathlib import Path

import pytest
import yaml

from sichuan.config import Config

from support import run, save
from support.interview import SETTINGS, answer, checked, codes, init

NAMES = {
    "height": ["rows", "GridHeight", "y", "lineCount"],
    "width": ["cols", "GridWidth", "x", "across"],
    "kinds": ["kinds", "typeCount", "icons"],
    "counts": ["CountIDs", "amounts"],
    "gravity": ["moveType", "dir"],
    "walls": ["blocked", "Obstacle_Stay"],
}
SURE = {"GridHeight": "height", "GridWidth": "width", "typeCount": "kinds"}
SHIFTS = ["none", "down", "left"]
EXTRAS = [
    lambda chance: chance.randint(1, 5),
    lambda chance: chance.randint(60, 300),
    lambda chance: chance.choice(["forest", "cave"]),
    lambda chance: [100, 200, 400],
    lambda chance: chance.random() < 0.5,
]


def word(chance):
    return "q" + "".join(chance.choices(string.ascii_lowercase, k=5))


def any_level(chance):
    height, width = chance.choice([2, 4]), chance.choice([4, 6])
    walls = chance.choice([[], [(0, 1), (1, 2)]])
    slots = height * width - len(walls)
    values = {"height": height, "width": width, "walls": walls, "gravity": chance.randrange(3)}
    return values | {"kinds": chance.choice([2, 3]), "counts": [slots - 4, 2, 2]}


class Game:
    """One way to store levels, and the lines of settings that read it."""

    def __init__(self, chance):
        self.chance = chance
        self.form = chance.choice(["json", "nested", "yaml", "js", "files", "csv", "jsonl"])
        roles = ["height", "width", chance.choice(["kinds", "counts"])]
        roles += [role for role in ("gravity", "walls") if chance.random() < 0.6]
        self.names = {
            role: chance.choice([*NAMES[role], word(chance), word(chance)]) for role in roles
        }
        is_nested = self.form != "csv" and chance.random() < 0.4
        self.parents = dict.fromkeys(chance.sample(roles, 2), word(chance)) if is_nested else {}
        self.extras = {word(chance): chance.choice(EXTRAS) for _ in range(chance.randint(0, 4))}
        self.lists_pairs = self.form == "csv" or chance.random() < 0.5
        self.levels = [any_level(chance) for _ in range(chance.randint(3, 6))]
        self.levels[0] |= {"walls": [(0, 1), (1, 2)], "height": 2, "width": 4, "counts": [2, 2, 2]}
        if "walls" not in roles:
            for level in self.levels:
                level |= {"walls": [], "counts": [level["height"] * level["width"] - 4, 2, 2]}
        self.records = list(map(self._record, self.levels))

    def _record(self, level):
        record = {name: extra(self.chance) for name, extra in self.extras.items()}
        for role, name in self.names.items():
            value = self._cells(level[role]) if role == "walls" else level[role]
            (record.setdefault(self.parents[role], {}) if role in self.parents else record)[
                name
            ] = value
        return record

    def _cells(self, cells):
        if self.lists_pairs:
            return ";".join(f"{row},{column}" for row, column in cells)
        return [{"row": row, "col": column} for row, column in cells]

    def write(self):
        records = self.records
        if self.form == "csv":
            with open("a.csv", "w", newline="") as file:
                writer = csv.DictWriter(file, dict.fromkeys(n for each in records for n in each))
                writer.writeheader()
                writer.writerows(records)
        elif self.form == "files":
            for number, record in enumerate(records):
                save(f"{number}.json", record)
        else:
            texts = {
                "json": json.dumps(records),
                "jsonl": "\n".join(map(json.dumps, records)),
                "nested": json.dumps({"version": 2, "world": {"rooms": records}}),
                "yaml": yaml.safe_dump({"levels": records}),
                "js": f"export const ROOMS = {json.dumps(records)};",
            }
            save(f"a.{self.form.replace('nested', 'json')}", texts[self.form])

    def right_lines(self):
        lines = ['field.board = ""', "first-index = 0"]
        lines += [
            f'field.{role} = ""'
            for role in ("rocks", "ice", "walls", "gravity")
            if role not in self.names
        ]
        lines += [f'value.gravity.{code} = "{shift}"' for code, shift in enumerate(SHIFTS)]
        for role, name in self.names.items():
            path = f"{self.parents[role]}.{name}" if role in self.parents else name
            if role == "walls" and self.lists_pairs:
                path = f"pairs({path})[*].{{row: [0], col: [1]}}"
            lines.append(f'field.{role} = "{path}"')
        return [line for line in lines if f"# {line}  #" in SETTINGS.read_text()]

    def require_to_be(self, found):
        assert len(found) == len(self.levels)
        for level, truth in zip(found, self.levels, strict=True):
            walls = [cell for cell, held in level.layout.cells() if held == -1]
            assert (level.layout.height, level.layout.width, walls) == (
                truth["height"],
                truth["width"],
                truth["walls"],
            )
            assert level.deals["kinds"] == (truth["kinds"] if "kinds" in self.names else 3)
            assert level.rules.gravity == SHIFTS[truth["gravity"] if "gravity" in self.names else 0]
            assert "unread_field" not in codes(level)


def fewer_deals():
    SETTINGS.write_text(SETTINGS.read_text().replace("deals = 200", "deals = 2"))


@pytest.mark.parametrize("seed", range(3))
def test_some_answers_give_the_right_levels_and_a_new_field_is_a_fault(seed, rounds):
    for number in range(rounds(8)):
        chance = random.Random(f"{seed} {number}")
        Path(str(number)).mkdir()
        with chdir(str(number)):
            game = Game(chance)
            game.write()
            settings, _ = init()
            assert settings.keys() <= {"field", "include"}
            assert all(SURE[name] == role for role, name in settings.get("field", {}).items())
            assert Config({}).open_choices
            answer(pick=chance.choice)
            Config({}).profile()  # any set of answers is valid
            init()
            answer(*game.right_lines())
            fewer_deals()
            game.require_to_be(checked())
            at = chance.randrange(len(game.records))
            game.records[at][word(chance)] = chance.choice([1, "x", [2], True])
            game.write()
            assert ["unread_field" in codes(each) for each in checked()].index(True) == at
    with chdir("0"):
        init()
        run("validate", code=2)
