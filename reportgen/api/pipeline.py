"""One run, from sources to written files."""

import os
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import NamedTuple

from msgspec.structs import replace

from reportgen.analysis.analyse import Questions, analyse
from reportgen.analysis.headlines import chosen_headlines
from reportgen.api.destinations import dated, refuse_overwriting
from reportgen.api.earlier import inherited, inherited_note, inherited_roles, naming_the_earlier_run
from reportgen.api.guards import ask_for_roles, refuse_chosen_labels
from reportgen.api.preload import preloading
from reportgen.api.provenance import created_now, provenance
from reportgen.api.sources import Progress, open_source, predictions_of
from reportgen.atomic import write_files
from reportgen.options import Options
from reportgen.options.config import config_text
from reportgen.options.decision import check_decision
from reportgen.options.parse import stored_options, with_options
from reportgen.privacy import without_private_cells
from reportgen.render.formats import check_outputs, render_files
from reportgen.result.document import Result
from reportgen.review.about import about
from reportgen.review.gates.parse import parse_gates
from reportgen.review.history import read_history
from reportgen.review.judge import judge
from reportgen.stats.metrics.catalogue import BUILT_IN, OF_ORDERED_CLASSES
from reportgen.stats.metrics.custom import user_metrics


class Finished(NamedTuple):
    result: Result
    inputs: Sequence[Path]
    outputs: Sequence[Path]


def run(
    sources: Sequence[object],
    options: Options,
    progress: Progress,
    *,
    default_output: bool = False,
    renderer: Callable[..., dict[Path, bytes]] | None = None,
) -> Finished:
    """Nothing is written unless all can be. A `renderer` stands in for `render_files`."""
    created = created_now()
    outputs = dated(options.output.output, created)
    template = Path(options.output.template) if options.output.template else None
    check_outputs(outputs, template)
    check_decision(options.decision)
    if not options.jobs.history:  # whose reading may bring metrics
        _questions(options)
    stated = about(options.review)
    history = read_history(Path(options.jobs.history)) if options.jobs.history else None
    earlier = history.latest if history else None

    with ExitStack() as cleanup:
        source = open_source(sources, options, cleanup)
        if default_output and not outputs:
            outputs = [Path(f"{source.table.stem}.report.html")]
        inputs = [*source.table.paths, *map(Path, filter(None, [options.config]))]
        refuse_overwriting(outputs, inputs)
        taken = inherited(options, earlier, source.table.columns, is_same_export=not options.columns.no_labels)
        questions = _questions(with_options(options, taken))
        with naming_the_earlier_run(taken):
            scored = predictions_of(source, with_options(options, taken), questions.gates, earlier, cleanup, progress)
        description = scored.judged.description
        if "scale" in taken or description.in_file_order:
            taken |= inherited_roles(options, earlier, [model.name for model in description.models])
        settled = with_options(options, taken)
        if scored.supplied:
            ask_for_roles(description, settled)
        names = [os.fspath(each) if isinstance(each, str | os.PathLike) else "TABLE" for each in sources]
        origin = provenance(created, names, options, bool(scored.fitted))
        with preloading(() if renderer else outputs):
            result = analyse(scored.judged, _questions(settled), scored.fitted, origin, scored.others)
        if scored.supplied:
            refuse_chosen_labels(scored.supplied, result.model())

    roles = (
        {"reference": result.reference, "candidate": result.candidate}
        if result.reference and not result.is_line_up
        else {}
    )
    result = replace(
        without_private_cells(result),
        title=options.output.title or (f"Evaluation of {stated.model_name}" if stated.model_name else result.title),
        about=stated,
        assumptions=(*result.assumptions, *inherited_note(taken)),
        reading=scored.stated | roles,
    )
    result = judge(result, history, questions.gates, questions.metrics, options.jobs.fail_on, options.review.mute)
    contents = (renderer or render_files)(result, outputs, template) | config_files(result, options, outputs)
    write_files(contents | (history.new_file(result) if history else {}))
    return Finished(result, inputs, outputs)


def config_files(result: Result, options: Options, outputs: Sequence[Path]) -> dict[Path, bytes]:
    """With the run's own paths, which a result does not hold."""
    configs = [path for path in outputs if path.suffix.lower() == ".toml"]
    return {
        path: config_text(result.reading, stored_options(options), path.parent).encode(errors="replace")
        for path in configs
    }


def _questions(options: Options) -> Questions:
    metrics = BUILT_IN.including(*user_metrics(options.review.metric, BUILT_IN))
    if options.reading.free_text or options.reading.answer_pattern is not None:
        metrics = metrics.including(*(each for each in BUILT_IN if each.name == "no_answer_rate"))
    if options.columns.ordinal:
        metrics = metrics.including(*OF_ORDERED_CLASSES)
    headline, metrics = chosen_headlines(options.review.headline, metrics)
    return Questions(options.decision, metrics, parse_gates(options, metrics), headline)
