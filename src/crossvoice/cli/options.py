"""Options that several commands share."""

from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import BadParameter, Option

if TYPE_CHECKING:
    from crossvoice.calibration.decision import OperatingPoint
    from crossvoice.corpus.recording import Corpus

AsJson = Annotated[bool, Option("--json", help="Print the result as JSON.")]
ModelFile = Annotated[
    Path | None, Option("--model", help="A model file, or built-in. [default: from setup, or built-in]")
]
GalleryFile = Annotated[
    Path | None, Option("--gallery", help="The gallery. [default: CROSSVOICE_GALLERY, or in your data folder]")
]
Vectors = Annotated[
    list[Path] | None,
    Option("--vectors", help="Embeddings by recording id (.ark, .scp or .npz) to use in place of audio."),
]
Ctm = Annotated[list[Path] | None, Option("--ctm", help="Timed words to use in place of speech recognition.")]
Scheduler = Annotated[
    str | None, Option("--scheduler", metavar="ADDRESS", help="Run on this Dask cluster. [default: this machine]")
]
SkipUnusable = Annotated[bool, Option("--skip-unusable", help="Name unusable recordings and go on without them.")]
Overwrite = Annotated[
    bool, Option("--overwrite", help="Replace outputs that crossvoice did not write, or that were changed since.")
]
FalseAccepts = Annotated[
    float | None, Option("--false-accept-rate", "--far", help="Decide at this rate, a fraction. [default: 0.01]")
]
Prior = Annotated[float | None, Option("--prior", help="Or decide by Bayes' rule, with this target prior.")]
MissCost = Annotated[float | None, Option("--cost-miss", help="The cost of a miss. [default: 1]")]
FalseAlarmCost = Annotated[float | None, Option("--cost-false-alarm", help="The cost of a false accept. [default: 1]")]

RECORDING_HELP = "An audio file; call.wav#right,12-40 names a side and time ranges."


def operating_point(
    rate: float | None, prior: float | None, miss: float | None, false_alarm: float | None
) -> "OperatingPoint":
    """The operating point that the flags ask for: a false-accept rate, or a prior with its costs."""
    from crossvoice.calibration.decision import DEFAULT_POINT, FalseAcceptRate
    from crossvoice.metrics.error_rates import DetectionCost

    if prior is None:
        if miss is not None or false_alarm is not None:
            raise BadParameter("costs need a prior.", param_hint="--prior")
        return DEFAULT_POINT if rate is None else FalseAcceptRate(rate)
    if rate is not None:
        raise BadParameter("give either a false-accept rate or a prior.", param_hint="--prior")
    return DetectionCost(prior, 1.0 if miss is None else miss, 1.0 if false_alarm is None else false_alarm)


def corpora(paths: Iterable[Path], vectors: list[Path] | None, ctm: list[Path] | None) -> list["Corpus"]:
    """Read corpora, and attach the embeddings of `--vectors` and the timed words of `--ctm`."""
    from crossvoice.corpus.ctm import all_with_ctm
    from crossvoice.corpus.vectors import read_corpus_with_vectors

    return all_with_ctm([read_corpus_with_vectors(path, vectors or []) for path in paths], ctm or [])
