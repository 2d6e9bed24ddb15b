import ast
import os
import re
import subprocess
import sys
import tomllib
import zipfile
from importlib.metadata import packages_distributions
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
from reportgen.rows.builtin import DATASETS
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


def test_all_that_is_imported_is_declared():
    def normal(name):
        return re.match(r"[\w-]+", name)[0].lower().replace("_", "-")

    root = Path(__file__).parents[1]
    project = tomllib.loads((root / "pyproject.toml").read_text(encoding="utf-8"))["project"]
    extras = [each for name, listed in project["optional-dependencies"].items() if name != "dev" for each in listed]
    declared = {normal(each) for each in [*project["dependencies"], *extras]} | {"distributed"}  # an extra of dask
    nodes = [node for path in root.glob("reportgen/**/*.py") for node in ast.walk(ast.parse(path.read_bytes()))]
    modules = [node.module for node in nodes if isinstance(node, ast.ImportFrom)]
    modules += [alias.name for node in nodes if isinstance(node, ast.Import) for alias in node.names]
    imported = {module.partition(".")[0] for module in modules} - sys.stdlib_module_names - {"reportgen"}
    providers = packages_distributions() | {"backports": ["backports"]}  # not installed from Python 3.14 on
    assert not {name for name in imported if not declared & set(map(normal, providers[name]))}
