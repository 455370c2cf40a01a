"""`crossvoice evaluate`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, BadParameter, Option

from crossvoice.cli import options
from crossvoice.cli.output import PAGE_SUFFIXES, check_suffix, prepare_outputs


def evaluate(
    scores: Annotated[list[Path], Argument(help="Score files. The first is the baseline of the others.")],
    trials: Annotated[Path | None, Option(help="Trials with their key. Not needed if the scores carry it.")] = None,
    enroll: Annotated[Path | None, Option(help="Enrolment corpus, for its labels.")] = None,
    test: Annotated[Path | None, Option(help="Test corpus, for its labels.")] = None,
    by: Annotated[
        list[str] | None,
        Option(metavar="COLUMN", help="Label column of the conditions; repeat to combine. [default: condition]"),
    ] = None,
    versus: Annotated[
        str | None, Option(metavar="COLUMN=VALUE", help="Compare a column's other values with this one, as if systems.")
    ] = None,
    resamples: Annotated[
        int | None, Option(help="Bootstrap draws for intervals, or 0. [default: 1000, up to a million trials]")
    ] = None,
    seed: Annotated[int, Option(min=0, help="Seed of the bootstrap.")] = 0,
    prior: Annotated[float, Option(help="Target prior of the DCF.")] = 0.01,
    cost_miss: Annotated[float, Option(help="Cost of a miss.")] = 1.0,
    cost_false_alarm: Annotated[float, Option(help="Cost of a false alarm.")] = 1.0,
    report: Annotated[Path | None, Option(help="Write an HTML page, and its figures beside it.")] = None,
    table: Annotated[Path | None, Option(help="Write all the results to a .csv or .json table.")] = None,
    overwrite: options.Overwrite = False,
    as_json: options.AsJson = False,
) -> None:
    """Measure the EER, DCF and Cllr of score files.

    Results are pooled, and given for each pair of enrolment and test conditions. The scores may come from any toolkit.
    """
    from crossvoice.metrics import score_files
    from crossvoice.metrics.error_rates import DetectionCost
    from crossvoice.report.export import evaluation_record, evaluation_rows, write_table
    from crossvoice.report.plain import to_json
    from crossvoice.report.terminal import print_evaluation

    column, _, value = (versus or "").partition("=")
    if versus is not None and not (column and value):
        raise BadParameter("give a column and its baseline value, as in mic=telephone.", param_hint="--versus")
    inputs = [*scores, trials, enroll, test]
    if report:
        from crossvoice.report.evaluation_page import EVALUATION_FIGURES, write_report
        from crossvoice.report.page import page_files

        check_suffix(report, PAGE_SUFFIXES)
        prepare_outputs("evaluation", page_files(report, EVALUATION_FIGURES), inputs, overwrite=overwrite)
    if table:
        check_suffix(table, (".csv", ".json"))
        prepare_outputs("evaluation", [table], inputs, overwrite=overwrite)
    evaluation = score_files.evaluate(
        *scores,
        trials=trials,
        enroll=enroll,
        test=test,
        by=by or (),
        versus=(column, value) if versus else None,
        cost=DetectionCost(prior, cost_miss, cost_false_alarm),
        resamples=resamples,
        seed=seed,
    )
    if table:
        write_table(table, evaluation_rows(evaluation), overwrite=overwrite)
    if report:
        write_report(report, evaluation, overwrite=overwrite)
    if as_json:
        print(to_json(evaluation_record(evaluation)))
    else:
        print_evaluation(evaluation)
