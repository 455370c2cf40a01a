"""`crossvoice setup`."""

import shlex
from contextlib import suppress
from pathlib import Path
from typing import Annotated

from typer import BadParameter, Option

from crossvoice.cli import options
from crossvoice.cli.output import show
from crossvoice.errors import CrossvoiceError


def setup(
    encoder: Annotated[str | None, Option(metavar="ONNX", help="A speaker encoder. [default: download CAM++]")] = None,
    speech: Annotated[
        Path | None, Option(help="A LibriSpeech folder, or any corpus of clean speech. [default: download 1.3 GB]")
    ] = None,
    use: Annotated[Path | None, Option(help="Only change the default: to built-in, or to a model file.")] = None,
    as_json: options.AsJson = False,
) -> None:
    """Make the strongest model, and make it your default.

    It trains the neural system on a pretrained encoder and LibriSpeech. Earlier defaults are kept, and each gallery
    keeps its own model.
    """
    from crossvoice.formats.default import BUILT_IN_NAME, default_path
    from crossvoice.report.model_card import model_lines, model_record
    from crossvoice.setup.steps import setup_model
    from crossvoice.setup.store import set_default_model

    if use and (encoder or speech):
        raise BadParameter("it trains nothing, so it takes no encoder or speech.", param_hint="--use")
    previous = BUILT_IN_NAME
    with suppress(CrossvoiceError):  # this is the command that mends a damaged default
        previous = str(default_path() or BUILT_IN_NAME)
    model = set_default_model(use) if use else setup_model(encoder=encoder, speech=speech)
    record = model_record(model)
    lines = [
        *model_lines(record),
        f"Your default model is now {model.identity.model_in_words}. Galleries that you have keep their own.",
        f"To go back: crossvoice setup --use {shlex.quote(previous)}",
    ]
    show({**record, "default": model.identity.file or BUILT_IN_NAME, "previous": previous}, lines, as_json=as_json)
