"""Run the compiler in a process of its own, since nothing else can stop it when it runs away."""

import atexit
import contextlib
import os
import pickle
import subprocess
import sys
import threading
import time
from collections.abc import Callable
from pathlib import Path
from typing import IO, Any, TypeVar, cast

from cornerturn.errors import CompileError, CompileLimit, CornerTurnError

MAX_SECONDS = 15  # of processor time
MAX_BYTES = 1500 << 20
_TOO_SLOW, _TOO_BIG = 90, 91  # exit statuses

Result = TypeVar("Result")
# By their owner, since a fork must not share them, and by their team.
_idle: dict[tuple[int, object], list["subprocess.Popen[bytes]"]] = {}


def within_limits(function: Callable[..., Result], *arguments: Any, team: object = True) -> Result:
    """`function(*arguments)`, from a worker, which is kept for the next job of the same `team`."""
    idle = _idle.setdefault((os.getpid(), team), [])
    try:
        while (worker := idle.pop()).poll() is not None:
            _stop(worker)
    except IndexError:
        worker = _start()
    jobs, replies = cast(IO[bytes], worker.stdin), cast(IO[bytes], worker.stdout)
    try:
        pickle.dump((function, arguments, MAX_SECONDS, MAX_BYTES), jobs)
        jobs.flush()
        reply = pickle.load(replies)
    except (EOFError, BrokenPipeError):
        status = worker.wait()
        _stop(worker)
        raise _failure(status) from None
    except BaseException:
        _stop(worker)
        raise
    idle.append(worker)
    if isinstance(reply, CornerTurnError):
        raise reply
    return cast(Result, reply)


def _start() -> "subprocess.Popen[bytes]":
    return subprocess.Popen(
        [sys.executable, "-P", "-m", __name__],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        env=child_environment(),
        cwd=Path(__file__).parent,  # NVRTC looks for headers here, and must find none
        start_new_session=True,  # Ctrl-C is for the parent, which then stops it
    )


def child_environment() -> dict[str, str]:
    """One in which a child process finds this package, however the parent came by it."""
    folders = [*map(Path, filter(None, sys.path)), Path(__file__).parents[2]]
    return os.environ | {"PYTHONPATH": os.pathsep.join(str(each.resolve()) for each in folders)}


def _stop(worker: "subprocess.Popen[bytes]") -> None:
    worker.kill()
    with contextlib.suppress(OSError, ValueError):
        worker.communicate()


@atexit.register
def _stop_idle() -> None:
    for (owner, _), workers in _idle.items():
        for worker in workers if owner == os.getpid() else []:
            _stop(worker)


def _failure(status: int) -> CompileError:
    limits = {_TOO_SLOW: f"{MAX_SECONDS} s", _TOO_BIG: f"{MAX_BYTES >> 20:,} MiB of memory"}
    if status not in limits:
        return CompileLimit(f"The compiler crashed, with exit status {status}.")
    return CompileLimit(
        f"Compiling was stopped at its limit of {limits[status]}. Look for a template that "
        "recurses, a huge array with initial values, or a loop that is unrolled too far."
    )


def _watch(done: threading.Event, seconds: float, most_bytes: int) -> None:
    deadline = time.process_time() + seconds
    while not done.wait(0.1):
        import psutil  # most jobs are over before this is needed

        if time.process_time() > deadline:
            os._exit(_TOO_SLOW)
        if psutil.Process().memory_info().rss > most_bytes:
            os._exit(_TOO_BIG)


def _serve() -> None:
    replies = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # whatever the compiler prints must not get into a reply
    while sys.stdin.buffer.peek(1):  # type: ignore[union-attr]
        function, arguments, *limits = pickle.load(sys.stdin.buffer)
        done = threading.Event()
        threading.Thread(target=_watch, args=(done, *limits), daemon=True).start()
        try:
            reply = function(*arguments)
        except CornerTurnError as error:
            reply = error
        done.set()
        pickle.dump(reply, replies)
        replies.flush()


if __name__ == "__main__":
    _serve()
