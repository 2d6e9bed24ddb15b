"""Which columns may mark blocks of rows: a model, a repeat or a fold each. All rows then decide (design.py)."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from reportgen.errors import ReportgenError
from reportgen.infer.columns import Column, named
from reportgen.infer.models import MAX_MODELS
from reportgen.infer.reading import Model
from reportgen.infer.request import Request
from reportgen.table import names
from reportgen.table.names import cited
from reportgen.table.table import Table


def _called(stems: str, *suffixes: str) -> frozenset[str]:
    return frozenset(stem + suffix for stem in stems.split() for suffix in ("", "id", *suffixes))


_MODELS = _called(
    "model classifier clf algorithm algo estimator learner method system architecture arch checkpoint wflow llm sheet",
    "name",
    "version",
    "type",
)
_REPEATS = _called(
    "seed randomseed randomstate repeat rep repetition replicate run trial iteration iter", "no", "nr", "number", "idx"
)
# A language model's tries at one prompt. Elsewhere a 'sample' is a specimen, or a part of the data.
_TRIES = _called("sample attempt generation completion draw rollout", "no", "nr", "number", "idx", "index") - {
    "sampleid"
}
_MOST_TRIES = 100
_FOLDS = _called("fold kfold cvfold testfold outerfold cvsplit resample", "no", "nr", "num", "number", "idx", "index")
# Under these, the same patient or item is seen anew.
_OCCASIONS = _called(
    "visit day week month quarter year time timepoint date period wave round session step slice frame view side eye "
    "rater reader annotator",
    "no",
    "number",
)
# Under these, rows are numbered anew.
_SOURCES = _called("dataset benchmark corpus subset split source file shard chunk batch", "name", "no", "idx")
_MOST_OTHERS = 200
_MOST_SUSPECTS = 4
_MOST_KEYS = 3  # each is hashed in every row
_FEWEST_ROWS = 20  # in a block under a name that says nothing


@dataclass(frozen=True)
class Blocks:
    models: tuple[str, ...] = ()
    repeat: str | None = None
    fold: str | None = None
    asked: frozenset[str] = frozenset()  # which of model, repeat and fold an option names
    are_settings: bool = False  # the models' values need their columns' names, as in 'mtry=2'
    suspects: tuple[Column, ...] = ()  # their names say nothing, but their values may mark blocks
    sources: tuple[str, ...] = ()  # under each of their values, the id may count anew
    id: str | None = None  # may identify an example across the blocks
    other_keys: tuple[Column, ...] = ()  # so may these, such as a file's name or a question

    @property
    def stacking(self) -> tuple[str, ...]:
        return *self.models, *filter(None, [self.repeat]), *(column.name for column in self.suspects)

    @property
    def columns(self) -> list[str]:
        return list(dict.fromkeys([*self.stacking, *filter(None, [self.fold]), *self.sources]))

    @property
    def keys(self) -> list[str]:
        return [*filter(None, [self.id]), *(column.name for column in self.other_keys)] if self.columns else []


def named_blocks(columns: Sequence[Column], request: Request, where: str) -> dict[Column, str]:
    """With their roles. Several columns may name a model together, as 'model+prompt'."""
    study, found = request.study, dict[Column, str]()
    known = [column.name for column in columns]
    taken = request.named_among(known)
    model = study.model_column or ""
    parts = [study.model_column] if model.strip() in known or not all(model.split("+")) else model.split("+")
    for role, typed in (
        *(("model", part) for part in parts),
        ("repeat", study.repeat_column),
        ("fold", study.fold_column),
    ):
        if typed is None:
            continue
        column = named(typed, columns, f"--{role}-column", where)
        is_only_sliced = role != "model" and any(names.matching(t, [column.name]) for t in request.breakdown.slice)
        is_cluster = role == "fold" and bool(names.matching(study.cluster or "", [column.name]))
        if column in found or (column.name in taken and not (is_only_sliced or is_cluster)):
            raise ReportgenError(f"--{role}-column: another option gives {cited(column.name)} a role too. Choose one.")
        found[column] = role
    return found


def proposed_blocks(
    asked: dict[Column, str],
    spare: Sequence[Column],
    truth: Column,
    row_id: Column | None,
    request: Request,
    is_whole: bool,
) -> Blocks:
    flat = [column for column in spare[:2000] if not column.sample.type.num_fields]
    roles = {column: _role(column) for column in flat if not names.is_row_number(column.header)}
    # A slice that is asked for is no model, but its rows may still recur.
    taken = request.named_among([column.name for column in spare])
    free = [column for column in roles if column.name not in taken]
    blocks = _called_so(asked, roles, free, row_id)
    unnamed = [c for c in flat[:_MOST_OTHERS] if not roles.get(c) and c.name != blocks.id]
    keys = [] if request.columns.id else _keys(unnamed, truth, is_whole)
    if request.study.cluster is None and not request.study.no_cluster:  # either says what recurring rows are
        others = [c for c in free[:_MOST_OTHERS] if roles[c] in (None, "model")]
        suspects = _suspects(others, blocks, [*filter(None, [row_id]), *keys], is_whole)
        blocks = replace(blocks, suspects=suspects, sources=_sources(row_id, blocks.fold, list(roles)))
    return replace(blocks, other_keys=tuple(keys) if blocks.stacking else ())


def _suspects(columns: Sequence[Column], blocks: Blocks, keys: Sequence[Column], is_whole: bool) -> tuple[Column, ...]:
    recurs = any(len(key.sample.unique()) < 0.95 * len(key.sample) for key in keys)
    others = (column for column in columns if column.name not in (*blocks.models, blocks.id))
    return tuple(column for column in others if _may_mark_blocks(column, is_whole, recurs))[:_MOST_SUSPECTS]


def _called_so(
    asked: dict[Column, str], roles: dict[Column, str | None], free: Sequence[Column], row_id: Column | None
) -> Blocks:
    is_caret = row_id and row_id.declared and row_id.declared.producer == "caret"
    models = [column for column in free if roles[column] == "model"]
    settings = [column for column in free if is_caret and not roles[column]]
    named = [column for column, role in asked.items() if role == "model"]
    first = {role: column.name for column, role in reversed((asked | roles).items())}
    ids = [column for column, role in roles.items() if not role and names.is_some_id(column.header)]
    return Blocks(
        models=tuple(column.name for column in named or [*models, *settings][:8]),
        repeat=first.get("repeat"),
        fold=first.get("fold"),
        asked=frozenset(asked.values()),
        are_settings=bool(settings) and not named,
        id=next((column.name for column in (row_id, *ids) if column), None),
    )


def _may_mark_blocks(column: Column, is_whole: bool, examples_recur: bool) -> bool:
    """Its few values come in blocks, or each has the same number of rows."""
    if column.folded in _OCCASIONS or len(column.sample[:500].unique()) > MAX_MODELS:
        return False
    sizes = column.labels.totals().values()
    if len(sizes) > MAX_MODELS or (is_whole and (len(sizes) < 2 or min(sizes) < _FEWEST_ROWS)):
        return False
    return max(sizes) - min(sizes) <= (max(sizes) / 10 if examples_recur else 1) or column.comes_in_blocks


def _keys(columns: Sequence[Column], truth: Column, is_whole: bool) -> list[Column]:
    """They have many values, and each has one truth. Those that recur come first."""
    rows = len(truth.sample)
    sizes = {column: len(column.sample.unique()) for column in columns if not column.is_fractional}
    many = [column for column, size in sizes.items() if max(10, rows / 500) <= size <= rows - is_whole]
    found = [c for c in many if sizes[c] == rows or c.pairs_with(truth) <= 1.1 * len(c.labels.values)]
    return sorted(found, key=lambda column: (sizes[column] == rows, -sizes[column]))[:_MOST_KEYS]


def _sources(row_id: Column | None, fold: str | None, columns: Sequence[Column]) -> tuple[str, ...]:
    may_restart = row_id and names.is_id(row_id.header) and row_id.is_numeric
    return tuple(
        column.name for column in columns if may_restart and (column.name == fold or column.folded in _SOURCES)
    )


def named_after_filter(models: tuple[Model, ...], stacking: Sequence[Column], table: Table) -> tuple[Model, ...]:
    """The one model that `--where 'model = forest'` leaves is called so, unless an option names it."""
    picked = [c for c in stacking if any(each.startswith(f"{c.name} = ") for each in table.where) and c.counts]
    if len(models) != 1 or not picked or picked[0].is_numeric or models[0].name not in table.columns:
        return models
    return (replace(models[0], name=next(iter(picked[0].counts))),)


def _role(column: Column) -> str | None:
    if column.role in ("fold", "repeat") and column.counts:
        # tidymodels has the repeat in 'id' and the fold in 'id2', or else the fold in 'id'.
        first = next(iter(column.counts))
        return "repeat" if first.startswith("Repeat") else "fold" if first.startswith("Fold") else column.role
    called = column.folded
    if column.role or called in _MODELS:
        return column.role or "model"
    if called in _REPEATS | _FOLDS and not column.is_fractional:
        return "fold" if called in _FOLDS else "model" if _holds_model_names(column) else "repeat"
    if called in _TRIES and _counts_up(column):
        return "repeat"
    return "model" if _holds_model_names(column) else None


def _counts_up(column: Column) -> bool:
    """0, 1, 2… or 1, 2, 3…, each on several rows."""
    if not column.is_numeric or column.is_fractional or not 1 < len(column.counts) <= _MOST_TRIES:
        return False
    low, high = column.finite.min(), column.finite.max()
    return low in (0, 1) and high - low + 1 == len(column.counts) and min(column.counts.values()) > 1


def _holds_model_names(column: Column) -> bool:
    if not names.has(str(column.sample[0].as_py())[:100], names.MODEL) or len(column.counts) > 50:
        return False
    # 'old' and 'new' are as often customers.
    telling = names.MODEL - {"old", "new"}
    return sum(names.has(value[:100], telling) for value in column.counts) > len(column.counts) / 2
