"""`crossvoice score`."""

from pathlib import Path
from typing import Annotated

from typer import BadParameter, Option

from crossvoice.cli import options
from crossvoice.cli.output import prepare_outputs, show


def score(
    enroll: Annotated[Path, Option(help="The enrolment corpus, or a file of its vectors.")],
    test: Annotated[Path, Option(help="The test corpus, or a file of its vectors.")],
    out: Annotated[Path, Option(help="The score file to write.")],
    trials: Annotated[Path | None, Option(help="The trial list. It needs no labels. [default: all pairs]")] = None,
    model: options.ModelFile = None,
    decisions: Annotated[bool, Option("--decisions", help="Add accept or reject, as verify would decide.")] = False,
    rate: options.FalseAccepts = None,
    prior: options.Prior = None,
    miss: options.MissCost = None,
    false_alarm: options.FalseAlarmCost = None,
    raw: Annotated[bool, Option("--raw", help="Write raw scores, not log likelihood ratios.")] = False,
    detect: Annotated[bool, Option("--detect", help="Detect each test's condition, whatever its label.")] = False,
    checks: Annotated[bool, Option(help="Look for repeated recordings, outliers and second talkers.")] = True,
    skip_unusable: options.SkipUnusable = False,
    vectors: options.Vectors = None,
    ctm: options.Ctm = None,
    scheduler: options.Scheduler = None,
    overwrite: options.Overwrite = False,
    as_json: options.AsJson = False,
) -> None:
    """Score a list of trials, or all pairs.

    Each line of the output has an enrolment id, a test id and a natural-log likelihood ratio, in trial order.
    With --decisions, accept or reject follows.
    """
    from crossvoice.calibration.decision import described
    from crossvoice.corpus.inputs import files_of
    from crossvoice.corpus.scores import write_scores
    from crossvoice.corpus.trials import read_trials
    from crossvoice.formats.model import load_model
    from crossvoice.model.scoring import score_trials
    from crossvoice.report.answers import point_record
    from crossvoice.runtime.cluster import cluster

    if not decisions and (rate, prior, miss, false_alarm) != (None,) * 4:
        raise BadParameter("an operating point is only for decisions. Add this option.", param_hint="--decisions")
    point = options.operating_point(rate, prior, miss, false_alarm) if decisions else None
    enrolments, tests = options.corpora([enroll, test], vectors, ctm)
    inputs = [enroll, test, trials, model, *(vectors or []), *(ctm or []), *files_of(enrolments, tests)]
    prepare_outputs("scores", [out], inputs, overwrite=overwrite)
    loaded = load_model(model)
    with cluster(scheduler):
        scored = score_trials(
            loaded,
            enrolments,
            tests,
            read_trials(trials) if trials else None,
            at=point,
            raw=raw,
            detect=detect,
            checks=checks,
            skip_unusable=skip_unusable,
        )
    write_scores(out, scored.trials, scored.scores, accepted=scored.accepted, overwrite=overwrite)

    count, kind = len(scored.trials), "raw scores" if raw else "natural-log likelihood ratios"
    accepted, identity = None if scored.accepted is None else int(scored.accepted.sum()), loaded.identity
    record = {
        "path": str(out),
        "trials": count,
        "raw": raw,
        "accepted": accepted,
        "operating_point": point and point_record(point),
        "model": identity,
        "warnings": scored.warnings,
    }
    decided = [f"Accepted {accepted:,} of them, at {described(point)}."] if point else []
    show(record, [f"Wrote {count:,} {kind} to {out}.", *decided, f"Model: {identity}"], as_json=as_json)
