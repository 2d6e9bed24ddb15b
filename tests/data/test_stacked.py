"""Results as experiment loops write them. Expected values are scikit-learn's, on each block by itself."""

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import f1_score, roc_auc_score
from statsmodels.stats.proportion import proportion_confint

import reportgen
from reportgen.errors import ReportgenError
from reportgen.table.delimited import Delimited
from tests.data.test_roles import offered

ROWS = 120
TRUTH = (np.random.default_rng(0).random(ROWS) < 0.4).astype(int)


def block(signal, draw=1, **more):
    noise = np.random.default_rng(draw).normal(size=ROWS)
    score = (1 / (1 + np.exp(-signal * (2 * TRUTH - 1) - noise))).round(5)
    return pd.DataFrame({"item_id": [f"K{at}" for at in range(ROWS)], "y_true": TRUTH, "y_score": score} | more)


def long(column="model", values=("a", "b", "c")):
    blocks = [block(0.3 * (at + 1), at, **{column: value}) for at, value in enumerate(values)]
    return pd.concat(blocks, ignore_index=True)


def auc(table):
    return pytest.approx(roc_auc_score(table.y_true, table.y_score))


def codes(result):
    return {finding.code for finding in result.findings}


def evaluate(table, **options):
    return reportgen.evaluate(table, **options).result


@pytest.mark.parametrize("in_batches", [False, True])
def test_stacked_models_are_paired_by_id_in_any_order(read, request, in_batches):
    if in_batches:
        request.getfixturevalue("small_batches")
    table = long()
    rows = read(table.sample(frac=1, random_state=0))
    wide = table.pivot(index="item_id", columns="model", values="y_score").loc[[each.id for each in rows.cited()]]
    assert all((rows.scores(at) == wide[name]).all() for at, name in enumerate(rows.names))
    assert (sorted(rows.names), rows.clusters, rows.input.duplicates) == (["a", "b", "c"], 0, None)
    assert rows.input.columns["score"] == ("y_score",)


def test_a_long_table_compares_as_the_wide_one():
    table = long(values="ab").assign(sample_weight=np.tile(1 + np.arange(ROWS) % 3, 2))
    wide = table[:ROWS].drop(columns="model").assign(other=table.y_score[ROWS:].to_numpy())
    assert (
        evaluate(table.drop(columns="item_id")).comparisons
        == evaluate(wide, score=["a=y_score", "b=other"]).comparisons
    )


def test_rows_that_a_model_lacks(read, refusal):
    table = long().drop([3, ROWS + 5, 2 * ROWS + 3])
    message = refusal(table)
    assert all(words in message for words in ("'b' lacks 1 row", "'K5'", "'a' lacks 1 row", "--drop-invalid"))
    rows = read(table, drop_invalid=True)
    assert (rows.input.rows, rows.input.rows_dropped) == (ROWS - 2, 2)
    assert "--id" in refusal(table.drop(columns="item_id"), model_column="model", drop_invalid=True)


def test_models_must_agree_on_the_truth(refusal):
    table = long()
    table.loc[ROWS + 7, "y_true"] ^= 1
    assert "disagree on the truth or the weight of 1 row, such as 'K7'" in refusal(table)


def test_a_fault_is_cited_in_its_own_models_row(refusal):
    table = long()
    table.loc[ROWS + 7, "y_score"] = np.nan
    assert f"row {ROWS + 8} " in refusal(table)


def test_a_mistake_shows_its_own_models_row():
    table = long().assign(remark=lambda table: table.model + table.item_id)
    for model in evaluate(table, show="remark").models:
        cited = [table.iloc[int(each.row.place.split()[1]) - 1] for each in model.mistakes]
        assert [(row.model, row.y_score) for row in cited] == [(model.name, each.score) for each in model.mistakes]
        assert [each.row.shown["remark"] for each in model.mistakes] == [row.remark for row in cited] != []


def test_one_model_may_give_only_labels(read):
    table = long(values="ab").assign(y_pred=lambda table: (table.y_score > 0.5).astype(int))
    table.loc[ROWS:, "y_score"] = np.nan
    assert [model.scale for model in read(table).models] == ["probability", None]


def test_different_rows_stay_a_slice(read):
    table = long(values="ab").assign(y_true=np.append(TRUTH, TRUTH[::-1]))  # ids that only count the rows
    rows = read(table)
    assert (rows.names, rows.slice_columns[0].name) == (["y_score"], "model")
    assert "so the figures pool them" in rows.said


