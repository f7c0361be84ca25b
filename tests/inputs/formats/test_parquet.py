import json
import os
from decimal import Decimal
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import sichuan
from sichuan.jobs.inputs import Inputs
from sichuan.schemas.board import Board
from sichuan.schemas.ranges import Ranges

from support import ANSWERS, EXAMPLES, THREADS, results, run, save, write
from support.packs import outcomes

ROWS = [board.split("/") for board in EXAMPLES]
GRIDS = [Board.parse(board).rows for board in EXAMPLES]
TEXTS = [
    pa.string(),
    pa.large_string(),
    pa.string_view(),
    pa.binary(),
    pa.large_binary(),
    pa.binary_view(),
]
LISTS = [pa.list_, pa.large_list, pa.list_view, pa.large_list_view]
FORMS = [
    *(pa.array([*EXAMPLES, None], text) for text in TEXTS),
    *(pa.array([*ROWS, None], pa.list_(text)) for text in TEXTS),
    *(pa.array([*ROWS, None], kind(pa.string())) for kind in LISTS),
    *(
        pa.array([*GRIDS, None], kind(kind(number)))
        for kind in LISTS
        for number in (pa.int8(), pa.int64())
    ),
    pa.array([*EXAMPLES, None]).dictionary_encode(),
    pa.array([*ROWS, None], pa.list_(pa.dictionary(pa.int32(), pa.string()))),
    pa.array([*map(str, ROWS), None]),
    pa.array([*([list(row) for row in rows] for rows in ROWS), None]),
]


def solve(inputs, **options):
    sichuan.solve_files(inputs, "out", engine="threads", overwrite=True, **options)
    return results("out").to_pydict()


@pytest.mark.parametrize("boards", FORMS, ids=lambda array: str(array.type))
def test_every_column_form_gives_the_answers(boards):
    pieces = pa.chunked_array([boards[:1], boards[1:1], boards[1:4], boards[4:]])
    assert sichuan.solve_table(pa.table({"board": pieces}))["answer"].to_pylist() == [
        *ANSWERS,
        None,
    ]


@pytest.mark.parametrize("boards", FORMS, ids=lambda array: str(array.type))
def test_every_column_form_gives_the_answers_from_a_file(boards):
    try:
        write("boards.parquet", boards)
    except pa.ArrowNotImplementedError:
        pytest.skip("this pyarrow cannot store the form, so no file has it")
    assert solve("boards.parquet")["answer"] == [*ANSWERS, None]


def test_fixed_size_forms_give_the_answers():
    for boards in (
        pa.array([["AA", "BB"]], pa.list_(pa.binary(2), 2)),
        pa.array([[[1, 1], [2, 2]]], pa.list_(pa.list_(pa.uint8(), 2), 2)),
        pa.array(["AA/BB"], pa.binary(5)),
    ):
        assert solve(write("boards.parquet", boards))["answer"] == ["AB"]


def test_numbers_too_large_for_the_core_are_bad_cells():
    boards = pa.array([[[1, 2**32 + 1]], [[1, 1]]])
    assert solve(write("boards.parquet", boards))["error"] == ["bad_character", None]


def test_stated_sizes_are_checked():
    found = solve(write("b.parquet", ["AA"] * 4, m=[1, 2, None, 1], n=[2.0, 2.0, None, 3.0]))
    assert found["error"] == [None, "size_mismatch", None, "size_mismatch"]


def test_flat_boards_and_other_legends_are_read_with_flags():
    write("text.parquet", ["1A0z0A", "AA000"])
    write("flat.parquet", [[9, 1, 7, 1, 7, 7]])
    legend = [
        "--empty-code",
        0,
        "--empty-code",
        7,
        "--wall-code",
        "z",
        "--wall-code",
        1,
        "--wall-code",
        9,
    ]
    run("solve", "text.parquet", "-o", "a", "--size", "2x3", *legend, *THREADS)
    run("solve", "flat.parquet", "-o", "b", "--size", "3x2", *legend[:4], *legend[8:], *THREADS)
    assert results("a").select(["answer", "walls", "error"]).to_pydict() == {
        "answer": ["A", None],
        "walls": [2, None],
        "error": [None, "ragged_rows"],
    }
    assert results("b").select(["answer", "walls", "height"]).to_pylist() == [
        {"answer": "A", "walls": 1, "height": 3}
    ]


