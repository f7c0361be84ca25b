"""Matching an input with the files that an output already holds, so that no row comes twice."""

import itertools
import logging
import os
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import replace

from sichuan.jobs.flags import next_flags
from sichuan.readers.dataset import Dataset
from sichuan.readers.files.discovery import named_under, root_of
from sichuan.readers.files.input_file import InputFile
from sichuan.readers.sources import Source
from sichuan.schemas.columns import doubts_cells
from sichuan.schemas.errors import OutputError
from sichuan.schemas.job import Mode, StoredJob, other_job
from sichuan.schemas.ranges import Span

log = logging.getLogger(__name__)


class Manifest:
    """The files of a stored job, and those of an input. It opens as few of them as it can."""

    def __init__(
        self,
        stored: StoredJob,
        files: Sequence[InputFile],
        open_source: Callable[[InputFile], Source | None],
        mode: Mode,
    ) -> None:
        self._stored, self._job, self._mode = stored, stored.job, mode
        self._open_source, self._opened = open_source, dict[str, Source | None]()
        self._root = self._find_root(files)
        self._files = {file.name: file for file in map(self._under_root, files)}

    def _under_root(self, file: InputFile) -> InputFile:
        """Its `key=value` folders count from the root too, however deep a folder is named."""
        root, file = self._root.split("://")[-1], named_under(self._root, file)
        return replace(file, root=root) if file.root.startswith(f"{root}/") else file

    def _open(self, file: InputFile) -> Source | None:
        if file.path not in self._opened:
            self._opened[file.path] = self._open_source(file)
        return self._opened[file.path]

    def _digest(self, file: InputFile) -> str | None:
        return source.digest if (source := self._open(file)) else None

    def _find_root(self, files: Sequence[InputFile]) -> str:
        """The stored root, unless the input has moved or the first release stored none."""
        held, root = self._job.files, self._job.root
        if root and any(named_under(root, file).name in held for file in files):
            return root
        if root and self._mode.append and _may_exist(root, files[0]):
            is_link = os.path.realpath(root) == os.path.realpath(root_of(files))
            return root_of(files) if is_link else root
        by_ending: dict[str, list[str]] = {}
        for name in held:
            by_ending.setdefault(os.path.basename(name), []).append(name)
        namesakes = [
            (file, name, file.address.removesuffix(f"/{name}") or "/")
            for file in files
            for name in by_ending.get(os.path.basename(file.path), ())
            if file.address.endswith(f"/{name}")
        ]
        roots = Counter(at for file, name, at in namesakes if self._digest(file) == held[name])
        if len(best := roots.most_common(2)) == 2 and best[0][1] == best[1][1]:
            raise self._doubt(f"its files are both under {best[0][0]} and under {best[1][0]}")
        if best:
            return best[0][0]
        # Where each night has had a folder of its own, the old ones may simply have been deleted.
        is_nightly = "=" in os.path.basename(root) or any(name.startswith("../") for name in held)
        if namesakes and not (is_nightly and self._mode.append):
            file, name, _ = namesakes[0]
            fix = f"make the folder {root} again" if root else f"name the folder of {name} too"
            raise OutputError(
                f"{self._stored.output}: {file.shown} may be its {name}, which has changed since; "
                f"if it is another file, {fix}"
            )
        return root or root_of(files)

    def _doubt(self, problem: str) -> OutputError:
        return OutputError(
            f"{self._stored.output}: {problem}, and no row may come twice; "
            "leave the copy out with --exclude, or name the original beside it if both are meant"
        )

    def _is_as_held(self, name: str) -> bool:
        if not (file := self._files.get(name)):
            return False
        is_untouched = not file.sweep and file.has_stamp(self._job.stamps.get(name, ""))
        return is_untouched or self._digest(file) == self._job.files[name]

    def dataset(self, keep: Sequence[str]) -> Dataset:
        """The files that have rows to be solved, in the job as it will be stored."""
        job, output = self._job, self._stored.output
        held, spans, rows = self._held_files()
        undone = rows if len(held) < len(job.files) else None
        unheld = {name: self._open(file) for name, file in self._files.items() if name not in held}
        names = [name for name, source in unheld.items() if source]
        new = list(filter(None, unheld.values()))
        if new and not self._mode.append:
            raise other_job(output, f"it was made without {new[0].file.name} (--append adds files)")
        self._refuse_copies(new, held)
        for name, source in zip(names, new, strict=True):
            held[name], spans[name] = source.digest, (rows, rows + source.rows)
            rows += source.rows
        # Only an append can leave a file shut. Any other command may need every board.
        is_lazy = self._mode.append and not self._mode.retry_unknown
        for name in (name for name in held if name in self._files and name in spans):
            if not is_lazy or self._stored.missing & [spans[name]]:
                self._open(self._files[name])
        opened = {n: s for n, f in self._files.items() if (s := self._opened.get(f.path))}
        for name, source in opened.items():
            source.file = replace(source.file, name=name)
        stamps = {name: job.stamps.get(name, "") for name in held}
        options = next(iter(self._files.values())).profile.solve
        next_job = replace(
            job,
            files=held,
            flags=next_flags(
                self._stored,
                {n: f for n, f in self._files.items() if n in held},
                opened,
                list(held),
                keep,
                self._mode,
            ),
            options=options,
            rows=rows,
            stamps=stamps | {name: source.stamp for name, source in opened.items()},
            root=self._root,
            spans=spans,
            identity=job.fingerprint,
            settled=job.settled if self._stored.missing or not new else job.rows,
            undone=undone,
            budgets=tuple(sorted({*job.budgets, job.options.rules.budget, options.rules.budget})),
        )
        sources = [opened[name] for name in held if name in opened and name in spans]
        dataset = Dataset(sources, keep, job=next_job)
        self._check(dataset, len(new))
        return dataset

    def _held_files(self) -> tuple[dict[str, str], dict[str, Span], int]:
        """Those that stay in the manifest, the rows of each, and the number of all their rows."""
        job, spans = self._job, self._spans()
        strays = [name for name in job.files if not self._is_as_held(name)]
        if (cut := self._unfinished_from(strays, spans)) is not None:
            spans = {name: span for name, span in spans.items() if span[0] < cut}
            kept = itertools.takewhile(lambda n: n in spans or n not in job.spans, job.files)
            held, rows = {name: job.files[name] for name in kept}, cut
        else:
            held, rows = dict(job.files), job.rows
        for name in (name for name in strays if name in held):
            if name in self._files:
                raise other_job(self._stored.output, f"{name} has changed since")
            if not self._mode.goes_on:
                problem = f"it was made from {name}, which is not in this input"
                raise other_job(self._stored.output, problem)
        return held, spans, rows

    def _unfinished_from(self, strays: list[str], spans: dict[str, Span]) -> int | None:
        """The row from which to start again, if a file that was never solved whole, perhaps as it
        was damaged, has changed or left. No finished night is ever taken back."""
        stored, settled = self._stored, self._job.settled
        known = [spans[name] for name in strays if name in self._job.spans and self._mode.append]
        if not (first := min((span for span in known if stored.missing & [span]), default=None)):
            return None
        if not stored.rows & [(first[0], self._job.rows)]:
            return first[0]
        if settled is None or first[0] < settled:
            return None
        if any(span[0] >= settled and not stored.missing & [span] for span in known):
            return None  # that file's rows could not be made again
        log.warning("the last append was cut short and its files have changed, so it starts again")
        return settled

    def _spans(self) -> dict[str, Span]:
        """The first release stored none. They can be counted up to a file that is not there."""
        spans = dict(self._job.spans)
        for names, edge, way in (
            (self._job.files, 0, 1),
            (reversed(self._job.files), self._job.rows, -1),
        ):
            at: int | None = edge
            for name in names:
                if name not in spans and at is not None and self._is_as_held(name):
                    other = at + way * getattr(self._open(self._files[name]), "rows", 0)
                    spans[name] = min(at, other), max(at, other)
                at = spans[name][way > 0] if name in spans else None
        return spans

    def _refuse_copies(self, new: list[Source], held: dict[str, str]) -> None:
        """A file may be a held one that was renamed or linked to, or whose folder was copied."""
        by_digest = {digest: name for name, digest in held.items()}
        by_digest |= {digest: name for name, digest in held.items() if name not in self._files}
        twins = [(s.file, by_digest[s.digest]) for s in new if s.rows and s.digest in by_digest]
        for file, name in twins:
            is_link = os.path.realpath(file.path) == os.path.realpath(f"{self._root}/{name}")
            is_namesake = os.path.basename(name) == os.path.basename(file.path)
            if is_link or (
                name not in self._files
                and (is_namesake or not _may_exist(f"{self._root}/{name}", file))
            ):
                raise self._doubt(f"{file.shown} is the same as {name}, which it already holds")
        for file, name in twins[:1]:
            log.warning("%s has the same content as %s, but counts as a new file", file.shown, name)

    def _check(self, dataset: Dataset, new: int) -> None:
        job, output = dataset.job, self._stored.output
        if lost := (self._stored.missing & [(0, job.rows)]) - dataset.rows:
            gone = (name for name in job.files if name not in self._files)
            name = next((n for n in gone if n not in job.spans or lost & [job.spans[n]]), "a file")
            raise OutputError(f"{output} lacks rows of {name}, which has left; put it back")
        for source in dataset.sources[len(dataset.sources) - new :]:
            if problem := _misfit(dataset, source):
                raise OutputError(f"{source.file.shown}: {problem}")
        if new:
            log.info("appending %s", "1 new file" if new == 1 else f"{new:,} new files")


