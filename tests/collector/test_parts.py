import random
from pathlib import Path

from sichuan.collector.collect import Collector
from sichuan.core.solvers.limit import Limit
from sichuan.jobs.inputs import Inputs
from sichuan.outputs.output import Output
from sichuan.outputs.writer import OutputWriter
from sichuan.schemas.ranges import Ranges
from sichuan.worker.encoding import encode_parts
from sichuan.worker.solving import solve_rows

from support import ANSWERS, EXAMPLES, THREADS, results, run, write


def test_results_in_any_order_doubled_and_overlapping_give_each_row_once():
    chance, dataset = random.Random(1), Inputs([str(write("b.parquet", EXAMPLES * 40))]).open()
    job, spans = dataset.job, [(a, min(a + n, 200)) for n in (3, 7, 20) for a in range(0, 200, n)]
    chance.shuffle(spans)
    output = Output(Path("out"))
    last = [(row, row + 1) for row in range(200)]
    for spans_of_run in (spans[:15], spans[15:30] * 2, spans[30:], last):
        with (
            OutputWriter(output, job, output.stored()) as writer,
            Collector(writer, "test", 0, int) as collector,
        ):
            for span in spans_of_run:
                solved = solve_rows(dataset.read(Ranges([span])), job.schema, "test", Limit())
                collector.add(*next(encode_parts(solved, job.stamped_schema)))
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
        assert a.size == len(members(a))
    assert list(Ranges([(0, 2**62)]) | [(5, 6)]) == [(0, 2**62)]
