"""`crossvoice compare` and `crossvoice inspect`."""

import shlex
from pathlib import Path
from typing import Annotated

from typer import Argument, BadParameter, Context, Option

from crossvoice.cli import options
from crossvoice.cli.output import PAGE_SUFFIXES, check_suffix, prepare_outputs, show


def compare(
    context: Context,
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
    case_name: Annotated[str | None, Option("--case", help="For the report: the case's name or number.")] = None,
    examiner: Annotated[str | None, Option(help="For the report: who made the comparison.")] = None,
    overwrite: options.Overwrite = False,
    as_json: options.AsJson = False,
) -> None:
    """Compare a questioned recording with a known speaker's.

    Give one or more recordings of the known speaker, then the questioned one. The result is a likelihood ratio and a
    decision.
    """
    from crossvoice.audio.file import AudioFile
    from crossvoice.report.answers import comparison_lines, comparison_record, validation_lines, validation_record
    from crossvoice.verification.comparison import examine
    from crossvoice.verification.validation import validate

    *known, questioned = recordings
    if not known:
        raise BadParameter("give a recording of the known speaker, then the questioned one.")
    if report:
        check_suffix(report, PAGE_SUFFIXES)
        inputs = [model, *(AudioFile.parse(recording).path for recording in recordings)]
        prepare_outputs("case", [report], inputs, overwrite=overwrite)
    elif same or different or population or case_name or examiner:
        raise BadParameter(
            "propositions, the population, the case and the examiner go in a report.", param_hint="--report"
        )
    case = examine(known, questioned, model=model, at=options.operating_point(rate, prior, miss, false_alarm))
    result = case.comparison
    record, lines = comparison_record(result), comparison_lines(result)
    if report:
        from crossvoice.report.case_page import Propositions, write_case_report

        stated, command = Propositions(same, different, population), _command(context)
        write_case_report(
            report, case, stated, case_name=case_name, examiner=examiner, command=command, overwrite=overwrite
        )
        validation = validate(case)
        record["validation"] = validation_record(validation)
        lines += validation_lines(validation)
    show(record, lines, as_json=as_json, warnings=result.warnings)


def _command(context: Context) -> str:
    """The comparison as a shell would take it, with files named as the report names them."""
    from crossvoice.audio.file import AudioFile
    from crossvoice.report.exhibits import short_names

    words = ["crossvoice", "compare", *short_names([AudioFile.parse(text) for text in context.params["recordings"]])]
    for option in context.command.params:
        value = context.params[str(option.name)]
        if value is True:
            words.append(option.opts[0])
        elif option.name != "recordings" and value is not None and value is not False:
            words += option.opts[0], Path(value).name if option.name in ("model", "report") else str(value)
    return shlex.join(words)


def inspect(
    file: Annotated[str | None, Argument(help="A recording or a model. [default: your default model]")] = None,
    model: options.ModelFile = None,
    as_json: options.AsJson = False,
) -> None:
    """Describe a recording or a model.

    For a recording: its format, speech, bandwidth and condition. For a model: its training and calibration.
    """
    from crossvoice.formats.default import BUILT_IN_NAME
    from crossvoice.formats.model import is_model_file, load_model
    from crossvoice.report.answers import inspection_lines
    from crossvoice.report.model_card import model_lines, model_record
    from crossvoice.verification.inspection import inspect_recording

    if file is None or file == BUILT_IN_NAME or is_model_file(Path(file)):
        record = model_record(load_model(file or model))
        show(record, model_lines(record), as_json=as_json)
    else:
        inspection = inspect_recording(file, model=model)
        show(inspection, inspection_lines(inspection), as_json=as_json)
