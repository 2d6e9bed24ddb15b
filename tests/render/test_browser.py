from pathlib import Path

import pytest
from sklearn.metrics import confusion_matrix, f1_score

import reportgen
from reportgen.render.formats import notebook_view

LAYOUT_FAULTS = Path(__file__).with_name("layout_faults.js").read_text(encoding="utf-8")
CELLS = Path(__file__).with_name("cells.js").read_text(encoding="utf-8")


@pytest.fixture
def visit(browser, render, result_of):
    pages = []

    def opened(case, **options):
        page = browser.new_page(**options)
        pages.append(page)
        page.set_content(render(result_of(case), "html"))
        return page

    yield opened
    for page in pages:
        page.close()


def shown(page):
    return page.evaluate(
        "Object.fromEntries([...document.querySelectorAll('[data-figure]')].map(e => [e.dataset.figure, e.innerText]))"
    )


def assert_counts_match(figures, table, threshold):
    flagged = table.y_score >= threshold
    expected = confusion_matrix(table.y_true, flagged).ravel()
    assert [figures[name] for name in ("tn", "fp", "fn", "tp")] == [f"{count:,}" for count in expected]
    assert figures["f1"] == f"{f1_score(table.y_true, flagged):.3f}"


def test_the_slider_starts_at_the_threshold_in_use_and_follows_the_keyboard(visit, table):
    page = visit("binary")
    assert_counts_match(shown(page), table, 0.5)
    page.get_by_label("Try a threshold").focus()
    seen = set()
    for key in ("ArrowRight", "PageUp", "PageUp", "End", "ArrowLeft", "Home", "PageUp"):
        page.keyboard.press(key)
        figures = shown(page)
        assert_counts_match(figures, table, float(figures["threshold"]))
        seen.add(figures["threshold"])
    assert len(seen) == 7
    page.emulate_media(media="print")
    assert not page.locator("#slider").is_visible()


def test_without_scripts_only_the_controls_are_missing(visit):
    page = visit("binary", java_script_enabled=False)
    assert not page.locator("#slider").is_visible()
    assert page.get_by_text("Operating points").is_visible()


def test_the_class_table_sorts_and_searches(visit, result_of):
    per_class = result_of("many classes").model().per_class
    page = visit("many classes")
    page.get_by_text("All 40 classes").click()
    names = page.locator("#all-classes tbody tr:visible th")
    for descending in (False, True):
        page.get_by_role("button", name="Recall").press("Enter")
        recalls = [round(per_class[name].recall.value, 3) for name in names.all_inner_texts()]
        assert recalls == sorted((round(one.recall.value, 3) for one in per_class.values()), reverse=descending)
    page.get_by_role("button", name="Class").click()
    page.get_by_label("Find").fill("CLASS 3")
    assert names.all_inner_texts() == ["class 3", *(f"class {place}" for place in range(30, 40))]


def test_one_press_sets_the_slider_to_the_cheapest_threshold_and_another_brings_it_back(visit, table):
    cheapest = min(
        (
            1 * ((table.y_score >= at) & (table.y_true == 0)).sum()
            + 9 * ((table.y_score < at) & (table.y_true == 1)).sum(),
            -at,
        )
        for at in table.y_score.unique()
    )
    page = visit("costs")
    for name, threshold in (("Recommended", -cheapest[1]), ("In use", 0.5)):
        page.get_by_role("button", name=name).press("Enter")
        assert_counts_match(shown(page), table, threshold)
        assert name in page.locator("[aria-pressed=true]").inner_text()
    assert page.locator(".marks i").count() == 2


def test_sorting_shows_the_worst_class_that_has_rows_and_scrolls_to_it(browser, render):
    truth = [f"c{place}" for place in range(40) for _ in range(5)]
    predicted = [*(f"stray {row}" for row in range(4)), *truth[4:]]
    page = browser.new_page()
    page.set_content(render(reportgen.evaluate(label=truth, prediction=predicted).result, "html"))
    page.get_by_text("All 44 classes").click()
    frame = page.locator("#all-classes .scroll")
    assert frame.evaluate("frame => { frame.scrollTop = 500; return frame.scrollTop }") == 500
    page.get_by_role("button", name="F1").click()
    names = page.locator("#all-classes tbody th").all_inner_texts()
    assert (names[0], sorted(names[-4:])) == ("c0", predicted[:4])
    assert frame.evaluate("frame => frame.scrollTop") == 0
    page.close()


KINDS = ["costs", "clinical", "two models", "failed night", "ten classes", "hostile", "many classes", "multilabel"]