def test_a_spark_folder_is_read_in_order_with_its_partitions_and_without_the_output():
    write("in/seed=2/part-0.snappy.parquet", ["BB"])
    write("in/seed=10/kind=a%20b/000000_0", ["AA"])
    write("in/_temporary/part-1.parquet", ["ZZ"])
    for junk in ("_SUCCESS", "seed=2/.part-0.crc", "notes.md"):
        Path("in", junk).write_text("x")
    for _ in range(2):
        done = run("solve", "in", "-o", "in/out", "--keep", "seed", "--keep", "kind", *THREADS)
    assert "1 other file was not opened (.md)" in done.stderr
    assert results("in/out").select(["answer", "source", "seed", "kind"]).to_pydict() == {
        "answer": ["A", "B"],
        "source": ["seed=10/kind=a%20b/000000_0", "seed=2/part-0.snappy.parquet"],
        "seed": [10, 2],
        "kind": ["a b", None],
    }


def test_inputs_keep_their_order_and_globs_are_sorted():
    for name in "cab":
        write(f"in/{name}.parquet", [name * 2] * 2)
    found = solve(["in/c.parquet", "in/[ab]*.parquet"])
    assert (found["answer"], found["source_row"]) == (list("CCAABB"), [0, 1] * 3)
    assert "id" not in found


def test_passing_columns_keep_a_shared_type_and_are_text_otherwise():
    write("a.parquet", ["AA"], id=[7], tier=pa.array([1], pa.int8()), status=["new"], tags=[[1]])
    write("b.parquet", [["BB"]], id=["x"], tier=pa.array([2], pa.int8()))
    found = solve(["a.parquet", "b.parquet"], keep=["tier", "status", "tags", "board"])
    assert results("out").schema.field("tier").type == pa.int8()
    assert [found[name] for name in ("id", "input_status", "tags", "board")] == [
        ["7", "x"],
        ["new", None],
        [[1], None],
        ["AA", '["BB"]'],
    ]


def test_chunks_stay_small_in_one_huge_row_group_of_repeated_boards():
    write("big.parquet", [["A" + "." * 126 + "A"] + ["." * 128] * 127] * 6000)
    dataset = Inputs(["big.parquet"]).open()
    before, most, rows = pa.total_allocated_bytes(), 0, 0
    for chunk in dataset.batches(Ranges([(0, 6000)])):
        most, rows = max(most, pa.total_allocated_bytes() - before), rows + len(chunk.table)
    assert rows == 6000
    assert most < 6000 * 128 * 128 / 2


def test_a_file_with_no_rows_gives_an_empty_valid_result():
    assert solve(write("empty.parquet", pa.array([], pa.string())))["status"] == []


@pytest.mark.parametrize(
    ("name", "words"),
    [
        ("missing.parquet", "no such file"),
        ("cut.parquet", "cut short"),
        ("text.parquet", "not be Parquet"),
        ("other.parquet", "the columns are 'puzzle', 'seed'; name one with --board-column"),
        ("floats.parquet", "holds double"),
        ("damaged.parquet", "damaged"),
    ],
)
def test_unreadable_input_gets_one_line_and_exit_code_2(name, words):
    whole = write("damaged.parquet", EXAMPLES * 50).read_bytes()
    Path("damaged.parquet").write_bytes(whole[:4] + bytes(60) + whole[64:])
    os.truncate(write("cut.parquet", EXAMPLES), 100)
    Path("text.parquet").write_text("AA")
    pq.write_table(pa.table({"puzzle": ["AA"], "seed": [1]}), "other.parquet")
    write("floats.parquet", [1.5])
    (line,) = run("solve", name, "-o", "out", "-q", *THREADS, code=2).stderr.splitlines()
    assert name in line
    assert words in line


