import random
from pathlib import Path

from sichuan.collector.collect import Collector
from sichuan.readers.dataset import Inputs
from sichuan.results.output import Output
from sichuan.results.writer import OutputWriter
from sichuan.schemas.ranges import Ranges
from sichuan.worker.solving import solve_chunk

from support import ANSWERS, EXAMPLES, THREADS, results, run, write


def test_results_in_any_order_doubled_and_overlapping_give_each_row_once():
    chance, rows = random.Random(1), Ranges([(0, 200)])
    dataset = Inputs([str(write("b.parquet", EXAMPLES * 40))]).open()
    (chunk,) = dataset.batches(rows)
    pieces = [piece for size in (3, 7, 7, 20) for piece in chunk.pieces(size)]
    chance.shuffle(pieces)
    for run_of_pieces in (pieces[:15], pieces[15:30], pieces[30:]):
        with (
            OutputWriter(
                Output(Path("out")), dataset.job, rows, False, dataset.first_changed
            ) as writer,
            Collector(writer, "test", 0, int) as collector,
        ):
            for piece in run_of_pieces:
                collector.add(solve_chunk(piece, "test"))
    assert results("out").select(["row", "answer"]).to_pydict() == {
        "row": list(range(200)),
        "answer": ANSWERS * 40,
    }


def test_a_part_that_was_cut_short_is_solved_again():
    run("solve", write("b.parquet", EXAMPLES), "-o", "out", *THREADS)
    Path("out/results.parquet/part-000000000000.parquet").write_bytes(b"PAR1")
    run("stats", "out", code=2)
    run("solve", "b.parquet", "-o", "out", *THREADS)
    assert results("out")["answer"].to_pylist() == ANSWERS


def test_ranges_behave_as_sets():
    chance = random.Random(2)

    def members(ranges):
        return {row for start, stop in ranges for row in range(start, stop)}

    for _ in range(300):
        a, b = (
            Ranges(tuple(sorted(chance.choices(range(30), k=2))) for _ in range(3)) for _ in "ab"
        )
        assert [members(r) for r in (a | b, a & b, a - b)] == [
            members(a) | members(b),
            members(a) & members(b),
            members(a) - members(b),
        ]
        assert len(a) == len(members(a))
