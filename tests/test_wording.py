import pytest

from reportgen import wording


@pytest.mark.parametrize(
    ("show", "value", "text"),
    [
        (wording.number, 0.90385, "0.904"),
        (wording.number, 0.99996, ">0.999"),
        (wording.number, 1, "1.000"),
        (wording.number, 1e-9, "<0.001"),
        (wording.number, -3.8775, "−3.88"),
        (wording.number, 12345.6, "12,300"),
        (wording.number, None, "n/a"),
        (wording.percent, 0.99996, ">99.9%"),
        (wording.percent, 1, "100%"),
        (wording.percent, 0.9315, "93.1%"),
        (wording.percent, 1e-6, "<0.1%"),
        (wording.signed, -0.00004, "−0.00004"),
        (wording.count, 5300000032, "5,300,000,032"),
    ],
)
def test_rounding_never_fakes_a_zero_or_a_one(show, value, text):
    assert show(value) == text


def test_long_names_keep_both_ends_and_lose_control_characters():
    assert wording.shortened("a" * 60 + " refund", 20) == "aaaaaaaaa…aaa refund"
    assert wording.printable("a\x1b[2J\nb") == "a\ufffd[2J b"


@pytest.mark.parametrize(
    ("columns", "names"),
    [
        (["score_champion", "score_challenger"], ["champion", "challenger"]),
        (["y_pred_old", "New Prob", "p.v2"], ["old", "New", "v2"]),
        (["score_1", "score_b"], ["model 1", "model b"]),
        (["y_score", "y_score_tuned"], ["y_score", "tuned"]),
        (["score_new", "pred_new"], ["score_new", "pred_new"]),
        (["scorecard", "probit", "a", "naive-bayes"], ["scorecard", "probit", "a", "naive-bayes"]),
    ],
)
def test_models_lose_the_words_that_only_describe_their_column(columns, names):
    assert wording.model_names(columns) == dict(zip(columns, names, strict=True))


def test_names_get_the_reports_quotes_and_what_is_to_be_typed_keeps_its_own():
    assert wording.requoted("'y' isn't 'O'Neil'; use --label 'a b'.") == "“y” isn't “O'Neil”; use --label 'a b'."


@pytest.mark.parametrize(
    ("value", "currency", "text"),
    [
        (4328, "$", "$4,330"),
        (4328.4, "EUR", "4,330\u00a0EUR"),
        (-0.6861, "$", "−$0.686"),
        (0.0001, "€", "<€0.001"),
        (8, None, "8"),
        (2.238, None, "2.24"),
    ],
)
def test_money(value, currency, text):
    assert wording.money(value, currency) == text
