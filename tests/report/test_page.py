import json
import random
from pathlib import Path

import pytest

import sichuan

from support import ROOT, run, write
from support.boards import any_board
from support.pages import MARKUP, opened


@pytest.mark.parametrize(
    ("width", "scheme"), [(1280, "light"), pytest.param(360, "dark", marks=pytest.mark.slow)]
)
def test_a_report_draws_its_charts_and_steps_through_a_solution(browser, width, scheme):
    chance = random.Random(1)
    boards = [any_board(chance, 8, 12) for _ in range(2000)] + [["A<"]]
    path = write("<img src=x>.parquet", boards, id=[MARKUP] * 2001, note=[MARKUP] * 2001)
    summary = sichuan.solve_files(path, "out", engine="threads", keep="note")
    with opened(
        browser, "out/report.html", viewport={"width": width, "height": 800}, color_scheme=scheme
    ) as page:
        assert (
            page.inner_text("h1")
            == f"{summary.solvable_rate:.1%} of 2,000 valid boards are solvable."
        )
        assert page.locator(".chart").count() == 8
        tips = page.locator(".chart title").all_text_contents()
        waves, boards = summary.difficulty["waves"]["histogram"][0]
        assert f"{waves}: {boards:,} boards" in tips
        assert "Permission is hereby granted" in page.text_content("footer")
        card, answer = page.locator(".card").first, summary.examples[0]["answer"]
        assert card.locator("h3").inner_text() == f"Board {MARKUP}"
        for gone, letter in enumerate(answer):
            card.locator(".next").click()
            assert card.locator(".active").all_text_contents() == [letter] * 2
            assert card.locator(".gone").count() == 2 * gone
            assert card.locator(".route").get_attribute("points")
        card.locator(".next").click()
        assert card.locator("output").inner_text() == "cleared"
        assert page.locator(".gallery").last.locator(".marked").count() >= 12


def test_the_player_shows_falling_tiles_and_routes_outside(browser):
    sichuan.solve_files(
        write("b.parquet", ["B*B/A*A"]),
        "out",
        engine="threads",
        rules=sichuan.Rules.named("classic", gravity="up"),
    )
    with opened(browser, "out/report.html") as page:
        assert page.locator(".chart").count() == 0
        tiles = page.locator(".board g:not(.wall)")
        page.click(".next")
        assert any(
            not 0 < float(point.split(",")[1]) < 20
            for point in page.get_attribute(".route", "points").split()
        )
        page.click(".next")
        standing = [
            tile.get_attribute("style")
            for tile in tiles.all()
            if "gone" not in tile.get_attribute("class")
        ]
        assert standing == [f"transform: translate({x}px, 0px);" for x in (0, 20)]


def test_a_pack_report_draws_every_level_with_faults_first(browser):
    Path("odd.json").write_text(json.dumps([{"id": MARKUP, "board": ["<b>", "A"]}, {"id": "none"}]))
    run("validate", ROOT / "examples" / "pack", "odd.json", "--report", "pack.html", code=1)
    with opened(browser, "pack.html") as page:
        assert page.inner_text("h1") == "5 of 11 levels have faults."
        assert page.locator(".card h3").all_inner_texts()[:5] == [
            "Level 3",
            "Level 5",
            "Level 7",
            MARKUP,
            "none",
        ]
        assert page.locator(".board").count() == 10
        assert "The difficulty curve" in page.locator("h2").all_inner_texts()


def test_the_player_shows_ice_rocks_and_the_arrows_of_each_move(browser):
    Path("a.json").write_text('{"board": ["%.B.", "AAB."], "ice": ["0000", "0010"]}')
    flags = ["--rock-code", "%", "--field", "ice=ice", "--gravity", "down,left+up"]
    run("validate", "a.json", *flags, "--report", "pack.html")
    with opened(browser, "pack.html") as page:

        def shown():
            arrows = set(page.locator(".arrows text").all_text_contents())
            return page.locator(".thawed").count(), arrows, page.get_attribute(".rock", "style")

        assert page.locator(".number").all_text_contents() == list("121234")
        assert shown() == (0, {"↓"}, "transform: translate(0px, 0px);")
        page.click(".next")
        page.click(".next")
        assert shown() == (1, {"←↑"}, "transform: translate(0px, 10px);")


def test_a_pack_report_marks_repairs_and_the_levels_that_break_the_curve(browser):
    rows = ["ABCDEFGH"[:n] + "ABCDEFGH"[:n][::-1] for n in (1, 2, 8, 3, 4, 5)]
    Path("a.txt").write_text("\n\n".join([*rows, "AB\nBA", "??\n??"]))
    flags = ["--playouts", 5, "--deals", 50, "--report", "pack.html"]
    run("validate", "a.txt", *flags, code=1)
    with opened(browser, "pack.html") as page:
        marked = page.locator(".chart .breaks title").all_text_contents()
        assert [tip.partition(":")[0] for tip in marked] == ["a#3", "a#8"]
        assert page.locator(".share span").first.inner_text().startswith("a#3")
        assert (page.locator(".repair").count(), page.locator(".slot").count()) == (2, 4)
        assert "of 50 deals are unsolvable" in page.inner_text("main")


@pytest.mark.parametrize(("width", "is_first"), [(390, True), (1280, False)])
def test_on_a_phone_the_levels_stand_above_the_charts(browser, width, is_first):
    run("validate", ROOT / "examples" / "pack", "--report", "pack.html", code=1)
    with opened(browser, "pack.html") as page:
        page.set_viewport_size({"width": width, "height": 800})
        levels, chart = (page.locator(each).first.bounding_box() for each in (".gallery", ".chart"))
        assert (levels["y"] < chart["y"]) == is_first