@pytest.mark.parametrize("in_batches", [False, True])
def test_blocks_under_an_odd_name_are_asked_about(read, refusal, request, in_batches):
    if in_batches:
        request.getfixturevalue("small_batches")
    table = long("tag").drop(columns="item_id")
    assert "--model-column tag" in refusal(table)
    assert read(table, model_column="tag").names == ["a", "b", "c"]
    assert read(table, slice=("tag",)).input.rows == 3 * ROWS
    assert read(table.assign(y_true=np.arange(3 * ROWS) % 2)).input.rows == 3 * ROWS  # a balanced design


def test_a_customers_payment_methods_are_no_models(read):
    random = np.random.default_rng(0)
    table = long("method", "aaaa").assign(method=random.choice(["card", "cash"], 4 * ROWS, p=[0.7, 0.3]))
    assert read(table).input.rows == 4 * ROWS


def test_a_model_that_stopped_early(refusal):
    assert "'b' lacks 100 rows" in refusal(long()[: ROWS + 20])


def test_a_filter_names_the_model_that_it_leaves(read):
    assert read(long(), where=("model = b",)).names == ["b"]


def test_carets_settings_name_the_models(read):
    table = long("mtry", (2, 5)).rename(columns={"item_id": "rowIndex", "y_true": "obs"})
    table = table.assign(pred=(table.pop("y_score") > 0.5).astype(int), Resample="Fold1")
    assert read(table).names == ["mtry=2", "mtry=5"]


def test_a_sheet_for_each_model(read, tmp_path):
    with pd.ExcelWriter(path := tmp_path / "book.xlsx") as book:
        for name, own in long(values="ab").groupby("model"):
            own.drop(columns="model").to_excel(book, sheet_name=name, index=False)
    rows = read(path)
    assert (rows.names, len(rows.input.files)) == (["a", "b"], 1)
    assert read(path, where=("sheet = b",)).places()[0] == "book.xlsx, sheet 'b', row 2"


def test_past_the_limit_pairing_is_refused(refusal, monkeypatch):
    monkeypatch.setattr("reportgen.rows.unstack.MAX_BYTES", 1000)
    assert "the limit for matching rows" in refusal(long())


@pytest.mark.parametrize("ids", [["item_id"], []])
def test_copies_over_repeats_add_nothing(ids):
    once = block(0.6)[[*ids, "y_true", "y_score"]]
    accuracy = evaluate(pd.concat([once.assign(seed=seed) for seed in range(4)])).model().metrics["accuracy"]
    right = ((once.y_score >= 0.5) == once.y_true).sum()
    assert (accuracy.low, accuracy.high) == pytest.approx(proportion_confint(right, ROWS, method="wilson"), abs=0.003)


def test_the_spread_is_over_each_fold_of_each_repeat_for_each_model():
    folds = {seed: np.random.default_rng(seed).permutation(ROWS) % 3 for seed in (1, 2)}
    blocks = [
        block(at + 0.2, at + 10 * seed, model="ab"[at], seed=seed, fold=folds[seed]) for at in (0, 1) for seed in folds
    ]
    table = pd.concat(blocks).drop(columns="item_id")
    result = evaluate(table, threshold=0.4)
    assert (result.input.rows, result.input.clusters) == (2 * ROWS, ROWS)
    for name, own in table.groupby("model"):
        spread, parts = result.model(name).spread, [part for _, part in own.groupby(["seed", "fold"])]
        aucs = [roc_auc_score(part.y_true, part.y_score) for part in parts]
        assert (spread.over, spread.count, result.model(name).metrics["roc_auc"].value) == ("folds", 6, auc(own))
        assert (spread.metrics["roc_auc"].mean, spread.metrics["roc_auc"].sd) == pytest.approx(
            (np.mean(aucs), np.std(aucs, ddof=1))
        )
        assert spread.metrics["f1"].values == pytest.approx([f1_score(p.y_true, p.y_score >= 0.4) for p in parts])
    assert "pooling-lowers-auc" not in codes(result)


