"""A folder of earlier results: one file per run, never changed once written, so no lock is needed."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import cached_property
from itertools import groupby, takewhile
from pathlib import Path

import msgspec
from msgspec.structs import replace

from reportgen.errors import ReportgenError
from reportgen.result.base import Estimate, Scale, Task
from reportgen.result.document import ClassShare, Decision, Document, Provenance, Result, to_json
from reportgen.result.drift import Profile
from reportgen.result.model import ScoreProfile
from reportgen.result.review import Gate, Shift, Streak
from reportgen.result.stored import from_json, suspecting
from reportgen.wording import printable

REFERENCE_RUNS = 28
_NEWEST_FILES, _IN_DETAIL = 500, 100
_TELLING = "accuracy", "macro_f1", "mcc", "roc_auc", "average_precision", "log_loss", "brier", "cost"


class _Input(msgspec.Struct):
    name: str
    rows: int
    sha256: str
    effective_rows: float | None = None
    is_sample: bool = False


class _Point(msgspec.Struct):
    target: float | None = None


class _Abstention(msgspec.Struct):
    target: float
    threshold: float | None = None
    is_given: bool = False

    @property
    def given(self) -> float | None:
        return self.threshold if self.is_given else None


class _Model(msgspec.Struct):
    name: str
    threshold: float | None
    decided_by: str
    metrics: dict[str, Estimate]
    scale: Scale | None = None
    scores: ScoreProfile | None = None
    lower_is_positive: bool = False
    threshold_point: str | None = None
    thresholds: dict[str, float] = {}
    abstention: _Abstention | None = None
    operating_points: dict[str, _Point] = {}


class _Trend(msgspec.Struct):
    shifts: tuple[Shift, ...] = ()


class _Drift(msgspec.Struct):
    column: str
    change: str | None = None


class _Slice(msgspec.Struct):
    column: str
    value: str
    model: str
    judged: bool
    metrics: dict[str, Estimate]


class Run(msgspec.Struct, dict=True):
    """The parts of a stored Result that a trend needs. Dropping the rest keeps a long history small."""

    task: Task
    positive_class: str | None
    input: _Input
    classes: tuple[str, ...]
    candidate: str
    models: tuple[_Model, ...]
    provenance: Provenance
    class_balance: dict[str, ClassShare] = {}
    no_labels: bool = False
    profile: Profile | None = None
    drift: tuple[_Drift, ...] = ()
    output_drift: tuple[_Drift, ...] = ()
    slices: tuple[_Slice, ...] = ()
    trend: _Trend | None = None
    gates: tuple[Gate, ...] = ()
    decision: Decision | None = None
    file: str = ""  # its name in the history

    @classmethod
    def of(cls, result: Document) -> "Run":
        return msgspec.convert(result, cls, from_attributes=True)

    @cached_property
    def model(self) -> _Model:
        return next(model for model in self.models if model.name == self.candidate)

    @property
    def kind(self) -> tuple[bool, bool]:
        """Equal for runs on the same export, which have like columns, weights and numbers of rows."""
        return self.no_labels, self.input.is_sample

    @property
    def size(self) -> float:
        return self.input.effective_rows or self.input.rows

    @property
    def prevalence(self) -> float | None:
        return self.decision.prevalence if self.decision else None

    @property
    def costs(self) -> tuple[str | float, str | float] | None:
        """As they were given: a column's mean changes from night to night."""
        given = self.decision
        if not given or not given.costs_given:
            return None
        return given.cost_fp_column or given.cost_fp, given.cost_fn_column or given.cost_fn

    @property
    def alerts(self) -> tuple[str, ...]:
        codes: list[str] = [shift.code for shift in (self.trend.shifts if self.trend else ()) if shift.flagged]
        codes += ["score-drift" for each in self.output_drift if each.change]
        return tuple(dict.fromkeys([*codes, *("feature-drift" for each in self.drift if each.change)]))

    @cached_property
    def fingerprint(self) -> str:
        """The same for a retry, whichever options changed that leave the figures alone."""
        # Metrics that every release has, so that a retry is known for one after an upgrade too.
        known = {name: each.value for name, each in self.model.metrics.items() if name in _TELLING}
        figures = {name: value and round(value, 9) for name, value in sorted(known.items())}
        facts: tuple[object, ...] = (
            self.input.sha256,
            self.input.rows,
            self.positive_class,
            self.model.threshold,
            figures,
        )
        if self.prevalence:  # calibration is judged there
            facts += (self.prevalence,)
        if self.no_labels:
            facts += (self.model.scores,)
        return hashlib.sha256(msgspec.json.encode(facts)).hexdigest()[:12]


