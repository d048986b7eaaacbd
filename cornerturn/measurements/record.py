"""`cornerturn record`: run notebooks on this GPU, and add what they measure to a recording."""

import contextlib
import os
import tempfile
import threading
from collections.abc import Sequence
from dataclasses import replace
from multiprocessing.pool import ThreadPool
from pathlib import Path
from typing import NamedTuple

import nbformat
import psutil
from nbclient import NotebookClient
from nbclient.exceptions import CellExecutionError
from tqdm import tqdm

from cornerturn.errors import RecordingError
from cornerturn.gpu import driver
from cornerturn.measurements import recorder, recording, results

_CELL_SECONDS = 900


class Outcome(NamedTuple):
    path: Path
    measured: int
    dropped: int
    total: int


def record(
    notebooks: Sequence[Path],
    path: Path | None = None,
    jobs: int = 1,
    again: bool = False,
    prune: bool = False,
) -> Outcome:
    """Measure what the file lacks, or with `again` all that is asked. Each result is kept at once.

    `prune` then drops the results that these notebooks did not ask for, if they all ran.
    """
    clients = {notebook: _client(notebook) for notebook in notebooks}
    if path:
        _check_output(path)
    driver.require_gpu()
    from cornerturn.gpu import device

    path = (path or recording.FOLDER / recording.file_name(device.name())).resolve()
    _check_output(path, device.name())
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as notes:
        session = recorder.RecordingSession(str(path), notes, again)
        failures = _execute(clients, os.environ | session.environment | {results.CHOICE: ""}, jobs)
        measured, needed = len(session.listed("measured")), session.needed()
    if failures:
        raise RecordingError(
            "\n".join(failures)
            + f"\n{path} keeps all that it had, and has {measured} new results. "
            "Run this again to measure the rest."
        )
    if not path.exists():
        return Outcome(path, 0, 0, 0)
    with recorder.lock():
        found = recording.load(path)
        kept = {key: entry for key, entry in found.results.items() if key in needed or not prune}
        if dropped := len(found.results) - len(kept):
            replace(found, results=kept).save(path)
    return Outcome(path, measured, dropped, len(kept))


def _client(notebook: Path) -> NotebookClient:
    try:
        return NotebookClient(nbformat.read(notebook, as_version=4), timeout=_CELL_SECONDS)
    except (OSError, ValueError, AttributeError, nbformat.ValidationError) as error:
        raise RecordingError(f"{notebook} cannot be read as a notebook: {error}") from error


def _check_output(path: Path, gpu: str = "") -> None:
    if path.suffix != ".json":
        raise RecordingError(f"A recording's name ends in .json, so {path} was left as it is.")
    if path.exists() and (found := recording.load(path)).gpu != gpu and gpu:
        raise RecordingError(
            f"{path} was recorded on {found.gpu}, and this is {gpu}. Give another --output."
        )
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=path.parent).close()
    except OSError as error:
        raise RecordingError(f"{path} cannot be written: {error.strerror}.") from error


def _execute(
    clients: dict[Path, NotebookClient], environment: dict[str, str], jobs: int
) -> list[str]:
    """Run them all, and say which failed. Ctrl-C ends their processes without waiting."""
    stopping = threading.Event()

    def run(notebook: Path) -> str:
        try:
            if not stopping.is_set():
                clients[notebook].execute(cwd=str(notebook.parent), env=environment)
        except (CellExecutionError, OSError, RuntimeError, KeyError) as error:
            return f"{notebook} failed:\n{error}"
        return ""

    with ThreadPool(jobs) as pool:
        try:
            runs = tqdm(
                pool.imap_unordered(run, clients), "Recording", len(clients), unit="notebook"
            )
            return list(filter(None, runs))
        except KeyboardInterrupt:
            stopping.set()
            for client in clients.values():
                _kill(client)
            raise


def _kill(client: NotebookClient) -> None:
    if number := getattr(getattr(client.km, "provisioner", None), "pid", None):
        with contextlib.suppress(psutil.Error):
            kernel = psutil.Process(number)
            for process in [kernel, *kernel.children(recursive=True)]:
                process.kill()
