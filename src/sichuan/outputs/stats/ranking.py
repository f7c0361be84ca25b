"""Which boards are the hardest."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from sichuan.schemas.columns import ABSENT, marked_results, numbers

GALLERY = 6  # boards of each sort that a job keeps for its report
_HAS_WAVES = 1 << 60  # puts a board that has waves above any number of nodes
_SAMPLE_PER_WANTED = 256


def hardness(results: pa.RecordBatch | pa.Table) -> NDArray[np.int64]:
    """A score for each board: higher is harder, and ABSENT stands for an invalid board.

    If the job has play-outs, the score goes by effort. If not, it goes by the most waves and then
    the fewest opening moves, and for a board without waves by nodes.
    """
    if name := marked_results(results.schema).get("effort"):
        effort = numbers(results[name])
        # Read as integers, the bits of floats that are not negative keep their order.
        return np.where(effort < 0, ABSENT, effort.view(np.int64))
    waves = numbers(results["waves"]).astype(np.int64)
    score = _wave_score(waves, numbers(results["opening_moves"]))
    if results["waves"].null_count:
        nodes = numbers(results["nodes"]) if "nodes" in results.schema.names else ABSENT
        return np.where(waves == ABSENT, nodes, score)
    return score


def hardest_first(row: Mapping[str, Any]) -> tuple[float, int]:
    """A sort key for result rows, in the order of `hardness`."""
    if row.get("effort") is not None:
        return -row["effort"], row["row"]
    if row["waves"] is None:
        return -(row.get("nodes") or 0), row["row"]
    return -_wave_score(row["waves"], row["opening_moves"]), row["row"]


def _wave_score(waves: Any, opening_moves: Any) -> Any:
    """Of numbers, or of arrays of them. One wave outweighs any number of opening moves."""
    return _HAS_WAVES + (waves << 32) - opening_moves


def highest(scores: NDArray[np.int64], count: int) -> NDArray[np.intp]:
    """The indices of the highest scores that are not ABSENT, the earlier first among equals."""
    # The highest of a sample bound the highest of all from below, which spares a full sort.
    sample = scores[:: max(1, len(scores) // (_SAMPLE_PER_WANTED * count))]
    floor = np.partition(sample, -count)[-count] if len(sample) > count else 0
    candidates = np.flatnonzero(scores >= max(floor, 0))
    return candidates[np.argsort(-scores[candidates], kind="stable")[:count]]
