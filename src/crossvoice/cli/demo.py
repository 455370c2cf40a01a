"""`crossvoice demo`."""

from pathlib import Path
from typing import Annotated

from typer import Option

from crossvoice.cli.options import Overwrite


def demo(
    out: Annotated[Path, Option(help="A folder for the calls and the report.")] = Path("crossvoice-demo"),
    overwrite: Overwrite = False,
) -> None:
    """Enrol synthetic voices, then verify and identify them over a simulated phone."""
    from crossvoice.demo.story import tell

    for line in tell(out, overwrite=overwrite):
        print(line, flush=True)
