"""The one way in which a loop is compiled.

Starting Numba takes longer than comparing two recordings, so it is imported only when a kernel is first called.
"""

from collections.abc import Callable
from functools import cache, update_wrapper
from types import FunctionType
from typing import Any, TypeVar, cast

from crossvoice.runtime.forks import forks_wait

F = TypeVar("F", bound=Callable[..., Any])


def kernel(function: F) -> F:
    """Compile `function` on first use, keep it on disk, and run it without the interpreter lock.

    A kernel may call other kernels by name, assume that its numbers are finite, and reorder sums to use vector
    instructions.
    """
    return cast(F, _Kernel(function))


class _Kernel:
    def __init__(self, function: Callable[..., Any]) -> None:
        update_wrapper(self, function)
        self.function = function

    def __call__(self, *arguments: Any, **keywords: Any) -> Any:
        return _compiled(self)(*arguments, **keywords)


@cache
@forks_wait()
def _compiled(source: _Kernel) -> Any:
    """Numba's form of a kernel, in which the names of other kernels stand for their compiled forms."""
    import numba

    code, scope = source.function.__code__, source.function.__globals__
    callees = {name: _compiled(scope[name]) for name in code.co_names if isinstance(scope.get(name), _Kernel)}
    linked = FunctionType(code, scope | callees, argdefs=source.function.__defaults__)
    return numba.njit(cache=True, nogil=True, fastmath=True, error_model="numpy")(linked)
