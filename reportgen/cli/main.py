"""The commands and their exit codes. Each imports its work only when it runs."""

import gc
import os
import sys
from pathlib import Path
from typing import Annotated, Any

import typer

from reportgen.cli.flags import Command, Group, once, option_values, with_option_flags
from reportgen.cli.process import (
    forgive_closed_streams,
    print_product,
    reuse_freed_memory,
    unwind_when_stopped,
    with_wildcards_expanded,
)
from reportgen.cli.renderer import renderer_for
from reportgen.errors import ReportgenError
from reportgen.options.parse import parse_options
from reportgen.version import __version__
from reportgen.wording import printable

BAD_INPUT, GATE_FAILED = 2, 3

app = typer.Typer(
    cls=Group,
    help="Turn a classifier's predictions into a short report: is it good, how sure is that, which threshold, "
    "and where does it fail?",
    epilog="Start with: reportgen build predictions.csv",
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)

_EXAMPLES = """Examples:

reportgen build predictions.csv

reportgen build both.csv --score old=p_old --score new=p_new -o review.pdf

reportgen build night.parquet --gate 'recall >= 0.8' --history runs

reportgen build customers.csv --label churned

Exit codes: 0 done, 2 bad usage or input, 3 a gate did not pass."""


def _print_version(wanted: bool) -> None:
    if wanted:
        print_product(f"reportgen {__version__}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, is_eager=True, help="Print the version.")
    ] = False,
) -> None:
    pass


@app.command(cls=Command, epilog=_EXAMPLES)
@with_option_flags
def build(
    sources: Annotated[list[str], typer.Argument(metavar="SOURCE", hidden=True)],
    config: Annotated[
        list[str] | None,
        typer.Option(metavar="FILE", help="TOML file of options. A flag replaces its value, and a gate adds to it."),
    ] = None,
    **given: Any,
) -> None:
    """Evaluate predictions and write reports, by default NAME.report.html.

    SOURCE is a file, several files or a folder of parts, - for standard input, or a built-in dataset.

    Usual column names need no options. The first box has the common ones.
    """
    options = parse_options(option_values(given) | {"config": once("--config", config)})
    sources = with_wildcards_expanded(sources) if os.name == "nt" else sources

    with renderer_for(options.output.output) as renderer:
        from reportgen.api.pipeline import run
        from reportgen.cli.progress import progress_on_terminal
        from reportgen.cli.summary import summary

        with progress_on_terminal(options.output.quiet) as progress:
            finished = run(sources, options, progress, default_output=True, renderer=renderer)
    result, outputs = finished.result, finished.outputs
    if not options.output.quiet:
        print(summary(result, outputs))
    if failed := [gate for gate in result.gates if not gate.passed]:
        for gate in failed if options.output.quiet else ():
            print(printable(f"Gate failed: {gate.rule} ({gate.detail})"), file=sys.stderr)
        raise typer.Exit(GATE_FAILED)


@app.command(cls=Command)
def render(
    result: Annotated[Path, typer.Argument(metavar="RESULT.json", hidden=True)],
    output: Annotated[
        list[str] | None,
        typer.Option(
            "-o", "--output", metavar="PATH", help="Write .html, .pdf, .json, .md, .xml or .toml. Repeatable."
        ),
    ] = None,
    template: Annotated[
        list[str] | None, typer.Option(metavar="DIR", help="Folder of templates that override ours.")
    ] = None,
    quiet: Annotated[bool, typer.Option("--quiet", help="Print nothing.")] = False,
) -> None:
    """Write any format from a result that build -o RESULT.json saved, without the data."""
    from reportgen.api.library import Report, load

    report = Report(load(result).result, once("--template", template), inputs=[result], loaded_from=result)
    for path in report.save(*output or [f"{result.stem.removesuffix('.report')}.report.html"]):
        if not quiet:
            print(printable(f"Wrote {path}"))


@app.command(cls=Command)
def datasets() -> None:
    """List the built-in datasets."""
    from reportgen.rows.builtin import DATASETS

    width = max(map(len, DATASETS))
    print_product("\n".join(f"{name:<{width}}  {dataset.summary}" for name, dataset in DATASETS.items()))


@app.command(cls=Command)
def schema() -> None:
    """Print the JSON Schema of a result."""
    from reportgen.result.document import json_schema

    print_product(json_schema())


def _set_up_process() -> None:
    # Imports make many objects and little garbage: searching them took a sixth of a small run.
    gc.set_threshold(200_000)
    reuse_freed_memory()
    forgive_closed_streams()
    unwind_when_stopped()


def main() -> None:
    _set_up_process()
    try:
        # On Windows, typer would replace --score 'old_*' with the names of files.
        app(prog_name="reportgen", windows_expand_args=False)
    except ReportgenError as error:
        print(*map(printable, f"Error: {error}".split("\n")), sep="\n", file=sys.stderr)
        sys.exit(BAD_INPUT)
    finally:
        gc.freeze()
