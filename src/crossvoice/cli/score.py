"""`crossvoice score`."""

from pathlib import Path
from typing import Annotated

from typer import Option

from crossvoice.cli import options
from crossvoice.cli.output import prepare_outputs, show


def score(
    enroll: Annotated[Path, Option(help="The enrolment corpus, or a file of its vectors.")],
    test: Annotated[Path, Option(help="The test corpus, or a file of its vectors.")],
    trials: Annotated[Path, Option(help="The trial list. It needs no labels.")],
    out: Annotated[Path, Option(help="The score file to write.")],
    model: options.ModelFile = None,
    raw: Annotated[bool, Option("--raw", help="Write raw scores, not log likelihood ratios.")] = False,
    detect: Annotated[bool, Option("--detect", help="Detect each test's condition, whatever its label.")] = False,
    skip_unusable: options.SkipUnusable = False,
    vectors: options.Vectors = None,
    ctm: options.Ctm = None,
    scheduler: options.Scheduler = None,
    overwrite: options.Overwrite = False,
    as_json: options.AsJson = False,
) -> None:
    """Score a list of trials.

    Each line of the output has an enrolment id, a test id and a natural-log likelihood ratio, in trial order.
    """
    from crossvoice.corpus.inputs import files_of
    from crossvoice.corpus.scores import write_scores
    from crossvoice.corpus.trials import read_trials
    from crossvoice.formats.model import load_model
    from crossvoice.model.scoring import score_trials
    from crossvoice.runtime.cluster import cluster

    enrolments, tests = options.corpora([enroll, test], vectors, ctm)
    inputs = [enroll, test, trials, model, *(vectors or []), *(ctm or []), *files_of(enrolments, tests)]
    prepare_outputs("scores", [out], inputs, overwrite=overwrite)
    with cluster(scheduler):
        scored = score_trials(
            load_model(model),
            enrolments,
            tests,
            read_trials(trials),
            raw=raw,
            detect=detect,
            skip_unusable=skip_unusable,
        )
    write_scores(out, scored.trials, scored.scores, overwrite=overwrite)
    count, kind = len(scored.trials), "raw scores" if raw else "natural-log likelihood ratios"
    show({"path": str(out), "trials": count, "raw": raw}, [f"Wrote {count:,} {kind} to {out}."], as_json=as_json)
