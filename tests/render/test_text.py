import pytest
from markdown_it import MarkdownIt

from reportgen.render.text import change, change_interval, interval, left_to_right, markdown, score
from reportgen.result.base import Estimate
from reportgen.wording import in_sentence, short_names


@pytest.mark.parametrize("limit", [8, 14, 48])
def test_short_names_stay_distinct(limit):
    names = [f"{'a' * 60}{first}{'b' * 60}{second}{'c' * 60}" for first in "xy" for second in "xy"] + [
        "a" * 70,
        "a" * 71,
    ]
    assert len(set(short_names(names, limit).values())) == len(names)


def test_short_names_show_where_long_names_differ():
    refund, repair = short_names(["x" * 50 + word + "y" * 50 for word in (" refund ", " repair ")]).values()
    assert "refund" in refund
    assert "repair" in repair


@pytest.mark.parametrize(
    "text",
    ["a|b", "*a* _b_ `c`", "<b>x</b> &amp;", "[a](b) ![c](d)", "$1-$2", "back\\|slash", "~~a~~", "y_true", "__a__"],
)
def test_markdown_keeps_text_as_text_in_a_table_cell(text):
    tokens = MarkdownIt("commonmark").enable(["table", "strikethrough"]).parse(f"| h |\n|--|\n| {markdown(text)} |")
    cell = [token for token in tokens if token.type == "inline"][-1]
    assert [(child.type, child.content) for child in cell.children] == [("text", text)]


def test_markdown_mentions_nobody_and_links_nowhere():
    escaped = markdown("@team https://example.com www.example.com #12 GH-12")
    assert not any(trigger in escaped for trigger in ("@team", "://", "www.example", "#12", "GH-12"))


def test_an_interval_with_a_negative_end_has_no_dash():
    assert interval(Estimate(0.1, 0.05, 0.2)) == "0.050–0.200"
    assert interval(Estimate(0.1, -0.05, 0.2)) == "−0.050 to 0.200"
    assert interval(Estimate.undefined("no rows")) == ""


def test_shares_have_intervals_in_percent_and_differences_in_points():
    assert interval(Estimate(0.5, 0.25, 1), share=True) == "25.0–100%"
    assert interval(Estimate(0.999, 0.99, 0.9999), share=True) == "99.0% to >99.9%"
    assert change_interval(Estimate(0.05, -0.016, 0.121), share=True) == "−1.6 to +12.1\u00a0points"
    assert [change(value, share=True).split()[0] for value in (0, -0.0003, None)] == ["0.0", "−0.03", "n/a"]


def test_figures_after_a_right_to_left_name_keep_their_place():
    assert left_to_right("شكوى عامة: 0.5") == "شكوى عامة\u200e: 0.5"


def test_a_tiny_score_keeps_its_digits():
    assert [score(value) for value in (0.5, 0, 4.12e-5, -1.3e-4, 2e-12)] == [
        "0.500",
        "0",
        "0.000041",
        "−0.00013",
        "2e-12",
    ]


def test_titles_lose_their_capital_unless_it_is_a_name():
    titles = ["Recall", "ROC AUC", "F1", "Brier score", "Macro F1"]
    assert [in_sentence(title) for title in titles] == ["recall", "ROC AUC", "F1", "Brier score", "macro F1"]