def _misfit(dataset: Dataset, source: Source) -> str | None:
    """What keeps a new file's values out of the output's columns, if anything does."""
    advice = "change that, or name another output"
    for kept in (kept for kept in dataset.left_out if source in kept.columns):
        if kept.is_swept:
            return f"it sweeps {kept.name}, for which the output has no column; {advice}"
        has_ids = source.has_named and source.file.options.id_column != ""
        if has_ids if kept.name == "id" else doubts_cells(dataset.schema):
            problem = f"the output was started without a column for its {kept.name}"
            return f"{problem}; leave that out with --field {kept.name}=, or name another output"
    for name, kept in dataset.kept.items():
        if kind := kept.misfit(source, wanted := dataset.schema.field(name).type):
            return f"its column {name!r} holds {kind}, and the output's {wanted}; {advice}"
    return None


def _may_exist(address: str, beside: InputFile) -> bool:
    """A store is asked only if it is that of the input."""
    scheme, is_url, path = address.partition("://")
    if not is_url:
        return os.path.exists(os.path.normpath(address))
    if not beside.address.startswith(f"{scheme}://{path.partition('/')[0]}/"):
        return True
    with beside.reading_errors():
        return beside.filesystem.get_file_info(os.path.normpath(path)).type.name != "NotFound"
