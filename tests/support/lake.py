"""Random histories of a lake, with kills at any point, against a fresh job: `make chaos-lake`."""

import argparse
import gzip
import itertools
import json
import multiprocessing
import random
import signal
import tempfile
from collections import Counter
from contextlib import chdir
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

import sichuan
from sichuan.outputs.reader import OutputReader
from sichuan.verify import verify
from sichuan.verify.inputs import input_of

from support import EXAMPLES, THREADS, results, save
from support.forked import run_forked

CHANGES = ("add", "add", "rewrite", "rename", "compact", "remove", "touch")
_ENDINGS = (".parquet", ".parquet", ".csv", ".csv.gz", ".jsonl")
_BOARDS = [*EXAMPLES, "AA", "ABA", "CDDC"]


class Lake:
    """Files of boards under `in`, each of which has an id that no other board has had."""

    def __init__(self, chance):
        self.chance, self.files, self._numbers = chance, {}, itertools.count()

    def _new_records(self):
        count = self.chance.randint(1, 6)
        return [
            {"id": f"b{next(self._numbers)}", "board": self.chance.choice(_BOARDS)}
            for _ in range(count)
        ]

    def _new_path(self, folder=None):
        folder = folder or Path("in", f"day={self.chance.randint(1, 3)}")
        return folder / f"f{next(self._numbers)}{self.chance.choice(_ENDINGS)}"

    def _write(self, path, records):
        self.files[path] = records
        if path.suffix == ".parquet":
            path.parent.mkdir(parents=True, exist_ok=True)
            pq.write_table(pa.Table.from_pylist(records), path, row_group_size=2)
        elif path.suffix == ".jsonl":
            save(path, "\n".join(map(json.dumps, records)))
        else:
            text = "id,board\n" + "".join(f"{each['id']},{each['board']}\n" for each in records)
            save(path, gzip.compress(text.encode()) if path.suffix == ".gz" else text)

    def _take(self, path):
        path.unlink()
        return self.files.pop(path)

    def change(self):
        """Return what was done."""
        what = self.chance.choice(CHANGES) if len(self.files) > 1 else "add"
        path = self.chance.choice(sorted(self.files)) if self.files else None
        if what == "add":
            self._write(self._new_path(), self._new_records())
        elif what == "rewrite":
            self._write(path, self.files[path][1:] + self._new_records())
        elif what == "rename":
            other = path.rename(path.with_name(f"r{next(self._numbers)}{path.name}"))
            self.files[other] = self.files.pop(path)
        elif what == "compact":
            siblings = [each for each in sorted(self.files) if each.parent == path.parent]
            self._write(
                self._new_path(path.parent), [r for each in siblings for r in self._take(each)]
            )
        elif what == "remove":
            self._take(path)
        else:
            path.touch()
        return what


def history(seed, syncs=3):
    """Run one in the current folder. Return its changes and kills, by kind."""
    chance, happened = random.Random(seed), Counter()
    lake, out, used = Lake(chance), chance.choice(["out", "out", "out.parquet"]), {}
    happened.update(lake.change() for _ in range(3))
    for _ in range(syncs):
        while chance.random() < 0.5:
            arguments = ["solve", "in", "-o", out, "--sync", "--keep", "day", *THREADS]
            done = run_forked(arguments, 120, halt=(signal.SIGKILL, chance.randint(1, 45), "out"))
            assert done.returncode in (0, -signal.SIGKILL), done.stderr
            happened["kill"] += done.returncode != 0
            _require_no_row_twice(out)
            happened.update(lake.change() for _ in range(chance.randint(0, 1)))
        sichuan.solve_files("in", out, sync=True, keep="day", engine="threads")
        _require_a_fresh_jobs_rows(out)
        for row in results(out).select(["row", "id"]).to_pylist():
            assert used.setdefault(row["row"], row["id"]) == row["id"]
        happened.update(lake.change() for _ in range(chance.randint(1, 3)))
    return happened


def _require_no_row_twice(out):
    """As any reader of Parquet sees the output."""
    parts = Path(out, "results.parquet").glob("*.parquet")
    ids = [each for part in parts for each in pq.read_table(part)["id"].to_pylist()]
    assert len(ids) == len(set(ids))


def _require_a_fresh_jobs_rows(out):
    fresh = sichuan.solve_files("in", "fresh", keep="day", engine="threads", overwrite=True)
    found, expected = (
        results(each).drop_columns(["row", "solve_ns", "worker"]).sort_by("id")
        for each in (out, "fresh")
    )
    assert found.to_pylist() == expected.to_pylist()
    reader = OutputReader(Path(out))
    assert (reader.summary.boards, reader.summary.solved) == (fresh.boards, fresh.solved)
    checked = verify(input_of(reader, ["in"], {}), reader, None, 0, bool)
    assert checked.passes(allow_unproved=False, strict=True), checked
    assert checked.checked == fresh.boards


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--histories", type=int, default=200)
    parser.add_argument("--seed", type=int, default=0)
    multiprocessing.set_forkserver_preload(
        ["support.libraries", "sichuan.verify", "sichuan.jobs.solve"]
    )
    options, happened = parser.parse_args(), Counter()
    for seed in range(options.seed, options.seed + options.histories):
        with tempfile.TemporaryDirectory() as scratch, chdir(scratch):
            try:
                happened += history(seed)
            except Exception as error:
                error.add_note(f"in the history of seed {seed}")
                raise
    print(*(f"{count:5} {what}" for what, count in sorted(happened.items())), sep="\n")
    print(f"{options.histories} histories, and after each sync the rows were a fresh job's")
