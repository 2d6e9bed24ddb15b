"""The logs of lm-evaluation-harness and Inspect, as plain columns: id, target, prediction and so on.

Each tool grades by rules of its own, such as ignoring case or all but the last number. An answer that it graded as
correct therefore becomes the target, so that our accuracy is the tool's.
"""

import json
import re
import sys
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from reportgen.errors import ReportgenError
from reportgen.table import names
from reportgen.table.cells import cell_text
from reportgen.table.part import table_of
from reportgen.table.source_file import LoadedFile, SourceFile

if sys.version_info >= (3, 14):
    import zipfile
else:
    from backports.zstd import zipfile  # Inspect compresses with Zstandard

Row = dict[str, Any]
HARNESS_KEYS = {"doc_id", "target", "filtered_resps"}
_HARNESS_FILE = re.compile(r"samples_(.+)_[0-9]{4}-[0-9]{2}-[0-9]{2}T.*")
_GRADED = "An answer that {} graded as correct counts as its target."


@dataclass(frozen=True)
class EvalLog(LoadedFile):
    model: str = ""
    task: str = ""


def as_models(logs: Sequence[EvalLog], stems: Sequence[str]) -> list[EvalLog]:
    """The logs with the columns that they share, and with `model` and `task` where they differ in those.

    Where two are of the same model and task, as when prompts are compared, the files' `stems` name the models.
    """
    models, tasks = [log.model for log in logs], {log.task for log in logs}
    if len({(log.model, log.task) for log in logs}) < len(logs):
        if len(tasks) > 1:
            raise ReportgenError(
                f"Among {names.cited_list(log.name for log in logs)}, a model ran one of the tasks more than once. "
                "Name one log for each model and task, or only the logs of one task."
            )
        models = [*stems] if len(set(stems)) == len(logs) else [log.name for log in logs]
    shared = [name for name in logs[0].columns if all(name in log.columns for log in logs)]
    found = []
    for log, model in zip(logs, models, strict=True):
        cells = log.cells.select(shared)
        if len(tasks) > 1:  # each task numbers its samples anew
            cells = cells.set_column(0, "id", pa.array([f"{log.task}/{own}" for own in cells["id"].to_pylist()]))
            cells = cells.append_column("task", pa.repeat(log.task, len(cells)))
        if len(set(models)) > 1:
            cells = cells.append_column("model", pa.repeat(model, len(cells)))
        found.append(replace(log, cells=cells))
    return found


def is_inspect_log(document: Any) -> bool:
    return isinstance(document, dict) and isinstance(document.get("eval"), dict) and "task" in document["eval"]


def open_inspect_archive(stored: SourceFile) -> EvalLog:
    """An .eval file: a zip of the header and of each sample, in JSON. An unfinished run has no header."""
    with _damage(stored, "Inspect"), zipfile.ZipFile(stored.path) as archive:
        members = dict.fromkeys(archive.namelist())  # a retried sample is there twice, and the later is read
        header = json.loads(archive.read("header.json")) if "header.json" in members else {"status": "started"}
        samples = (json.loads(archive.read(name)) for name in members if name.startswith("samples/"))
        return inspect_log(stored, header | {"samples": samples})


def inspect_log(stored: SourceFile, log: Row) -> EvalLog:
    if (status := str(log.get("status"))) != "success":
        raise ReportgenError(
            f"{stored.name} is the log of a run that did not finish (its status is {names.cited(status)}). "
            "Wait for it, or complete it with: inspect eval-retry"
        )
    with _damage(stored, "Inspect"):
        rows, scorer = [], None
        for sample in log.get("samples") or ():
            scorer = scorer or next(iter(sample.get("scores") or ()), None)
            rows.append(_inspect_row(sample, (sample.get("scores") or {}).get(scorer)))
        note = _GRADED.format(f"Inspect's scorer {names.cited(scorer)}") if scorer else None
        rows.sort(key=lambda row: (row["repeat"], str(row["id"]).zfill(20)))
        return _log(stored, dict(enumerate(rows, 1)), "sample", note, log["eval"]["model"], log["eval"]["task"])


def _inspect_row(sample: Row, score: Row | None) -> Row:
    target = sample["target"] if isinstance(sample["target"], str) else ", ".join(sorted(sample["target"]))
    answer = (score or {}).get("answer")
    if answer is None and not sample.get("error"):
        answer = (sample.get("output") or {}).get("completion")
    grade = score["value"] if score else None
    row = {"id": sample["id"], "repeat": sample["epoch"], "target": target}
    row["prediction"] = _graded(answer, target, {"C": 1, "I": 0}.get(grade) if isinstance(grade, str) else grade)
    usage = (sample.get("model_usage") or {}).values()
    for key in ("total_tokens", "total_cost"):
        row[key] = sum(spent) if (spent := [own[key] for own in usage if own.get(key) is not None]) else None
    row["total_time"] = sample.get("total_time")
    return row | _details("metadata", sample.get("metadata"))


