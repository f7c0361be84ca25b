from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import sichuan

from support import EXAMPLES, cases, run, write


def solve_and_spoil(boards, spoil, **options):
    sichuan.solve_files(write("b.parquet", boards), "out", engine="threads", **options)
    table = pq.read_table("out/results.parquet")
    for part in Path("out/results.parquet").glob("part-*"):
        part.unlink()
    rows = table.to_pylist()
    spoil(rows)
    pq.write_table(
        pa.Table.from_pylist(rows, table.schema), "out/results.parquet/part-000000000000.parquet"
    )


@pytest.mark.parametrize(
    ("spoil", "words"),
    [
        (
            lambda rows: rows[1].update(answer="NAYR"),
            "row 1 (b.parquet, board 2): answer is 'NAYR', but should be 'RYAN'",
        ),
        (lambda rows: rows[0].update(answer="CABD"), "CABD is legal but not the first"),
        (lambda rows: rows[2].update(answer="IMPOSSIBLE", status="impossible"), "should be 'MUZI'"),
        (lambda rows: rows[2].update(waves=9), "waves is 9"),
        (lambda rows: rows.pop(3), "rows missing: 3"),
        (lambda rows: rows.append(rows[1]), "rows there more than once: 1"),
    ],
)
def test_a_spoiled_output_is_caught(spoil, words):
    solve_and_spoil(EXAMPLES, spoil)
    assert words in run("verify", "b.parquet", "--results", "out", code=1).stdout


def test_a_sound_output_passes_whole_or_sampled(sample):
    solve_and_spoil(
        [case["board"] for case in cases("friends.jsonl") + cases("invalid.jsonl")], len
    )
    assert (
        "213 of 213 rows solved again: all correct"
        in run("verify", "b.parquet", "--results", "out").stdout
    )
    assert (
        "300 of 600,000 rows"
        in run("verify", sample[0], "--results", sample[1], "--sample", 300).stdout
    )


def test_searched_verdicts_are_replayed_and_proved_again():
    def spoil(rows):
        rows[0]["moves"].reverse()
        rows[1].update(status="impossible", solvable=False, answer="IMPOSSIBLE", moves=None)

    solve_and_spoil(
        ["ABBA/CCCC", "AAAA", "AB.AB/*****/AB.AB"], spoil, rules=sichuan.Rules(copies="any")
    )
    printed = run("verify", "b.parquet", "--results", "out", code=1).stdout
    for words in (
        "moves do not clear",
        "the board can be cleared",
        "1 proved, 0 unproved, 2 wrong",
    ):
        assert words in printed
    run("verify", "b.parquet", "--results", "out", "--rules", "classic", code=2)
