"""`gui-graph report`, which reads the archive alone."""

from pathlib import Path
from typing import Annotated

import typer

from gui_graph.cli.flags import RunId
from gui_graph.cli.output import Result


def report(
    run_id: RunId,
    output: Annotated[
        Path | None,
        typer.Option(
            metavar="FILE", help="A page (.html), an animation (.gif) or the steps (.jsonl). Default: RUN.html."
        ),
    ] = None,
) -> Result:
    """Write a run as one HTML page, a GIF, or JSON Lines."""
    from gui_graph.archive.archive import Archive

    run = Archive().run(run_id)
    path = run.export(output or f"{run.id}.html").absolute()
    return Result({"id": run.id, "output": path}, [f"Wrote {path}. It may hold private data from the screen."])
