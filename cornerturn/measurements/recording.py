"""A recording: one JSON file that holds all that was measured on one model of GPU."""

import datetime
import functools
import json
import re
from collections.abc import Callable, Mapping
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

from cornerturn.errors import RecordingError
from cornerturn.files import replacing

FORMAT = 2
FOLDER = Path(__file__).parent / "recordings"
DEFAULT = "h100-80gb-hbm3"

Entry = dict[str, Any]


@dataclass(frozen=True)
class Recording:
    """`date` and `versions` are those of the latest run. An older result carries its own."""

    gpu: str
    date: str
    versions: dict[str, str]
    results: dict[str, Entry]  # by key: `what` was asked, and its `value`

    @functools.cached_property
    def former_keys(self) -> set[str]:
        """Those that were made as format 1 made them."""
        return {key for key, entry in self.results.items() if entry.get("format") == 1}

    def adding(
        self, results: Mapping[str, Entry], date: str, versions: dict[str, str]
    ) -> "Recording":
        stamp = {"date": self.date, "versions": self.versions}
        stamp = {} if (date, versions) == (self.date, self.versions) else stamp
        older = {key: stamp | entry for key, entry in self.results.items()}
        return Recording(self.gpu, date, versions, older | dict(results))

    def save(self, path: Path) -> None:
        """Write it whole or not at all, a result to a line."""
        head: dict[str, Any] = {"format": FORMAT} | asdict(replace(self, results={}))
        ordered = sorted(self.results.items(), key=lambda item: (item[1]["what"], item[0]))
        lines = ",\n".join(f"{json.dumps(key)}: {json.dumps(entry)}" for key, entry in ordered)
        with replacing(path) as scratch:
            scratch.write_text(f"{json.dumps(head)[:-2]}\n{lines}\n}}}}\n", encoding="utf-8")


def _is_date(value: Any) -> bool:
    try:
        return bool(datetime.date.fromisoformat(value))
    except (TypeError, ValueError):
        return False


_FIELDS: dict[str, tuple[str, Callable[[Any], object]]] = {
    "format": ("a whole number from 1 up", lambda v: type(v) is int and v >= 1),
    "gpu": ("a GPU's name", lambda v: isinstance(v, str) and v.strip()),
    "date": ("a date, as YYYY-MM-DD", _is_date),
    "versions": (
        "a table of texts",
        lambda v: type(v) is dict and {*map(type, v.values())} <= {str},
    ),
    "results": (
        "a table of results",
        lambda v: type(v) is dict and {*map(type, v.values())} <= {dict},
    ),
    "what": ("a text", lambda v: isinstance(v, str)),
    "value": ("", lambda v: True),
}


def _require(path: Path, fields: Mapping[str, Any], names: list[str], place: str = "") -> None:
    for name in names:
        meaning, is_valid = _FIELDS[name]
        if name not in fields:
            raise damaged(path, f"`{name}` is missing{place}")
        if not is_valid(fields[name]):
            raise damaged(
                path, f"`{name}`{place} is {json.dumps(fields[name])[:40]}, not {meaning}"
            )


def damaged(path: Path, reason: str) -> RecordingError:
    return RecordingError(
        f"{path} is damaged, or is not a recording ({reason}). "
        "It was left as it is. Restore it from a copy, or record into another file."
    )


def read_versioned(path: Path, newest: int) -> dict[str, Any]:
    """The fields of a JSON file of measurements, whose `format` this release must know."""
    try:
        fields = dict(json.loads(path.read_bytes()))
    except (OSError, ValueError, TypeError, RecursionError) as error:
        raise damaged(path, f"{type(error).__name__}: {error}") from error
    _require(path, fields, ["format"])
    if fields["format"] > newest:
        raise RecordingError(
            f"{path} has format {fields['format']}, and this release reads up to {newest}. "
            "Upgrade cornerturn to open it."
        )
    _require(path, fields, ["gpu", "date", "versions"])
    return fields


def load(path: Path) -> Recording:
    fields = read_versioned(path, FORMAT)
    _require(path, fields, ["results"])
    is_former = fields.pop("format") == 1
    if unknown := fields.keys() - {"gpu", "date", "versions", "results"}:
        raise damaged(path, f"it has a field `{min(unknown)}`")
    for key, entry in fields["results"].items():
        own = [name for name in ("format", "date", "versions") if name in entry]
        _require(path, entry, ["what", "value", *own], f" in the result {key}")
        if is_former:
            entry["format"] = 1
    return Recording(**fields)


def file_name(gpu: str) -> str:
    """`NVIDIA H100 80GB HBM3` is recorded in `h100-80gb-hbm3.json`."""
    return "-".join(re.findall("[a-z0-9]+", gpu.lower().removeprefix("nvidia"))) + ".json"


def available() -> list[str]:
    return sorted(path.stem for path in FOLDER.glob("*.json"))


def find(name: str) -> Path:
    """The file for a path, a recording's name, or the start of only one name."""
    if name.endswith(".json") and Path(name).is_file():
        return Path(name)
    names, wanted = available(), Path(file_name(name)).stem
    matches = [wanted] if wanted in names else [n for n in names if n.startswith(f"{wanted}-")]
    if len(matches) != 1:
        raise RecordingError(
            f"{name!r} names {'several recordings' if matches else 'no recording'}. "
            f"Choose from {', '.join(matches or names)}, or give the path of a .json file."
        )
    return FOLDER / f"{matches[0]}.json"
