import json
import os
import re
import subprocess
import sys

import pytest

from reportgen.cli import main
from tests.simulate import binary, from_matrix


@pytest.fixture
def reportgen(tmp_path):
    binary().to_csv(tmp_path / "scores.csv", index=False)

    def run(*arguments, environment=(), **more):
        command, variables = [sys.executable, "-m", "reportgen", *arguments], os.environ | dict(environment)
        return subprocess.run(command, cwd=tmp_path, capture_output=True, encoding="utf-8", env=variables, **more)

    return run


@pytest.fixture
def in_this_process(reportgen, tmp_path, monkeypatch, capsys):
    """Like `reportgen`, for tests that need no new process and its seconds of imports."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "excepthook", sys.excepthook)
    monkeypatch.setattr(main, "_set_up_process", lambda: None)
    monkeypatch.setattr(main.gc, "freeze", lambda: None)

    def run(*arguments):
        monkeypatch.setattr(sys, "argv", ["reportgen", *arguments])
        with pytest.raises(SystemExit) as stopped:
            main.main()
        return subprocess.CompletedProcess(arguments, stopped.value.code, *capsys.readouterr())

    return run


def test_no_flags_give_a_report_and_a_plain_summary(reportgen, tmp_path):
    done = reportgen("build", "scores.csv")
    assert (done.returncode, done.stderr) == (0, "")
    assert "<html" in (tmp_path / "scores.report.html").read_text(encoding="utf-8")
    for expected in ("ROC AUC", "--threshold", "--positive", "Wrote scores.report.html"):
        assert expected in done.stdout
    assert "\x1b" not in done.stdout


def test_a_failed_gate_leads_the_summary_and_exits_3_with_the_reports_written(reportgen, tmp_path):
    done = reportgen(
        "build", "scores.csv", "--gate", "recall >= 0.99", "-o", "{date}.json", environment={"SOURCE_DATE_EPOCH": "0"}
    )
    assert done.returncode == 3
    assert done.stdout.startswith("FAIL  recall >= 0.99: observed 0.")
    assert json.loads((tmp_path / "1970-01-01.json").read_bytes())["gates"][0]["passed"] is False


def test_bad_input_exits_2_and_leaves_the_earlier_report(reportgen, tmp_path):
    (tmp_path / "scores.report.html").write_text("earlier")
    done = reportgen("build", "scores.csv", "--label", "y_tru")
    assert (done.returncode, done.stdout) == (2, "")
    assert done.stderr.startswith("Error:")
    assert "y_true" in done.stderr
    assert (tmp_path / "scores.report.html").read_text() == "earlier"


def test_a_saved_result_renders_to_the_same_bytes(reportgen, in_this_process, tmp_path):
    assert in_this_process("build", "scores.csv", "-o", "a.json", "-o", "a.html", "--quiet").stdout == ""
    (tmp_path / "scores.csv").unlink()
    assert reportgen("render", "a.json", "-o", "b.html").returncode == 0
    assert (tmp_path / "a.html").read_bytes() == (tmp_path / "b.html").read_bytes()
    assert in_this_process("render", "a.json", "-o", "a.json").returncode == 2


def test_hostile_names_on_standard_input_cannot_steer_an_ascii_terminal(reportgen):
    table = from_matrix([[50, 5], [14, 31]], ["\x1b[2Jred", "請求書"])
    done = reportgen(
        "build", "-", "-o", "a.json", input=table.to_csv(index=False), environment={"PYTHONIOENCODING": "ascii"}
    )
    assert done.returncode == 0
    assert "\x1b" not in done.stdout


def test_help_loads_no_heavy_library(reportgen):
    done = reportgen("build", "--help", environment={"PYTHONPROFILEIMPORTTIME": "1"})
    assert "Examples" in done.stdout
    assert not {line.split("|")[-1].strip() for line in done.stderr.splitlines()} & {"numpy", "pyarrow", "jinja2"}


@pytest.mark.parametrize("command", [[], ["build"], ["render"], ["schema"]])
def test_help_shows_no_python(in_this_process, command):
    text = in_this_process(*command, "--help").stdout
    assert "Usage" in text
    assert not re.search(r"<\w|\{[A-Z]", text)


def test_an_existing_path_wins_over_a_dataset(in_this_process, tmp_path):
    (tmp_path / "scores.csv").rename(tmp_path / "iris")
    assert "600 rows" in in_this_process("build", "iris", "-o", "a.json").stdout
    assert "iris" in in_this_process("datasets").stdout
