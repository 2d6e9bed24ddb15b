import html
import json
import subprocess
import sys
from pathlib import Path
from xml.etree import ElementTree

import pytest
from markdown_it import MarkdownIt
from msgspec.structs import replace

import reportgen
from reportgen.cli.summary import summary
from reportgen.errors import ReportgenError
from reportgen.render.formats import check_outputs, notebook_view, render_files
from reportgen.result.document import to_json
from reportgen.result.review import Finding, Gate, GateGroup
from reportgen.result.stored import from_json

GATES = (
    Gate("recall >= 0.5", True, "recall is 0.71", 0.71),
    Gate(
        "f1 < 0.1 by <region>", False, "0.8 in a|b \x01", 0.8, (GateGroup("a|b", 0.8, False), GateGroup("c", 1, None))
    ),
)


def run_python(code, *arguments):
    return subprocess.run(
        [sys.executable, "-c", code, *map(str, arguments)], capture_output=True, text=True, check=True
    )


def test_an_unknown_extension_is_refused_with_the_nearest_one():
    with pytest.raises(ReportgenError, match=r"report\.htm.*Did you mean '\.html'"):
        check_outputs([Path("a.json"), Path("report.htm")], None)


def test_a_missing_template_folder_is_refused(tmp_path):
    with pytest.raises(ReportgenError, match="does not exist"):
        check_outputs([Path("a.html")], tmp_path / "absent")


def test_without_pango_a_pdf_request_says_what_to_install_and_prints_nothing():
    done = run_python(
        "import sys, cffi, pathlib\n"
        "def missing(*_): raise OSError('cannot load library')\n"
        "cffi.FFI.dlopen = missing\n"
        "from reportgen.render.formats import check_outputs\n"
        "check_outputs([pathlib.Path('a.html')], None)\n"
        "try: check_outputs([pathlib.Path('a.pdf')], None)\n"
        "except Exception as error: print(repr(error), file=sys.stderr)"
    )
    assert done.stdout == ""
    assert "ReportgenError" in done.stderr
    assert "libpango-1.0-0" in done.stderr


def test_extensions_count_in_any_case(result_of):
    paths = [Path("a.JSON"), Path("b.Md")]
    check_outputs(paths, None)
    files = render_files(result_of("binary"), paths, None)
    assert json.loads(files[paths[0]])["task"] == "binary"
    assert files[paths[1]].startswith(b"## ")


def test_a_saved_result_gives_the_same_bytes_in_another_process_and_loads_only_what_it_needs(result_of, tmp_path):
    result = result_of("binary")
    (tmp_path / "saved").write_bytes(to_json(result))
    paths = [tmp_path / f"a.{extension}" for extension in ("json", "xml", "md", "html", "pdf")]
    done = run_python(
        "import sys, pathlib\n"
        "from reportgen.render.formats import render_files\n"
        "from reportgen.result.stored import from_json\n"
        "saved, *paths = map(pathlib.Path, sys.argv[1:])\n"
        "for path in paths:\n"
        "    path.write_bytes(render_files(from_json(saved.read_bytes(), ''), [path], None)[path])\n"
        "    print(*sorted({'jinja2', 'matplotlib', 'weasyprint', 'pandas', 'scipy', 'sklearn'} & set(sys.modules)))",
        tmp_path / "saved",
        *paths,
    )
    assert done.stdout.splitlines() == ["", "", "jinja2", "jinja2 matplotlib", "jinja2 matplotlib weasyprint"]
    for path, content in render_files(result, paths, None).items():
        assert path.read_bytes() == content, path.suffix
    assert from_json(paths[0].read_bytes(), "") == result


