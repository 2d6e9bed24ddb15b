"""From a sample and the options to the record of roles. Options fill it first (rule 1), and the rules the rest."""

import re
from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from reportgen.errors import ReportgenError
from reportgen.infer.blocks import named_after_filter, named_blocks, proposed_blocks
from reportgen.infer.breakdowns import named_slices
from reportgen.infer.clusters import named_clustering, proposed_clusterings, recurring_codes
from reportgen.infer.columns import Column, named
from reportgen.infer.doubts import doubts, marks_a_split
from reportgen.infer.models import Roles
from reportgen.infer.multilabel import multilabel_roles
from reportgen.infer.producers import recognised
from reportgen.infer.record import SINGLE_ROLES, Cost, Labels, Layout
from reportgen.infer.request import Request
from reportgen.infer.single_label import single_label_roles
from reportgen.infer.slices import amount_field, scanned_slices
from reportgen.infer.truth import truth_column
from reportgen.options import ColumnOptions
from reportgen.table import names
from reportgen.table.labels import gaps_are_missing, is_padded
from reportgen.table.names import cited, cited_list
from reportgen.table.table import Table


def resolve(
    table: Table, columns: Sequence[Column], request: Request, known: Collection[str], *, with_models: bool
) -> Layout:
    """`known` are true classes that the sample may have missed."""
    options, breakdown, study = request.columns, request.breakdown, request.study
    columns = _with_plain_codes(recognised(columns), options) if with_models and not options.multilabel else columns
    single = _named_roles(table, columns, options)
    sliced = named_slices(columns, request, table.name)
    shown = [named(typed, columns, "--show", table.name).name for typed in breakdown.show]
    about_rows = _named_beside(table, columns, request)
    split = [named(study.split, columns, "--split", table.name)] if study.split and with_models else []
    blocks = named_blocks(columns, request, table.name)
    taken = (*single.values(), *about_rows.values(), *split, *blocks)
    free = [column for column in columns if column not in taken]
    free = free if options.multilabel else _without_copies(free)
    if with_models:
        roles = (multilabel_roles if options.multilabel else single_label_roles)(free, options, known, table.name)
    else:
        label = truth_column(free, options.label, [], table.name)
        roles = Roles(Labels((label.field,)), (), [column for column in free if column is not label])
    by_name = {column.name: column for column in columns}
    truth = by_name[roles.truth.column]
    spare = [*roles.spare, *(column for column in dict.fromkeys(about_rows.values()) if column not in single.values())]
    if "id" not in single and (row_id := _row_id(spare, truth)):
        single["id"], spare = row_id, [column for column in spare if column is not row_id]
    labelled = [truth, *(by_name[model.prediction.column] for model in roles.models if model.prediction)]
    fields: dict[str, Any] = {role: column.field for role, column in single.items()}
    fields |= {role: Cost(amount_field(about_rows[role])) for role in request.costs}
    if with_models:
        fields["blocks"] = proposed = proposed_blocks(blocks, spare, single.get("id"), request)
        fields["fold"] = by_name[proposed.fold].field if proposed.fold else None
        stacking = [by_name[name] for name in proposed.models]
        roles = replace(roles, models=named_after_filter(roles.models, stacking, table))
    if cluster := about_rows.get("cluster"):
        fields["clusterings"] = named_clustering(cluster)
    elif not study.no_cluster:
        fields["clusterings"] = proposed_clusterings(spare, single.get("id"), labelled)
        if with_models:
            marks = [by_name[name] for name in (*proposed.models, proposed.repeat) if name]
            fields["codes"] = recurring_codes([c for c in spare if c not in sliced], marks, labelled)
    classes = {label for column in labelled for label in column.counts}.union(*(m.classes for m in roles.models))
    layout = Layout(
        roles.truth,
        roles.models,
        options.multilabel,
        gaps_are_missing=options.multilabel or all(gaps_are_missing(column.labels.values) for column in labelled),
        is_padded=not options.multilabel and is_padded(classes),
        relabel={old: new for column in labelled for old, new in column.relabel.items()},
        relabel_asked=tuple(truth.relabel),
        slices=tuple(sliced.values()),
        show=tuple(dict.fromkeys(shown)),
        notes=roles.notes,
        **fields,
    )
    spare = [column for column in spare if column not in sliced]
    if with_models and not options.multilabel:
        layout = replace(layout, notes=(*layout.notes, *doubts(layout, by_name, spare, list(sliced))))
    if breakdown.no_slices:
        return _renamed(layout)
    if not with_models:
        # Some range of a numeric feature always straddles the boundary between classes, which is no news.
        spare = [column for column in spare if not (column.is_numeric or marks_a_split(column))]
    spare = [column for column in spare if column.role not in ("aside", "fold", "repeat")]
    scanned, unscanned = scanned_slices(spare, truth, roles.models, by_name)
    positions = {name: at for at, name in enumerate(by_name)}
    slices = tuple(replace(each, position=positions[each.field.column]) for each in (*layout.slices, *scanned))
    return _renamed(replace(layout, slices=slices, unscanned=unscanned))


