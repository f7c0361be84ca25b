"""The status of a broker as text."""

from sichuan.report.terminal import table
from sichuan.report.words import counted, rate, time_left
from sichuan.schemas.jobs.status import ClusterStatus, JobStatus, WorkerStatus
from sichuan.schemas.ranges import Ranges

_HEADER = "job", "state", "done", "of", "boards/s", "time left", "chunks waiting", "being solved"


def cluster_text(status: ClusterStatus) -> str:
    jobs = table([_HEADER, *map(_job_row, status.jobs)], left=2) if status.jobs else "no jobs"
    messages = table([[f"{job.name}:", job.message] for job in status.jobs if job.message], left=2)
    workers = table(list(map(_worker_row, status.workers)), left=4)
    live = counted(len(status.workers), "live worker")
    return "\n\n".join(filter(None, [jobs, messages, f"{live}\n{workers}".rstrip()]))


def _job_row(job: JobStatus) -> list[str]:
    boards = ["-" if count is None else f"{count:,}" for count in (job.done, job.boards)]
    row = [job.name, job.state, *boards, rate(job.boards_per_second)]
    if job.state != "running":
        return [*row, "-", "-", "-"]
    return [*row, time_left(job.eta_seconds), f"{job.chunks_waiting:,}", f"{job.chunks_solving:,}"]


def _worker_row(worker: WorkerStatus) -> list[str]:
    if not worker.compatible:
        return ["", worker.name, "(another version)", ""]
    chunks = [f"{rows.job}, rows {Ranges([(rows.first, rows.stop)])}" for rows in worker.solving]
    return ["", worker.name, worker.release or "", "; ".join(chunks) or "idle"]
