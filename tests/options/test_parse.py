import shlex

import numpy as np
import pytest

from reportgen import ReportgenError
from reportgen.options.parse import command_line, parse_options


def config(tmp_path, text):
    path = tmp_path / "job.toml"
    path.write_text(text, encoding="utf-8-sig")
    return path


def test_loose_values_become_typed():
    options = parse_options({"positive": 1, "score": "p", "threshold": np.float32(0.25), "folds": "3"})
    assert (options.columns.positive, options.columns.score) == ("1", ("p",))
    assert (options.decision.threshold, options.fitting.folds) == (0.25, 3)


def test_a_flag_replaces_the_files_value_and_paths_are_relative_to_the_file(tmp_path):
    path = config(
        tmp_path, 'gate = ["f1 > 0", "mcc > 0"]\ncost-fp = 2\nhistory = "runs"\noutput = "a.pdf"\nquiet = true'
    )
    options = parse_options({"config": path, "gate": ["recall > 0"], "quiet": None})
    assert (options.jobs.gate, options.decision.cost_fp, options.output.quiet) == (("recall > 0",), 2, True)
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


@pytest.mark.parametrize(("typed", "value"), [(".9", 0.9), ("-.5", -0.5), ("+1", 1), ("2.", 2), ("1e-7", 1e-7)])
def test_numbers_are_read_as_people_type_them(typed, value):
    assert parse_options({"threshold": typed}).decision.threshold == value


def test_text_that_looks_like_a_number_is_left_alone():
    options = parse_options({"positive": "007", "label": ".5", "slice": "01", "title": "+1"})
    assert (options.columns.positive, options.columns.label) == ("007", ".5")
    assert (options.breakdown.slice, options.output.title) == (("01",), "+1")