def _named_roles(table: Table, columns: Sequence[Column], options: ColumnOptions) -> dict[str, Column]:
    typed = {role: getattr(options, role) for role in SINGLE_ROLES} | {"id": options.id or table.join_id}
    found = {role: named(name, columns, f"--{role}", table.name) for role, name in typed.items() if name is not None}
    # Only under that name, because 'weight' is often a feature.
    weights = [c for c in columns if c.folded == "sampleweight" and c not in found.values()]
    found |= {"weight": weights[0]} if weights and "weight" not in found else {}
    for role, column in found.items():
        if options.label and names.matching(options.label, [c.name for c in columns]) == [column.name]:
            raise ReportgenError(f"{cited(column.name)} cannot be both --label and --{role}. Choose one.")
        if role == "count" and column is found.get("weight"):
            raise ReportgenError(f"{cited(column.name)} cannot be both --weight and --count. Choose one.")
    return found


def _named_beside(table: Table, columns: Sequence[Column], request: Request) -> dict[str, Column]:
    """Columns that are no model's output, but may have a second role: a cost may be a slice, and a cluster the id."""
    found = {}
    for role, typed in {"cluster": request.study.cluster, **request.costs}.items():
        if typed is None:
            continue
        option = f"--{role.replace('_', '-')}"
        found[role] = named(typed, columns, option + " takes a number or a column" * (role != "cluster"), table.name)
        if names.matching(request.columns.label or "", [found[role].name]):
            raise ReportgenError(f"{cited(found[role].name)} cannot be both --label and {option}. Choose one.")
    return found


def _row_id(spare: Sequence[Column], truth: Column) -> Column | None:
    """'id' even where it repeats; 'order_id' only where each of its values seems to be one example."""
    called = [c for c in spare if c.role == "id" or (not c.role and names.is_some_id(c.header) and not c.is_fractional)]
    for column in sorted(called, key=lambda column: (not names.is_id(column.header), not column.role, column.name)):
        distinct = len(column.counts)
        pairs = column.pairs_with(truth)
        is_stacked = distinct > 50 and pairs == len(column.labels.values) and len(truth.counts) < distinct / 2
        if distinct > 1 and (names.is_id(column.header) or distinct >= 0.9 * column.filled or is_stacked):
            return column
    return None


def _with_plain_codes(columns: Sequence[Column], options: ColumnOptions) -> list[Column]:
    """A producer's 'LABEL_1' is the class 1, unless the truth has that spelling too."""
    for coded in columns:
        if coded.declared and coded.role == "prediction" and (code := coded.declared.code):
            matches = [match for cell in coded.spellings if (match := re.fullmatch(code, cell))]
            others = [c for c in columns[:200] if c is not coded and not c.is_fractional]
            if coded.name == options.label or any(coded.spellings & column.spellings for column in others):
                continue
            # The sample may lack the rarer classes.
            size = min(10_000, 2 * max((int(match[1]) for match in matches), default=0) + 10)
            plain = {f"{match[0][: match.start(1)]}{at}": str(at) for match in matches[:1] for at in range(size)}
            relabel = {old: coded.relabel.get(new, new) for old, new in plain.items()} | coded.relabel
            columns = [replace(column, relabel=relabel) if column is coded else column for column in columns]
    return list(columns)


def _renamed(layout: Layout) -> Layout:
    """With --relabel applied to the classes that columns are named after."""

    def renamed(classes: Sequence[str]) -> tuple[str, ...]:
        return tuple(layout.relabel.get(name, name) for name in classes)

    def of(labels: Labels) -> Labels:
        return replace(labels, names=renamed(labels.names))

    models = [
        replace(model, prediction=model.prediction and of(model.prediction), score_classes=renamed(model.score_classes))
        for model in layout.models
    ]
    for new in (of(layout.truth).names, *(model.score_classes for model in models)) if layout.multilabel else ():
        if merged := cited_list(name for name, times in Counter(new).items() if times > 1):
            raise ReportgenError(f"--relabel cannot merge labels that have a column each, as {merged} would.")
    return replace(layout, truth=of(layout.truth), models=tuple(models))


def _without_copies(columns: Sequence[Column]) -> list[Column]:
    """A joined file may repeat the truth or the features beside its predictions."""
    main = {column.folded: column for column in columns if column.origin is None}

    def is_copy(column: Column) -> bool:
        twin = main.get(column.folded)
        return column.origin is not None and twin is not None and twin.equals(column)

    copies = {column for column in columns if is_copy(column) and not column.has(names.PREDICTION | names.SCORE)}
    # A file with nothing else is a perfect submission.
    with_more = {c.origin for c in columns if c not in copies and not names.is_row_number(c.header)}
    return [column for column in columns if column not in copies or column.origin not in with_more]


def seems_sorted(layout: Layout, columns: Sequence[Column]) -> bool:
    """Whether the sample has long runs of one class, or scores that are all alike."""
    truth = next(column for column in columns if column.name == layout.truth.column)
    codes = truth.labels.codes
    if np.count_nonzero(codes[1:] != codes[:-1]) < min(2 * len(truth.labels.values), len(codes) / 2):
        return True
    outputs = [column for column in columns[:200] if column.has(names.SCORE | names.PREDICTION)]
    return any(column.is_numeric and np.ptp(column.finite) == 0 for column in outputs if len(outputs) < 20)
