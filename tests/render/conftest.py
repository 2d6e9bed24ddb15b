import io
import re
import shutil
from functools import cache
from html.parser import HTMLParser
from pathlib import Path
from tempfile import TemporaryDirectory
from unittest.mock import patch

import numpy as np
import pandas as pd
import pytest
from pypdf import PdfReader
from scipy.special import expit, softmax

import reportgen
from reportgen.render.formats import render_files
from reportgen.result.document import to_json

HOSTILE = (
    "<script>alert(1)</script>",
    "$10-$20 | *a* [b](c) @team",
    '_hidden & "quoted" \x07',
    "شكوى",
    "請求書",
    "x" * 70 + " refund " + "y" * 70,
    "x" * 70 + " repair " + "y" * 70,
)


def binary_table(rows=1500, gap=2.0):
    random = np.random.default_rng(0)
    truth = (random.random(rows) < 0.3).astype(int)
    evidence = random.normal(gap * truth, 1)
    scores = expit(gap * evidence - gap**2 / 2 + np.log(0.3 / 0.7)).round(4)
    return pd.DataFrame({"y_true": truth, "y_score": scores, "region": random.choice(["north", "south", "west"], rows)})


def class_table(names, rows=900):
    random = np.random.default_rng(0)
    truth = random.integers(len(names), size=rows)
    logits = random.normal(size=(rows, len(names))) + 2.5 * np.eye(len(names))[truth]
    table = pd.DataFrame(softmax(1.5 * logits, axis=1), columns=[f"p{place}" for place in range(len(names))])
    bindings = [f"{name}=p{place}" for place, name in enumerate(names)]
    return table.assign(y_true=np.array(names)[truth]), {"class_score": bindings}


def two_models():
    table = binary_table(3000)
    noise = np.random.default_rng(1).random(len(table))
    table["new"] = table.y_score.where(table.region != "west", noise)
    return table.rename(columns={"y_score": "old"}), {"score": ["old", "new"], "slice": "region"}


def tags():
    random = np.random.default_rng(0)
    table = pd.DataFrame({f"true_{name}": (random.random(400) < 0.3).astype(int) for name in "abc"})
    for name in "abc":
        table[f"score_{name}"] = expit(random.normal(3 * table[f"true_{name}"] - 2, 1.2))
    return table, {"multilabel": True}


def clinical():
    """All that one binary model can be asked for at once. Women are flagged more often."""
    table = binary_table(4000)
    table["sex"] = np.random.default_rng(2).choice(["women", "men"], len(table), p=[0.4, 0.6])
    table["y_score"] **= np.where(table.sex == "women", 0.5, 1)
    asked = {"slice": "region", "fairness": "sex", "min_specificity": 0.9, "sign_off": ["Statistician", "Clinician"]}
    return table, asked | {"headline": ["roc_auc", "sensitivity", "specificity", "ppv", "oe_ratio"]}


DECISION = {"cost_fp": 1, "cost_fn": 5, "min_recall": 0.9, "budget": 0.1, "prevalence": 0.02}
CASES = {
    "binary": lambda: (binary_table(), {}),
    "decision": lambda: (binary_table(), DECISION),
    "costs": lambda: (binary_table(), {"cost_fp": 1, "cost_fn": 9}),
    "labels": lambda: (binary_table().eval("y_pred = (y_score > 0.5) * 1")[["y_true", "y_pred"]], {}),
    "margins": lambda: (binary_table().eval("y_score = 8 * y_score - 4"), {}),
    "reversed": lambda: (binary_table().eval("y_score = 1 - y_score"), {}),
    "constant": lambda: (binary_table().assign(y_score=0.3), {}),
    "perfect": lambda: (binary_table().eval("y_score = y_true * 1.0"), {}),
    "one class": lambda: (binary_table().query("y_true == 1"), {}),
    "two rows": lambda: (pd.DataFrame({"y_true": [0, 1], "y_score": [0.2, 0.4]}), {}),
    "weights": lambda: (binary_table().eval("sample_weight = 0.1 + y_score"), {}),
    "two models": two_models,
    "clinical": clinical,
    "three classes": lambda: class_table(["cat", "dog", "fox"]),
    "ten classes": lambda: class_table(list("0123456789"), 2500),
    "hostile": lambda: class_table(HOSTILE),
    "many classes": lambda: class_table([f"class {place}" for place in range(40)], 2000),
    "multilabel": tags,
}


