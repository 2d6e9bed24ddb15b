"""The manual is run, and is checked against the declarations that it describes."""

import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from typer.testing import CliRunner

from reportgen.cli.main import app
from reportgen.errors import ReportgenError
from reportgen.options.parse import DECLARED
from reportgen.review.findings import CHECKS
from reportgen.rows.builtin import BuiltinDataset
from reportgen.stats.metrics.catalogue import BUILT_IN

ROOT = Path(__file__).parents[1]
PAGES = {
    path.relative_to(ROOT).as_posix(): path.read_text(encoding="utf-8")
    for path in [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
}


def examples(text):
    for kind, block in re.findall(r"^```(console|python)\n(.*?)^```", text, re.MULTILINE | re.DOTALL):
        if kind == "python":
            yield kind, block
        else:
            yield from ((kind, line[2:]) for line in block.replace("\\\n", "").splitlines() if line.startswith("$ "))


def needs_a_shell(line):
    unquoted = re.sub(r"""'[^']*'|"[^"$`]*\"""", "", line)
    return not line.startswith("reportgen ") or re.search(r"[|&;<>()$`*?~#]", unquoted)


def thinned(table):
    return table[:: 1 + len(table) // 5_000].reset_index(drop=True)


def run_in_a_shell(line):
    script = f'reportgen() {{ {shlex.quote(sys.executable)} -m reportgen "$@"; }}; {line}'
    done = subprocess.run(["sh", "-c", script], capture_output=True, text=True)
    if "Pango" in done.stderr:
        pytest.skip("needs Pango")
    assert done.returncode == 0, f"{line}\n{done.stderr}"


@pytest.mark.parametrize("page", [name for name, text in PAGES.items() if any(examples(text))])
def test_the_examples_run(page, tmp_path, monkeypatch):
    """The README's commands start as a user's do. The others spare themselves seconds of imports."""
    shutil.copytree(ROOT / "sample_data", tmp_path / "sample_data")
    monkeypatch.chdir(tmp_path)
    load = BuiltinDataset.load  # fitting to all 74,162 adjectives would take longer than any page
    monkeypatch.setattr(BuiltinDataset, "load", lambda *arguments: thinned(load(*arguments)))
    try:
        for at, (kind, code) in enumerate(examples(PAGES[page])):
            if kind == "python":
                exec(code, {"__name__": "__main__"})
            elif page == "README.md" or needs_a_shell(code):
                run_in_a_shell(code)
            else:
                done = CliRunner().invoke(app, shlex.split(code)[1:], catch_exceptions=False)
                assert done.exit_code == 0, f"{code}\n{done.output}"
                for headline in re.findall(r'<img src=.* alt="(.+)">', PAGES[page]) if at == 0 else ():
                    assert headline in " ".join(done.output.split()), "the picture is out of date"
    except ReportgenError as error:
        if "Pango" in str(error):
            pytest.skip("needs Pango")
        raise


@pytest.mark.parametrize("page", PAGES)
def test_links_lead_somewhere(page):
    for target, anchor in re.findall(r"\]\((?!https?:)([^)#]*)(?:#([^)]+))?\)", PAGES[page]):
        path = (ROOT / page).parent / target if target else ROOT / page
        assert path.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.+)", path.read_text(encoding="utf-8"), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", each.lower()).replace(" ", "-") for each in headings]


def test_every_metric_finding_and_option_is_described():
    manual = "".join(PAGES.values())
    assert not [each.name for each in BUILT_IN if f"`{each.name}`" not in PAGES["docs/result.md"]]
    assert not [code for code in CHECKS if f"`{code}`" not in PAGES["docs/findings.md"]]
    assert not [each.flag for each in DECLARED.values() if each.flag not in manual and each.group != "review"]
    assert not [name for name, each in DECLARED.items() if each.group == "review" and name not in manual]
