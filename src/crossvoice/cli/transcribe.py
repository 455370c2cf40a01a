"""`crossvoice transcribe`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from crossvoice.cli import options
from crossvoice.cli.output import prepare_outputs, show


def transcribe(
    source: Annotated[str, Argument(metavar="INPUT", help="An audio file or a corpus, in English.")],
    out: Annotated[Path | None, Option(help="Write the words to this CTM file, and do not print them.")] = None,
    syllables: Annotated[Path | None, Option(help="Write the syllables to this CTM file.")] = None,
    phones: Annotated[Path | None, Option(help="Write the phones to this CTM file.")] = None,
    ctm: options.Ctm = None,
    recognise: Annotated[bool, Option("--recognise", help="Recognise even what has `text`, and count errors.")] = False,
    recogniser: Annotated[str | None, Option(help="A Moonshine model: a folder, or hf://OWNER/REPOSITORY.")] = None,
    by: Annotated[list[str] | None, Option(help="Count errors by this label. [default: condition]")] = None,
    skip_unusable: options.SkipUnusable = False,
    scheduler: options.Scheduler = None,
    overwrite: options.Overwrite = False,
    as_json: options.AsJson = False,
) -> None:
    """Transcribe speech into timed words, syllables and phones."""
    from crossvoice.corpus.ctm import with_ctm, write_ctm
    from crossvoice.corpus.inputs import files_of
    from crossvoice.corpus.read import read_audio_or_corpus
    from crossvoice.report.transcripts import transcription_lines, transcription_record
    from crossvoice.runtime.cluster import cluster
    from crossvoice.transcript.recognition import DEFAULT_RECOGNISER
    from crossvoice.transcript.transcription import Unit, transcribe_corpus, word_error_rates

    asked: dict[Unit, Path | None] = {"words": out, "syllables": syllables, "phones": phones}
    files = {unit: path for unit, path in asked.items() if path}
    recordings = with_ctm(read_audio_or_corpus(source), ctm or [])
    prepare_outputs("transcript", list(files.values()), [*(ctm or []), *files_of(recordings)], overwrite=overwrite)
    with cluster(scheduler):
        transcriptions = transcribe_corpus(
            recordings,
            recogniser=recogniser or DEFAULT_RECOGNISER,
            recognise=recognise,
            skip_unusable=skip_unusable,
        )
    for unit, path in files.items():
        timed = ((transcription.recording.id, transcription.timed(unit)) for transcription in transcriptions)
        write_ctm(path, timed, overwrite=overwrite)
    record = transcription_record(transcriptions, word_error_rates(transcriptions, by or ["condition"]), files)
    show(record, transcription_lines(record), as_json=as_json)
