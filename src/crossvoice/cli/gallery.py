"""`crossvoice enroll`, `verify`, `identify` and `gallery`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option, Typer

from crossvoice.cli import options
from crossvoice.cli.command import Command
from crossvoice.cli.output import show, yield_stdout

Name = Annotated[str, Argument(help="The speaker's name in the gallery.")]
Recording = Annotated[str, Argument(metavar="FILE", help=options.RECORDING_HELP)]

manage = Typer(help="List, remove, export or import enrolled speakers.", no_args_is_help=True)


def enroll(
    name: Name,
    recordings: Annotated[list[str], Argument(metavar="FILE...", help=options.RECORDING_HELP)],
    gallery: options.GalleryFile = None,
    model: Annotated[Path | None, Option(help="The model for a new gallery. [default: your default model]")] = None,
    as_json: options.AsJson = False,
) -> None:
    """Add recordings of a speaker to the gallery."""
    from crossvoice.report.answers import identity_lines, speech_in_words
    from crossvoice.verification.gallery import Gallery

    opened = Gallery(gallery, model=model)
    result = opened.enroll(name, recordings)
    line = f"Enrolled {result.speaker} in {opened.path}: {speech_in_words(result.speech)}"
    show(result, [line, *identity_lines(result.model, width=7)], as_json=as_json, warnings=result.warnings)


def verify(
    name: Name,
    recording: Recording,
    gallery: options.GalleryFile = None,
    rate: options.FalseAccepts = None,
    prior: options.Prior = None,
    miss: options.MissCost = None,
    false_alarm: options.FalseAlarmCost = None,
    as_json: options.AsJson = False,
) -> None:
    """Test whether a recording is of an enrolled speaker.

    The result is a likelihood ratio and a decision.
    """
    from crossvoice.report.answers import comparison_lines, comparison_record
    from crossvoice.verification.gallery import Gallery

    result = Gallery(gallery).verify(name, recording, at=options.operating_point(rate, prior, miss, false_alarm))
    show(comparison_record(result), comparison_lines(result), as_json=as_json, warnings=result.warnings)


def identify(
    recording: Recording,
    gallery: options.GalleryFile = None,
    top: Annotated[int, Option(min=1, help="How many candidates to list.")] = 5,
    rate: options.FalseAccepts = None,
    prior: options.Prior = None,
    miss: options.MissCost = None,
    false_alarm: options.FalseAlarmCost = None,
    as_json: options.AsJson = False,
) -> None:
    """Find which enrolled speaker is in a recording, if any."""
    from crossvoice.report.answers import identification_lines, identification_record
    from crossvoice.verification.gallery import Gallery

    result = Gallery(gallery).identify(recording, at=options.operating_point(rate, prior, miss, false_alarm), top=top)
    show(identification_record(result), identification_lines(result), as_json=as_json, warnings=result.warnings)


@manage.command("list", cls=Command)
def list_speakers(gallery: options.GalleryFile = None, as_json: options.AsJson = False) -> None:
    """List the enrolled speakers."""
    from crossvoice.report.answers import speech_in_words
    from crossvoice.verification.gallery import Gallery

    speakers = Gallery(gallery).speakers().items()
    lines = [f"{name}: {speech_in_words(speech)}" for name, speech in speakers] or ["Nobody is enrolled."]
    show({"speakers": [{"speaker": name, **vars(speech)} for name, speech in speakers]}, lines, as_json=as_json)


@manage.command(cls=Command)
def remove(names: list[str], gallery: options.GalleryFile = None, as_json: options.AsJson = False) -> None:
    """Erase speakers from the gallery."""
    from crossvoice.verification.gallery import Gallery

    Gallery(gallery).remove(*names)
    show({"removed": names}, [f"Erased {', '.join(names)}."], as_json=as_json)


@manage.command(cls=Command)
def export(
    file: Annotated[Path, Argument(help="The new gallery file.")],
    names: Annotated[list[str] | None, Argument(help="[default: everybody]")] = None,
    gallery: options.GalleryFile = None,
    overwrite: Annotated[bool, Option("--overwrite", help="Replace FILE if it exists.")] = False,
    as_json: options.AsJson = False,
) -> None:
    """Copy speakers, with the model, into a new gallery file."""
    from crossvoice.verification.gallery import Gallery

    yield_stdout([file])
    copied = Gallery(gallery).export(file, *names or [], overwrite=overwrite)
    show({"exported": copied}, [f"Speakers written to {file}: {len(copied):,}."], as_json=as_json)


@manage.command("import", cls=Command)
def import_speakers(
    file: Annotated[Path, Argument(help="Another gallery with the same model.")],
    merge: Annotated[bool, Option("--merge", help="Treat equal names as the same person.")] = False,
    gallery: options.GalleryFile = None,
    as_json: options.AsJson = False,
) -> None:
    """Add the speakers of another gallery."""
    from crossvoice.verification.gallery import Gallery

    added = Gallery(gallery).import_from(file, merge=merge)
    show({"imported": added}, [f"Speakers imported from {file}: {len(added):,}."], as_json=as_json)
