"""`crossvoice simulate`."""

import json
from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer

from crossvoice.cli.options import AsJson, Overwrite


def simulate(
    source: Annotated[str, typer.Argument(metavar="INPUT", help="An audio file or a corpus.")],
    out: Annotated[Path, typer.Option(help="A folder, or a .wav or .flac file for a single result.")],
    channel: Annotated[
        list[str] | None,
        typer.Option(help="mic, landline, mobile, far, whisper, raised or lowered. Repeatable. [default: all]"),
    ] = None,
    copies: Annotated[int, typer.Option(min=1, help="Different renditions in each channel.")] = 1,
    seed: Annotated[int, typer.Option(help="The same seed gives the same audio.")] = 0,
    overwrite: Overwrite = False,
    as_json: AsJson = False,
) -> None:
    """Pass clean speech through simulated channels.

    They include telephones, a far microphone, whisper, and raised or lowered vocal effort.
    """
    from crossvoice.audio.simulation.channels import CHANNELS
    from crossvoice.corpus.simulated import write_simulated

    result = write_simulated(source, out, channel or CHANNELS, copies=copies, seed=seed, overwrite=overwrite)
    if as_json:
        print(json.dumps(asdict(result), default=str))
    elif result.table:
        print(f"Wrote {result.table}. Simulated recordings: {len(result.files)}.")
    else:
        print(f"Wrote simulated audio to {out}.")
    if result.failures:
        raise typer.Exit(1)
