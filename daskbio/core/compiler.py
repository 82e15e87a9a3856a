"""The one numba decorator, with the project's compiler options."""

import functools
import inspect
import sys
import threading
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any, TypeVar, overload

import numba
from numba.core import event

from daskbio.core.progress import announce

F = TypeVar("F", bound=Callable[..., Any])

_REORDERING = {"reassoc", "contract", "nsz", "arcp", "afn"}
"""LLVM's fast-math flags, less those that assume there is no NaN or infinity."""


@overload
def kernel(function: F, /) -> F: ...
@overload
def kernel(*, fast: bool = ..., inline: bool = ..., internal: bool = ...) -> Callable[[F], F]: ...
def kernel(
    function: Any = None, /, *, fast: bool = False, inline: bool = False, internal: bool = False
) -> Any:
    """Compile a function on first use, without the GIL, and cache it on disk.

    Parameters
    ----------
    fast
        Let floating-point sums be reordered, which vectorises them.
    inline
        Have LLVM inline it into every caller. It is then internal too.
    internal
        It is called only by other kernels. Skipping its Python wrapper saves compile time.
    """
    if function is None:
        return functools.partial(kernel, fast=fast, inline=inline, internal=internal)
    compiled = numba.njit(  # noqa: TID251
        nogil=True,
        error_model="numpy",
        fastmath=_REORDERING if fast else False,
        forceinline=inline,
        no_cpython_wrapper=inline or internal,
        no_cfunc_wrapper=True,
    )(function)
    if inline or internal:
        compiled.__class__ = _internal_dispatcher(compiled.__class__)
        return compiled
    try:
        compiled.enable_caching()
    except RuntimeError:
        _notice.outlook = "To keep them for the next run, set NUMBA_CACHE_DIR to a writable folder."
    with suppress(AttributeError):
        # numba watches only the kernel's own file, and would miss a change in a callee's.
        index = compiled._cache._cache_file
        index._source_stamp = (index._source_stamp, _source_stamps(function.__module__))
    return compiled


@functools.cache
def _internal_dispatcher(dispatcher: type) -> type:
    def refuse(self: Any, *args: Any, **kwargs: Any) -> None:
        raise TypeError(f"{self.__name__} is internal: call it from a kernel, or use its py_func.")

    # Calling compiled code that has no Python wrapper would crash the interpreter.
    return type(dispatcher.__name__, (dispatcher,), {"__call__": refuse})


@functools.cache
def _source_stamps(module_name: str) -> frozenset[tuple[str, float]]:
    """Return the change times of a module and of the kernel modules that it draws on."""
    module = sys.modules[module_name]
    stamps = {(module_name, Path(module.__file__ or "").stat().st_mtime)}
    for value in list(vars(module).values()):
        home = value.__name__ if inspect.ismodule(value) else getattr(value, "__module__", None)
        is_kernel_module = isinstance(home, str) and (".kernels." in home or "core.vectors" in home)
        if is_kernel_module and home != module_name:
            stamps |= _source_stamps(home)
    return frozenset(stamps)


class _CompileNotice(event.Listener):
    def __init__(self) -> None:
        self._first = threading.Lock()
        self.outlook = "This happens only once."

    def on_start(self, compiling: Any) -> None:
        if self._first.acquire(blocking=False):
            announce(f"Compiling kernels for this processor. {self.outlook}")

    def on_end(self, compiling: Any) -> None:
        pass


_notice = _CompileNotice()
event.register("numba:compile", _notice)
