"""Pretrained networks: loading them once, to run on one core."""

import threading
from collections.abc import Callable, Mapping
from functools import cache, wraps
from typing import Any, TypeVar

from crossvoice.errors import CrossvoiceError
from crossvoice.runtime.extras import require

T = TypeVar("T")

_OLDEST_RUNTIME = (1, 29)  # earlier ones divide a short last window of AveragePool by its full size, which CAM++ meets


def once(load: Callable[[str], T]) -> Callable[[str], T]:
    """Decorate a loader so that each location is loaded once. Threads that ask together wait for one copy."""
    cached, lock = cache(load), threading.Lock()

    @wraps(load)
    def shared(location: str) -> T:
        with lock:
            return cached(location)

    return shared


def runtime_version() -> str:
    """ONNX Runtime's version, for cache keys: what a faulty version computed must not be served after an upgrade."""
    return f"onnxruntime {_runtime().__version__}"


def open_network(graph: bytes, name: str, *, settings: Mapping[str, str] | None = None) -> Any:
    """An ONNX Runtime session for the graph that messages call `name`."""
    runtime = _runtime()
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


def _runtime() -> Any:
    runtime = require("onnxruntime", "neural")
    # Other packages, such as onnxruntime-gpu, put their own version under this name, whatever we require.
    if tuple(map(int, runtime.__version__.split(".")[:2])) < _OLDEST_RUNTIME:
        raise CrossvoiceError(
            f"ONNX Runtime {runtime.__version__} computes some networks wrongly. "
            f"Upgrade it to {'.'.join(map(str, _OLDEST_RUNTIME))} or later."
        )
    return runtime
