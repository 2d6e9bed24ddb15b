"""Where a run would give a confident figure that its input cannot bear, and stops instead."""

from functools import partial
from itertools import permutations

import numpy as np

from reportgen.analysis.analyse import named_roles
from reportgen.infer.questions import pasted, question
from reportgen.options import Options
from reportgen.result.model import ModelResult
from reportgen.rows.dataset import Dataset
from reportgen.rows.predictions import Batch, Description, turned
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


def refuse_chosen_labels(dataset: Dataset, model: ModelResult) -> None:
    """Rows that were labelled because they were flagged say little of recall, unless weights make up for that."""
    description, unlabelled = dataset.description, dataset.beside("unlabelled")
    if not unlabelled or description.positive is None or dataset.reading.weight or not dataset.reading.truth:
        return
    index = [each.name for each in description.models].index(model.name)
    count = partial(_flagged_by_period, description, index, model)
    with_label, without = dataset.reduce(count), unlabelled.reduce(count)
    # A period without any label is only waiting for them.
    (unflagged, flagged), others = with_label.sum(axis=0), without[with_label.any(axis=1)].sum(axis=0)
    if not others.any():
        return
    share, overall = flagged / (flagged + unflagged), (flagged + others[1]) / (flagged + unflagged + others.sum())
    error = np.sqrt(overall * (1 - overall) * (1 / (flagged + unflagged) + 1 / others.sum()))
    if abs(share - overall) > _MOVED * overall and abs(share - others[1] / others.sum()) > _BEYOND_NOISE * error:
        column = dataset.reading.truth.column
        raise question(
            f"{counted(others.sum(), 'row')} have no label in {cited(column)}. The model flags {percent(overall)} of "
            f"all rows but {percent(share)} of the labelled ones, so those were chosen and not drawn, and their "
            "figures would not be the model's. If you know each row's chance of being labelled, give its inverse with "
            "--weight.",
            [(pasted("--where", f"{column} != ''"), "to judge the labelled rows alone, knowing that")],
        )


def _flagged_by_period(description: Description, index: int, model: ModelResult, batch: Batch) -> np.ndarray:
    """Rows of shape (periods, 2): those that are not flagged, and those that are."""
    outputs, info = batch.outputs[index], description.models[index]
    if (
        outputs.scores is not None
        and model.threshold is not None
        and model.decided_by not in ("prediction", "largest-score")
    ):
        threshold = turned(np.array(model.threshold), info.scale) if info.is_turned else model.threshold
        is_flagged = outputs.scores >= threshold
    else:
        is_flagged = np.broadcast_to(outputs.predicted == description.positive, len(batch.positions))
    timed = [(batch.groups[at], len(each.values)) for at, each in enumerate(description.slice_columns) if each.calendar]
    periods, size = timed[0] if timed else (0, 1)
    return np.bincount(2 * periods + is_flagged, batch.count, 2 * size).reshape(size, 2)
