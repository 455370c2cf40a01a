"""Pretrained networks: finding their files, and loading them to run on one core."""

import threading
from collections.abc import Callable, Mapping
from functools import cache, wraps
from pathlib import Path
from typing import Any, TypeVar

from crossvoice.errors import CrossvoiceError
from crossvoice.runtime.extras import require

T = TypeVar("T")


def once(load: Callable[[str], T]) -> Callable[[str], T]:
    """Remember what is loaded from each location. Threads that ask together wait for one copy."""
    remembered, lock = cache(load), threading.Lock()

    @wraps(load)
    def shared(location: str) -> T:
        with lock:
            return remembered(location)

    return shared


def local_file(location: str, *, extra: str, remedy: str) -> Path:
    """The file at a path, or else OWNER/REPOSITORY/FILE from the Hugging Face hub, downloaded once."""
    if Path(location).is_file():
        return Path(location)
    if Path(location).is_absolute() or location.startswith(".") or location.count("/") < 2:
        raise CrossvoiceError(f"There is no file at {location}. {remedy}")
    hub = require("huggingface_hub", extra)
    owner, repository, file = location.split("/", 2)
    try:
        held = hub.try_to_load_from_cache(f"{owner}/{repository}", file)
        return Path(held if isinstance(held, str) else hub.hf_hub_download(f"{owner}/{repository}", file))
    except Exception as error:  # the hub passes on the exceptions of its HTTP client
        cause = type(error).__name__
        raise CrossvoiceError(f"{location} is not a file, and cannot be downloaded ({cause}). {remedy}") from error


def open_network(graph: bytes, name: str, *, extra: str, settings: Mapping[str, str] | None = None) -> Any:
    """An ONNX Runtime session for the graph that messages call `name`."""
    runtime = require("onnxruntime", extra)
    runtime.disable_telemetry_events()
    options = runtime.SessionOptions()
    options.intra_op_num_threads = 1  # one recording to a core is faster than all cores on one
    options.enable_mem_pattern = False  # a plan would be kept for every length of input
    for key, value in (settings or {}).items():
        options.add_session_config_entry(key, value)
    try:
        return runtime.InferenceSession(graph, options, providers=["CPUExecutionProvider"])
    except Exception as error:  # ONNX Runtime's exceptions share no narrower base
        raise CrossvoiceError(f"{name} cannot be loaded as an ONNX model: {error}") from error