@pytest.mark.parametrize("case", [*KINDS, "no labels"])
def test_the_first_screen_decides_and_nothing_collides_on_a_phone(visit, case):
    page = visit(case)
    page.evaluate("document.fonts.ready")
    for width, fold in ((1280, 720), (390, 680), (360, 680), (320, 680)):
        page.set_viewport_size({"width": width, "height": fold})
        for part in page.locator(".verdict h2").all() + page.locator(".finding").all()[:1]:
            box = part.bounding_box()
            assert box["y"] + box["height"] <= fold, width
    page.evaluate("document.querySelectorAll('details').forEach(details => details.open = true)")
    for width in (320, 360, 390):
        page.set_viewport_size({"width": width, "height": 680})
        assert page.evaluate(LAYOUT_FAULTS) == [], width


@pytest.mark.parametrize("case", ["clinical", "two models", "failed night", "multilabel"])
def test_a_phone_and_a_laptop_say_the_same(visit, case):
    page = visit(case, viewport={"width": 1280, "height": 720})
    laptop = page.evaluate(CELLS)
    page.set_viewport_size({"width": 360, "height": 720})
    phone = page.evaluate(CELLS)
    folded = [row for row in phone if row and row[0]["isFolded"]]
    assert len(folded) > 20
    for row in folded:
        names = [cell["name"] for cell in row]
        assert all(names), row
        assert len(set(names)) == len(names), row
    for small, large in zip(phone, laptop, strict=True):
        assert [cell["words"] for cell in small] == [cell["words"] for cell in large]
        for folded_cell, cell in zip(small, large, strict=True):
            assert folded_cell["name"] == cell["name"] or "too few to judge" in cell["words"]


def test_on_a_phone_every_section_leads_back_to_the_contents(visit):
    page = visit("binary", viewport={"width": 360, "height": 720})
    assert page.locator(".back:visible").count() == page.locator("main > section").count() - 1
    page.locator(".back").last.click()
    assert 0 <= page.get_by_role("navigation").bounding_box()["y"] < 720


def test_the_check_for_collisions_sees_them(visit):
    page = visit("labels", viewport={"width": 320, "height": 680})
    page.add_style_tag(content="h1 { width: 2rem } h2 { margin-bottom: -3rem } .facts { width: 50rem }")
    assert {fault.split(":")[0] for fault in page.evaluate(LAYOUT_FAULTS)} >= {"overlap", "broken", "cut off"}


def test_on_a_phone_a_reading_stands_with_its_difference_and_each_figure_names_its_model(visit):
    row = visit("two models", viewport={"width": 320, "height": 680}).locator(".headline tbody tr").first
    name, change, other = (row.locator(part).bounding_box() for part in ("th", ".change", ".other"))
    assert change["y"] == name["y"]
    assert change["y"] + change["height"] <= other["y"]
    assert "worse" in row.locator(".change").inner_text()
    label = "cell => getComputedStyle(cell, '::before').content"
    assert [row.locator(part).evaluate(label) for part in (".value", ".other")] == ['"new"', '"old"']
    assert row.locator(".range").is_visible()


def test_a_swiped_matrix_keeps_its_row_names_and_says_that_it_goes_on(visit):
    page = visit("many classes", viewport={"width": 320, "height": 680})
    frame, name = page.locator(".matrix-frame").first, page.locator(".matrix tbody th").first
    before = name.bounding_box()["x"]
    assert frame.evaluate("frame => { frame.scrollLeft = 40; return frame.scrollLeft }") > 0
    assert name.bounding_box()["x"] == before
    assert page.locator(".swipe").first.is_visible()
    assert page.evaluate(LAYOUT_FAULTS) == []


def test_text_and_charts_are_drawn_in_the_shipped_typeface(visit):
    page = visit("two models")
    page.evaluate("document.fonts.ready")
    tools = page.context.new_cdp_session(page)
    root = tools.send("DOM.getDocument")["root"]["nodeId"]
    tools.send("CSS.enable")
    for selector in ("h1", ".verdict p", ".amount", ".chart text", ".standing", "code"):
        node = tools.send("DOM.querySelector", {"nodeId": root, "selector": selector})
        fonts = tools.send("CSS.getPlatformFontsForNode", node)["fonts"]
        assert {(font["familyName"], font["isCustomFont"]) for font in fonts} == {("Reportgen Inter", True)}, selector


def test_in_a_notebook_links_stay_inside_the_frame(browser, result_of):
    page = browser.new_page()
    page.set_content(notebook_view(result_of("labels"), None))
    frame = page.frame_locator("iframe")
    frame.get_by_role("navigation").get_by_text("Appendix").click()
    frame.locator("#appendix:target").wait_for(timeout=5000)
    assert frame.get_by_text("Provenance").is_visible()
    page.close()
