"""What programs and stored outputs rely on. Add to these lists; never take from them."""

import dataclasses
import inspect
import json
import re
import shutil
from pathlib import Path

import pytest

import sichuan
from sichuan.cli import sichuan as command_line

from support import ANSWERS, CASES, STORED, THREADS, results, run, summary, write

RULES = "--rules --bends --outside --no-outside --copies --gravity --budget"
RULES += " --closing --holes --margin --group"
LEGEND = "--board-column --empty-code --wall-code --rock-code --tile-code --field --value"
LEGEND += " --first-index --levels"
READING = f"{RULES} {LEGEND} --id-column --exclude --size --encoding --first-line"
READING += (
    " --case-sensitive --no-case-sensitive --include --adapter --named-tiles --no-named-tiles"
)
GATES = "--min-waves --max-opening-moves --slot-code --kinds"
QUIET = "-q --quiet"
SENDING = f"--job --log-format --broker --keep --wait --playouts --seed {QUIET} {READING}"
SENDING += " --hash --no-hash"
FOLLOWING = "--append --sync --keep-missing --retry-unknown"
COMMANDS = {
    "generate": f"--count --size --pairs --walls --solvable --seed --layout --unique {QUIET} "
    "--no-unique --id --win-rate --first-id --adapter --overwrite "
    f"{RULES} {LEGEND} {GATES}",
    "solve": f"-o --output --workers --engine --shard --overwrite {SENDING} {FOLLOWING} --json "
    "--dry-run",
    "produce": f"--job --tell-collector {FOLLOWING} {SENDING}",
    "worker": f"--broker --workers --wait --read-from --events --log-format {QUIET}",
    "collect": f"--job -o --output --broker --overwrite --wait {FOLLOWING} --json {QUIET} "
    "--log-format",
    "status": "--broker --json --metrics-port --metrics-host --log-format",
    "init": "--no-input",
    "cancel": "--job --broker",
    "validate": "--format --report --strict --no-strict --deals --min-solvable --playouts --seed "
    f"--min-win-rate --max-reshuffles --fixed --ignore --ignore-field --expect --overwrite "
    "--strict-fields --no-strict-fields --fix --baseline "
    f"{QUIET} {GATES} {READING}",
    "explain": f"--id --svg --overwrite --json --slot-code {READING}",
    "verify": f"--results --sample --strict --allow-unproved --json --seed {QUIET} {READING}",
    "stats": "--by --json",
    "report": "-o --output --overwrite",
    "export": "-o --output --status --hardest --sort-by --partial --overwrite "
    "--where --distinct --sample --seed --limit --columns --adapter",
}
TABLE = "board_column id_column keep case_sensitive playouts seed"
NAMES = {
    "solution": "m n board",
    "solve": "board rules case_sensitive playouts seed ice hash flags",
    "Game": "board rules ice flags",
    "Move": "row1 column1 row2 column2",
    "explain": "board rules case_sensitive ice flags",
    "solve_table": f"table rules {TABLE} flags",
    "generate": "count rules flags",
    "solve_files": f"inputs output rules engine workers broker job overwrite {TABLE} "
    "append sync keep_missing retry_unknown shard wait progress flags",
    "status": "broker",
    "cancel": "job broker",
    "ClusterStatus": "jobs queue_depth workers",
    "JobStatus": "name state message boards done solved impossible invalid unknown "
    "boards_per_second eta_seconds chunks_waiting chunks_solving chunks_to_collect",
    "Rules": "bends outside copies gravity budget closing holes margin group",
    "Explanation": "board result steps reason repair ice arrows groups holes",
    "Result": "status solvable answer height width pairs walls cleared stuck opening_moves "
    "forced_moves waves solve_ns error message moves nodes win_rate reshuffles dead_rate effort "
    "board_hash replay replayed",
}
COLUMNS = """row:int64 id:string source:string source_row:int64 status:string solvable:bool
answer:string height:int32 width:int32 pairs:int32 walls:int32 cleared:int32 stuck:string
opening_moves:int32 forced_moves:int32 waves:int32 solve_ns:int64 worker:string error:string
message:string"""


def test_the_commands_and_their_flags():
    found = {
        name: {flag for p in command.params for flag in p.opts + p.secondary_opts if flag[0] == "-"}
        for name, command in command_line.commands.items()
    }
    assert found == {name: set(flags.split()) for name, flags in COMMANDS.items()}
    for name, command in command_line.commands.items():
        assert re.search(rf"Example:\s+sichuan {name} ", command.help)


def test_the_python_names_and_their_arguments():
    assert set(sichuan.__all__) == {*NAMES, "SichuanError", "Summary"}
    for name in sichuan.__all__:
        # A dataclass or a named tuple that has none is given its signature.
        assert not (getattr(sichuan, name).__doc__ or name + "(").startswith(name + "("), name
    for name, arguments in NAMES.items():
        assert list(inspect.signature(getattr(sichuan, name)).parameters) == arguments.split()
    assert {field.name for field in dataclasses.fields(sichuan.Summary)} >= set(
        summary(CASES / "format-1" / "finished")
    )


def test_the_result_schema():
    write("b.parquet", ["AA"], id=["x"])
    sichuan.solve_files("b.parquet", "plain", engine="threads")
    sichuan.solve_files(
        "b.parquet", "wide", engine="threads", rules=sichuan.Rules(bends=2), playouts=1
    )
    plain, wide = results("plain").schema, results("wide").schema
    assert [f"{field.name}:{field.type}" for field in plain] == COLUMNS.split()
    played = ["win_rate", "reshuffles", "dead_rate", "effort"]
    assert wide.names == [*plain.names, "moves", "nodes", *played]
    move = "struct<row1: int32, column1: int32, row2: int32, column2: int32>"
    assert str(wide.field("moves").type.value_type) == move
    stamp = json.loads(wide.metadata[b"sichuan"])
    assert (stamp["format"], stamp["rules"]["bends"]) == (1, 2)


@pytest.mark.parametrize(
    ("out", "boards", "notice"),
    [
        ("finished", 6, "already finished"),
        ("half-finished", 3, "resuming"),
        ("single.parquet", 6, "already finished"),
    ],
)
@pytest.mark.parametrize("frozen", STORED)
def test_an_output_of_format_1_opens_and_resumes(frozen, out, boards, notice):
    shutil.copytree(CASES / frozen, Path(), dirs_exist_ok=True)
    assert json.loads(run("stats", out, "--json", "--by", "tier").stdout)["boards"] == boards
    run("report", out, "-o", "page.html")
    run("export", out, "-o", "rows.csv", "--partial")
    done = run("solve", "boards.parquet", "-o", out, "--keep", "tier", *THREADS)
    assert notice in done.stderr
    assert "6: 4 solved, 1 impossible, 1 invalid" in done.stdout
    assert results(out)["answer"].to_pylist() == [*ANSWERS, None]
    run("verify", "boards.parquet", "--results", out)
