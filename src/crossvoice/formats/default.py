"""Which model is used when none is named. A small text file in the user's folder of models says so."""

import os
from pathlib import Path

import platformdirs

from crossvoice.errors import CrossvoiceError
from crossvoice.runtime.files import replacing

BUILT_IN_NAME = "built-in"  # stands for the built-in model wherever a model's path may


def models_folder() -> Path:
    """`CROSSVOICE_MODELS`, or else a folder in the user's data folder. It need not exist."""
    return Path(os.environ.get("CROSSVOICE_MODELS") or platformdirs.user_data_path("crossvoice") / "models").absolute()


def default_path() -> Path | None:
    """The file of the user's default model, or None for the built-in one."""
    choice = choice_file()
    try:
        name = choice.read_text(encoding="utf-8-sig").strip()
    except (FileNotFoundError, NotADirectoryError):
        return None
    except (OSError, UnicodeError) as error:
        raise CrossvoiceError(f"Cannot read {choice}, which names your default model. Remove it.") from error
    return None if name == BUILT_IN_NAME else models_folder() / name


def write_default(name: str) -> None:
    """Make the default the built-in model, or the one with this file name in the folder of models."""
    with replacing(choice_file()) as partial:
        partial.write_text(f"{name}\n", encoding="utf-8")


def choice_file() -> Path:
    """The file that names the default. Without it, the default is the built-in model."""
    return models_folder() / "default.txt"
