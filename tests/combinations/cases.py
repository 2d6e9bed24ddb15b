"""A table and a set of options for each seed. Most suit each other, and a few are meant not to."""

from dataclasses import dataclass, field
from random import Random

import numpy as np
import pandas as pd
from scipy.special import expit, softmax

GRADES = ["mild", "fair", "grave", "dire"]
MODELS = {1: ["solo"], 2: ["old", "new"], 3: ["ash", "elm", "oak"]}


@dataclass
class Case:
    seed: int
    table: pd.DataFrame
    options: dict
    # Those that say how to read the table, or that only confirm what would be inferred.
    plumbing: set = field(default_factory=set)

    def __str__(self):
        return f"seed {self.seed}: {len(self.table)} rows of {', '.join(self.table)}; {self.options}"


def case_of(seed, most_rows=3000):
    return _Maker(seed, most_rows).case()


class _Maker:
    def __init__(self, seed, most_rows):
        self.seed, self.dice, self.random = seed, Random(seed), np.random.default_rng(seed)
        self.task = self.pick("binary", "binary", "binary", "binary", "multiclass", "multiclass", "multilabel")
        self.rows = min(most_rows, self.pick(3, 12, 60, 60, 200, 200, 400, 400, 400, 900, 900, 900, 3000))
        self.is_fitted = self.task != "multilabel" and 60 <= self.rows <= 400 and self.chance(0.05)
        self.models = MODELS[1 if self.task == "multilabel" or self.is_fitted else self.pick(1, 1, 2, 2, 2, 3)]
        self.gives = self.pick("scores", "scores", "scores", "scores", "both", "labels")
        self.scale = self.pick("probability", "probability", "probability", "margin", "points")
        self.options, self.plumbing = {}, {"label", "score", "prediction", "multilabel", "id"}

    def pick(self, *choices):
        return self.dice.choice(choices)

    def chance(self, share):
        return self.dice.random() < share

    def maybe(self, share, name, *values):
        if self.chance(share):
            self.options[name] = self.pick(*values)
        return name in self.options

    def case(self):
        table = self.features()
        truth = self.truth(table)
        table = self.fitted(table, truth) if self.is_fitted else self.supplied(table, truth)
        self.decision()
        self.breakdown(table)
        self.gates()
        return Case(self.seed, table, self.options, self.plumbing)

    def features(self):
        random, rows = self.random, self.rows
        table = pd.DataFrame(
            {
                "id": np.arange(rows),
                "region": random.choice(["north", "south", "west"], rows, p=[0.5, 0.3, 0.2]),
                "sex": random.choice(["F", "M"], rows),
                "amount": random.lognormal(3, 1.2, rows).round(2),
            }
        )
        if self.maybe(0.25, "cluster", "ward"):
            table["ward"] = random.integers(self.pick(2, 6, 30, rows // 2 + 1), size=rows)
        if self.maybe(0.2, "time", "day"):
            days = np.datetime64("2025-01-01") + random.integers(self.pick(1, 10, 365), size=rows).astype("m8[D]")
            table["day"] = days.astype(str)
        if self.maybe(0.22, "weight", "w"):
            spread = self.pick(0.3, 1, 1, 6)
            table["w"] = random.lognormal(0, spread, rows) * self.pick(1, 1, 1e-6, 1e9) * (random.random(rows) > 0.03)
        if self.maybe(0.12, "count", "n"):
            table["n"] = random.integers(0, self.pick(3, 40), rows)
        if self.maybe(0.2, "split", "part"):
            table["part"] = random.choice(self.pick(["val", "test"], ["train", "val", "test"], ["train", "test"]), rows)
            self.plumbing.add("split")
        elif self.maybe(0.12, "fold_column", "fold"):
            table["fold"] = random.integers(self.pick(2, 5), size=rows)
            self.plumbing.add("fold_column")
        return table

    def truth(self, table):
        """Which classes each row has, as a matrix of booleans."""
        random, rows = self.random, self.rows
        if self.task == "multilabel":
            self.classes = ["a", "b", "c"]
            return random.random((rows, 3)) < [0.4, 0.2, self.pick(0.1, 0.1, 0)]
        if self.task == "binary":
            self.classes = self.pick(["0", "1"], ["0", "1"], ["no", "yes"], ["fair", "fraud"])
            index = (random.random(rows) < self.pick(0.5, 0.3, 0.3, 0.3, 0.15, 0.15, 0.03, 0.03, 0.8, 0)).astype(int)
        else:
            self.classes = GRADES[: self.pick(3, 4)]
            index = random.choice(len(self.classes), rows, p=random.dirichlet([2] * len(self.classes)))
        if "part" in table and self.chance(0.15):
            index[table.part == "val"] = self.pick(0, 1)
        return np.eye(len(self.classes), dtype=bool)[index]

    def fitted(self, table, truth):
        index = truth.argmax(axis=1)
        self.models, self.gives, self.scale = (
            self.pick(["logistic"], ["logistic", "naive-bayes"]),
            "scores",
            "probability",
        )
        self.options |= {"label": "y_true", "model": self.models, "feature": ["x", "region"], "id": "id"}
        self.plumbing |= {"model", "feature"}
        return table.assign(x=index * 1.5 + self.random.normal(size=self.rows), y_true=np.array(self.classes)[index])

    def supplied(self, table, truth):
        options, names = self.options, np.array(self.classes)
        if self.task == "multilabel":
            options["multilabel"] = True
            table = table.assign(**{f"true_{name}": truth[:, at].astype(int) for at, name in enumerate(names)})
        else:
            options["label"] = "y_true"
            table["y_true"] = names[truth.argmax(axis=1)]
        if self.task == "binary" and self.chance(0.9 if self.classes[1] == "fraud" else 0.1):
            options["positive"] = self.classes[1]
            self.plumbing.add("positive")
        self.maybe(0.2 if self.task == "binary" and self.gives != "labels" else 0.01, "lower_is_positive", True)
        self.maybe({"multiclass": 0.4}.get(self.task, 0.02), "ordinal", ",".join(names))
        self.maybe(0.01 if self.gives == "scores" or self.task == "multilabel" else 0.3, "free_text", True)
        repeats = 2 if self.maybe(0.08, "repeat_column", "seed") else 1
        is_stacked = len(self.models) > 1 and self.maybe(0.25, "model_column", "model")
        self.plumbing |= {"repeat_column", "model_column"}
        if repeats > 1 or is_stacked or self.chance(0.5):
            options["id"] = "id"
        manners = {model: self.manner() for model in self.models}
        blocks = []
        for repeat in range(repeats):
            block = table.assign(seed=repeat) if repeats > 1 else table
            outputs = {model: self.outputs(table, truth, **manners[model]) for model in self.models}
            if is_stacked:
                blocks += [block.assign(model=model, **own) for model, own in outputs.items()]
            elif len(outputs) == 1:
                blocks.append(block.assign(**outputs["solo"]))
            else:
                named = {f"{model}_{name}": each for model, own in outputs.items() for name, each in own.items()}
                blocks.append(block.assign(**named))
        if len(self.models) > 1 and not is_stacked:
            if self.gives != "labels":
                column = "score" if self.task == "binary" else "prob_*"
                options["score"] = [f"{model}={model}_{column}" for model in self.models]
            if self.gives != "scores":
                options["prediction"] = [f"{model}={model}_y_pred" for model in self.models]
        if len(self.models) == 3 and is_stacked:  # else the order of the rows gives the roles
            options |= {"reference": "ash", "candidate": "oak"}
            self.plumbing |= {"reference", "candidate"}
        if self.chance(0.08):
            options["relabel"] = f"{names[0]}={self.pick('other', names[-1] if len(names) > 2 else 'other')}"
        return pd.concat(blocks, ignore_index=True)

    def manner(self):
        return {
            "skill": self.pick(0, 0.7, 1.5, 1.5, 2, 2, 2.5, 2.5, 3, 9, -1.5 if self.chance(0.3) else 2),
            "in_west": self.pick(1, 1, 1, 0),
            "shift": self.pick(0, 0, -1.5, 1),
            "digits": self.pick(12, 12, 3, 2, 1),
            "stray": self.pick(0, 0.1),
        }

    def outputs(self, table, truth, skill, in_west, shift, digits, stray):
        random, names = self.random, np.array(self.classes)
        distance = skill * np.where(table.region == "west", in_west, 1)[:, None]
        logits = max(abs(skill), 0.5) * (random.normal(size=truth.shape) + distance * (truth - 0.5)) + shift
        is_stray = random.random(self.rows) < stray  # a predicted label that no threshold gives
        if self.task == "multilabel":
            scores = {f"score_{name}": expit(logits[:, at]).round(digits) for at, name in enumerate(names)}
            labels = {f"pred_{name}": ((logits[:, at] > 0) ^ is_stray).astype(int) for at, name in enumerate(names)}
        else:
            if self.task == "binary":
                logit = logits[:, 1] * (-1 if "lower_is_positive" in self.options else 1)
                score = {"probability": expit(logit), "margin": logit, "points": 600 + 8 * logit}[self.scale]
                scores, index = {"score": score.round(digits)}, ((logits[:, 1] > 0) ^ is_stray).astype(int)
            else:
                shares = softmax(logits, axis=1).round(max(digits, 3))
                scores = {f"prob_{name}": shares[:, at] for at, name in enumerate(names)}
                index = np.where(is_stray, 0, shares.argmax(axis=1))
            said = names[index].tolist()
            if "free_text" in self.options:
                said = [
                    self.pick(each, each, each, each, f"**{each.upper()}**", f"{each}.", "who knows") for each in said
                ]
            labels = {"y_pred": said}
        return (scores if self.gives != "labels" else {}) | (labels if self.gives != "scores" else {})

    def decision(self):
        is_binary = self.task == "binary"
        has_scores = is_binary and self.gives != "labels"
        if self.maybe(0.35 if is_binary else 0.01, "cost_fn", 5, 20, "amount", "amount"):
            self.maybe(0.7, "cost_fp", 3, 0.5, 10, 0, "amount")
        self.maybe(0.18 if is_binary else 0.01, "prevalence", 0.01, 0.1, 0.6)
        for floor in ("min_precision", "min_recall", "min_specificity"):
            self.maybe(0.15 if has_scores else 0.005, floor, 0.5, 0.7, 0.8, 0.95, 1)
        self.maybe(0.12 if has_scores else 0.005, "budget", 0.01, 0.2, 0.5)
        points = [name for name in self.options if name.startswith("min_") or name == "budget"]
        if not points and "prevalence" not in self.options and self.gives != "labels" and self.task != "multilabel":
            if "cost_fp" in self.options:
                self.maybe(0.3, "cost_review", 0.2, 1)
            elif "cost_fn" not in self.options and self.maybe(0.15, "min_accuracy", 0.8, 0.95):
                self.maybe(0.4 * (not is_binary), "threshold", 0.6, 0.99)
                return
        points += ["expected_cost"] * (self.options.get("cost_fn") == "amount" and self.scale == "probability")
        points += ["best_f1", "youden", *["min_cost"] * ("cost_fn" in self.options)]
        number = {"probability": 0.3, "margin": -0.4, "points": 602}[self.scale] if is_binary else 0.3
        share = 0.35 if has_scores else 0.2 if self.task == "multilabel" else 0.01
        self.maybe(share, "threshold", number, self.pick(*points) if is_binary else number)
        if len(self.models) > 1 and "reference" not in self.options and self.chance(0.5 if self.is_fitted else 0.15):
            self.options["reference"] = self.models[1]

    def breakdown(self, table):
        if not self.maybe(0.25, "slice", "region", "region+sex", ["sex", "amount"]):
            self.maybe(0.3, "no_slices", True)
        self.maybe(0.22, "fairness", "sex", "sex=F", "region=west", ["sex", "region"])
        self.maybe(0.12, "where", "amount >= 8", "region != south", "sex = F")
        self.maybe(0.1, "show", "amount")
        self.maybe(0.05, "measure", "amount")
        self.maybe(0.1, "headline", *(self.pick(*self.metrics()) for _ in range(2)), ["accuracy", "macro_f1"])

    def metrics(self):
        names = ["accuracy", "macro_f1"]
        if self.task == "binary":
            names += ["recall", "recall", "precision", "precision", "f1", "fpr", "specificity", "selection_rate", "mcc"]
        if self.gives != "labels":
            names += ["roc_auc", "average_precision", "brier"]
        asked = {"cost_fn": "cost", "ordinal": "quadratic_kappa", "free_text": "no_answer_rate"}
        asked["min_accuracy"] = "coverage"
        return names + [metric for option, metric in asked.items() if option in self.options] * 2

    def gates(self):
        if self.chance(0.5):
            self.options["gate"] = list(dict.fromkeys(self.gate() for _ in range(self.pick(1, 1, 2))))
        self.maybe(0.12, "fail_on", "critical", "warning", "candidate-worse", "weak-slice", "miscalibrated")

    def gate(self):
        metric = self.pick(*self.metrics())
        is_loss = metric in ("fpr", "brier", "cost", "no_answer_rate", "selection_rate")
        if self.chance(0.2):
            metric, is_loss = f"{self.pick('recall', 'precision', 'f1')}[{self.pick('*', *self.classes)}]", False
        contrast = self.pick("", "", "", "", ".gap", ".ratio", *[".diff"] * 3 * (len(self.models) > 1))
        by = self.pick(" by sex", " by region") if contrast in (".gap", ".ratio") or self.chance(0.2) else ""
        limit = self.pick(0.1, 0.3, 0.6) if is_loss else self.pick(0.4, 0.6, 0.75, 0.9)
        if contrast == ".diff":
            limit = self.pick(0, 0.05 if is_loss else -0.05)
        elif contrast:
            is_loss, limit = (True, self.pick(0.05, 0.2)) if contrast == ".gap" else (False, 0.8)
        bound = (".high" if is_loss else ".low") * self.chance(0.25)
        return f"{metric}{contrast}{bound} {'<=' if is_loss else '>='} {limit}{by}"
