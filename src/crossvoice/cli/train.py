"""`crossvoice train` and `crossvoice calibrate`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, BadParameter, Option

from crossvoice.cli import options
from crossvoice.cli.output import prepare_outputs, show

if TYPE_CHECKING:
    from crossvoice.model.model import Model


def train(
    corpus: Annotated[Path, Argument(help="A table, a folder of speakers, a Kaldi directory or manifests.")],
    system: Annotated[str, Option(help="A named recipe such as cohort-sms or neural; a+b fuses.")],
    out: Annotated[Path, Option(help="The model file to write.")],
    recipe: Annotated[Path | None, Option(help="A TOML file of changes to the recipe.")] = None,
    cohort: Annotated[Path | None, Option(help="A corpus of cohort speakers. [default: CORPUS]")] = None,
    encoder: Annotated[str | None, Option(help="For neural: built-in, an ONNX file or hf://OWNER/REPO/FILE.")] = None,
    simulate: Annotated[bool, Option("--simulate", help="Train on clean speech through simulated channels.")] = False,
    per_speaker: Annotated[int | None, Option(min=1, help="Use at most this many recordings of each speaker.")] = None,
    vectors: options.Vectors = None,
    ctm: options.Ctm = None,
    scheduler: options.Scheduler = None,
    overwrite: options.Overwrite = False,
    as_json: options.AsJson = False,
) -> None:
    """Train and calibrate a model on labelled speakers."""
    from crossvoice.corpus.inputs import files_of
    from crossvoice.corpus.vectors import origin_of
    from crossvoice.formats.model import save_model
    from crossvoice.formats.recipe import make_recipe
    from crossvoice.model.training import train_model
    from crossvoice.runtime.cluster import cluster

    settings = make_recipe(system, recipe, encoder=encoder)
    recordings, *others = options.corpora([corpus, cohort] if cohort else [corpus], vectors, ctm)
    if encoder and origin_of(recordings) is not None:
        raise BadParameter("stored vectors need no encoder.", param_hint="--encoder")
    inputs = [corpus, recipe, cohort, Path(encoder or corpus), *(vectors or []), *(ctm or [])]
    prepare_outputs("model", [out], [*inputs, *files_of(recordings, *others)], overwrite=overwrite)
    with cluster(scheduler):
        model = train_model(
            recordings.thinned(per_speaker, settings.seed) if per_speaker else recordings,
            settings,
            cohort=others[0] if others else None,
            simulate=simulate,
        )
    save_model(model, out, overwrite=overwrite)
    _describe(model, out, as_json)


def calibrate(
    corpus: Annotated[Path, Argument(help="Speech like your own: labelled speakers, or ten or more strangers.")],
    out: Annotated[Path, Option(help="The model file to write.")],
    model: options.ModelFile = None,
    vectors: options.Vectors = None,
    ctm: options.Ctm = None,
    scheduler: options.Scheduler = None,
    overwrite: options.Overwrite = False,
    as_json: options.AsJson = False,
) -> None:
    """Calibrate a model again, on your own speech.

    The systems do not change, so enrolled voiceprints stay usable.
    """
    from crossvoice.corpus.inputs import files_of
    from crossvoice.formats.model import load_model, save_model
    from crossvoice.model.recalibration import calibrate_model
    from crossvoice.runtime.cluster import cluster

    (recordings,) = options.corpora([corpus], vectors, ctm)
    inputs = [corpus, model, *(vectors or []), *(ctm or []), *files_of(recordings)]
    prepare_outputs("model", [out], inputs, overwrite=overwrite)
    with cluster(scheduler):
        calibrated = calibrate_model(load_model(model), recordings)
    save_model(calibrated, out, overwrite=overwrite)
    _describe(calibrated, out, as_json)


def _describe(model: "Model", out: Path, as_json: bool) -> None:
    from crossvoice.report.model_card import model_lines, model_record

    record = model_record(model, saved_as=out)
    show(record, model_lines(record), as_json=as_json)