def night_without_labels():
    with TemporaryDirectory() as runs:
        reportgen.evaluate(binary_table(), history=runs)
        return reportgen.evaluate(binary_table(gap=0.5).drop(columns="y_true"), history=runs, no_labels=True).result


def failed_night():
    """Two good nights and two bad ones, with costs and more gates than the first screen shows."""
    gates = ["roc_auc >= 85%", "recall.low >= 0.5", "accuracy >= 0.7 by region", "log_loss < 0.4", "f1 > 0.1"]
    with TemporaryDirectory() as runs:
        for day, gap in enumerate((2.0, 2.1, 1.0, 0.9)):
            with patch.dict("os.environ", SOURCE_DATE_EPOCH=str(1_800_000_000 + 86_400 * day)):
                result = reportgen.evaluate(binary_table(gap=gap), history=runs, gate=gates, cost_fn=5).result
    return result


@cache
def build(case):
    if case == "failed night":
        return failed_night()
    if case == "no labels":
        return night_without_labels()
    table, options = CASES[case]()
    return reportgen.evaluate(table, **options).result


class Prose(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.pieces, self.tags, self.size = [], [], len(html.encode())
        self.charts = re.findall(r'role="img"[^>]*>(<svg.*?</svg>)', html, re.DOTALL)
        self._in_chart = False
        self.feed(html)
        self.text = " ".join("".join(self.pieces).split())

    def handle_starttag(self, tag, attributes):
        self.tags.append((tag, dict(attributes)))
        self._in_chart |= tag == "svg"
        if tag in ("td", "th", "p", "li", "div"):
            self.pieces.append(" ")

    def handle_endtag(self, tag):
        self._in_chart &= tag != "svg"

    def handle_data(self, data):
        if self.lasttag not in ("style", "script") and not self._in_chart:
            self.pieces.append(data)


@pytest.fixture(params=[*CASES, "failed night"])
def any_result(request):
    return build(request.param)


@pytest.fixture(scope="session")
def result_of():
    return build


@pytest.fixture(scope="session")
def table():
    return binary_table()


@pytest.fixture(scope="session")
def render_anew():
    def rendered(result, extension, template=None):
        path = Path(f"report.{extension}")
        content = render_files(result, [path], template)[path]
        return content if extension in ("pdf", "xml", "json") else content.decode()

    return rendered


@pytest.fixture(scope="session")
def render(render_anew):
    """Renders a result once in each format. A test that patches the renderer needs `render_anew`."""
    kept = {}

    def rendered(result, extension, template=None):
        if template:
            return render_anew(result, extension, template)
        key = to_json(result), extension
        if key not in kept:
            kept[key] = render_anew(result, extension)
        return kept[key]

    return rendered


@pytest.fixture(scope="session")
def read(render):
    return lambda result, template=None: Prose(render(result, "html", template))


@pytest.fixture(scope="session")
def pdf_pages(render):
    def pages(result, template=None):
        return [
            " ".join(page.extract_text().split())
            for page in PdfReader(io.BytesIO(render(result, "pdf", template))).pages
        ]

    return pages


@pytest.fixture(scope="module")
def browser():
    chromium = shutil.which("chromium") or shutil.which("chromium-browser")
    if not chromium:
        pytest.skip("Chromium is not on PATH")
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        launched = playwright.chromium.launch(executable_path=chromium, args=["--disable-gpu", "--disable-quic"])
        yield launched
        launched.close()
