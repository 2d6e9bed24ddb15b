import os
import subprocess
import sys
import zipfile
from pathlib import Path


def test_a_wheel_built_through_the_sdist_works_outside_the_checkout(tmp_path):
    root, site = Path(__file__).parents[1], tmp_path / "site"
    subprocess.run(
        [sys.executable, "-m", "build", "--no-isolation", "-o", tmp_path, root], check=True, capture_output=True
    )
    with zipfile.ZipFile(next(tmp_path.glob("*.whl"))) as wheel:
        wheel.extractall(site)
    program = """
import reportgen
from reportgen.data.builtin import DATASETS
assert len(DATASETS["adjectives"].load(None, 0)) == 74162
reportgen.evaluate("site/reportgen/sample_data/churn.csv", output=["a.html", "a.md"])
print(reportgen.__file__)
"""
    done = subprocess.run(
        [sys.executable, "-c", program],
        cwd=tmp_path,
        env=os.environ | {"PYTHONPATH": str(site)},
        capture_output=True,
        text=True,
    )
    assert done.stdout.startswith(str(site)), done.stderr
    assert "ROC AUC" in (tmp_path / "a.html").read_text(encoding="utf-8")
    assert (site / "reportgen/py.typed").exists()
