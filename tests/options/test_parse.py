import shlex

import numpy as np
import pytest

from reportgen import ReportgenError
from reportgen.api.provenance import command_line
from reportgen.options.decision import costs_of, thresholds_of
from reportgen.options.parse import parse_options


def config(tmp_path, text):
    path = tmp_path / "job.toml"
    path.write_text(text, encoding="utf-8-sig")
    return path


def test_loose_values_become_typed():
    options = parse_options({"positive": 1, "score": "p", "threshold": np.float32(0.25), "folds": "3"})
    assert (options.columns.positive, options.columns.score) == ("1", ("p",))
    assert (thresholds_of(options.decision), options.fitting.folds) == ([(None, 0.25)], 3)


def test_a_gate_adds_to_the_files_and_paths_are_relative_to_the_file(tmp_path):
    path = config(
        tmp_path, 'gate = ["f1 > 0", "mcc > 0"]\ncost-fp = 2\nhistory = "runs"\noutput = "a.pdf"\nquiet = true'
    )
    options = parse_options({"config": path, "gate": ["recall > 0"], "quiet": None})
    assert (options.jobs.gate, costs_of(options.decision)["cost_fp"], options.output.quiet) == (
        ("f1 > 0", "mcc > 0", "recall > 0"),
        2,
        True,
    )
    assert (options.jobs.history, options.output.output) == (str(tmp_path / "runs"), (str(tmp_path / "a.pdf"),))


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("treshold = 0.4", "job.toml: 'treshold' is not an option. Did you mean 'threshold'"),
        ("budget = 5", "budget cannot be 5"),
        ("threshold = nan", "finite"),
        ('validate = "loo"', "Choose from cv, holdout, training"),
        ("title = Nightly", "line 1"),
        ("cost_fp = 1\ncost-fp = 2", "twice"),
        ('[mute]\nmiscalibrated = ""', "mute"),
        ('[mute]\nmiscalibrated = "why"\nthreshold = 0.3', "mute"),
    ],
)
def test_a_bad_config_file_is_named(tmp_path, text, words):
    with pytest.raises(ReportgenError, match=words):
        parse_options({"config": config(tmp_path, text)})


def test_the_command_repeats_the_options():
    options = parse_options(
        {"gate": ["recall >= 0.8"], "cost_fn": 5, "drop_invalid": True, "output": "a.pdf", "seed": 0}
    )
    expected = ["my data.csv", "--drop-invalid", "--cost-fn", "5", "--seed", "0", "--gate", "recall >= 0.8"]
    assert shlex.split(command_line(["my data.csv"], options))[2:] == expected


@pytest.mark.parametrize(("text", "is_cited"), [("seed = 3", False), ("seed = 3\nheadline = ['recall']", True)])
def test_the_command_cites_a_config_file_for_the_keys_without_a_flag(tmp_path, text, is_cited):
    path = config(tmp_path, text)
    words = shlex.split(command_line(["a.csv"], parse_options({"config": path})))
    assert words[3:] == ["--config", path.name] * is_cited + ["--seed", "3"]


@pytest.mark.parametrize(("typed", "value"), [(".9", 0.9), ("-.5", -0.5), ("+1", 1), ("2.", 2), ("1e-7", 1e-7)])
def test_numbers_are_read_as_people_type_them(typed, value):
    assert thresholds_of(parse_options({"threshold": typed}).decision) == [(None, value)]


def test_text_that_looks_like_a_number_is_left_alone():
    options = parse_options({"positive": "007", "label": ".5", "slice": "01", "title": "+1"})
    assert (options.columns.positive, options.columns.label) == ("007", ".5")
    assert (options.breakdown.slice, options.output.title) == (("01",), "+1")


def test_a_config_files_text_is_recorded_as_written(tmp_path):
    options = parse_options({"config": config(tmp_path, "model_version = 1.10\nnotes = 2026-03-01\nbudget = 0.10")})
    assert (options.review.model_version, options.review.notes, options.decision.budget) == ("1.10", "2026-03-01", 0.1)


@pytest.mark.parametrize(("typed", "share"), [("10%", 0.1), ("0.7 %", 0.007), ("99.9%", 0.999)])
def test_a_share_may_be_a_percentage(typed, share):
    options = parse_options({"budget": typed, "prevalence": typed, "test_size": typed})
    assert options.decision.budget == options.decision.prevalence == options.fitting.test_size == share


@pytest.mark.parametrize(
    ("given", "words"),
    [
        ({"budget": "150%"}, "--budget cannot be '150%'"),
        ({"budget": "10"}, "0.1 or 10%"),
        ({"folds": "500%"}, "--folds cannot be"),
        ({"cost_fn": "1e160"}, r"--cost-fn .* between 1e-30 and 1e\+30"),
        ({"prevalence": 1e-320}, "--prevalence .* between"),
        ({"title": "caf\udce9"}, "--title 'caf\ufffd' is not UTF-8"),
        ({"score": ["a", "caf\udce9=b"]}, "--score .* is not UTF-8"),
        ({"history": "a\0b"}, "null character"),
    ],
)
def test_a_value_that_would_fail_later_is_refused_at_once(given, words):
    with pytest.raises(ReportgenError, match=words):
        parse_options(given)
