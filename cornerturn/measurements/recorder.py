"""A notebook's part in `cornerturn record`: it adds its results to the file as it goes."""

import contextlib
import datetime
import json
import os
from collections.abc import Callable, Iterator
from dataclasses import asdict, dataclass
from functools import cached_property
from pathlib import Path

from filelock import FileLock
from platformdirs import user_cache_path

from cornerturn.measurements import recording
from cornerturn.measurements.recording import Entry, Recording

SESSION = "CORNERTURN_SESSION"  # set while recording


class Session:
    """Outside `cornerturn record`, nothing is found and nothing is kept."""

    def find(self, key: str, filed_in: Callable[[Recording], str | None]) -> Entry | None:
        return None

    @contextlib.contextmanager
    def turn(self) -> Iterator[dict[str, Entry]]:
        """The use of the GPU, and a place for the results."""
        yield {}


@dataclass
class RecordingSession(Session):
    output: str
    notes: str  # a folder, in which the notebooks list the keys that they asked for and measured
    again: bool

    @property
    def environment(self) -> dict[str, str]:
        return {SESSION: json.dumps(asdict(self))}

    def listed(self, name: str) -> set[str]:
        path = Path(self.notes, name)
        return set(path.read_text().split()) if path.exists() else set()

    def _list(self, name: str, keys: list[str]) -> None:
        with Path(self.notes, name).open("a") as file:
            file.write("".join(f"{key}\n" for key in keys))

    def _read(self) -> Recording | None:
        return recording.load(Path(self.output)) if Path(self.output).exists() else None

    @cached_property
    def _before(self) -> Recording | None:
        return self._read()

    def find(self, key: str, filed_in: Callable[[Recording], str | None]) -> Entry | None:
        filed = self._before and filed_in(self._before)
        self._list("asked", [f"{key}:{filed or key}"])
        if not self._before or not filed or (self.again and key not in self.listed("measured")):
            return None
        return self._before.results[filed]

    @contextlib.contextmanager
    def turn(self) -> Iterator[dict[str, Entry]]:
        from cornerturn.gpu import device

        with lock():
            measured: dict[str, Entry] = {}
            try:
                yield measured
            finally:
                if measured:
                    today, versions = datetime.date.today().isoformat(), device.versions()
                    found = self._read() or Recording(device.name(), today, versions, {})
                    found.adding(measured, today, versions).save(Path(self.output))
                    self._list("measured", list(measured))
            device.release_memory()

    def needed(self) -> set[str]:
        """The keys that answer what the notebooks asked."""
        measured, asked = self.listed("measured"), (e.split(":") for e in self.listed("asked"))
        return {key if key in measured else filed for key, filed in asked}


def lock() -> FileLock:
    """One process at a time has the GPU and the file, even from two commands."""
    return FileLock(user_cache_path("cornerturn", ensure_exists=True) / "recording.lock")


def current() -> Session:
    return RecordingSession(**json.loads(text)) if (text := os.environ.get(SESSION)) else Session()
