"""`crossvoice demo`."""

from pathlib import Path
from typing import Annotated

from typer import Option

from crossvoice.cli.options import Overwrite


def demo(
    out: Annotated[Path, Option(help="A folder for the calls and the report.")] = Path("crossvoice-demo"),
    overwrite: Overwrite = False,
) -> None:
    """Run a short demonstration on synthetic voices.

    It enrols them from microphone clips, then verifies and identifies them over a simulated telephone.
    """
    from crossvoice.demo.story import run_demo

    for line in run_demo(out, overwrite=overwrite):
        print(line, flush=True)
