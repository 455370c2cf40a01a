"""`crossvoice compare` and `crossvoice inspect`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, BadParameter, Option

from crossvoice.cli import options
from crossvoice.cli.output import PAGE_SUFFIXES, check_suffix, prepare_outputs, show


def compare(
    recordings: Annotated[list[str], Argument(metavar="KNOWN... QUESTIONED", help=options.RECORDING_HELP)],
    model: options.ModelFile = None,
    rate: options.FalseAccepts = None,
    prior: options.Prior = None,
    miss: options.MissCost = None,
    false_alarm: options.FalseAlarmCost = None,
    report: Annotated[Path | None, Option(help="Write an HTML page for a forensic reader.")] = None,
    same: Annotated[str | None, Option(help="For the report: the same-speaker proposition.")] = None,
    different: Annotated[str | None, Option(help="For the report: the different-speaker proposition.")] = None,
    population: Annotated[str | None, Option(help="For the report: the relevant population.")] = None,
    overwrite: options.Overwrite = False,
    as_json: options.AsJson = False,
) -> None:
    """Compare a questioned recording with a known speaker's.

    Give one or more recordings of the known speaker, then the questioned one. The result is a likelihood ratio and a
    decision.
    """
    from crossvoice.audio.file import AudioFile
    from crossvoice.report.answers import comparison_lines, comparison_record
    from crossvoice.verification.comparison import examine

    *known, questioned = recordings
    if not known:
        raise BadParameter("give a recording of the known speaker, then the questioned one.")
    if report:
        check_suffix(report, PAGE_SUFFIXES)
        inputs = [model, *(AudioFile.parse(recording).path for recording in recordings)]
        prepare_outputs("case", [report], inputs, overwrite=overwrite)
    elif same or different or population:
        raise BadParameter("propositions and the population go in a report.", param_hint="--report")
    case = examine(known, questioned, model=model, at=options.operating_point(rate, prior, miss, false_alarm))
    if report:
        from crossvoice.report.case_page import Propositions, write_case_report

        write_case_report(report, case, Propositions(same, different, population), overwrite=overwrite)
    result = case.comparison
    show(comparison_record(result), comparison_lines(result), as_json=as_json, warnings=result.warnings)


def inspect(
    file: Annotated[str | None, Argument(help="A recording or a model. [default: the built-in model]")] = None,
    model: options.ModelFile = None,
    as_json: options.AsJson = False,
) -> None:
    """Describe a recording or a model.

    For a recording: its format, speech, bandwidth and condition. For a model: its training and calibration.
    """
    from crossvoice.formats.model import is_model_file, load_model
    from crossvoice.report.answers import inspection_lines
    from crossvoice.report.model_card import model_lines, model_record
    from crossvoice.verification.inspection import inspect_recording

    if file is None or is_model_file(Path(file)):
        record = model_record(load_model(file or model))
        show(record, model_lines(record), as_json=as_json)
    else:
        inspection = inspect_recording(file, model=model)
        show(inspection, inspection_lines(inspection), as_json=as_json)
