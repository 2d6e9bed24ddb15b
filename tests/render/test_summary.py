"""What the first page leads with, and sentences that must be true for their data."""

import numpy as np
import pandas as pd
import pytest
from markupsafe import Markup

import reportgen
from reportgen.render.folding import folding
from reportgen.render.text import interval
from reportgen.render.views.classes import commonest_error
from reportgen.render.views.evidence import evidence
from reportgen.render.views.outline import sections
from reportgen.result.base import Estimate


@pytest.mark.parametrize(
    ("case", "chart", "next_section"),
    [
        ("two models", "differences", "comparison"),
        ("costs", "cost", "threshold"),
        ("failed night", "trend", "trend"),
        ("binary", "roc", "data"),
        ("three classes", "calibration", "data"),
    ],
)
def test_the_verdicts_evidence_comes_first(result_of, case, chart, next_section):
    result = result_of(case)
    assert evidence(result).charts[0] == chart
    assert next(iter(sections(result, {}))) == next_section


def test_models_go_by_readable_names_and_their_roles_are_stated(table, read):
    noise = np.random.default_rng(1).random(len(table))
    data = table.assign(score_champion=table.y_score, score_challenger=noise).drop(columns="y_score")
    result = reportgen.evaluate(data).result
    page = read(result)
    assert [model.name for model in result.models] == ["score_champion", "score_challenger"]
    assert "candidate “challenger” against reference “champion”" in page.text
    assert "“challenger” minus “champion”" in page.text[: page.text.index("Contents")]
    # Only where the report says which columns it read.
    assert "score_ch" not in page.text[: page.text.index("What was assumed")] + "".join(page.charts)


def test_with_costs_the_threshold_section_opens_with_the_cheapest_and_not_with_f1(result_of, read):
    result = result_of("costs")
    assert f"Threshold Contents {result.recommendation.advice} Operating points" in read(result).text
    assert "Positives make 28.9% of this data. The figures are restated for 2%," in read(result_of("decision")).text


def test_errors_that_are_as_frequent_share_the_first_place():
    result = reportgen.evaluate(label=[*"aaabbbccc"], prediction=[*"abbbccccc"]).result
    assert commonest_error(result) == (
        "The most frequent errors, with 2 rows each, are “a” taken for “b” and “b” taken for “c”."
    )


def test_an_interval_too_narrow_for_its_digits_says_so():
    assert interval(Estimate(0.999, 0.9988, 0.9992), share=True) == "±0.1% at most"
    assert interval(Estimate(0.912, 0.9118, 0.9122)) == "±0.001 at most"
    assert interval(Estimate(46.2, 46.17, 46.23)) == "±0.1 at most"


def test_the_trend_accounts_for_every_earlier_run(result_of, read):
    text = read(result_of("failed night")).text
    assert "Against 2 earlier runs" in text
    assert "The usual level leaves out 1 more run that had already dropped." in text
    assert "The gate failed in 2 of 4 runs" in text


def test_a_row_that_stands_for_many_is_not_called_a_wrong_label(read):
    counts = pd.DataFrame({"y_true": [0, 0, 1, 1], "y_score": [0.1, 0.9, 0.1, 0.9], "n": [9000, 3950, 500, 7000]})
    text = read(reportgen.evaluate(counts, count="n").result).text
    assert "stands for as many cases as “n” says" in text
    assert "may be a wrong label" not in text


def test_a_slice_that_ranks_backwards_is_not_merely_weak(table, read):
    data = table.assign(y_score=table.y_score.where(table.region != "west", 1 - table.y_score))
    text = read(reportgen.evaluate(data, slice="region").result).text
    assert text.count("west below chance") == 2


def test_given_costs_nobody_is_advised_to_consider_them(table):
    rare = table[(table.y_true == 0) | (table.index % 12 == 0)].eval("y_score = y_score / 4")
    for options, advised in (({}, True), ({"cost_fn": 5}, False)):
        found = {each.code: each for each in reportgen.evaluate(rare, **options).result.findings}
        assert ("by what errors cost" in found["baseline-not-beaten"].advice) == advised


@pytest.mark.parametrize(("top_positives", "is_said"), [(100, True), (700, False)])
def test_the_cost_chart_says_where_flagging_no_row_beats_every_threshold(read, top_positives, is_said):
    counts = {
        "y_true": [0, 0, 1, 1],
        "y_score": [0.02, 0.3, 0.02, 0.3],
        "n": [8600, 400, 1000 - top_positives, top_positives],
    }
    text = read(reportgen.evaluate(pd.DataFrame(counts), count="n", cost_fp=1, cost_fn=1).result).text
    assert ("Flagging no row at all is lower still, at 0.100." in text) == is_said


def test_a_wide_table_labels_its_cells_past_merged_ones_and_a_narrow_one_is_left_alone():
    head = '<thead><tr><th></th><th>A</th><th>B</th><th class="decides">"C" &lt;</th><th>D</th></tr></thead>'
    folded = folding(Markup(head + '<tr><th colspan="2">x</th><td>1</td><td>2</td><td></td></tr>'))
    assert '<td data-label="B">1</td>' in folded
    assert '<td data-label="&#34;C&#34; &lt;" data-fold="decides">2</td><td data-fold="empty">' in folded
    narrow = Markup("<thead><tr><th>A</th><th>B</th><th>C</th></tr></thead><tr><th>x</th><td>1</td><td>2</td></tr>")
    assert folding(narrow) == narrow
