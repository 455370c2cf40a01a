"""The command line. It parses, calls and prints; commands import the library only when they run."""

import gc
import io
import logging
import sys
from typing import Annotated

import typer

from crossvoice.cli.cache import cache
from crossvoice.cli.command import Command
from crossvoice.cli.compare import compare, inspect
from crossvoice.cli.demo import demo
from crossvoice.cli.embed import embed
from crossvoice.cli.evaluate import evaluate
from crossvoice.cli.gallery import enroll, identify, manage, verify
from crossvoice.cli.score import score
from crossvoice.cli.setup import setup
from crossvoice.cli.simulate import simulate
from crossvoice.cli.study import study
from crossvoice.cli.train import calibrate, train
from crossvoice.cli.transcribe import transcribe
from crossvoice.errors import CrossvoiceError

app = typer.Typer(
    help="Speaker verification that stays right when the channel or the speaking style changes.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
_EVERYDAY = (compare, enroll, verify, identify, inspect, demo, setup)
_ON_CORPORA = (train, calibrate, score, embed, transcribe, evaluate, study, simulate)
for command in (*_EVERYDAY, *_ON_CORPORA):
    app.command(cls=Command)(command)
app.add_typer(manage, name="gallery")
app.add_typer(cache, name="cache")


def _print_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        print(f"crossvoice {version('crossvoice')}")
        raise typer.Exit


@app.callback()
def _options(
    _: Annotated[bool, typer.Option("--version", callback=_print_version, help="Print the version.")] = False,
) -> None:
    pass


def main() -> None:
    """Run the `crossvoice` command. A refusal ends in one line on standard error, with no traceback."""
    gc.set_threshold(200_000)  # importing the numerical libraries makes many objects and no garbage
    notes = logging.StreamHandler()
    notes.addFilter(logging.Filter("crossvoice"))  # what libraries log is not written for our users
    logging.basicConfig(format="note: %(message)s", handlers=[notes])
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        app()
    except CrossvoiceError as error:
        sys.exit(f"error: {error}")
    except OSError as error:  # such as a full disk under a library's own files
        sys.exit(f"error: {error}. Results from before are unchanged.")
    except MemoryError:
        sys.exit("error: This machine has too little free memory. Free some, or lower CROSSVOICE_WORKERS.")
    finally:
        gc.freeze()  # nor need they be searched for garbage on the way out
