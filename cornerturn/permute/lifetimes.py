"""Keep another library's arrays alive until the GPU has finished with them.

That library does not know of our stream, so it would hand their memory out again too soon.
"""

import functools
import queue
import threading
from typing import Any

import cupy

from cornerturn.gpu import driver

_waiting: queue.SimpleQueue[tuple[Any, object]] = queue.SimpleQueue()


def hold(arrays: object) -> None:
    """Until all that is now queued on the current stream has run."""
    stream = cupy.cuda.get_current_stream()
    if not stream.is_capturing():  # a graph's arrays are for its owner to keep
        _start_releasing()
        done = stream.record(cupy.cuda.Event(block=True, disable_timing=True))
        _waiting.put((done, arrays))


@functools.cache
def _start_releasing() -> None:
    threading.Thread(target=_release, name="cornerturn lifetimes", daemon=True).start()


def _release() -> None:
    driver.ignore_captures()
    while True:
        done, arrays = _waiting.get()
        done.synchronize()
        del arrays
