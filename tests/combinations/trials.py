"""What is tried on a case. Each trial yields its complaints."""

import re
from pathlib import Path
from random import Random
from unittest.mock import patch

import msgspec
import pytest

import reportgen
from reportgen.errors import ReportgenError
from reportgen.render.formats import render_files
from reportgen.result.document import to_json
from reportgen.result.stored import from_json
from reportgen.review.findings.scores import fault_of_reference
from tests.combinations.statements import disagreements, leaks
from tests.simulate import numbers

FLOORS = {
    "min_precision": lambda model: _in_production(model).precision.value or 0,
    "min_recall": lambda model: model.metrics["recall"].value,
    "min_specificity": lambda model: model.metrics["specificity"].value,
}


class Trial:
    """One case, run once as it is and again with one thing changed."""

    def __init__(self, case):
        self.case, self.runs, self.refusals = case, 0, []
        self.dice = Random(case.seed)
        self.result = self.run()

    def run(self, source=None, **changed):
        self.runs += 1
        try:
            return reportgen.evaluate(
                self.case.table if source is None else source, **self.case.options | changed
            ).result
        except ReportgenError as error:
            self.refusals.append(str(error))
            return None

    def refusal(self):
        if len(self.refusals[0].split()) < 6 or not re.search(r"[.?]$|\n", self.refusals[0]):
            yield f"a refusal gives no reason: {self.refusals[0]}"

    def words(self):
        loaded = from_json(to_json(self.result), "result.json")
        markdown = _rendered(loaded, "md")
        if loaded != self.result:
            yield "the result differs after a save and a load"
        yield from disagreements(self.result, markdown)

    def page(self):
        html = _rendered(from_json(to_json(self.result), "result.json"), "html")
        yield from leaks(re.sub(r"<(script|style)\b.*?</\1>|<[^>]+>", " ", html, flags=re.DOTALL))

    def each_option_counts(self, most=2):
        names = [name for name in self.case.options if name not in self.case.plumbing]
        for name in self.dice.sample(names, min(most, len(names))):
            other = self.run(**{name: None})
            if other and _content(other) == _content(self.result) and not self._changes_nothing(name):
                yield f"an option is ignored: {name}"

    def _changes_nothing(self, name):
        """Where the option asks for what would happen anyway."""
        result = self.result
        compared = [each.rule.rpartition(" by ")[2] for each in result.gates if re.search(r"\.(gap|ratio)", each.rule)]
        return {
            "no_slices": not (result.slice_scan and result.slice_scan.scanned),
            "fairness": self.case.options[name] in compared,
            "show": not any(model.mistakes for model in result.models),
            "headline": self.case.options[name] == list(result.headline_metrics),
        }.get(name, False)

    def row_order(self):
        if not self.result.dataset:  # the folds are drawn by position
            yield from self._same("row order", self.run(self.case.table.sample(frac=1, random_state=self.case.seed)))

    def batches(self):
        with patch("reportgen.rows.decode.BATCH_ROWS", len(self.case.table) // 3 + 1):
            yield from self._same("batching", self.run())

    def dask(self, address, folder):
        table = self.case.table
        size = len(table) // 3 + 1
        for start in range(0, len(table), size):
            table[start : start + size].to_parquet(folder / f"part-{start:06}.parquet", index=False)
        other = self.run(folder, scheduler=address)
        if other or not re.search("Dask|--scheduler", self.refusals[-1]):
            yield from self._same("Dask", other)

    def _same(self, change, other):
        if not other:
            yield f"{change} brings a refusal: {self.refusals[-1]}"
            return
        weights = self.case.table.get("w")
        # Sums of weights that span more digits than a float has depend a little on their order.
        slack = 1e-3 if weights is not None and weights.max() > 1e9 * weights[weights > 0].min() else 1e-6
        own, others = _figures(self.result), _figures(other)
        for path in sorted(own.keys() | others.keys()):
            one, two = own.get(path), others.get(path)
            if one != two and (None in (one, two) or one != pytest.approx(two, rel=slack, abs=slack / 100)):
                yield f"{change} changes a figure: {re.sub(r'/[0-9]+', '', path)}, {path} from {one} to {two}"
                return
        if (other.verdict.outcome, _codes(other)) != (self.result.verdict.outcome, _codes(self.result)):
            yield f"{change} changes the judgement: {_codes(other) ^ _codes(self.result)}"

    def advice_holds(self):
        """The recommended threshold is typed in as it is printed, while the other models keep theirs."""
        result, advised = self.result, self.result.recommendation
        if not advised or not advised.point or not advised.advice or not advised.point.threshold_text or result.dataset:
            return
        given = self.case.options.get("threshold")
        own = f"{result.candidate}={advised.point.threshold_text}"
        other = self.run(threshold=[own] if given is None else [given, own])
        if not other:
            yield f"the advised threshold is refused: {self.refusals[-1]}"
            return
        model = other.model()
        point = model.operating_points["in_use"]
        if (point.tp, point.fp) != pytest.approx((advised.point.tp, advised.point.fp), rel=1e-6):
            yield "the advised threshold flags other rows than it says"
        for gate in other.gates:
            is_void = ".diff" in gate.rule and other.reference and fault_of_reference(other)
            if gate.rule in advised.gates and not (gate.passed or is_void or advised.approximate):
                yield f"the advised threshold fails a gate: {gate.rule}, {gate.detail}"
        if not (result.decision and result.decision.validation_rows):  # else the floors are met on those rows
            flagged = _in_production(model).flagged_share
            for name in advised.floors:
                target = self.case.options[name]
                if (FLOORS[name](model) < target - 1e-9) if name in FLOORS else (flagged > target + 1e-9):
                    yield f"the advised threshold misses a floor: {name}"

    def rows_read_back(self, folder):
        """The file of rows, with no option, gives the accuracy that the report gave."""
        if not self.run(output=folder / "rows.parquet"):
            yield f"a file of rows brings a refusal: {self.refusals[-1]}"
            return
        again = reportgen.evaluate(folder / "rows.parquet").result
        if again.model().metrics["accuracy"].value != pytest.approx(self.result.model().metrics["accuracy"].value):
            yield "the rows read back with another accuracy"

    def without_labels(self, folder):
        """The same rows are no change from themselves."""
        (folder / "earlier.json").write_bytes(to_json(self.result))
        night = self.run(no_labels=True, against=folder / "earlier.json", gate=None, fail_on=None, headline=None)
        if night:
            yield from leaks(_rendered(night, "md"))
            is_whole = not self.result.input.rows_dropped
            if is_whole and (alarms := _codes(night) & {"feature-drift", "score-drift"}):
                yield f"a night without labels raises a false alarm: {alarms}"

    def a_fall(self, folder):
        """Another mix of rows and a worse model, by any two figures."""
        (folder / "earlier.json").write_bytes(to_json(self.result))
        table = self.case.table
        later = table[(table.sex == "F") | (table.id % 4 == 0)].copy()
        outputs, is_spoilt = later.filter(regex="score|prob_|pred").columns, later.id % 2 == 0
        later.loc[is_spoilt, outputs] = later.loc[is_spoilt, outputs][::-1].set_axis(later.index[is_spoilt])
        headline = self.dice.sample(sorted(self.result.model().metrics), 2)
        if second := self.run(later, against=folder / "earlier.json", headline=headline):
            yield from disagreements(second, _rendered(second, "md"))
            self.result = second

    def history(self, folder):
        """The same rows less one are no news."""
        if not self.run(self.case.table[self.case.table.id != 0], history=folder):
            return
        if not (second := self.run(history=folder)):
            yield f"a history brings a refusal: {self.refusals[-1]}"
            return
        yield from disagreements(second, _rendered(second, "md"))
        is_steady = len(self.case.table) >= 200 and "weight" not in self.case.options
        if is_steady and second.trend.runs[-1].alerts:
            yield f"a history raises a false alarm: {second.trend.runs[-1].alerts}"
        self.result = second


def _in_production(model):
    point = model.operating_points["in_use"]
    return point.restated or point


def _rendered(result, suffix):
    (content,) = render_files(result, [Path(f"report.{suffix}")], None).values()
    return content.decode()


def _codes(result):
    return {each.code for each in result.findings}


def _content(result):
    return to_json(msgspec.structs.replace(result, provenance=None))


def _figures(result):
    """Stacked models come in the order of their first rows, and tied mistakes in that of theirs."""
    plain = msgspec.to_builtins(result)
    plain["models"] = {each["name"]: each | {"mistakes": None, "examples": None} for each in plain["models"]}
    for name, key in [("comparisons", "reference candidate metric"), ("slices", "model column value")]:
        plain[name] = {" ".join(each[part] for part in key.split()): each for each in plain[name]}
    if scan := plain.get("slice_scan"):
        scan["gaps"] = {f"{each['model']} {each['column']} {each['metric']}": each for each in scan.get("gaps", ())}
    return numbers(plain)
