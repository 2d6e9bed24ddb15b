"""A job that fails never passes because a pipeline has damaged its input."""

import shutil
from random import Random

import numpy as np
import pandas as pd
import pytest

import reportgen
from reportgen.errors import ReportgenError
from tests.simulate import probabilities

TRUTHS = ["y_true", "is_fraud", "label"]
SCORES = [("score_champion", "score_challenger"), ("old_prob", "new_prob"), ("baseline_risk", "candidate_risk")]
# The candidate is poor throughout, and the reference and a feature are good, so grading another column would pass.
JOBS = [
    {"gate": "roc_auc >= 0.85"},
    {"gate": "roc_auc.low >= 0.8 by region"},
    {"gate": "recall.diff >= -0.05"},
    {"gate": "brier <= 0.1"},
    {"fail_on": "candidate-worse"},
    {"fail_on": "metric-drop"},
]


def night(seed, truth, scores, distance):
    random = np.random.default_rng(seed)
    is_positive = (random.random(900) < 0.25).astype(int)
    reference, candidate = (probabilities(random, is_positive, each, 0.25) for each in (3, distance))
    return pd.DataFrame(
        {
            truth: is_positive,
            scores[0]: reference,
            scores[1]: candidate,
            "region": random.choice(["north", "south", "west"], 900),
            "velocity": (is_positive * 4 + random.normal(size=900)).round(2),
        }
    )


def lose(table, column, dice):
    return table.drop(columns=column)


def empty(table, column, dice):
    return table.assign(**{column: None})


def rename(table, column, dice):
    return table.rename(columns={column: dice.choice([column.upper(), f"{column}_v2", "col_7", "value"])})


def reorder(table, column, dice):
    return table[dice.sample(list(table), len(table.columns))]


def add(table, column, dice):
    name = dice.choice(["score", "y_pred", "target", "flag", "score_v3"])
    return table.assign(**{name: table.iloc[:, 1] if "score" in name else (table.iloc[:, 2] > 0.3).astype(int)})


def cut_labels(table, column, dice):
    truth, kept = table.iloc[:, 0], dice.choice([table.index < 300, table.iloc[:, 2] > 0.3, table.index < 0])
    return table.assign(**{truth.name: truth.where(kept).astype("Int64")})


def drop_a_part(parts, runs, dice):
    part = dice.choice(sorted(parts.iterdir()))
    part.unlink() if dice.random() < 0.5 else part.write_bytes(b"")


def damage_the_history(parts, runs, dice):
    for run in runs.glob("*.json"):
        run.write_bytes(run.read_bytes()[: dice.choice([0, 500])])


DAMAGES = [lose, empty, rename, reorder, add, cut_labels, drop_a_part, damage_the_history]


@pytest.mark.parametrize("seed", range(6))
def test_no_damage_makes_a_failing_job_pass(seed, tmp_path):
    """The job is held to its history, or to the config that its first look wrote."""
    dice, job = Random(seed), JOBS[seed % len(JOBS)]
    names = dice.choice(TRUTHS), dice.choice(SCORES)
    has_history = job.get("fail_on") == "metric-drop" or seed % 2
    reportgen.evaluate(night(0, *names, 3), output=tmp_path / "job.toml")
    reportgen.evaluate(night(0, *names, 3), history=tmp_path / "kept")
    table = night(1, *names, 0.5)

    def passes(damage, column):
        parts, runs = tmp_path / "parts", tmp_path / "runs"
        for folder in (parts, runs):
            shutil.rmtree(folder, ignore_errors=True)
        shutil.copytree(tmp_path / "kept", runs)
        parts.mkdir()
        damaged = damage(table, column, dice) if damage in DAMAGES[:6] else table
        for at in range(3):
            damaged[at::3].to_parquet(parts / f"part-{at}.parquet", index=False)
        if damage in DAMAGES[6:]:
            damage(parts, runs, dice)
        held = {"history": runs} if has_history else {"config": tmp_path / "job.toml"}
        try:
            return reportgen.evaluate(parts, **held, **job).passed
        except ReportgenError:
            assert damage, "the sound table is refused"
            return False

    tried = [(None, None), *((damage, column) for damage in DAMAGES[:3] for column in table.columns[:4])]
    tried += [(damage, None) for damage in DAMAGES[3:] for _ in range(2)]
    assert not [(damage and damage.__name__, column) for damage, column in tried if passes(damage, column)]
