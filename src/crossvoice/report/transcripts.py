"""Transcripts and word error rates, for people and for programs."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any, get_args

from crossvoice.report.wording import percent
from crossvoice.transcript.transcription import Transcription, Unit, WordErrors


def transcription_record(
    transcriptions: Sequence[Transcription], errors: Sequence[WordErrors], files: Mapping[Unit, Path]
) -> dict[str, Any]:
    """What `transcribe` prints as JSON. Transcripts that went to a file are left out."""
    return {
        "recordings": len(transcriptions),
        "words": sum(len(each.transcript.words) for each in transcriptions),
        "aligned_words": sum(each.transcript.aligned_words for each in transcriptions),
        "word_errors": list(map(asdict, errors)),
        "files": {unit: str(path) for unit, path in files.items()},
        "transcripts": [] if "words" in files else list(map(_transcript, transcriptions)),
    }


def transcription_lines(record: Mapping[str, Any]) -> list[str]:
    """A `transcription_record` in words."""
    return [
        *(f"{each['id']}: {each['text']}" for each in record["transcripts"]),
        *(f"Wrote the {unit} to {path}." for unit, path in record["files"].items()),
        f"Phones were found for {record['aligned_words']:,} of {record['words']:,} words.",
        *(
            f"Word error rate{', ' + each['condition'] if each['condition'] else ''}: {percent(each['wer'])} % "
            f"of {each['words']:,} words"
            for each in record["word_errors"]
        ),
    ]


def _transcript(transcription: Transcription) -> dict[str, Any]:
    timed = {unit: [each._asdict() for each in transcription.timed(unit)] for unit in get_args(Unit)}
    return {"id": transcription.recording.id, "text": " ".join(transcription.transcript.words), **timed}
