import pytest

from sichuan.inputs.chunks.chunker import Chunk, Chunker
from sichuan.jobs.inputs import Inputs
from sichuan.producer.retries import Retries
from sichuan.schemas.errors import GaveUp
from sichuan.schemas.jobs.chunks import Pace
from sichuan.schemas.ranges import Ranges

from support import write


@pytest.fixture
def chunker():
    return Chunker(Inputs([str(write("b.parquet", ["AA"] * 32))]).open(), Ranges())


def after_failing(retries, chunker, chunk, outcome):
    """The chunks that go out in its place."""
    retries.again(chunk, outcome, "the worker one", "it broke")
    chunks = []
    while chunker:
        chunks.append(chunker.take(Pace(), workers=1))
    return chunks


@pytest.mark.parametrize(
    ("outcome", "tries"), [("crashed", 1), ("raised", 1), ("no room", 1), ("killed", 3)]
)
def test_a_chunk_that_keeps_failing_is_split(chunker, outcome, tries):
    retries = Retries(chunker)
    pieces = [len(after_failing(retries, chunker, Chunk((0, 32)), outcome)) for _ in range(tries)]
    assert pieces == [1] * (tries - 1) + [16]


@pytest.mark.parametrize(("outcome", "tries"), [("raised", 3), ("no room", 3), ("killed", 10)])
def test_a_board_that_keeps_failing_alone_is_given_up(chunker, outcome, tries):
    retries = Retries(chunker)
    pieces = [len(after_failing(retries, chunker, Chunk((5, 6)), outcome)) for _ in range(tries)]
    assert (pieces, retries.given_up) == ([1] * (tries - 1) + [0], Ranges([(5, 6)]))
    assert f"rows 5 each failed alone {tries} times, last on the worker one" in str(retries.error())


def test_a_board_that_crashes_three_workers_is_kept_from_the_core(chunker):
    retries = Retries(chunker)
    rounds = [after_failing(retries, chunker, Chunk((5, 6)), "crashed") for _ in range(3)]
    assert [chunk.condemned for (chunk,) in rounds] == [False, False, True]
    assert not retries.given_up


@pytest.mark.parametrize("outcome", ["stopped", "unreadable"])
def test_what_is_no_fault_of_the_boards_never_splits_them(chunker, outcome):
    retries = Retries(chunker)
    for _ in range(20):
        assert [c.span for c in after_failing(retries, chunker, Chunk((0, 32)), outcome)] == [
            (0, 32)
        ]


def test_the_rows_after_a_slow_board_are_spread_with_the_nearest_alone(chunker):
    chunks = after_failing(Retries(chunker), chunker, Chunk((0, 32)), "slow")
    assert list(map(len, chunks)) == [1, 1, 1, 1, 4, 4, 4, 4, 12]


def test_a_third_board_that_is_given_up_ends_the_job(chunker):
    retries = Retries(chunker)
    for row in [1] * 3 + [3] * 3 + [5] * 2:
        after_failing(retries, chunker, Chunk((row, row + 1)), "raised")
    with pytest.raises(GaveUp, match="rows 1; 3; 5"):
        after_failing(retries, chunker, Chunk((5, 6)), "raised")
