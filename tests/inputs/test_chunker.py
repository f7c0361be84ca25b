import random

import pytest

from sichuan.inputs.chunks.chunker import Chunker
from sichuan.jobs.inputs import Inputs
from sichuan.schemas.jobs.chunks import Pace
from sichuan.schemas.options import Profile, SolveOptions
from sichuan.schemas.ranges import Ranges
from sichuan.schemas.rules import Rules

from support import write


def test_whole_row_groups_are_left_for_workers_to_read_and_a_huge_one_is_cut():
    write("a.parquet", ["AA"] * 400_000, row_group_size=50_000)
    write("b.parquet", ["AA"] * 2_000_000, row_group_size=2_000_000)
    chunker = Chunker(dataset := Inputs(["a.parquet", "b.parquet"]).open(), dataset.rows)
    while chunker:
        chunk = chunker.take(Pace(), workers=4)
        assert (not chunk.rows) == (chunk.span[1] <= 400_000)
        assert len(chunk) <= 300_000


@pytest.mark.parametrize("seed", range(5))
def test_whatever_comes_back_each_wanted_row_is_handed_out_for_good_once(seed):
    chance, boards = random.Random(seed), [f"{row}" for row in range(900)]
    for index in range(3):
        own = boards[300 * index : 300 * (index + 1)]
        write(f"in/{index}.parquet", own, row_group_size=chance.choice([7, 100, 300]))
    dataset, wanted = Inputs(["in"]).open(), Ranges([(0, 250), (280, 610), (890, 900)])
    chunker, done = Chunker(dataset, wanted), []
    while chunker:
        chunk = chunker.take(Pace(), workers=2)
        if len(chunk) > 1 and chance.random() < 0.4:
            chance.choice([chunker.put_back, chunker.split, chunker.spread])(chunk)
            chance.choice([chunker.shrink, chunker.succeeded, bool])()
            continue
        rows = chunk.rows or dataset.read(Ranges([chunk.span]))
        found = [board for _, stored in rows for board in stored.table["board"].to_pylist()]
        assert found == boards[slice(*chunk.span)]
        done += range(*chunk.span)
    assert sorted(done) == [row for span in wanted for row in range(*span)]


def test_chunks_that_shrank_grow_again():
    chunker = Chunker(dataset := Inputs([str(write("a.parquet", ["AA"]))]).open(), dataset.rows)
    for _ in range(20):
        chunker.shrink()
    assert chunker.scale < 0.001
    for _ in range(30):
        chunker.succeeded()
    assert chunker.scale == 1


@pytest.mark.parametrize(
    ("transport", "board_seconds", "is_decoded"),
    [("name", 4e-5, False), ("name", 5e-3, True), ("bytes", 4e-5, True), ("memory", 4e-5, True)],
)
def test_quick_searches_go_by_name_in_chunks_that_shrink_with_what_is_left(
    transport, board_seconds, is_decoded
):
    write("a.parquet", ["AA"] * 1_000_000, row_group_size=1_000_000)
    profile = Profile(solve=SolveOptions(Rules.named("classic")))
    dataset = Inputs(["a.parquet"], lambda _: profile).open()
    chunker, pace, chunks = Chunker(dataset, dataset.rows), Pace(100 / board_seconds, 100), []
    while chunker:
        chunks.append(chunker.take(pace, 2, transport, seconds=60))
    assert {bool(chunk.rows) for chunk in chunks} == {is_decoded}
    assert len(chunks[0]) * board_seconds > 4 > 0.3 > len(chunks[-1]) * board_seconds
    assert max(chunk.slice_rows for chunk in chunks) * board_seconds <= 1.5
