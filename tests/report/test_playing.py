"""Finding and playing levels in a pack's report."""

import json
import random

import pytest

from sichuan import Rules
from sichuan.core.proofs import reference
from sichuan.schemas.board import Board

from support import cases, run, save
from support.boards import any_board
from support.pages import MARKUP, opened

RULES = ("gravity", "closing", "bends", "outside", "holes")
# For each card: the moves, the cells and the ice at the start, and after each of these moves.
REPLAY = """(games) => document.querySelector(".gallery").cards.map((card, index) => {
  const seen = (at) => [[...at.legalMoves()].sort(), at.rows, [...at.ice].sort()];
  let position = openingOf(card);
  const after = ([a, b]) => seen((position = position.play(a, b)[0]));
  return [seen(position), ...games[index].map(after)];
})"""


def seen(board, rules):
    moves = sorted(reference.legal_moves(board, rules), key=lambda pair: joined(*pair[0], *pair[1]))
    ice = sorted(joined(*cell) for cell in board.ice)
    return json.loads(json.dumps([moves, board.symbols(), ice]))


def joined(*numbers):
    """As JavaScript spells, and so sorts, a list."""
    return ",".join(map(str, numbers))


@pytest.mark.slow
def test_moves_and_positions_are_the_references_on_every_case(browser):
    found = [*cases("shifts.jsonl"), *cases("holes.jsonl")]
    levels = [{key: case.get(key) for key in ("board", "ice", *RULES)} for case in found]
    flags = ["--rules", "classic", "--rock-code", "%", "--budget", 1, "--report", "a.html"]
    run("validate", save("a.json", levels), *flags, code=1)
    chance = random.Random(0)
    games, expected = [], []
    for case in found:
        rules = Rules(copies="any", **{key: case[key] for key in RULES if key in case})
        board = Board.parse(case["board"], ice=case["ice"])
        games.append([])
        expected.append([seen(board, rules)])
        first = case.get("move")
        while moves := reference.legal_moves(board, rules):
            move = (tuple(first[:2]), tuple(first[2:])) if first else chance.choice(moves)
            board = reference.play(board, move, rules)
            assert not first or list(map("".join, board.symbols())) == case["after"]
            games[-1].append(move)
            expected[-1].append(seen(board, rules))
            first = None
    assert sum(map(len, games)) > 2000
    with opened(browser, "a.html") as page:
        assert json.loads(page.evaluate(f"(g) => JSON.stringify(({REPLAY})(g))", games)) == expected


def press(page, *cells, how="click"):
    """On the middle of each cell of the board that is being played."""
    floor = page.locator("dialog .floor")
    box = floor.bounding_box()
    side = box["width"] / (float(floor.get_attribute("width")) / 10)
    for row, column in cells:
        point = box["x"] + (column + 0.5) * side, box["y"] + (row + 0.5) * side
        (page.touchscreen.tap if how == "tap" else page.mouse.click)(*point)
    return page.inner_text("dialog output")


@pytest.mark.parametrize(
    ("how", "width"), [("click", 1280), pytest.param("tap", 360, marks=pytest.mark.slow)]
)
def test_a_level_is_lost_undone_and_won_by_hand(browser, how, width):
    level = {"id": MARKUP, "board": ["AAC", "BCA", "ABD", "..D"], "ice": "001/000/000/000"}
    trap = {"id": "trap", "board": ["AAAB", "**BA"], "bends": 1, "outside": False}
    run("validate", save("a.json", [level, trap]), "--rules", "classic", "--report", "a.html")
    with opened(
        browser, "a.html", viewport={"width": width, "height": 800}, has_touch=True
    ) as page:
        page.locator(".try").last.click()
        assert press(page, (0, 3), (1, 2), how=how) == "No route joins those two. 6 tiles left."
        assert press(page, (0, 0), (0, 1), how=how) == "No move is left, with 4 tiles on the board."
        assert page.get_attribute("dialog .route", "points") == "5,5 15,5"
        page.click(".undo")
        assert press(page, (0, 1), (0, 2), (0, 3), (1, 2), how=how) == "2 tiles left."
        assert press(page, (0, 0), (1, 3), how=how) == "Cleared!"
        assert page.locator("dialog g.gone").count() == 6
        page.click(".restart")
        assert page.locator("dialog g.gone").count() == 0
        page.click(".close")
        page.locator(".try").first.click()
        assert page.inner_text("dialog h3") == MARKUP
        assert press(page, (0, 2), how=how).startswith("That tile is frozen")


def test_a_layout_is_played_on_a_deal_by_keyboard(browser):
    flags = ["--rules", "classic", "--gravity", "left", "--holes", "stop", "--kinds", 1]
    run("validate", save("a.txt", "???.?\n"), *flags, "--deals", 3, "--report", "a.html")
    with opened(browser, "a.html") as page:

        def keys(*names):
            for name in names:
                page.keyboard.press(name)
            return page.inner_text("dialog output")

        assert page.locator(".hole").count() == 1
        page.press(".try", "Enter")
        assert keys("Enter", "ArrowRight", "Space") == "2 tiles left."
        standing = page.locator("dialog g:not(.gone)")
        assert [tile.get_attribute("style")[21:25] for tile in standing.all()] == ["0px,", "40px"]
        assert keys("u") == "4 tiles left."
        keys("Enter", "ArrowLeft", "Enter", "Enter", *["ArrowRight"] * 9)
        assert keys("Enter") == "Cleared!"
        keys("Escape")
        assert not page.locator("dialog").is_visible()


@pytest.mark.slow
def test_a_thousand_levels_are_sorted_filtered_and_searched(browser):
    chance = random.Random(2)
    levels = [{"id": f"stage-{n}", "board": any_board(chance, 6, 6)} for n in range(1000)]
    done = run("validate", save("a.json", levels), "--report", "a.html", "--format", "json", code=1)
    boards = json.loads(done.stdout)["boards"]
    with opened(browser, "a.html") as page:

        def titles():
            return page.locator(".card h3").all_inner_texts()

        assert len(titles()) < 100
        page.select_option("[name=order]", label="most waves")
        assert titles()[0] == max(boards, key=lambda board: board["waves"] or 0)["id"]
        page.select_option("[name=order]", label="pack order")
        page.select_option("[name=filter]", "impossible")
        impossible = [board["id"] for board in boards if board["status"] == "impossible"]
        assert page.inner_text("[name=count]") == f"{len(impossible)} of 1,000"
        page.locator(".card").last.scroll_into_view_if_needed()
        page.wait_for_selector(".card:nth-child(20)")
        assert titles()[:20] == impossible[:20]
        assert page.locator(".breaks").count() == 0  # a pack in no order has no curve
        page.select_option("[name=filter]", "")
        page.fill("[name=search]", "STAGE-99")
        assert titles() == ["stage-99", *(f"stage-99{n}" for n in range(10))]


def test_a_figure_is_a_headline_only_if_most_levels_have_it_and_is_explained(browser):
    run("validate", save("a.txt", "AA\n\nABBA\n\nAAAA\n"), "--copies", "any", "--report", "a.html")
    with opened(browser, "a.html") as page:
        assert "every pair that is free" in page.inner_text(".headline")
        assert "every pair" in page.locator("abbr").first.get_attribute("data-meaning")
    run("validate", save("b.txt", "AA\n\nAAAA\n"), "--copies", "any", "--report", "b.html")
    with opened(browser, "b.html") as page:
        assert "wave" not in page.inner_text(".headline")
