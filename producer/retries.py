"""What becomes of rows that a worker did not deliver."""

import logging
from collections import Counter
from dataclasses import replace

from sichuan.broker.messages import Outcome
from sichuan.inputs.chunks.chunker import Chunk, Chunker
from sichuan.schemas.errors import GaveUp, JobError
from sichuan.schemas.ranges import Ranges, Span

log = logging.getLogger(__name__)

# How often each may happen to a chunk before it is split, and to one board before that is given up.
# A kill, or a chunk that Redis lost, is seldom the board's doing.
_CHUNK_TRIES: dict[Outcome, int] = {"crashed": 1, "raised": 1, "no room": 1, "killed": 3}
_BOARD_TRIES: dict[Outcome, int] = {"crashed": 3, "raised": 3, "no room": 3, "killed": 10}
_MOST_GIVEN_UP = 3  # beyond this, the workers are at fault rather than the boards


class Retries:
    """Splits a chunk that keeps failing, down to the board."""

    def __init__(self, chunker: Chunker) -> None:
        self.given_up = Ranges()
        self._chunker = chunker
        self._failures = Counter[tuple[Span, Outcome]]()
        self._cause = ""  # of the last board that was given up

    def again(self, chunk: Chunk, outcome: Outcome, worker: str, error: str) -> None:
        self._failures[chunk.span, outcome] += 1
        rows = Ranges([chunk.span])
        failures = self._failures[chunk.span, outcome]
        tries = _BOARD_TRIES if len(chunk) == 1 else _CHUNK_TRIES
        if outcome == "slow":
            self._chunker.spread(chunk)
        elif outcome not in tries or failures < tries[outcome]:
            self._chunker.put_back(chunk)
        elif len(chunk) > 1:
            log.warning("rows %s failed on %s (%s); splitting them", rows, worker, error)
            self._chunker.split(chunk)
        elif outcome == "crashed" and not chunk.condemned:
            log.warning("row %s alone crashed a worker %d times, so it is unknown", rows, failures)
            self._chunker.put_back(replace(chunk, condemned=True))
        else:
            self.given_up |= rows
            self._cause = f"{failures} times, last on {worker} ({error})"
            if self.given_up.size >= _MOST_GIVEN_UP:
                raise self.error()

    def error(self) -> JobError:
        return GaveUp(
            f"rows {self.given_up} each failed alone {self._cause}; "
            "fix that, then run the same command again"
        )
