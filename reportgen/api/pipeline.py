"""One run, from sources to written files."""

import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from functools import partial
from pathlib import Path
from typing import IO, NamedTuple

import pyarrow as pa
from msgspec.structs import replace

from reportgen.analysis.analyse import Analysis, Questions, analyse
from reportgen.analysis.export.judged import judged_rows
from reportgen.analysis.export.sample import sample_to_label
from reportgen.analysis.unlabelled import analyse_unlabelled
from reportgen.api.destinations import check_rows_outputs, dated, holds_rows, refuse_overwriting
from reportgen.api.earlier import (
    for_later_runs,
    inherited,
    inherited_note,
    inherited_roles,
    naming_the_earlier_run,
    recommended_roles,
)
from reportgen.api.guards import ask_for_roles, forgotten_threshold, refuse_chosen_labels
from reportgen.api.monitoring import earlier_runs, monitored
from reportgen.api.provenance import created_now, provenance
from reportgen.api.questions import questions_of
from reportgen.api.sources import Progress, Scored, Source, as_own_rows, open_source, predictions_of, request_of
from reportgen.atomic import Content, write_files
from reportgen.options.config import config_text
from reportgen.options.decision import check_decision
from reportgen.options.groups import Options
from reportgen.options.parse import stored_options, with_options
from reportgen.privacy import without_private_cells
from reportgen.render.formats import check_outputs, render_files
from reportgen.result.document import Document, Provenance, Result
from reportgen.review.about import about
from reportgen.review.history import History
from reportgen.review.judge import judge
from reportgen.rows.own_rows import is_own
from reportgen.table.writing import write_rows


class Evaluated(NamedTuple):
    result: Document
    inputs: Sequence[Path]
    outputs: Sequence[Path]
    history: History | None
    rows: Callable[[], Iterator[pa.Table]]  # only while the sources are open


def run(
    sources: Sequence[object],
    options: Options,
    progress: Progress,
    *,
    default_output: bool = False,
    renderer: Callable[..., dict[Path, bytes]] | None = None,
) -> Evaluated:
    """Nothing is written unless all can be. A `renderer` stands in for `render_files`."""
    with evaluated(sources, options, progress, default_output=default_output) as found:
        result = found.result
        reports = (renderer or render_files)(result, _reports(found.outputs), _template(options))
        stored = found.history.new_file(result) if found.history else {}
        write_files(
            {**reports, **config_files(result, options, found.outputs), **rows_files(found, found.outputs), **stored}
        )
    return found


@contextmanager
def evaluated(
    sources: Sequence[object], options: Options, progress: Progress, *, default_output: bool = False
) -> Iterator[Evaluated]:
    created = created_now()
    outputs = dated(options.output.output, created)
    if options.output.sample:
        options = with_options(options, {"no_labels": True})
    check_outputs(_reports(outputs), _template(options))
    check_decision(options.decision)
    stated, history = about(options.review), earlier_runs(options.jobs)
    if not history:  # whose reading may bring metrics
        questions_of(options)
    with ExitStack() as cleanup:
        source = open_source(sources, options, cleanup)
        check_rows_outputs(outputs, options, source, from_command=default_output)
        if default_output and not outputs:
            outputs = [Path(f"{source.table.stem}.report.html")]
        inputs = [*source.table.paths, *map(Path, filter(None, [options.config, options.jobs.against]))]
        refuse_overwriting(outputs, inputs)
        scored, settled, notes = _read(source, options, history, cleanup, progress)
        names = [os.fspath(each) if isinstance(each, str | os.PathLike) else "TABLE" for each in sources]
        questions, origin = questions_of(settled), provenance(created, names, options, bool(scored.fitted))
        analysis = _analysed(scored, questions, origin, history, settled)
        notes += forgotten_threshold(analysis, history.source_of_reading(labelled=False) if history else None)
        result, rows = _with_rows(analysis, scored, options)
        if result.input.effective_rows and is_own(source.table):
            result = replace(result, input=replace(result.input, is_sample=True))
        result = replace(
            without_private_cells(result),
            title=options.output.title or (f"Evaluation of {stated.model_name}" if stated.model_name else result.title),
            about=stated,
            assumptions=(*result.assumptions, *notes),
            reading=scored.stated | for_later_runs(result, settled),
        )
        result = monitored(result, analysis, scored.supplied, history, questions.metrics, source.table.columns)
        result = judge(result, questions.gates, options.jobs.fail_on, options.review.mute)
        yield Evaluated(result, inputs, outputs, history, rows)


def _reports(outputs: Sequence[Path]) -> list[Path]:
    return [path for path in outputs if not holds_rows(path)]


def _template(options: Options) -> Path | None:
    return Path(options.output.template) if options.output.template else None


def _read(
    source: Source, options: Options, history: History | None, cleanup: ExitStack, progress: Progress
) -> tuple[Scored, Options, list[str]]:
    """Returns the predictions, the options with what the file or an earlier run adds to them, and a note on that."""
    source, options = as_own_rows(source, options)
    earlier = history.source_of_reading(labelled=not options.columns.no_labels) if history else None
    is_same_export = not (options.columns.no_labels or options.jobs.against) and isinstance(earlier, Result)
    is_same_export = is_same_export and not is_own(source.table)
    taken = inherited(options, earlier, source.table.columns, is_same_export=is_same_export)
    settled = with_options(options, taken)
    request = partial(
        request_of, gates=questions_of(settled).gates, earlier=earlier, profiles=history.profiles if history else ()
    )
    with naming_the_earlier_run(taken):
        scored = predictions_of(source, settled, request, cleanup, progress)
    description = scored.judged.description
    if "scale" in taken or description.in_file_order:
        taken |= inherited_roles(options, earlier, [model.name for model in description.models])
    settled = with_options(options, taken)
    if scored.supplied:
        ask_for_roles(description, settled)
    return scored, settled, inherited_note(taken)


def _analysed(
    scored: Scored, questions: Questions, origin: Provenance, history: History | None, options: Options
) -> Analysis:
    if options.columns.no_labels:
        return analyse_unlabelled(
            scored.judged, questions, origin, history.source_of_reading(labelled=False) if history else None
        )
    analysis = analyse(scored.judged, questions, scored.fitted, origin, scored.others)
    if scored.supplied:
        refuse_chosen_labels(scored.supplied, analysis.plan, analysis.candidate)
    return analysis


def _with_rows(
    analysis: Analysis, scored: Scored, options: Options
) -> tuple[Document, Callable[[], Iterator[pa.Table]]]:
    if options.output.sample and scored.supplied:
        table, sample = sample_to_label(scored.supplied, analysis, options.output.sample, options.fitting.seed or 0)
        return replace(analysis.result, sample=sample), lambda: iter([table])
    assert scored.in_order
    return analysis.result, partial(judged_rows, analysis, scored.in_order)


def rows_files(found: Evaluated, outputs: Sequence[Path]) -> dict[Path, Content]:
    def write(extension: str, file: IO[bytes]) -> None:
        write_rows(found.rows(), extension, file)

    return {path: partial(write, path.suffix.lower()) for path in outputs if holds_rows(path)}


def config_files(result: Document, options: Options, outputs: Sequence[Path]) -> dict[Path, bytes]:
    """With the run's own paths, which a result does not hold."""
    configs = [path for path in outputs if path.suffix.lower() == ".toml"]
    reading = result.reading | recommended_roles(result)
    return {
        path: config_text(reading, stored_options(options), path.parent).encode(errors="replace") for path in configs
    }
