"""Every key that sichuan keeps in Redis. All of them expire, and none is needed to resume.

    sichuan:workers                 sorted set   live workers, by when they lapse
    sichuan:jobs                    sorted set   live jobs, likewise
    sichuan:P:tickets               list         Celery's queue
    sichuan:P:turns                 sorted set   streams with chunks, by when they were last served
    sichuan:P:holds:WORKER          string       the chunk that a worker took last

    sichuan:job:NAME:producer       hash         the seat of the one producer, with its note
    sichuan:job:NAME:collector      hash         the seat of the one collector, with its note
    sichuan:job:NAME:end            string       why the job is over

A *stream*, `sichuan:job:NAME:FINGERPRINT`, prefixes the keys of one input under that name:

    :job                            string       files, settings and schema
    :in:CHUNK, :out:CHUNK           strings      a chunk's boards, and its results
    :waiting                        sorted set   chunks that no worker has, by first row
    :leases                         sorted set   chunks that a worker has, by when that lapses
    :done                           list         chunks whose results wait for the collector
    :trouble                        list         chunks that crashed a worker or raised
    :wake                           list         a nudge from the collector to the producer

P is the protocol's version, and CHUNK is `FIRST-STOP` in rows.
"""

from urllib.parse import quote

from sichuan.schemas.ranges import Span

# Raise this when the keys, the wire form or any board's result changes, so that one job never
# mixes two versions.
PROTOCOL = 1

SEAT_SECONDS = 6
LEASE_SECONDS = 10
DATA_SECONDS = 120
END_SECONDS = 60

WORKERS = "sichuan:workers"
JOBS = "sichuan:jobs"
TICKETS = f"sichuan:{PROTOCOL}:tickets"
TURNS = f"sichuan:{PROTOCOL}:turns"
# Celery writes these two, and nothing reads them, since tickets go straight to their queue.
CELERY_BINDINGS = f"_kombu.binding.{TICKETS}", f"_kombu.binding_permanent.{TICKETS}"


def holds(worker: str) -> str:
    return f"sichuan:{PROTOCOL}:holds:{_escaped(worker)}"


def job(name: str) -> str:
    return f"sichuan:job:{_escaped(name)}"


def stream(name: str, fingerprint: str) -> str:
    return f"{job(name)}:{fingerprint}"


def end_of(stream: str) -> str:
    return f"{stream.rpartition(':')[0]}:end"


def chunk(span: Span) -> str:
    return f"{span[0]}-{span[1]}"


def span_of(chunk: bytes | str) -> Span:
    first, stop = (chunk.decode() if isinstance(chunk, bytes) else chunk).split("-")
    return int(first), int(stop)


def _escaped(name: str) -> str:
    """A name with nothing left in it that a key or a pattern gives meaning to."""
    return quote(name, safe="", errors="backslashreplace")