def harness_log(stored: SourceFile, samples: Iterable[tuple[int, Row]], unit: str) -> EvalLog:
    """From the samples, each with its number. The harness writes them to MODEL/samples_TASK_DATE.jsonl."""
    with _damage(stored, "lm-evaluation-harness"):
        rows, choices = {}, {}
        for line, sample in samples:
            (first, *_), target = sample["filtered_resps"], str(sample["target"])
            row = rows[line] = {"id": sample["doc_id"], "target": target, "prediction": None}
            if isinstance(first, str):
                row["prediction"] = _graded(first, target, sample.get("exact_match"))
            else:
                choices[line] = _Choices.of(sample)
            row |= {"filter": sample.get("filter")} | _details("doc", sample.get("doc"))
        note = _GRADED.format("lm-evaluation-harness")
        if choices:
            note = "The likeliest choice is the answer, as for lm-evaluation-harness's acc and unlike for acc_norm."
            for line, columns in zip(choices, _choice_columns([*choices.values()], stored.name), strict=True):
                rows[line] |= columns
    task = _HARNESS_FILE.fullmatch(Path(stored.name).name)
    return _log(stored, rows, unit, note, stored.original.parent.name, task[1] if task else "")


@dataclass(frozen=True)
class _Choices:
    target: str
    texts: list[str]
    logprobs: list[float]
    grade: float | None

    @classmethod
    def of(cls, sample: Row) -> "_Choices":
        logprobs = [float(logprob) for logprob, _ in sample["filtered_resps"]]
        # For mutual information, each choice is scored a second time without the question.
        size = len(logprobs) // 2 if "acc_mutual_info" in sample else len(logprobs)
        requests = sample.get("arguments")
        texts = [requests[f"gen_args_{at}"]["arg_1"].strip() for at in range(size)] if type(requests) is dict else []
        grade = float(sample["acc"]) if "acc" in sample else None
        return cls(str(sample["target"]).strip(), texts, logprobs[:size], grade)

    @property
    def chosen(self) -> int:
        return int(np.argmax(self.logprobs))

    def golds(self) -> tuple[int | None, ...]:
        """The right choice: if the target is its number, if it is its text, and as the grade shows it of two.

        None where that reading is impossible, or contradicts the grade.
        """
        numbered = int(self.target) if self.target.isdecimal() and int(self.target) < len(self.logprobs) else None
        spelled = self.texts.index(self.target) if self.target in self.texts else None
        graded = self.chosen ^ (not self.grade) if len(self.logprobs) == 2 and self.grade is not None else None
        return tuple(own if self.grade in (None, own == self.chosen) else None for own in (numbered, spelled, graded))


def _choice_columns(samples: list[_Choices], where: str) -> Iterator[Row]:
    """The classes are the choices' texts where all questions share them, and else their numbers."""
    golds = next((own for own in zip(*map(_Choices.golds, samples), strict=True) if None not in own), None)
    sizes = {len(sample.logprobs) for sample in samples}
    if golds is None or min(sizes) < 2:
        raise ReportgenError(
            f"{where}: the targets of this lm-evaluation-harness task do not name one right choice among several for "
            "each question. Write its answers as a table with the columns target and prediction."
        )
    texts = samples[0].texts
    are_shared = len(set(texts)) == max(sizes) and all(sample.texts == texts for sample in samples)
    classes = texts if are_shared else [*map(str, range(max(sizes)))]
    for sample, gold in zip(samples, golds, strict=True):
        row: Row = {"target": classes[gold], "prediction": classes[sample.chosen]}
        yield row | ({"logprobs": dict(zip(classes, sample.logprobs, strict=True))} if len(sizes) == 1 else {})


def _graded(answer: str | None, target: str, grade: Any) -> str | None:
    if grade == 1:
        return target
    return "" if grade == 0 and cell_text(answer) == cell_text(target) else answer


def _details(prefix: str, record: Row | None) -> Row:
    """What describes a question, for slices. Its own copy of the answer would pass for a second truth."""
    roles = names.ROLES | names.FAINT_TRUTH | names.ANSWER
    plain = {key: value for key, value in (record or {}).items() if not isinstance(value, list | dict)}
    return {f"{prefix}.{key}": value for key, value in plain.items() if not names.has(key, roles)}


def _log(stored: SourceFile, rows: dict[int, Row], unit: str, note: str | None, model: str, task: str) -> EvalLog:
    if not rows:
        raise ReportgenError(f"{stored.name} holds no samples. Run the evaluation again, and have it log them.")
    filled = (key for row in rows.values() for key, value in row.items() if value is not None)
    header = dict.fromkeys(["id", "target", "prediction", *filled])
    cells = table_of(header, ([row.get(key) for row in rows.values()] for key in header), stored.name)
    return EvalLog(stored, cells, np.fromiter(rows, int), unit, (note,) if note else (), model, task)


@contextmanager
def _damage(stored: SourceFile, tool: str) -> Iterator[None]:
    try:
        yield
    except (KeyError, TypeError, ValueError, AttributeError, zipfile.BadZipFile) as error:
        raise ReportgenError(
            f"{stored.name} is a log of {tool} that is damaged, or of a kind that reportgen does not read "
            f"({error!r:.120}). Write its answers as a table with the columns target and prediction."
        ) from error
