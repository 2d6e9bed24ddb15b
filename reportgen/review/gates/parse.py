"""From a gate's text to its rule, checking all that can be checked without the data."""

import re
from dataclasses import replace
from decimal import Decimal
from typing import Literal

from reportgen.errors import ReportgenError, did_you_mean
from reportgen.options import Options
from reportgen.options.decision import GateRule, match_name
from reportgen.review.findings import CHECKS, SEVERITIES
from reportgen.stats.metrics.metric import Metric, MetricSet
from reportgen.wording import listing

_RULE = re.compile(
    r"(?P<metric>\w[^][.<>=]*?)\s*(?:\[(?P<of_class>.+)\])?(?P<suffixes>(?:\s*\.\w+)*)\s*(?P<operator>[<>=]=|[<>])\s*"
    r"(?P<limit>[-+]?(?:\d+\.?\d*|\.\d+)(?:e[-+]?\d{1,3})?)\s*(?P<percent>%)?"
    r"(?:\s+by\s+(?P<column>.+?)(?:\s*=\s*(?P<grouping>values|bands))?)?",
    re.IGNORECASE,
)
PER_CLASS = ("support", "precision", "recall", "f1", "specificity", "roc_auc", "average_precision")
_ALIASES = {"sensitivity": "recall", "ppv": "precision"}
_CONTRASTS = ("diff", "gap", "ratio")
_GROUPINGS: dict[str, Literal["values", "bands"]] = {"values": "values", "bands": "bands"}


def parse_gates(options: Options, metrics: MetricSet) -> list[GateRule]:
    jobs, mute = options.jobs, options.review.mute
    rules = [_checked(parse_rule(text.strip()), metrics) for text in jobs.gate]
    for code in mute:
        if code not in CHECKS:
            raise ReportgenError(f"mute: '{code}' is not a finding code.{did_you_mean(code, CHECKS)}")
    for code in jobs.fail_on:
        if code not in (*CHECKS, *SEVERITIES):
            suggestion = did_you_mean(code, [*CHECKS, *SEVERITIES])
            raise ReportgenError(
                f"--fail-on '{code}' is neither a finding code nor critical, warning or note.{suggestion}"
            )
        if code in mute:
            raise ReportgenError(f"--fail-on {code} could never fail, because that finding is muted. Keep one of them.")
        if lacking := _lacking(code, options, rules):
            raise ReportgenError(f"--fail-on {code} could never fail without {lacking}.")
    return rules


def _lacking(code: str, options: Options, rules: list[GateRule]) -> str | None:
    has_time, has_history = options.study.time is not None, bool(options.jobs.history)
    if code == "group-disparity":
        has_groups = options.breakdown.fairness or any(rule.is_between_groups for rule in rules)
        return None if has_groups else "groups to compare. Add --fairness COL"
    if code == "labels-incomplete":
        return None if has_time else "dates. Add --time COL"
    if code == "worsens-over-time":
        return None if has_time or has_history else "dates or earlier runs. Add --time COL or --history DIR"
    if code in ("feature-drift", "score-drift") and has_time:
        return None
    if code not in ("volume-shift", "history-damaged") and options.jobs.against:
        return None
    needs_history = code in CHECKS and CHECKS[code].section == "trend"
    return "earlier runs. Add --history DIR" if needs_history and not has_history else None


def _refusal(text: str, problem: str) -> ReportgenError:
    return ReportgenError(f"--gate '{text}': {problem}")


def parse_rule(text: str) -> GateRule:
    if not (match := _RULE.fullmatch(text.replace("≥", ">=").replace("≤", "<=").replace("−", "-"))):
        raise _refusal(
            text,
            "write METRIC[CLASS].low OP NUMBER by COLUMN, where the class, the bound and 'by' are optional, "
            "such as 'recall >= 0.8'. In a shell, put it in quotes.",
        )
    suffixes = re.findall(r"\w+", match["suffixes"].lower())
    contrast = suffixes.pop(0) if suffixes and suffixes[0] in _CONTRASTS else None
    if suffixes not in ([], ["value"], ["low"], ["high"]):
        contrasts = " or ".join(f".{each}" for each in _CONTRASTS)
        raise _refusal(
            text, f"'.{'.'.join(suffixes)}' is no end of an interval. Use .low or .high, after {contrasts} if any."
        )
    metric = match["metric"].lower()
    limit = float(Decimal(match["limit"]) / 100 if match["percent"] else match["limit"])
    of_class, column = (match[name] and match[name].strip().strip("'\"") for name in ("of_class", "column"))
    bound = suffixes[0] if suffixes else "value"
    return GateRule(
        text,
        _ALIASES.get(metric, metric),
        of_class,
        contrast,
        bound,
        match["operator"],
        limit,
        column,
        bool(match["percent"]),
        _GROUPINGS.get((match["grouping"] or "").lower()),
    )


def _checked(rule: GateRule, metrics: MetricSet) -> GateRule:
    name = match_name(rule.metric, [each.name for each in metrics if each.is_measure]) or rule.metric
    rule, entries = replace(rule, metric=name), [each for each in metrics if each.name == name]
    if name == "coverage" and entries[0].on_request:
        raise _refusal(rule.text, "coverage is the share answered at some accuracy. Add --min-accuracy X.")
    if not entries and name != "support":
        suggestion = did_you_mean({"auc": "roc_auc"}.get(name, name), [*(each.name for each in metrics), "support"])
        raise _refusal(rule.text, f"'{name}' is not a metric.{suggestion}")
    if problem := _misfit(rule, entries) or _out_of_range(rule, entries):
        raise _refusal(rule.text, problem)
    return rule


def _misfit(rule: GateRule, entries: list[Metric]) -> str | None:
    """Returns what is wrong with the first part of the rule that its metric does not have."""
    name, bound, contrast, on_bound = rule.metric, rule.bound, rule.contrast, rule.bound != "value"
    has_interval = bool(entries) and all(each.formula.has_interval for each in entries)
    problems = {
        f"a class has no {name} of its own, only {listing(PER_CLASS, 7)}.": rule.of_class and name not in PER_CLASS,
        "name the class, as in support[fraud].": name == "support" and not rule.of_class,
        f"support has no .{contrast}. Leave that out.": name == "support" and contrast,
        f"a .{contrast} is between groups. Name their column, as in 'by sex'.": (
            rule.is_between_groups and not rule.column
        ),
        f"{name} has no interval. Leave out .{bound}.": on_bound and not has_interval,
        f"{name} is too noisy to compute by group. Gate on brier or log_loss instead.": (
            rule.column and entries and not has_interval
        ),
        f"a difference in {name} has no interval. Leave out .{bound}, or use roc_auc.": (
            contrast == "diff" and on_bound and any(each.formula.borrows for each in entries)
        ),
    }
    return next((problem for problem, applies in problems.items() if applies), None)


def _out_of_range(rule: GateRule, entries: list[Metric]) -> str | None:
    ranges = [(-each.widest_difference, each.widest_difference) if rule.contrast else each.bounds for each in entries]
    if rule.is_between_groups:
        ranges = [(0, 1 if rule.contrast == "ratio" else high) for _, high in ranges]
    if not ranges or any(low <= rule.limit <= high for low, high in ranges):
        return None
    subject = f"{rule.metric}.{rule.contrast}" if rule.contrast else rule.metric
    return f"{subject} lies between {ranges[-1][0]:g} and {ranges[-1][1]:g}. Write a share as 0.8 or 80%."
