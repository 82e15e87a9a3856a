"""Hold BLAS and OpenMP to one thread: tasks are the parallelism, and sums keep their order."""

import functools
import sys
from contextlib import AbstractContextManager
from typing import Any


def single_threaded_blas() -> AbstractContextManager[Any]:
    """Limit the libraries loaded so far, and give the caller's settings back afterwards.

    Some limits hold for the process and some for one thread, so both the caller and each task
    set them.
    """
    return _libraries(len(sys.modules)).limit(limits=1)


@functools.lru_cache(maxsize=1)
def _libraries(modules_loaded: int) -> Any:
    # Finding the libraries takes milliseconds, so look again only after new imports.
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController()
