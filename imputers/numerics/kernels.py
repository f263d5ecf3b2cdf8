"""The one way in which kernels are compiled.

They release Python's lock, divide by zero as NumPy does, and are kept on disk where that is
possible. Where it is not, each process compiles them anew.
"""

from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import Any

from numba import njit


def kernel(function: Callable[..., Any], fastmath: frozenset[str] = frozenset()) -> Any:
    """Compile a function with numba when it is first called. Use it as a decorator."""
    dispatcher: Any = njit(nogil=True, error_model="numpy", fastmath=set(fastmath))(function)
    if dispatcher is function:  # NUMBA_DISABLE_JIT, for debugging
        return function
    with suppress(RuntimeError):  # neither the install nor the home folder can be written to
        dispatcher.enable_caching()
    compile_and_save = dispatcher.compile

    def compile_even_if_unsaved(signature: Any) -> Any:
        try:
            return compile_and_save(signature)
        except OSError:
            # The code is compiled before it is saved, so a second call finds it in memory.
            return compile_and_save(signature)

    dispatcher.compile = compile_even_if_unsaved
    return dispatcher


def kernel_with(*fastmath: str) -> Callable[[Callable[..., Any]], Any]:
    """`kernel` with some of LLVM's liberties, such as "reassoc", which lets sums vectorise."""
    return partial(kernel, fastmath=frozenset(fastmath))