def test_input_that_changes_during_a_job_is_refused():
    dataset = Inputs([str(write("b.parquet", ["AA"]))]).open()
    write("b.parquet", ["BB"])
    with pytest.raises(sichuan.SichuanError, match="changed while the job ran"):
        list(dataset.batches(Ranges([(0, 1)])))


def test_rows_between_holes_are_read_once():
    write("b.parquet", ["AA"] * 100, row_group_size=30)
    dataset = Inputs(["b.parquet"]).open()
    wanted = [(1, 2), (5, 6), (10, 30), (95, 100)]
    assert [chunk.span for chunk in dataset.batches(Ranges(wanted))] == wanted


@pytest.mark.parametrize(
    ("columns", "outcome"),
    [
        ({"board": ["ABBA."], "height": [2], "width": [3]}, "ragged_rows"),
        ({"board": ["AA/BB"], "height": [3], "width": [2]}, "size_mismatch"),
        ({"board": ["DBAC*ACDB"], "height": [Decimal(3)], "width": [Decimal("3.0")]}, "ABCD"),
        ({"board": pa.array(['["DBA","C*A","CDB"]'], pa.json_())}, "ABCD"),
    ],
)
def test_a_record_gives_in_parquet_what_it_gives_in_json_lines(columns, outcome):
    record = {name: values[0] for name, values in pa.table(columns).to_pydict().items()}
    save("a.jsonl", json.dumps(record, default=int))
    assert outcomes("a.jsonl", write("a.parquet", columns.pop("board"), **columns)) == [outcome] * 2
    assert solve("a.parquet", keep="board")["board"] == [record["board"]]


@pytest.mark.parametrize(
    "board",
    [["DBA", "C*A", "CDB"], "DBA/C*A/CDB", "DBA\r\nC*A\r\nCDB\r\n", "DBA;C*A;CDB"],
    ids=repr,
)
def test_a_size_is_taken_for_pixels_however_the_rows_are_joined(board):
    sides = [12, 11, 3, 12]
    found = solve(write("a.parquet", [board] * 4, height=sides, width=sides))
    assert found["error"] == [None, "size_mismatch", None, None]


def test_a_board_of_one_row_may_be_flat_so_its_size_is_never_taken_for_pixels():
    path = write("a.parquet", ["ABBA"], height=[480], width=[640])
    assert solve(path)["error"] == ["size_mismatch"]


def as_old_parquet_mr(path):
    """It left the header of a dictionary page out of the size that it stated for a column."""

    def varint(number):
        return (
            bytes([number & 127 | 128]) + varint(number >> 7) if number > 127 else bytes([number])
        )

    metadata, data = pq.read_metadata(path), path.read_bytes()
    start = len(data) - 8 - metadata.serialized_size
    size, writer = (
        metadata.row_group(0).column(1).total_compressed_size,
        metadata.created_by.encode(),
    )
    footer = data[start:-8].replace(varint(2 * size), varint(2 * (size - 14)))
    path.write_bytes(
        data[:start]
        + footer.replace(writer, b"parquet-mr version 1.2.8".ljust(len(writer)))
        + data[-8:]
    )


def test_a_column_whose_size_is_understated_goes_through_redis_whole(cluster):
    tiers = [f"tier {number % 97}" for number in range(3000)]
    table = pa.table(
        {"board": ["AA"] * 3000, "tier": tiers, "other": [os.urandom(200) for _ in tiers]}
    )
    pq.write_table(table, "old.parquet", compression="none")
    as_old_parquet_mr(Path("old.parquet"))
    assert pq.read_table("old.parquet")["tier"].to_pylist() == tiers
    cluster.worker()
    sichuan.solve_files("old.parquet", "out", broker=cluster.redis.url, keep="tier")
    assert results("out")["tier"].to_pylist() == tiers