def test_junit_has_a_case_per_gate(result_of, render):
    suite = ElementTree.fromstring(render(replace(result_of("binary"), gates=GATES), "xml")).find("testsuite")
    assert (suite.get("tests"), suite.get("failures")) == ("2", "1")
    passed, failed = suite.findall("testcase")
    assert (passed.get("name"), passed.find("failure")) == ("recall >= 0.5", None)
    assert failed.get("name") == "f1 < 0.1 by <region>"
    assert failed.find("failure").text.splitlines()[1:] == ["a|b: 0.8, failed", "c: too small to judge"]


def test_junit_skips_a_gate_that_does_not_apply_and_times_everything(render_anew, table, tmp_path):
    result = reportgen.evaluate(table, history=tmp_path, fail_on=["metric-drop", "reversed-scores"]).result
    as_first_released = to_json(result).replace(b',"applies":false', b"")
    for each in (result, from_json(as_first_released, "old.json")):
        root = ElementTree.fromstring(render_anew(each, "xml"))
        assert [case.find("skipped") is not None for case in root.iter("testcase")] == [True, False]
        assert root.find("testsuite").get("skipped") == "1"
        assert all(float(part.get("time")) == 0 for part in (root, *root, *root.iter("testcase")))


@pytest.mark.parametrize("marks", [{"skipped": True}, {"applies": False}])
def test_a_gate_that_was_not_checked_is_never_shown_as_passed(result_of, render, read, pdf_pages, marks):
    result = replace(result_of("labels"), gates=(Gate("fail-on metric-drop", True, "too few runs", **marks),))
    page = read(result).text
    for text in (page[: page.index("Findings")], pdf_pages(result)[0], render(result, "md")):
        assert "The gate was skipped" in text
        assert "passed" not in text.lower().partition("findings")[0]
    assert summary(result, []).startswith("SKIP  fail-on metric-drop")
    assert ElementTree.fromstring(render(result, "xml")).find(".//testcase/skipped") is not None


def test_a_gate_that_could_not_be_checked_and_failed_is_shown_as_failed(result_of, render):
    gates = (GATES[0], Gate("a", False, "no reference", applies=False), Gate("b", True, "too few runs", skipped=True))
    result = replace(result_of("labels"), gates=gates)
    assert "1 of 3 gates failed, 1 skipped" in render(result, "md")
    suite = ElementTree.fromstring(render(result, "xml")).find("testsuite")
    assert (suite.get("failures"), suite.get("skipped")) == ("1", "1")


def test_junit_without_gates_is_skipped_rather_than_passed(result_of, render):
    (case,) = ElementTree.fromstring(render(result_of("binary"), "xml")).iter("testcase")
    assert case.find("skipped") is not None


def test_markdown_leads_with_the_failed_gate(result_of, render):
    result = replace(result_of("two models"), gates=GATES)
    page = html.unescape(MarkdownIt("commonmark").enable("table").render(render(result, "md")))
    assert page.count("<table>") == 3
    assert page.index("f1 < 0.1 by <region>") < page.index("recall >= 0.5") < page.index(result.verdict.headline)


def test_markdown_of_any_result_holds_no_markup_of_the_data(any_result, render):
    page = MarkdownIt("commonmark").enable("table").render(render(any_result, "md"))
    assert page.count("<table>") == 2 + bool(any_result.gates)
    assert not any(tag in page for tag in ("<script", "<a ", "<em>"))


def test_markdown_fits_a_pull_request_comment_whatever_it_is_given(result_of, render):
    findings = tuple(Finding(f"code-{place}", "note", "Title", "m" * 5000, "a" * 5000, "data") for place in range(200))
    result = replace(result_of("many classes"), gates=GATES * 500, findings=findings, assumptions=("x" * 5000,) * 100)
    assert len(render(result, "md")) < 65_536


def test_the_notebook_view_is_one_sandboxed_frame(result_of):
    view = notebook_view(replace(result_of("labels"), title='"><b>'), None)
    assert view.count("<") == 2
    assert 'sandbox="allow-scripts"' in view
    assert "<h1>&#34;&gt;&lt;b&gt;</h1>" in html.unescape(view)
