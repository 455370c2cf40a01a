"""Packages that only some work needs, and that come with an extra."""

import os
from importlib import import_module
from typing import Any

from crossvoice.errors import CrossvoiceError

# These report to their makers unless they are told not to before they are imported.
_OFF_SWITCHES = {"onnxruntime": "ORT_DISABLE_TELEMETRY", "huggingface_hub": "HF_HUB_DISABLE_TELEMETRY"}


def require(module: str, extra: str) -> Any:
    """Import an optional module, or raise a `CrossvoiceError` that names the extra to install."""
    if module in _OFF_SWITCHES:
        os.environ[_OFF_SWITCHES[module]] = "1"
    try:
        return import_module(module)
    except ImportError as error:
        raise CrossvoiceError(
            f'This needs {module}. Install crossvoice with its {extra} extra: in its folder, pip install ".[{extra}]".'
        ) from error