def test_a_repeated_row_stays_within_its_cluster(read):
    table = long("seed", (1, 2)).drop(columns="item_id").assign(patient=np.tile(np.arange(ROWS) // 4, 2))
    assert read(table).input.clusters == ROWS // 4


def test_shuffled_repeats_without_ids_are_refused(read, refusal):
    table = long("seed", (1, 2, 3)).sample(frac=1, random_state=0)
    assert read(table).input.clusters == ROWS
    assert "nothing tells which rows are one example" in refusal(table.drop(columns="item_id"))


def test_folds_on_different_scales():
    table = block(1.5, fold=np.arange(ROWS) % 4)
    assert "pooling-lowers-auc" in codes(evaluate(table.assign(y_score=table.y_score / 4 + table.fold / 4)))


def test_splits_judge_the_test_rows_at_the_validation_rows_threshold():
    parts = {"train": block(3, 1), "val": block(0.7, 2), "Test": block(0.5, 3)}
    table = pd.concat([own.assign(part=name) for name, own in parts.items()]).drop(columns="item_id")
    result, validation = evaluate(table, threshold="best_f1"), parts["val"]
    best = max(sorted(validation.y_score, reverse=True), key=lambda at: f1_score(TRUTH, validation.y_score >= at))
    model = result.model()
    assert (result.input.rows, model.threshold, model.metrics["roc_auc"].value) == (ROWS, best, auc(parts["Test"]))
    assert model.training.estimate.value == auc(parts["train"])
    assert "overfit" in codes(result)
    assert evaluate(table, where="part != Test").model().metrics["roc_auc"].value == auc(validation)
    assert "overfit" not in codes(evaluate(table.replace({"train": "test", "Test": "train"})))


def test_training_rows_need_no_predictions(read, refusal, small_batches):
    table = pd.concat([block(1, is_train=True).assign(y_score=np.nan), block(1, is_train=False)])
    assert read(table).input.rows == ROWS
    assert "also holds 'other'" in refusal(long("split", ("train", "test", "other")))


def test_without_labels_the_test_rows_give_way_to_the_validation_rows(read, refusal):
    table = pd.concat([block(1, split="train"), block(1, split="dev")[:50], block(1, split="test", y_true=None)])
    assert (read(table).input.split, read(table).input.rows) == ("validation", 50)
    assert "have no labels" in refusal(table[table.split != "dev"])


def test_stacked_models_have_their_own_training_rows():
    training = long(values="ba")
    result = evaluate(pd.concat([training.assign(split="train"), long(values="ab").assign(split="test")]))
    assert [model.training.estimate.value for model in result.models] == [auc(training[ROWS:]), auc(training[:ROWS])]


WHERE = """y_true,y_pred,code,amount,day,flag,band,at
0,0,007,"$1,200.50",13/01/2025,True,<=50K,2025-01-01 10:00
1,1,7,$5,02/03/2025,False,>50K,2025-01-01 12:00
0,1,7.0,,01/12/2025,True,,2025-01-02 09:00
"""


@pytest.mark.parametrize(
    ("condition", "lines"),
    [
        ("code = 7", [3, 4]),
        ("code == '007'", [2]),
        ("amount > 10", [2]),
        ("amount = 5", [3]),
        ("amount != 5", [2, 4]),
        ("day < 2025-03-01", [2]),
        ("day = 2025-12-01", [4]),
        ("flag = true", [2, 4]),
        ("band = <=50K", [2]),
        ("band = ''", [4]),
        ("at <= 2025-01-01", [2, 3]),
        ("at > 2025-01-01T11:00", [3, 4]),
    ],
)
def test_where(read, write, condition, lines):
    assert read(write(WHERE), where=(condition,)).places() == [f"line {line}" for line in lines]


@pytest.mark.parametrize(
    ("conditions", "words"),
    [
        (["band = low"], "holds '<=50K' and '>50K'"),
        (["code = 7", "code = 007"], "at once"),
        (["amount > much"], "needs a number"),
        (["day < soon"], "holds dates"),
        (["band"], "COL OP VALUE"),
        (["bnad = 1"], "no column"),
    ],
)
def test_where_says_what_is_wrong(refusal, write, conditions, words):
    assert words in refusal(write(WHERE), where=tuple(conditions))


ANSWERS = pd.DataFrame(
    {
        "gold": ["top_up", "top_up", "refund", "refund", "lost", "lost"],
        "prediction": ["**Top up.**", "", ' "REFUND" ', "I cannot tell.", "refund", "I cannot tell."],
    }
)


def test_raw_answers():
    report = reportgen.evaluate(ANSWERS, free_text=True)
    metrics = report.result.model().metrics
    assert (metrics["accuracy"].value, metrics["no_answer_rate"].value) == pytest.approx((2 / 6, 3 / 6))
    assert "cannot tell" not in str(report.to_dict())
    assert "class-absent" not in codes(report.result)
    shown = evaluate(ANSWERS, free_text=True, show="prediction").input.answers.unmatched["prediction"]
    assert [(each.text, each.rows) for each in shown] == [("I cannot tell.", 2), ("", 1)]
    for options in ({}, {"drop_invalid": True}):
        with pytest.raises(ReportgenError, match="--free-text"):
            evaluate(ANSWERS, **options)


def test_no_answer_is_the_wrong_one_of_two_classes():
    table = pd.DataFrame({"gold": ["yes", "yes", "no", "no"], "prediction": ["Yes.", "Sorry", "NO", "Sorry"]})
    result = evaluate(table, free_text=True)
    assert (result.classes, result.model().confusion) == (("no", "yes"), ((1, 1), (1, 1)))
    assert "no-answer" in codes(result)
    assert "no-answer" not in codes(evaluate(table[::2], free_text=True))


def test_validation_rows_of_one_class_are_not_said_to_choose():
    table = pd.concat([block(1, 0, split="test"), block(1, 1, split="val").query("y_true == 0")])
    said = " ".join(evaluate(table.drop(columns="item_id"), threshold="best_f1").assumptions)
    assert "choose any threshold" not in said
    assert all(words in said for words in ("hold only one class", "chosen on this data"))


def fitted_and_held_out(column, fitted, held_out, signal=3):
    parts = [
        block(signal, 1, **{column: fitted}),
        block(signal, 2, **{column: fitted}),
        block(0.4, 3, **{column: held_out}),
    ]
    return pd.concat(parts, ignore_index=True).drop(columns="item_id")


@pytest.mark.parametrize(
    ("column", "fitted", "held_out"),
    [
        ("used_for_training", True, False),
        ("cohort", "Training cohort", "Validation cohort"),
        ("cohort", "derivation", "validation"),
        ("cohort", "development", "validation"),
        ("sample", "development", "out-of-time"),
        ("split", "train", "oof"),
        ("sample", "build", "holdout"),
        ("kind", "in-sample", "out-of-sample"),
    ],
)
def test_a_split_under_other_words(column, fitted, held_out):
    table = fitted_and_held_out(column, fitted, held_out)
    for options in ({}, {"split": column}):
        assert evaluate(table, **options).model().metrics["roc_auc"].value == auc(table[2 * ROWS :])


@pytest.mark.parametrize(("fitted", "held_out"), [(0, 1), ("train", "unseen")])
def test_a_split_whose_values_do_not_say_is_asked_about(read, refusal, fitted, held_out):
    table = fitted_and_held_out("split", fitted, held_out)
    for options in ({}, {"split": "split"}):
        assert f"--where 'split = {held_out}'" in refusal(table, **options).splitlines()[1]
    assert read(table, where=(f"split = {held_out}",)).input.rows == ROWS


@pytest.mark.parametrize("signal", [3, 0.4], ids=["overfitted", "alike"])
@pytest.mark.parametrize(
    "marks",
    [
        ("is_test", 0, 1),
        ("is_valid", False, True),
        ("holdout", 0, 1),
        ("cohort", "development", "external"),
        ("file", "train.csv", "test.csv"),
    ],
)
def test_a_split_in_everyday_words_is_asked_about_however_the_rows_do(read, refusal, marks, signal):
    table = fitted_and_held_out(*marks, signal).sample(frac=1, random_state=0)
    assert [read(table, **options).input.rows for options in offered(refusal(table))] == [ROWS, 3 * ROWS]


def test_everyday_words_without_training_rows_are_a_feature(read):
    rows = read(fitted_and_held_out("team", "dev", "test").sample(frac=1, random_state=0))
    assert (rows.input.rows, "not a split" in rows.said) == (3 * ROWS, True)


def test_folds_called_split_and_a_truth_called_valid_are_no_split(read):
    assert read(block(1, split=np.arange(ROWS) // 40)).input.rows == ROWS
    assert read(block(1).sort_values("y_true").rename(columns={"y_true": "is_valid"})).input.rows == ROWS


def aucs(table, **options):
    return {model.name: model.metrics["roc_auc"].value for model in evaluate(table, **options).models}


@pytest.mark.parametrize("in_batches", [False, True])
@pytest.mark.parametrize(("key", "spelling"), [("filename", "val/{}.jpg"), ("index", "{}"), ("sample", "{}")])
def test_a_key_is_found_by_its_values(read, request, key, spelling, in_batches):
    if in_batches:
        request.getfixturevalue("small_batches")
    table = long().assign(**{key: [spelling.format(at % ROWS) for at in range(3 * ROWS)]}).drop(columns="item_id")
    rows = read(table.assign(serial=range(3 * ROWS)).sample(frac=1, random_state=0))
    paired = np.column_stack([rows.scores(rows.names.index(name)) for name in "abc"])
    assert sorted(paired.tolist()) == sorted(table.y_score.to_numpy().reshape(3, -1).T.tolist())
    assert f"paired by '{key}'" in rows.said


def test_shuffled_repeats_are_matched_by_such_a_key(read):
    table = long("seed", (1, 2, 3)).rename(columns={"item_id": "text"}).sample(frac=1, random_state=0)
    assert read(table).input.clusters == ROWS


def test_lost_rows_stop_the_run_whatever_the_columns_are_called(read, refusal):
    table = long(values="ab").rename(columns={"item_id": "text"}).drop([ROWS + 5, ROWS + 90])
    assert all(words in refusal(table) for words in ("'b' lacks 2 rows", "'K5'", "--drop-invalid"))
    assert read(table, drop_invalid=True).input.rows == ROWS - 2
    assert "have different rows ('a' 120 and 'b' 118)" in refusal(table.drop(columns="text"))
    odd = table.rename(columns={"model": "variant"})
    for each in (odd, odd.sample(frac=1, random_state=0), odd.drop(columns="text")):
        assert "--model-column variant" in refusal(each)


def test_sorted_models_without_a_key_stop_the_run(refusal):
    assert "--id" in refusal(long().drop(columns="item_id").sort_values(["model", "y_score"]))


@pytest.mark.parametrize("ids", [[], ["item_id"]])
@pytest.mark.parametrize("cells", [3, 4])
def test_a_grid_is_asked_about(refusal, ids, cells):
    grid = [("a", "plain"), ("b", "plain"), ("a", "cot"), ("b", "cot")][:cells]
    parts = {
        f"{model} {prompt}": block(at / 3, at, model=model, prompt=prompt) for at, (model, prompt) in enumerate(grid)
    }
    table = pd.concat(parts.values()).drop(columns=ids)
    assert "--model-column model+prompt" in refusal(table)
    assert aucs(table, model_column="model+prompt") == {name: auc(own) for name, own in parts.items()}
    if cells == 4:
        assert "--model-column prompt+model" in refusal(table, model_column="prompt")
        assert aucs(table, repeat_column="prompt") == {name: auc(own) for name, own in table.groupby("model")}
        assert evaluate(table, repeat_column="prompt").input.clusters == ROWS
        assert evaluate(table, slice="prompt").input.rows == 2 * ROWS


@pytest.mark.parametrize("is_large", [False, True])
def test_a_stacked_file_with_splits_and_folds_is_parsed_three_times_at_most(write, monkeypatch, is_large):
    monkeypatch.setattr("reportgen.table.sample.SAMPLE_ROWS", 100 if is_large else 20_000)
    parts = [long().assign(split=use, item_id=lambda t, use=use: use + t.item_id) for use in ("train", "val", "test")]
    table = pd.concat(parts).assign(fold=lambda t: np.arange(len(t)) % 3, region=lambda t: np.arange(len(t)) % 2)
    chunks, finished = Delimited.chunks, []

    def counting(*arguments):
        yield from chunks(*arguments)
        finished.append(arguments)

    monkeypatch.setattr(Delimited, "chunks", counting)
    result = evaluate(write(table.to_dict("list")), threshold="best_f1")
    assert [model.metrics["roc_auc"].value for model in result.models] == [
        auc(own) for _, own in parts[2].groupby("model")
    ]
    assert (result.decision.validation_rows, result.model().spread.count) == (ROWS, 3)
    assert 0 < len(finished) <= 3


def test_a_column_that_differs_among_the_models_is_no_slice(read, refusal):
    table = long(values="ab").assign(zone=np.arange(2 * ROWS) % 2, latency=np.arange(2 * ROWS) * 1.5)
    assert [column.name for column in read(table).slice_columns] == ["zone"]
    assert "--measure" in refusal(table, slice=("latency",))


def test_a_column_over_different_examples_is_no_second_stack(read):
    table = long(values="ab").assign(task=np.tile(np.repeat(["maths", "law"], ROWS // 2), 2))
    assert read(table).names == ["a", "b"]
