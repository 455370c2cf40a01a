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
        "words": sum(len(transcription.transcript.words) for transcription in transcriptions),
        "aligned_words": sum(transcription.transcript.aligned_words for transcription in transcriptions),
        "word_errors": list(map(asdict, errors)),
        "files": {unit: str(path) for unit, path in files.items()},
        "transcripts": [] if "words" in files else list(map(_transcript, transcriptions)),
    }


def transcription_lines(record: Mapping[str, Any]) -> list[str]:
    """A `transcription_record` in words."""
    return [
        *(f"{transcript['id']}: {transcript['text']}" for transcript in record["transcripts"]),
        *(f"Wrote the {unit} to {path}." for unit, path in record["files"].items()),
        f"Phones were found for {record['aligned_words']:,} of {record['words']:,} words.",
        *(
            f"Word error rate{', ' + rate['condition'] if rate['condition'] else ''}: {percent(rate['wer'])} % "
            f"of {rate['words']:,} words"
            for rate in record["word_errors"]
        ),
    ]


def _transcript(transcription: Transcription) -> dict[str, Any]:
    timed = {unit: [token._asdict() for token in transcription.timed(unit)] for unit in get_args(Unit)}
    return {"id": transcription.recording.id, "text": " ".join(transcription.transcript.words), **timed}
