"""One figure, one name and one chart for one thing, and every model beside the others."""

import re

import numpy as np
import pandas as pd
import pytest
from msgspec.structs import replace
from sklearn.metrics import matthews_corrcoef, recall_score, roc_auc_score

import reportgen
from reportgen import Report
from reportgen.cli.summary import summary
from reportgen.render.views.summary import first_page_figures
from reportgen.result.review import Finding, KeyFigure
from tests.render.conftest import CASES


def resting_on(result, figure):
    return replace(result, verdict=replace(result.verdict, figure=figure))


def chart_titles(page):
    return [each["aria-label"].partition(". ")[0] for _, each in page.tags if each.get("role") == "img"]


def test_no_chart_is_printed_twice(any_result, read):
    first, *later = (re.sub(", run by run$", "", title) for title in chart_titles(read(any_result)))
    assert first not in later


def test_a_house_summary_without_the_chart_gives_it_back_to_its_section(result_of, read, tmp_path):
    (tmp_path / "report.html.j2").write_text(
        '{% extends "reportgen/report.html.j2" %}{% block summary %}{% endblock %}'
    )
    assert chart_titles(read(result_of("binary"), tmp_path)).count("Chart: ROC curve") == 1


def test_the_figure_that_the_verdict_rests_on_is_on_the_first_page(result_of, read, render, pdf_pages, table):
    result = resting_on(result_of("binary"), KeyFigure("mcc"))
    assert "mcc" not in result.headline_metrics
    mcc = f"{matthews_corrcoef(table.y_true, table.y_score >= 0.5):.3f}"
    page = read(result).text.partition("Contents")[0]
    for text in (page, pdf_pages(result)[0], render(result, "md"), summary(result, [])):
        assert re.search(rf"MCC.*{mcc}", text)


def test_a_deciding_figure_of_one_group_stands_beside_the_references(result_of):
    result = resting_on(result_of("two models"), KeyFigure("roc_auc", "region", "west"))
    table = CASES["two models"]()[0].query("region == 'west'")
    row = first_page_figures(result)[0]
    assert row.info.title == "ROC AUC in region “west”"
    expected = [roc_auc_score(table.y_true, table[name]) for name in ("new", "old")]
    assert [row.estimate.value, row.reference.value] == pytest.approx(expected)
    assert row.change.reading == "worse"


def test_classes_stand_side_by_side_for_all_models(read):
    random = np.random.default_rng(0)
    truth = random.choice(list("abc"), 600)
    answers = {
        name: np.where(random.random(600) < skill, truth, random.choice(list("abc"), 600))
        for name, skill in (("large", 0.9), ("medium", 0.7), ("small", 0.4))
    }
    text = read(reportgen.evaluate(label=truth, prediction=answers).result).text.partition("by model Class")[2]
    assert text.startswith(" Rows large medium small")
    for name in "abc":
        recalls = [recall_score(truth == name, each == name) for each in answers.values()]
        assert re.search(rf"{name} {sum(truth == name)} " + r" \S+ ".join(f"{each:.1%}" for each in recalls), text)


@pytest.mark.parametrize("chart", ["calibration", "net_benefit"])
def test_the_reference_is_drawn_beside_the_candidate(result_of, chart):
    result = result_of("two models")
    figure, old = Report(result).chart(chart), result.model("old")
    heights = list(old.net_benefit.model if chart == "net_benefit" else old.calibration.curve.observed)
    assert heights in [list(line.get_ydata()) for line in figure.axes[0].lines if np.ndim(line.get_ydata())]
    assert [text.get_text() for text in figure.legends[0].get_texts()] == ["new", "old"]


def test_who_asks_for_sensitivity_never_reads_recall(result_of, read):
    result = result_of("clinical")
    page = read(result)
    body = page.text[page.text.index("Contents") : page.text.index("All metrics")] + "".join(page.charts)
    assert "ensitivity" in body
    assert not re.search("[Rr]ecall", body.replace(result.recommendation.advice or "", ""))


def test_a_gap_that_counts_is_marked_by_a_word(result_of, read):
    text = read(result_of("clinical")).text
    assert re.search(r"False-positive rate equalised odds, among negatives higher in women women: \S+ men: ", text)
    assert re.search(r"Gaps to “men”.* women \+\S+ points higher", text)


def test_real_costs_take_the_place_of_youden_and_net_benefit(result_of, read):
    plain, costed = (read(result_of(case)).text for case in ("binary", "costs"))
    for words in ("Youden", "Net benefit"):
        assert words in plain
        assert words not in costed
    assert "Least cost recommended" in costed


def test_costs_carry_their_currency_and_one_rounding(table, read):
    data = table.assign(other=table.y_score**2)
    result = reportgen.evaluate(data, score=["y_score", "other"], cost_fp=123, cost_fn=457).result
    text = read(replace(result, input=replace(result.input, currency="$"))).text
    false_alarms = ((table.y_score >= 0.5) & (table.y_true == 0)).sum()
    assert f" {false_alarms} ${float(f'{123 * false_alarms:.3g}'):,.0f} " in text
    assert "Cost per row ($)" in text


def test_the_grades_that_a_finding_names_are_marked(read):
    book = pd.DataFrame({"y_true": [0, 1] * 3, "y_score": np.repeat([0.1, 0.2, 0.3], 2)})
    result = reportgen.evaluate(book.assign(n=[880, 120, 760, 240, 700, 300]), count="n").result
    found = Finding("miscalibrated", "warning", "Title", "Evidence.", "Advice.", "calibration", grades=(0.1, 0.2))
    text = read(replace(result, findings=(found,))).text
    assert re.findall(r"(\d+%) (\w+stated)", text) == [("10%", "understated"), ("20%", "understated")]


def test_the_appendix_gives_each_figure_once(result_of, read):
    text = read(result_of("three classes")).text.partition("All metrics")[2].partition("Methods")[0]
    assert "Equals weighted recall and micro F1." in text
    assert "Macro recall" not in text


def test_a_fitted_report_says_on_its_first_page_how_it_was_validated(read, without_probes):
    text = read(reportgen.evaluate("iris", model="lda", folds=3).result).text
    assert "judged it by 3-fold cross-validation" in text.partition("Findings")[0]
