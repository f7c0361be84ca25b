"""Random histories of a lake, against a fresh job: `make chaos-lake`.

They have kills at any point, links, folders that cannot be read, and copies of the whole project.
"""

import argparse
import gzip
import itertools
import json
import multiprocessing
import os
import random
import shutil
import signal
import tempfile
from collections import Counter
from contextlib import chdir, nullcontext
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import sichuan
from sichuan.outputs.reader import OutputReader
from sichuan.verify import verify
from sichuan.verify.inputs import input_of

from support import EXAMPLES, THREADS, results, save, snapshot
from support.access import locked
from support.forked import run_forked

CHANGES = ("add", "add", "rewrite", "rename", "compact", "remove", "touch")
LINKINGS = ("link a file", "link a folder", "move behind a link", "remove a link")
_NAMINGS = ("in", "in/*", "in/*/*", "in/**/*", "current", "current/*/", "current/../in", "$PWD/in")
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
        what = self.chance.choice(CHANGES + LINKINGS) if len(self.files) > 1 else "add"
        path = self.chance.choice(sorted(self.files)) if self.files else None
        (self._link if what in LINKINGS else self._edit)(what, path)
        for link in self._links():
            if not link.exists():
                link.unlink()
        return what

    def _links(self):
        return sorted(each for each in Path("in").glob("day=*/*") if each.is_symlink())

    def _link(self, what, path):
        other = Path("in", f"day={self.chance.randint(1, 3)}")
        other.mkdir(exist_ok=True)
        if what == "link a file":
            link = other / f"{self.chance.choice('az')}{next(self._numbers)}{path.name}"
            link.symlink_to(os.path.relpath(path, other.resolve()))
        elif what == "link a folder":
            Path("in", f"{self.chance.choice('az')}{next(self._numbers)}").symlink_to(other.name)
        elif what == "move behind a link" and not path.parent.is_symlink():
            path.parent.symlink_to(f"../{path.parent.rename(f'disk{next(self._numbers)}')}")
        elif what == "remove a link":
            links = [*self._links(), *sorted(Path("in").glob("[az]*"))]
            for link in links[:1]:
                link.unlink()

    def _edit(self, what, path):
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


def history(seed, syncs=3):
    """Run one under the current folder. Return what happened, by kind."""
    Path("project0").mkdir()
    with chdir("project0"):
        return _History(random.Random(seed)).run(syncs)


class _History:
    def __init__(self, chance):
        self.chance, self.lake, self.happened = chance, Lake(chance), Counter()
        self.out = chance.choice(["out", "out", "out.parquet"])

    def run(self, syncs):
        Path("current").symlink_to("in")
        used = {}
        self._change(3)
        for night in range(1, syncs + 1):
            while self.chance.random() < 0.5:
                self._sync_and_be_killed()
                self._change(self.chance.randint(0, 1))
            self.chance.choice([self._lock, self._unmount, self._copy_the_input, self._one_day])()
            name = self._naming()
            self._sync(name)
            _require_a_fresh_jobs_rows(name, self.out)
            for row in results(self.out).select(["row", "id"]).to_pylist():
                assert used.setdefault(row["row"], row["id"]) == row["id"]
            self._move_the_project(Path(f"../project{night}").resolve())
            self._change(self.chance.randint(1, 3))
        return self.happened

    def _change(self, count):
        self.happened.update(self.lake.change() for _ in range(count))

    def _naming(self):
        name = self.chance.choice(_NAMINGS)
        self.happened[f"named as {name}"] += 1
        return name.replace("$PWD", os.getcwd())

    def _sync(self, name):
        sichuan.solve_files(name, self.out, sync=True, keep="day", engine="threads")

    def _sync_and_be_killed(self):
        arguments = ["solve", self._naming(), "-o", self.out, "--sync", "--keep", "day", *THREADS]
        done = run_forked(arguments, 120, halt=(signal.SIGKILL, self.chance.randint(1, 45), "out"))
        assert done.returncode in (0, -signal.SIGKILL), done.stderr
        self.happened["kill"] += done.returncode != 0
        _require_no_row_twice(self.out)

    def _move_the_project(self, place):
        what = self.chance.choice(["copy the project", "move the project", None])
        if what == "copy the project":
            shutil.copytree(".", place, symlinks=True)
        elif what:
            Path.cwd().rename(place)
        if what:
            os.chdir(place)
            self.happened[what] += 1

    def _some_day(self):
        return self.chance.choice(sorted(self.lake.files)).parent

    def _stops(self, name, why, trouble):
        before = snapshot(".")
        with trouble, pytest.raises(sichuan.SichuanError, match=why):
            self._sync(name)
        assert snapshot(".") == before
        self.happened[f"stopped: {why}"] += 1

    def _lock(self):
        self._stops(self._naming(), "Permission denied", locked(self._some_day()))

    def _unmount(self):
        link = Path("in/day=9")
        link.symlink_to("../unmounted")
        self._stops(self._naming(), "cannot be opened", nullcontext())
        link.unlink()

    def _copy_the_input(self):
        self._sync("in")
        shutil.copytree("in", "copy")
        self._stops("copy", "in another place", nullcontext())
        shutil.rmtree("copy")

    def _one_day(self):
        """Under it are the rows of a fresh job. It may stop, since other days have changed too."""
        self._sync("in")
        name = Path("current", self._some_day().name)
        self._change(1)
        before = snapshot(".")
        try:
            self._sync(name)
        except sichuan.SichuanError:
            assert snapshot(".") == before
            self.happened["stopped: one day"] += 1
            return
        sichuan.solve_files(name, "fresh", engine="threads", overwrite=True)
        found = Counter(results(self.out)["id"].to_pylist())
        assert {found[each] for each in results("fresh")["id"].to_pylist()} == {1}
        assert max(found.values()) == 1
        self.happened["named one day"] += 1


def _require_no_row_twice(out):
    """As any reader of Parquet sees the output."""
    parts = Path(out, "results.parquet").glob("*.parquet")
    ids = [each for part in parts for each in pq.read_table(part)["id"].to_pylist()]
    assert len(ids) == len(set(ids))


def _require_a_fresh_jobs_rows(name, out):
    fresh = sichuan.solve_files(name, "fresh", keep="day", engine="threads", overwrite=True)
    found, expected = (
        results(each).drop_columns(["row", "solve_ns", "worker"]).sort_by("id")
        for each in (out, "fresh")
    )
    assert found.to_pylist() == expected.to_pylist()
    reader = OutputReader(Path(out))
    assert (reader.summary.boards, reader.summary.solved) == (fresh.boards, fresh.solved)
    checked = verify(input_of(reader, [name], {}), reader, None, 0, bool)
    assert checked.passes(allow_unproved=False, strict=True), checked
    assert checked.checked == fresh.boards


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--histories", type=int, default=200)
    parser.add_argument("--seed", type=int, default=0)
    multiprocessing.set_forkserver_preload(
        ["support.preload", "sichuan.verify", "sichuan.jobs.solve"]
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
    print(
        f"{options.histories} histories, and each sync gave a fresh job's rows or changed nothing"
    )
