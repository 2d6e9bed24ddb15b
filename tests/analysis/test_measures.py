import numpy as np
import pandas as pd
import pytest
from scipy import stats

import reportgen
from reportgen.errors import ReportgenError
from tests.simulate import result_of

ROWS = 1500


def calls(*models):
    """Each model is its name, its accuracy, its price and the share of its answers that cannot be read."""
    random = np.random.default_rng(0)
    truth, hardness = random.integers(0, 4, ROWS), random.random(ROWS)
    blocks = []
    for name, accuracy, price, unread in models:
        said = np.array(list("ABCD"), object)[np.where(hardness < accuracy, truth, (truth + 1) % 4)]
        said[random.random(ROWS) < unread] = "Probably the second"
        columns = {"id": range(ROWS), "model": name, "label": np.array(list("ABCD"))[truth], "prediction": said}
        blocks.append(pd.DataFrame(columns).assign(price=price * random.lognormal(0, 0.5, ROWS)))
    return pd.concat(blocks)


def test_each_model_has_its_own_mean_and_a_paired_difference():
    table = calls(("old", 0.8, 0.004, 0), ("new", 0.8, 0.001, 0))
    old, new = (table.price[table.model == name].to_numpy() for name in ("old", "new"))
    result = result_of(table, measure="price", gate="price <= 0.002")
    own = result.model("new").metrics["price"]
    assert own.value == pytest.approx(new.mean())
    assert (own.low, own.high) == pytest.approx(stats.ttest_1samp(new, 0).confidence_interval(), rel=0.003)
    found = next(each.difference for each in result.comparisons if each.metric == "price")
    assert (found.low, found.high) == pytest.approx(stats.ttest_rel(new, old).confidence_interval(), rel=1e-3)
    assert (result.gates[0].passed, result.verdict.decision, result.verdict.reason) == (True, "switch", "cheaper")
    assert "price" not in {each.column for each in result_of(table).slices}


def test_the_cheapest_of_the_leaders_is_named_and_not_the_cheapest_of_all(tmp_path):
    table = calls(("large", 0.85, 0.01, 0), ("medium", 0.849, 0.002, 0), ("small", 0.6, 0.0001, 0))
    report = reportgen.evaluate(table, measure="price")
    assert report.result.verdict.headline.startswith("Start from “medium”")
    tiny = f"{table.price[table.model == 'small'].mean():.6f}"
    assert tiny in report.save(tmp_path / "r.html")[0].read_text(encoding="utf-8")


@pytest.mark.parametrize(("accuracy", "reason"), [(0.95, "unread-answers"), (0.4, "leads")])
def test_no_model_is_recommended_while_unread_answers_could_change_the_order(accuracy, reason):
    table = calls(("a", 0.7, 1, 0), ("b", accuracy, 1, 0.3), ("c", 0.8, 1, 0))
    assert result_of(table, free_text=True).verdict.reason == reason


def test_a_measure_may_have_any_name_but_a_metrics():
    table = calls(("only", 0.8, 1, 0))
    for name in ("Latency (ms)", "cost"):
        result = result_of(table.rename(columns={"price": name}), measure=name, gate=f"{name} < 1")
        assert result.gates[0].observed == pytest.approx(table.price.mean())
    with pytest.raises(ReportgenError, match="already called recall"):
        result_of(table.rename(columns={"price": "recall"}), measure="recall")


def test_the_job_of_a_first_look_gates_the_model_that_it_recommended(tmp_path):
    models = [("large", 0.85, 0.01, 0), ("medium", 0.849, 0.002, 0), ("small", 0.6, 0.0001, 0)]
    (config,) = reportgen.evaluate(calls(*models), measure="price").save(tmp_path / "job.toml")
    models[1] = "medium", 0.7, 0.002, 0
    report = reportgen.evaluate(calls(*models), config=config, gate="accuracy >= 0.8")
    assert (report.result.candidate, report.result.reference, report.passed) == ("medium", "large", False)


def test_a_cheaper_candidate_that_is_not_clearly_behind_is_worth_considering():
    table = calls(("old", 0.85, 0.01, 0), ("new", 0.85, 0.001, 0)).reset_index(drop=True)
    is_new = table.model == "new"
    table.loc[is_new & (table.id < 60), "prediction"] = table.label
    table.loc[is_new & (table.id >= ROWS - 15), "prediction"] = "A"
    table.loc[~is_new & table.id.between(60, 400), "prediction"] = table.label
    table.loc[is_new & table.id.between(400, 700), "prediction"] = table.label
    verdict = result_of(table, measure="price").verdict
    assert (verdict.outcome, verdict.decision, verdict.reason) == ("unclear", "weigh-trade-off", "cheaper")


def test_a_pattern_settles_how_answers_are_read_and_every_model_s_unread_ones_are_quoted(tmp_path):
    table = calls(("a", 0.7, 1, 0), ("b", 0.95, 1, 0.3), ("c", 0.8, 1, 0))
    report = reportgen.evaluate(table, answer_pattern="^([A-D])$", show="prediction")
    assert (report.result.verdict.reason, report.result.candidate) == ("leads", "c")
    assert "Probably the second" in report.save(tmp_path / "r.html")[0].read_text(encoding="utf-8")
