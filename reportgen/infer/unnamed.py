"""Rule 5: outputs under names that mark none, which only their values and their company can propose."""

from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import replace

from reportgen.infer.claims import ABOUT_OUTPUTS, Claim, Standing
from reportgen.infer.columns import Column
from reportgen.infer.evidence import is_calibrated, may_be_confidence
from reportgen.infer.outputs import LIKE_SKILL, MAX_COLUMNS, MAX_DOUBTS, SOME_SKILL, Judge
from reportgen.infer.per_class import Output, leaning, named_class
from reportgen.table import names

_MODEL_STEMS = frozenset(["oof", "model", "clf"])
_NO_MODEL = names.TRUTH | ABOUT_OUTPUTS | {"entropy", "weight", "human", "manual", "annotator", "rater", "expert"}


def by_values(columns: Sequence[Column], truth: Column, classes: Collection[str]) -> list[Output]:
    """Rule 5: outputs under names that say nothing, such as 'vader' or 'run_7', in a file where no name marks one."""
    is_joined = all(column.origin != truth.origin for column in columns)
    numeric = [column for column in columns[: 10 * MAX_COLUMNS] if column.is_numeric]
    labels = [Output.lone(column) for column in columns[:MAX_COLUMNS] if column.holds_classes_of(truth)]
    is_margin = is_joined and len(columns) == 1 and any(c.is_fractional and c.finite.min() < 0 for c in numeric)
    scores = [
        Output.lone(column, named_class(column, classes, numeric[:MAX_COLUMNS], truth), is_score=True)
        for column in (numeric if len(classes) == 2 else ())
        if column.is_probability or is_margin
    ]
    if is_joined or (len(columns) == 1 and scores):
        return labels + scores
    # 'pclick' is the probability of a click, and advertisers call that 'pctr'.
    glued = {"pctr", f"p{truth.folded}"}
    if called := [score for score in scores if score.classes == (score.title,) or score.first.folded in glued]:
        return called
    # Features may be 0 and 1, or lie between them, so more is needed: the classes are words, or nothing else is there.
    judge, found = Judge(truth, columns), [Claim(output, Standing.FAINT, ()) for output in labels + scores]
    skilled = [claim for claim in found if judge.skill(claim)]
    if judge.is_evaluation:
        has_no_features = set(numeric) <= {claim.column for claim in found}
        if has_no_features and (judge.has_few_rows or len(skilled) in (0, len(found))):
            return labels + scores
        evident = [label for label in labels if truth.has_distinctive_classes or label.first.has(names.MODEL)]
        if skilled and not evident and not truth.own:
            raise judge.question(found if len(found) == len(columns) else skilled, [])
        return evident
    # Fitting on a model's own output would make no sense, and a feature is rarely the very chance of a class.
    if len(scores) == 1 and found[-1] in skilled and is_calibrated(scores[0].first, truth):
        raise judge.question(found[-1:], [])
    is_apart = len(columns) == 1 or (not numeric and truth.has(names.TARGET) and truth.has_distinctive_classes)
    called = [o for o in labels if is_apart or (o.first.has(names.MODEL) and names.only_name_a_model(o.own))]
    return [label for label in called if label.first.tracks(truth)]


def with_predicted_class(taken: Sequence[Output], columns: Sequence[Column], truth: Column) -> list[Output]:
    """A lone score that is never low is a confidence, so a column of any name may hold the predicted class."""
    if len(taken) != 1 or not taken[0].is_score or taken[0].classes or len(taken[0].fields) > 1:
        return list(taken)
    is_high = may_be_confidence(taken[0].first, len(truth.counts))
    found = [c for c in columns[:MAX_COLUMNS] if is_high and not c.is_fractional and c.tracks(truth)]
    return [*taken, *(replace(Output.lone(column), own=taken[0].own) for column in found if len(found) == 1)]


def siblings(taken: Sequence[Output], columns: Sequence[Column], truth: Column) -> tuple[list[Output], list[Output]]:
    """More models like those taken, such as 'cat' beside 'lgb' and 'xgb'; and what is passed over."""
    judge, models = Judge(truth, columns), [Claim(output, Standing.USUAL, ()) for output in taken]
    columns = columns[: MAX_COLUMNS if taken else 0]
    columns = [c for c in columns if not (c.has(_NO_MODEL) or names.may_be_verdict(c.header))]
    scores = [c for c in columns if c.is_probability and len(truth.counts) == 2 and not c.has(names.TARGET)]
    scores = [column for column in scores if column.finite.min() < column.finite.max()]
    alike = scores + [column for column in columns if column.holds_classes_of(truth) and column not in scores]
    has_features = any(column.is_numeric and column not in alike for column in columns)
    found, doubts, passed = list[Claim](), list[Claim](), list[Claim]()
    for column in alike:
        claim = Claim(Output.lone(column, is_score=column in scores), Standing.FAINT, ())
        peers = [m for m in models if m.output.is_score == claim.output.is_score and m.column.origin == column.origin]
        skill, skills = judge.skill(claim), [judge.skill(peer) for peer in peers] or [1.0]
        has_some = skill > SOME_SKILL * max(skills)
        # In few rows, even a good model may only hint at its skill.
        label = min(truth.counts, default="")
        is_hinted = judge.has_few_rows and (not column.is_numeric or abs(leaning(column, truth, label)) > 1.5)
        # Beside 'score_old' and 'score_new', a model would be called a score too.
        kin = [peer.column for peer in peers if len(peer.output.fields) == 1 and _is_named_alike(column, peer.column)]
        places = sorted(each.order for each in kin)
        is_between = len(kin) > 1 and places[0] < column.order < places[-1]
        span = range(min([column.order, *places]), max([column.order, *places]))
        is_in_row = len(kin) > 1 and (is_between or not has_features)
        is_in_row = is_in_row and {each.order for each in (*alike, *kin)}.issuperset(span)
        if _shares_a_stem(column, kin) or (is_in_row and has_some and skill > LIKE_SKILL * min(skills)):
            found.append(claim)
        elif is_in_row and (is_between or has_some or is_hinted):
            doubts.append(claim)
        elif skill > LIKE_SKILL * max(skills) and (kin or not column.has(names.TARGET)):
            (doubts if len(kin) > has_features else passed).append(claim)
        elif kin and (skill or is_in_row):
            passed.append(claim)
    if 0 < len(doubts) <= MAX_DOUBTS:
        raise judge.question(doubts, models + found)
    return [claim.output for claim in found], [claim.output for claim in passed + doubts]


def _is_named_alike(column: Column, model: Column) -> bool:
    """The same role words or none, as in 'gpt4_label' and 'sonnet_label'."""
    first, second = ((names.ROLES | names.ANSWER).intersection(each.words) for each in (column, model))
    return not model.role and first == second and (not first or model.has(names.MODEL))


def _shares_a_stem(column: Column, models: Sequence[Column]) -> bool:
    """A first or last word that two models have; or one, where the word itself marks a model's column."""

    def ends(each: Column) -> set[tuple[int, str]]:
        spelled = [word for word in each.words if not word.isdigit()]
        return {(end, spelled[end]) for end in (0, -1) if len(spelled) > 1 and spelled[end] not in names.ANSWER}

    shared = Counter(end for model in models for end in ends(model))
    return any(shared[end] > (end[1] not in _MODEL_STEMS) for end in ends(column))
