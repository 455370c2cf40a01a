"""`crossvoice study`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from crossvoice.cli.options import AsJson, Overwrite, Scheduler


def study(
    file: Annotated[Path, Argument(metavar="STUDY.toml", help="The corpora, systems and sweeps.")],
    out: Annotated[Path, Option(help="The folder for scores, tables and the report. A study resumes in it.")],
    data: Annotated[
        Path | None, Option(help="The folder that the study's paths start from. [default: that of its file]")
    ] = None,
    scheduler: Scheduler = None,
    overwrite: Overwrite = False,
    as_json: AsJson = False,
) -> None:
    """Run an experiment declared in a TOML file.

    It trains and scores each system, compares them in every pair of conditions, and writes a report.
    """
    from crossvoice.report.plain import to_json
    from crossvoice.report.study import REPORT, run_study
    from crossvoice.report.study_findings import conclusions
    from crossvoice.report.study_tables import study_record
    from crossvoice.report.terminal import print_conclusions
    from crossvoice.runtime.cluster import cluster

    with cluster(scheduler):
        results = run_study(file, out, data=data, overwrite=overwrite)
    if as_json:
        print(to_json({"report": str(out / REPORT), **study_record(results)}))
    else:
        print_conclusions(results.evaluation, [*conclusions(results), f"The report is {out / REPORT}."])
