"""Where a run would give a confident figure that its input cannot bear, and stops instead."""

from functools import partial
from itertools import permutations

import numpy as np

from reportgen.analysis.analyse import Analysis
from reportgen.analysis.counting.plan import Plan
from reportgen.analysis.counting.rule import Rule
from reportgen.analysis.roles import named_roles
from reportgen.analysis.unlabelled import with_stand_in_truth
from reportgen.infer.questions import pasted, question
from reportgen.options import Options
from reportgen.result.document import Document
from reportgen.rows.dataset import Dataset
from reportgen.rows.predictions import Batch, Description
from reportgen.table.names import cited, cited_list
from reportgen.wording import counted, percent

_MOVED = 0.25  # of the share flagged itself
_BEYOND_NOISE = 3.3  # standard errors: one run in a thousand


def ask_for_roles(description: Description, options: Options) -> None:
    """A job takes neither the reference nor the candidate from a file's order."""
    names = [model.name for model in description.models]
    if not (options.jobs.is_job and description.in_file_order and len(names) > 1):
        return
    known = named_roles(names, options.decision)
    if None not in known:
        return
    given = options.decision.reference, options.decision.candidate
    pairs = [
        pair
        for pair in permutations(range(len(names)), 2)
        if all(own in (None, at) for own, at in zip(known, pair, strict=True))
    ]
    choices = [
        (
            " ".join(
                pasted(flag, names[at])
                for flag, at, own in zip(("--reference", "--candidate"), pair, given, strict=True)
                if not own
            ),
            f"to judge {cited(names[pair[1]])} against {cited(names[pair[0]])}",
        )
        for pair in sorted(pairs, key=lambda pair: (pair[0], -pair[1]))
    ]
    raise question(
        f"Only their order says which of {cited_list(names)} is the candidate and which the reference.", choices
    )


def refuse_chosen_labels(dataset: Dataset, plan: Plan, model: int) -> None:
    """Rows that were labelled because they were flagged say little of recall, unless weights make up for that."""
    unlabelled = dataset.beside("unlabelled")
    if not unlabelled or plan.description.task != "binary" or not dataset.reading.truth:
        return
    count = partial(_flagged_by_period, dataset.description, plan.models[model].rule)
    with_label, without = dataset.reduce(count), with_stand_in_truth(unlabelled).reduce(count)
    # A period without any label is only waiting for them.
    own, others = with_label.sum(axis=1), without[:, with_label[0].any(axis=1)].sum(axis=1)
    if not others.any():
        return
    share, overall = own[1, 1] / own[1].sum(), (own + others)[:2, 1] / (own + others)[:2].sum(axis=1)
    spread = overall[1] * (1 - overall[1]) * sum(each[2].sum() / each[1].sum() ** 2 for each in (own, others))
    is_clear = abs(share - others[1, 1] / others[1].sum()) > _BEYOND_NOISE * np.sqrt(spread)
    # Weights may make the labelled rows stand for all that are there, or make all that are there stand for more.
    if is_clear and (np.abs(share - overall) > _MOVED * overall).all():
        column = dataset.reading.truth.column
        remedy = (
            "Label the rest."
            if dataset.reading.weight
            else "If you know each row's chance of being labelled, give its inverse with --weight."
        )
        raise question(
            f"{counted(others[0].sum(), 'row')} have no label in {cited(column)}. The model flags "
            f"{percent(overall[1])} of all rows but {percent(share)} of the labelled ones, so those were chosen and "
            f"not drawn, and their figures would not be the model's. {remedy}",
            [(pasted("--where", f"{column} != ''"), "to judge the labelled rows alone, knowing that")],
        )


def _flagged_by_period(description: Description, rule: Rule, batch: Batch) -> np.ndarray:
    """Returns the rows, their weights and their squared weights, by period and by whether they are flagged."""
    timed = [(batch.groups[at], len(each.values)) for at, each in enumerate(description.slice_columns) if each.calendar]
    periods, size = timed[0] if timed else (0, 1)
    keys, ones = 2 * periods + rule.answers(description, batch).predicted, np.ones(len(batch.positions))
    weight, count = (ones if each is None else each for each in (batch.weight, batch.count))
    return np.stack([np.bincount(keys, count * weight**power, 2 * size).reshape(size, 2) for power in range(3)])


def forgotten_threshold(analysis: Analysis, earlier: Document | None) -> list[str]:
    """Returns a note where the earlier run chose a threshold and this one names none. A gate that it bears on asks."""
    now, then = analysis.result.model(), earlier.model() if earlier else None
    if not then or now.decided_by != "default" or then.decided_by not in ("option", "operating-point"):
        return []
    if then.threshold == now.threshold or then.scale != now.scale or analysis.result.task != "binary":
        return []
    before, plan = then.threshold_text or str(then.threshold_point), analysis.plan
    doubt = f"The earlier run was judged at the threshold {before}, and this one at {now.threshold_text}"
    gated = [rule.text for rule in plan.gates if _moves_with_the_threshold(plan, rule.metric)]
    if not gated:
        return [f"{doubt} (--threshold)."]
    choices = [(f"--threshold {before}", "to keep it"), (f"--threshold {now.threshold_text}", "to change it")]
    raise question(f"{doubt}, on which the gate {cited(gated[0])} depends.", choices[then.threshold is None :])


def _moves_with_the_threshold(plan: Plan, name: str) -> bool:
    metric = plan.metrics.get(name)
    return bool(metric and not (metric.scales or metric.is_measure))
