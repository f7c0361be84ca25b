"""The same records in every format: they give the same rows, and a broken one never vanishes."""

import csv
import json
import random
from pathlib import Path
from xml.sax.saxutils import quoteattr

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import yaml

import sichuan

from support import results, save
from support.packs import validated, workbook

SOLVABLE = ["AA/BB", "AB/AB", "DBA/C*A/CDB", "NRYN/ARYA", "A./.A", "AABB/CCDD"]
ODD = ["AB/BA", "AB/A", "ABC/ABD", "A!/A.", "", "1 1/2 2", "ABBA", "aa/bb", "[[1, 1]]", "../.."]


def table_of(records):
    names = list(dict.fromkeys(name for record in records for name in record))
    return [names, *([record.get(name) for name in names] for record in records)]


def as_csv(name, records):
    with open(name, "w", newline="") as file:
        csv.writer(file).writerows(table_of(records))


def as_columns(records):
    names, *rows = table_of(records)
    return dict(zip(names, map(list, zip(*rows, strict=True)), strict=True))


def as_xml(record):
    return f"<level {' '.join(f'{k}={quoteattr(str(v))}' for k, v in record.items())}/>"


def by_id(records):
    return {each["id"]: {k: v for k, v in each.items() if k != "id"} for each in records}


def as_files(name, records):
    for number, record in enumerate(records):
        save(f"{name}/{number}.json", record)


def as_text(record, title):
    rows = (record.get("board") or "").replace("/", "\n")
    return f"{title}\n{rows}\n\n"


WITH_FIELDS = {
    "a.csv": as_csv,
    "a.xlsx": lambda name, records: workbook(name, table_of(records)),
    "a.parquet": lambda name, records: pq.write_table(pa.table(as_columns(records)), name),
    "list.json": save,
    "pack.json": lambda name, records: save(name, {"version": 2, "levels": records}),
    "nested.json": lambda name, records: save(name, {"world": {"rooms": records}}),
    "keyed.json": lambda name, records: save(name, {"levels": by_id(records)}),
    "a.jsonl": lambda name, records: save(name, "\n".join(map(json.dumps, records))),
    "a.yaml": lambda name, records: save(name, yaml.safe_dump({"stages": records})),
    "a.xml": lambda name, records: save(name, f"<pack>{''.join(map(as_xml, records))}</pack>"),
    "a.js": lambda name, records: save(name, f"export const all = {json.dumps(records)};"),
    "folder": as_files,
}
BARE = {
    "numbered.txt": lambda n, rs: save(
        n, "".join(as_text(r, f"Level {i}") for i, r in enumerate(rs))
    ),
    "named.txt": lambda name, records: save(
        name, "".join(as_text(r, f"{r['id']}:") for r in records)
    ),
    "map.json": lambda name, records: save(name, {r["id"]: r.get("board") for r in records}),
    "bare.json": lambda name, records: save(
        name, [(r.get("board") or "").split("/") for r in records]
    ),
}
BREAKS = {
    "misspelled": lambda record: {"id": record["id"], "bord": record["board"]},
    "emptied": lambda record: record | {"board": ""},
    "unpaired": lambda record: record | {"board": "Z" + record["board"][1:]},
    "words": lambda record: record | {"board": "To be drawn later/Ask the designer"},
}


@pytest.mark.parametrize("name", [*WITH_FIELDS, *BARE])
def test_a_broken_level_never_passes_and_never_vanishes(name, rounds):
    chance = random.Random(name)
    write = (WITH_FIELDS | BARE)[name]
    for number, broken in enumerate([*BREAKS.values()] * rounds(3)):
        boards = chance.sample(SOLVABLE, chance.randint(2, 5))
        records = [{"id": f"room{at}", "board": board} for at, board in enumerate(boards)]
        write(f"{number}{name}", records)
        assert validated(f"{number}{name}", rules="classic").passes
        at = chance.randrange(len(records))
        records[at] = broken(records[at])
        write(f"{number}{name}", records)
        try:
            pack = validated(f"{number}{name}", rules="classic")
        except sichuan.SichuanError as error:
            assert error.exit_code == 2  # noqa: PT017
            continue
        assert (pack.passes, len(pack.levels) >= len(records)) == (False, True), records


def any_record(chance, number):
    record = {"id": f"room{number}", "board": chance.choice(SOLVABLE + ODD)}
    optional = {
        "height": [1, 2, 3, 64],
        "width": [2, 4, 64],
        "ice": ["00/00", "11/11", "01/00", "1"],
        "gravity": ["down", "left", "sideways"],
        "bends": [0, 2],
    }
    return record | {k: chance.choice(v) for k, v in optional.items() if chance.random() < 0.25}


def test_the_same_records_give_the_same_rows_in_every_format(rounds):
    chance = random.Random(30)
    for number in range(rounds(2)):
        records = [any_record(chance, at) for at in range(150)]
        found = {}
        for name, write in WITH_FIELDS.items():
            write(path := f"{number}{name}", records)
            sichuan.solve_files(path, "out", engine="threads", overwrite=True, rules="classic")
            rows = results("out").select(["id", "status", "answer", "error", "message", "rules"])
            found[name] = rows.sort_by("id").to_pylist()
            checked = validated(Path(path), rules="classic").levels
            statuses = {level.id: level.result.status for level in checked}
            assert statuses == {row["id"]: row["status"] for row in found[name]}, name
        for name, rows in found.items():
            assert rows == found["list.json"], name
