"""The manual's recipes for other tools, as printed, on what stands in for those tools at little cost."""

import json
import re
import shlex
import sqlite3
from contextlib import closing
from datetime import UTC, datetime
from pathlib import Path

import jinja2
import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import confusion_matrix, log_loss, roc_auc_score
from typer.testing import CliRunner

from reportgen.cli.main import app
from tests.simulate import binary, result_of

DOCS = Path(__file__).parents[1] / "docs"


def recipe(page, kind, word):
    blocks = re.findall(rf"^```{kind}\n(.*?)^```", (DOCS / page).read_text(encoding="utf-8"), re.MULTILINE | re.DOTALL)
    return next(block for block in blocks if word in block)


@pytest.mark.parametrize("shrink", [1, 1e-5], ids=["ordinary", "rare event"])
def test_counting_in_sql_keeps_the_figures(shrink):
    table = binary(5000).set_axis(["churned", "score"], axis=1)
    table["score"] *= shrink
    table.loc[:4, "score"] = [0, 1, 0.5, 0.49999, 0.50001]
    table.loc[:1, "churned"] = [0, 1]
    with closing(sqlite3.connect(":memory:")) as database:
        if ("ENABLE_MATH_FUNCTIONS",) not in database.execute("PRAGMA compile_options").fetchall():
            pytest.skip("this SQLite has no math functions")
        table.to_sql("scored", database, index=False)
        counts = pd.read_sql(recipe("exporting.md", "sql", "count(*)"), database)
    model = result_of(counts, count="n").model()
    assert np.array_equal(model.confusion, confusion_matrix(table.churned, table.score >= 0.5))
    assert model.metrics["roc_auc"].value == pytest.approx(roc_auc_score(table.churned, table.score), abs=1e-4)
    assert model.metrics["log_loss"].value == pytest.approx(log_loss(table.churned, table.score), abs=1e-4)


def test_an_airflow_backfill_is_judged_against_the_days_before_it(tmp_path):
    task = eval(recipe("jobs.md", "py", "BashOperator"), {"BashOperator": dict})
    airflow = jinja2.Environment(undefined=jinja2.StrictUndefined)
    airflow.filters["ds"] = lambda moment: f"{moment:%Y-%m-%d}"
    for folder in ("data", "etc"):
        (tmp_path / folder).mkdir()
    (tmp_path / "etc/churn.toml").touch()
    for seed, ds in enumerate(["2025-12-01", "2025-11-01", "2025-11-02"]):
        binary(seed=seed).to_parquet(tmp_path / f"data/{ds}.parquet")
        day = datetime.fromisoformat(ds).replace(tzinfo=UTC)
        by_asset = {"logical_date": None, "run_after": day}
        command = airflow.from_string(task["bash_command"]).render(dag_run=by_asset if seed else {"logical_date": day})
        variable, _, *words = shlex.split(command.replace(".html", ".json"))
        environment = dict([variable.split("=")])
        arguments = [f"{tmp_path}{word}" if word.startswith("/") else word for word in words]
        assert CliRunner().invoke(app, arguments, env=environment).exit_code == 0
    runs = json.loads((tmp_path / "reports/2025-11-02.json").read_bytes())["trend"]["runs"]
    assert [run["created"][:10] for run in runs] == ["2025-11-01", "2025-11-02"]
