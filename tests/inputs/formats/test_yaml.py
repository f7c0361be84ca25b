"""YAML and Unity's assets."""

import pytest

from support import save
from support.packs import levels_of, outcomes, refusal

ASSET = """%YAML 1.1
%TAG !u! tag:unity3d.com,2011:
--- !u!114 &11400000
MonoBehaviour:
  m_ObjectHideFlags: 0
  m_GameObject: {fileID: 0}
  m_Script: {fileID: 11500000, guid: 0123456789abcdef0123456789abcdef, type: 3}
  m_Name: Level1
  m_EditorClassIdentifier:
"""


def test_yaml_gives_the_records_that_json_does():
    text = """
gravity: down
base: &base {bends: 2}
levels:
  - id: 007
    board: |
      AA
      BB
  - <<: *base
    id: 2
    board: [[1, 2], [2, 1]]
  - id: 1.10
    board:
      - NO
      - ON
"""
    found = levels_of(save("pack.yml", text))
    assert [(each.name, each.place) for each in found] == [("007", 5), ("2", 9), ("1.10", 12)]
    assert [each.rows for each in found] == [["AA", "BB"], [[1, 2], [2, 1]], ["NO", "ON"]]
    assert [(each.rules.bends, each.rules.gravity) for each in found] == [
        (1, "down"),
        (2, "down"),
        (1, "down"),
    ]


def test_rows_of_digits_keep_their_zeros():
    (level,) = levels_of(save("a.yaml", "board: [ABBA, CDDC]\nice:\n- 0010\n- 1000\n"))
    assert level.ice == ["0010", "1000"]


def test_each_document_is_a_level():
    assert outcomes(save("a.yaml", "board: AA\n---\nboard: BB\n---\n")) == ["A", "B"]


def test_an_asset_has_its_numbers_packed():
    cells = "  width: 3\n  cells: 01000000ffffffff01000000020000000200000000000000\n"
    (level,) = levels_of(save("Level1.asset", ASSET + cells))
    assert (level.id, level.rows) == ("Level1", [[1, -1, 1], [2, 2, 0]])


def test_in_a_folder_an_asset_is_read_only_if_it_is_included():
    save("pack/a.txt", "AA\n")
    save("pack/Sound.asset", ASSET + "  volume: 3\n")
    save("pack/ci.yml", "jobs:\n  test:\n    steps: [build, test]\n")
    assert 'exclude = ["*.asset", "**/pack/ci.yml"]' in refusal("pack")
    save("pack/Level1.asset", ASSET + "  width: 2\n  cells: 01000000010000000200000002000000\n")
    assert outcomes("pack", include="*.asset", exclude=["Sound.*", "ci.yml"]) == ["AB", "A"]


def laughs(levels):
    lines = [f"a{n}: &a{n} [{', '.join([f'*a{n - 1}'] * 9)}]" for n in range(1, levels)]
    return "\n".join(["a0: &a0 [1, 1]", *lines])


@pytest.mark.parametrize(
    ("text", "words"),
    [
        (laughs(30), "a.yaml:8: with its aliases written out"),
        ("[" * 100_000, " nest"),
        ("[" * 70 + "]" * 70, "a.yaml:1: values nest more than 64 deep"),
        ("a: &a " + "[" * 40 + "]" * 40 + "\nb: " + "[" * 40 + "*a" + "]" * 40, "a.yaml:2: values"),
        ("a: &a [*a]", "a.yaml:1: the alias *a has no finished anchor"),
        ("board: AA\nboard: BB", "'board' occurs twice"),
        ("board:\n\t- AA", "a.yaml:2: this is not YAML"),
        ("? [1, 1]\n: AA", "a key is a list"),
    ],
    ids=lambda text: text[:20],
)
def test_bad_yaml_is_refused_at_its_line(text, words):
    assert words in refusal(save("a.yaml", text))


def test_a_tag_runs_nothing():
    text = "board: AA\nnote: !!python/object/apply:os.mkdir [made]\n"
    (level,) = levels_of(save("a.yaml", text))
    assert level.fields["note"] == ["made"]


def test_only_a_field_of_an_asset_is_packed():
    fields = "  id: 20240000\n  board: [AABBCCDD, EEFFGGHH]\n  ice:\n  - 10000000\n  - 10000000\n"
    (level,) = levels_of(save("a.asset", ASSET + fields))
    assert (level.id, level.ice) == (20240000, ["10000000"] * 2)


@pytest.mark.parametrize("board", ["- A A # C D\n  - B B # D C", "AABB\n  CCDD\n  #EE#"])
def test_a_wall_that_yaml_takes_for_a_comment_is_a_doubt(board):
    assert "starts a comment" in refusal(save("a.yaml", f"board:\n  {board}\n"))
    assert outcomes(save("b.yaml", "board:\n  - A A # the top row\n  - B B\n")) == ["AB"]