@dataclass(frozen=True)
class History:
    """The earlier runs: those in a folder, the saved result of --against, or both."""

    folder: Path | None
    runs: tuple[Run, ...] = ()  # oldest first, without retries
    unreadable: tuple[str, ...] = ()
    newest: tuple[Document, ...] = ()  # whole: the last run, and before it the last of the other kind
    saved: Document | None = None

    def source_of_reading(self, *, labelled: bool) -> Document | None:
        """Rows without labels lack the weights and blocks that a labelled run must keep."""
        alike = [each for each in self.newest if isinstance(each, Result) or not labelled]
        return self.saved or next(reversed(alike or self.newest), None)

    @property
    def profiles(self) -> list[Profile]:
        """Oldest first. They lend this run their groups, and say which columns to watch."""
        runs: Sequence[Run | Document] = [self.saved] if self.saved else self.runs[-REFERENCE_RUNS:]
        return [each.profile for each in runs if each.profile]

    def before(self, run: Run) -> list[Run]:
        """A retry takes the place of its first attempt, and so gets the same answer."""
        earlier = self._until(run)
        return earlier[:-1] if self._is_retry(run) else earlier

    def new_file(self, result: Document) -> dict[Path, bytes]:
        """What to write for this run: nothing for a retry."""
        if not self.folder or self._is_retry(run := Run.of(result)):
            return {}
        return {self.folder / f"{datetime.now(UTC):%Y%m%dT%H%M%S.%fZ}-{run.fingerprint}.json": to_json(result)}

    def _until(self, run: Run) -> list[Run]:
        return [each for each in self.runs if each.provenance.created <= run.provenance.created]

    def _is_retry(self, run: Run) -> bool:
        """Only of the latest run. To repeat an older one is to roll back, which is news."""
        return any(each.fingerprint == run.fingerprint for each in self._until(run)[-1:])


def streak(earlier: Sequence[tuple[str, bool]]) -> Streak | None:
    """Of a run that fails, from when each earlier one was created and whether it failed alike, oldest first."""
    unbroken = [created for created, _ in takewhile(lambda each: each[1], reversed(earlier))]
    return Streak(unbroken[-1], len(unbroken) + 1) if unbroken else None


def read_history(folder: Path) -> History:
    try:
        paths = sorted(path for path in folder.iterdir() if path.suffix == ".json" and not path.name.startswith("."))
    except FileNotFoundError:
        paths = []
    except OSError as error:
        raise ReportgenError(
            f"Cannot read the history in {folder}: {error.strerror}. --history takes a folder."
        ) from error
    runs, unreadable, latest = [], [], dict[bool, Document]()
    for age, path in reversed(list(enumerate(paths[::-1][:_NEWEST_FILES]))):
        try:
            result = from_json(path.read_bytes(), path.name)
            with suspecting(path.name):
                run = replace(Run.of(result), file=printable(path.name))
                runs.append((run.fingerprint, run if age < _IN_DETAIL else replace(run, slices=(), profile=None)))
        except (OSError, ReportgenError):
            unreadable.append(printable(path.name))
            continue
        if not run.input.is_sample:  # which has columns of its own
            known = latest.pop(run.no_labels, result)
            latest[run.no_labels] = result if result.provenance.created >= known.provenance.created else known
    runs.sort(key=lambda each: each[1].provenance.created)
    first_attempts = tuple(next(attempts)[1] for _, attempts in groupby(runs, key=lambda each: each[0]))
    newest = tuple(sorted(latest.values(), key=lambda each: each.provenance.created))
    return History(folder, first_attempts, tuple(unreadable), newest)
