"""The logs have the shapes that lm-evaluation-harness 0.4.13 and Inspect 0.3.298 write."""

import json

import numpy as np
import pytest
from scipy.special import softmax
from sklearn.metrics import log_loss

from reportgen import ReportgenError, evaluate
from reportgen.table.eval_logs import zipfile

ROWS = 60
GOLD = np.random.default_rng(0).integers(3, size=ROWS)
LOGPROBS = np.random.default_rng(1).normal(size=(ROWS, 3)) + np.eye(3)[GOLD] - 6
ACCURACY = pytest.approx((LOGPROBS.argmax(axis=1) == GOLD).mean())


def figures(*source, metric="accuracy", **options):
    return {model.name: model.metrics[metric].value for model in evaluate(*source, **options).result.models}


def choice(row, target, texts, logprobs, gold):
    return {
        "doc_id": row,
        "doc": {"question": f"q{row}", "answer": int(gold), "topic": "ab"[row % 3 > 0]},
        "target": str(target),
        "arguments": {f"gen_args_{at}": {"arg_0": f"q{row}", "arg_1": f" {text}"} for at, text in enumerate(texts)},
        "filtered_resps": [[str(each), "False"] for each in logprobs],
        "filter": "none",
        "acc": float(np.argmax(logprobs) == gold),
    }


def choices(texts="ABC", spelled=False, logprobs=LOGPROBS):
    return [choice(row, texts[gold] if spelled else gold, texts, logprobs[row], gold) for row, gold in enumerate(GOLD)]


@pytest.fixture
def harness(tmp_path):
    def harness(samples, model="model", task="task", name=None):
        path = tmp_path / model / (name or f"samples_{task}_2026-03-05T08-00-00.000001.jsonl")
        path.parent.mkdir(exist_ok=True)
        path.write_text("".join(json.dumps(sample) + "\n" for sample in samples))
        return str(path)

    return harness


@pytest.mark.parametrize("texts", ["ABC", ["yes", "no", "maybe"], "201"])
@pytest.mark.parametrize("spelled", [False, True])
def test_a_target_is_a_choice_s_number_or_its_text(harness, texts, spelled):
    result = evaluate(harness(choices(texts, spelled)), slice="doc.topic").result
    assert sorted(result.classes) == sorted(texts)
    assert result.model().metrics["accuracy"].value == ACCURACY
    assert result.model().metrics["log_loss"].value == pytest.approx(log_loss(GOLD, softmax(LOGPROBS, axis=1)))
    assert {each.column for each in result.slices} == {"doc.topic"}


@pytest.mark.parametrize("indent", [None, 2])
def test_samples_saved_again_as_one_array_in_another_order_of_keys(tmp_path, indent):
    samples = [each | {"arguments": dict(reversed(each["arguments"].items()))} for each in choices(spelled=True)]
    (path := tmp_path / "samples.json").write_text(json.dumps(samples, indent=indent))
    assert [*figures(path).values()] == [ACCURACY]


def test_questions_with_their_own_choices_and_more_or_fewer(harness):
    samples = []
    for row, gold in enumerate(GOLD):
        logprobs = [*LOGPROBS[row], -50][: 3 + row % 2]
        samples.append(choice(row, f"{row}-{gold}", [f"{row}-{at}" for at in range(len(logprobs))], logprobs, gold))
    assert [*figures(harness(samples)).values()] == [ACCURACY]


def test_the_scores_for_mutual_information_are_no_choices(harness):
    samples = [each | {"acc_mutual_info": 0.0} for each in choices("ABCABC", logprobs=np.tile(LOGPROBS, 2))]
    assert evaluate(harness(samples)).result.classes == ("A", "B", "C")


def test_where_the_target_names_no_choice_the_grade_shows_one_of_two(harness):
    samples = [choice(row, "rest", ["rest"] * 2, LOGPROBS[row, :2], gold % 2) for row, gold in enumerate(GOLD)]
    assert [*figures(harness(samples)).values()] == [pytest.approx(np.mean([each["acc"] for each in samples]))]
    with pytest.raises(ReportgenError, match="one right choice"):
        evaluate(harness([each | {"target": "rest"} for each in choices()]))


def test_generated_answers_are_graded_as_the_harness_did(harness):
    said = [("cat", "Cat.", 1), ("dog", "dog", 1), ("dog", "cat", 0), ("cat", "cat", 1)] * 10
    samples = [
        {"doc_id": row, "target": target, "filtered_resps": [answer], "filter": "none", "exact_match": float(grade)}
        for row, (target, answer, grade) in enumerate(said)
    ]
    assert [*figures(harness(samples), positive="dog").values()] == [0.75]


def test_logs_are_models_by_their_folders_and_tasks_are_parts(harness):
    perfect = choices(logprobs=np.eye(3)[GOLD] - 2)
    paths = []
    for model, samples in (("old", choices()), ("new", perfect)):
        paths += [harness(samples, model, "x"), harness([each | {"doc": {}} for each in samples[::-1]], model, "y")]
    assert figures(paths) == {"old": ACCURACY, "new": 1}
    assert evaluate(paths).result.input.rows == 2 * ROWS
    renamed = [harness(choices(), name="a.jsonl"), harness(perfect, name="b.jsonl")]
    assert figures(renamed) == {"a": ACCURACY, "b": 1}
    with pytest.raises(ReportgenError, match="more than once"):
        evaluate([*paths, harness(perfect, "new", name="samples_x_2026-03-06T08-00-00.jsonl")])


def inspect_log(model, wrong_every, status="success"):
    samples = [
        {
            "id": row,
            "epoch": epoch,
            "target": "ABC"[gold],
            "scores": {"match": {"value": "C", "answer": f"It is {'abc'[gold]}."}}
            if row % wrong_every
            else {"match": {"value": "I", "answer": "BCA"[gold]}},
        }
        for row, gold in enumerate(GOLD)
        for epoch in (1, 2)
    ]
    return {"version": 2, "status": status, "eval": {"task": "quiz", "model": model}, "samples": samples}


def save(log, path):
    if path.suffix == ".json":
        path.write_text(json.dumps(log, indent=2))
        return path
    with zipfile.ZipFile(path, "w", zipfile.ZIP_ZSTANDARD) as archive:
        archive.writestr("_journal/start.json", "{}")
        for sample in log.pop("samples"):
            archive.writestr(f"samples/{sample['id']}_epoch_{sample['epoch']}.json", json.dumps(sample))
        if log["status"] != "started":
            archive.writestr("header.json", json.dumps(log))
    return path


@pytest.mark.parametrize("suffix", ["json", "eval"])
def test_inspect_s_logs_are_models_and_their_epochs_repeats(tmp_path, suffix):
    save(inspect_log("lab/small", 3), tmp_path / f"1.{suffix}")
    save(inspect_log("lab/large", 10), tmp_path / f"2.{suffix}")
    assert figures(tmp_path) == pytest.approx({"lab/small": 2 / 3, "lab/large": 0.9})
    assert evaluate(tmp_path / f"1.{suffix}").result.input.clusters == ROWS


@pytest.mark.parametrize("suffix", ["json", "eval"])
@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"status": "started"}, "did not finish"),
        ({"status": None}, "did not finish"),
        ({"status": "error"}, "did not finish"),
        ({"samples": []}, "no samples"),
        ({"samples": [{"id": 1, "epoch": 1}]}, "damaged"),
    ],
)
def test_a_log_that_is_not_whole_is_refused(tmp_path, suffix, change, words):
    with pytest.raises(ReportgenError, match=words):
        evaluate(save(inspect_log("m", 3) | change, tmp_path / f"a.{suffix}"))
