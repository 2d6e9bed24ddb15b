import pytest
from sklearn.metrics import confusion_matrix, f1_score

from reportgen.render.formats import notebook_view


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


@pytest.mark.parametrize("case", ["two models", "hostile"])
def test_a_phone_needs_no_sideways_scrolling_of_the_page_and_every_chart_loads(visit, case):
    page = visit(case, viewport={"width": 360, "height": 700})
    assert page.evaluate("document.documentElement.scrollWidth") <= 360
    assert page.locator(".figures").evaluate("figures => figures.scrollWidth <= figures.clientWidth")
    assert page.evaluate("document.images.length > 3 && [...document.images].every(image => image.naturalWidth > 0)")


def test_in_a_notebook_links_stay_inside_the_frame(browser, result_of):
    page = browser.new_page()
    page.set_content(notebook_view(result_of("labels"), None))
    frame = page.frame_locator("iframe")
    frame.get_by_role("navigation").get_by_text("Appendix").click()
    frame.locator("#appendix:target").wait_for(timeout=5000)
    assert frame.get_by_text("Provenance").is_visible()
    page.close()
