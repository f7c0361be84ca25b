"""Every key that sichuan keeps in Redis. All of them expire, and none is needed to resume.

    sichuan:workers, sichuan:jobs   sorted sets  who is alive, and which protocol each speaks
    sichuan:P:workers               sorted set   what the workers of protocol P can do
    sichuan:P:history               sorted set   the jobs of the last day
    sichuan:P:tasks                 list         Celery's queue, beside its `_kombu` bindings
    sichuan:job:NAME:ROLE           hash         the lock of the producer or collector, and its note
    sichuan:job:NAME:progress       string       how far the job has come, kept for a day
    sichuan:job:NAME:end            string       why the job is over, kept for a day

A task names its job as `NAME:REVISION`. Under `sichuan:job:NAME:REVISION` are:

    :blob:TOKEN:NUMBER              string       a block of some bytes that are on their way
    :chunk:FIRST-STOP               string       the blob of a chunk that no worker has yet
    :lease:FIRST-STOP               string       the worker that has it
    :results                        list         the blobs of finished parts, for the collector
    :reports                        list         chunks that were handed back, for the producer

The first line and the roles' hashes keep their form in every protocol, so that any two releases
can refuse each other by name.
"""

from urllib.parse import quote

# Raise this when the keys, the wire form or any board's result changes, so that one job never
# mixes two versions.
PROTOCOL = 7

LOCK_SECONDS = 6
LEASE_SECONDS = 10
DATA_SECONDS = 120
HISTORY_SECONDS = 24 * 3600

PREFIX = "sichuan:"
WORKERS = f"{PREFIX}workers"
JOBS = f"{PREFIX}jobs"
WORKER_INFO = f"{PREFIX}{PROTOCOL}:workers"
HISTORY = f"{PREFIX}{PROTOCOL}:history"
QUEUE = f"{PROTOCOL}:tasks"  # Celery puts PREFIX before this, and before its bindings
TASKS = PREFIX + QUEUE
CELERY_KEYS = (
    TASKS,
    *(f"{PREFIX}_kombu.{kind}.{QUEUE}" for kind in ("binding", "binding_permanent")),
)


def job_id(name: str, revision: str) -> str:
    """Its name has nothing left in it that a key or a pattern gives meaning to."""
    return f"{quote(name, safe='', errors='backslashreplace')}:{revision}"


def of_job(name: str, part: str) -> str:
    return f"{PREFIX}job:{job_id(name, part)}"
