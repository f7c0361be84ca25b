"""What a script's code may do with its levels. It is never run."""

import pytest

from support import save
from support.packs import outcomes, refusal

LEVELS = "const levels = [{id: 'a', map: [[1, 1], [2, 2]]}];\n"


@pytest.mark.parametrize(
    "change",
    [
        "levels[0].map[0][1] = 2;",
        "levels[0].map[0][1]++;",
        "levels[0].map = [[1, 2], [2, 1]];",
        "levels.splice(0, 1);",
        "levels.length = 0;",
        "delete levels[0].map;",
        "function harden() { levels[0].bends = 0; }",
        "for (let n = 0; n < 3; n++) levels.push(next(n));",
        "if (hard) levels.push({map: [[1, 2], [2, 1]]});",
        "function more() { levels.push({map: 'AA'}); }",
        "levels.push({...base, map: [[1, 1]]});",
        "let gravity = 'none'; gravity = 'down';",
        "export default {...defaults, levels};",
    ],
)
def test_a_script_that_changes_its_levels_is_refused_at_that_line(change):
    message = refusal(save("a.js", LEVELS + change))
    assert message.startswith("a.js:2: ")
    assert "--adapter" in message


@pytest.mark.parametrize(
    "use",
    [
        "levels[0].map[1].reverse();",
        "const first = levels[0]; first.map[0][1] = 2;",
        "const alias = levels;",
        "levels.forEach(level => addButton(level.id));",
        "for (const level of levels) level.map[0][0] = 0;",
        "shuffle(levels[0].map);",
        "export const real = levels.map(mirror);",
        "add({map: [[1, 2], [2, 1]]});",
        "add([[1, 2], [2, 1]]);",
        "add({stages: ['AA', 'BB']});",
        "const bonus = ['AB', 'BA'];",
        "const bonus = 'AB/BA';",
    ],
)
def test_any_other_use_at_the_top_level_is_a_doubt_that_levels_settles(use):
    message = refusal(save("a.js", LEVELS + use))
    assert message.startswith("a.js:2: ")
    assert "--levels" in message
    assert outcomes("a.js", levels="levels") == ["AB"]


@pytest.mark.parametrize("wrapper", ["%s", "(function () { %s })();", "define(() => { %s });"])
def test_a_game_may_export_count_pass_and_read_its_levels(wrapper):
    game = """
        let board;
        const last = levels.length - 1;
        function load(n) { board = levels[n].map.map(row => row.slice()); }
        function near() { const steps = [[0, 1], [1, 0]]; return steps; }
        function start(levels) { levels.pop(); }
        start(levels); mount({board: byId("board")}); module.exports = {levels};
    """
    assert outcomes(save("a.js", wrapper % (LEVELS + game))) == ["AB"]


@pytest.mark.parametrize(
    "text",
    [
        "let W = 0;\nW = -1; export const a = [{map: [[1, W, 1]]}];",
        "let W = 0;\nW--; export const a = [{map: [[1, W, 1]]}];",
        "const T = {W: 0};\nT.W = -1; export const a = [{map: [[1, T.W, 1]]}];",
        "const row = [1, 0, 1];\nrow[1] = -1; export const a = [{map: [row]}];",
    ],
)
def test_a_level_may_use_no_name_that_is_changed(text):
    assert refusal(save("a.ts", text)).startswith("a.ts:2: ")


def test_a_functions_own_variable_is_another_one():
    text = "const W = -1;\nfunction f() { const W = 0; }\nconst a = [{map: [[1, W, 1]]}];"
    assert outcomes(save("a.ts", text)) == ["IMPOSSIBLE"]


@pytest.mark.parametrize(
    ("members", "outcome"),
    [
        ("A = 1, B, C = A", "AB"),
        ("A = 1, B = f(), C", "bad_character"),
        ("A = 1 << 0, B, C", "bad_character"),
    ],
)
def test_an_enum_counts_on_only_from_what_is_known(members, outcome):
    text = f"const A = 9; enum T {{ {members} }}\nexport const a = [{{map: [[T.B, T.B, T.C, 1]]}}];"
    assert outcomes(save("a.ts", text)) == [outcome]
