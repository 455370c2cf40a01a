"""A study from its file to its folder of scores, tables and report."""

from pathlib import Path

from crossvoice.report.export import write_table
from crossvoice.report.page import page_files
from crossvoice.report.study_page import STUDY_FIGURES, write_study_page
from crossvoice.report.study_tables import TABLES, possible_tables
from crossvoice.runtime.outputs import check_outputs, remove_outdated
from crossvoice.study.experiment import input_files, run_experiment
from crossvoice.study.results import StudyResults
from crossvoice.study.settings import read_study

REPORT = "report.html"


def run_study(
    path: Path | str, out: Path | str, *, data: Path | str | None = None, overwrite: bool = False
) -> StudyResults:
    """Run the study in the TOML file `path`, and write its report and tables in the folder `out`.

    A second run resumes there. The study's paths start from `data`, or else from its own folder. Raises
    `CrossvoiceError` for a bad setting or corpus.

    >>> cv.run_study("study.toml", "results").evaluation.systems[0].name
    'gmm-ubm'
    """
    study, out = read_study(Path(path)), Path(out)
    folder = Path(path).parent if data is None else Path(data)
    tables = [file for name in possible_tables(study) for file in _table_files(out, name)]
    inputs = [Path(path), *input_files(study, folder)]
    check_outputs("study", [*page_files(out / REPORT, STUDY_FIGURES), *tables], inputs, overwrite=overwrite)
    results = run_experiment(study, folder, out, overwrite=overwrite)
    for name, rows_of in TABLES.items():
        rows = rows_of(results)
        for file in _table_files(out, name):
            if rows:
                write_table(file, rows, overwrite=overwrite, kind="study")
            else:
                remove_outdated("study", file)
    write_study_page(out / REPORT, results, overwrite=overwrite)
    return results


def _table_files(out: Path, name: str) -> list[Path]:
    return [out / "tables" / f"{name}.{suffix}" for suffix in ("csv", "json")]
