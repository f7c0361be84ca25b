"""What a planned job does to an output, file by file."""

from typing import NamedTuple, Self

from sichuan.schemas.jobs.job import Job, StoredJob
from sichuan.schemas.ranges import Ranges

RowsByFile = dict[str, int]


class Effects(NamedTuple):
    """The files whose rows are to be solved, and those whose rows are to go."""

    solve: RowsByFile
    remove: RowsByFile

    @classmethod
    def of(cls, stored: StoredJob | None, job: Job) -> Self:
        if not stored:
            return cls(_by_file(job, job.live_rows), {})
        kept = Ranges() if job.is_afresh else stored.rows & job.live_rows
        if job.discard_from is not None:
            kept &= [(0, job.discard_from)]
        return cls(_by_file(job, job.live_rows - kept), _by_file(stored.job, stored.rows - kept))

    def by_verb(self) -> dict[str, RowsByFile]:
        """Each file once. One that is replaced counts the rows that it will have."""
        solve, remove = self
        return {
            "solve": {name: rows for name, rows in solve.items() if name not in remove},
            "replace": {name: rows for name, rows in solve.items() if name in remove},
            "remove": {name: rows for name, rows in remove.items() if name not in solve},
        }


def _by_file(job: Job, rows: Ranges) -> RowsByFile:
    counts = {name: (rows & [span]).size for name, span in job.spans.items()}
    return {name: count for name, count in counts.items() if count}
