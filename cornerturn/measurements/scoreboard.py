"""The scoreboard: the library beside its peers, as `python -m benchmarks` recorded it."""

import json
import math
import os
import statistics
from collections.abc import Iterable
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any, NamedTuple

from cornerturn.errors import RecordingError
from cornerturn.files import replacing
from cornerturn.measurements import recording
from cornerturn.measurements.results import CHOICE, Origin, is_live

FORMAT = 1
FOLDER = Path(__file__).parent / "scoreboards"
COPY, OURS, BEST_PEER = "copy", "Corner Turn", "best peer"
PEERS = ("CuPy", "PyTorch", "cuBLAS geam", "JAX", "torch.compile")


@dataclass(frozen=True)
class Case:
    """One problem: a C-contiguous array, and the order wanted for its axes."""

    group: str
    shape: tuple[int, ...]
    axes: tuple[int, ...]
    dtype: str
    number: int = 0  # its place in someone else's suite, in which case the shape is left out

    def __str__(self) -> str:
        if self.number:
            return f"{self.group} case {self.number}, {self.dtype}"
        alike = len(self.shape) > 4 and len(set(self.shape)) == 1
        sides = f"{self.shape[0]}^{len(self.shape)}" if alike else "×".join(map(str, self.shape))
        order = self.axes if len(self.axes) <= 6 else (*self.axes[:3], "…")
        return f"{sides} ({', '.join(map(str, order))}) {self.dtype}"


@dataclass(frozen=True)
class Row:
    """One case's results.

    Attributes:
        seconds: The time of a call, by contender. Copy is one of them.
        missing: Why each of the other contenders has no time.
    """

    case: Case
    seconds: dict[str, float]
    missing: dict[str, str]

    def share(self, contender: str) -> float:
        """A contender's speed as a fraction of copy's; NaN if it has none."""
        names = PEERS if contender == BEST_PEER else [contender]
        times = [self.seconds[name] for name in names if name in self.seconds]
        return self.seconds.get(COPY, math.nan) / min(times, default=math.nan)


class Summary(NamedTuple):
    """Shares of copy, over the cases that a contender finished."""

    mean: float  # geometric
    worst: float
    cases: int


@dataclass(frozen=True)
class Scoreboard:
    """One run of the benchmark.

    Attributes:
        sweep: Square float32 transposes from small to large, allocation and launch included.
        overheads: Seconds for a first call and a small one, and what 1,000 shapes cost.
    """

    gpu: str
    date: str
    versions: dict[str, str]
    rows: list[Row]
    sweep: list[Row]
    overheads: dict[str, float]

    @property
    def origin(self) -> Origin:
        return Origin(self.gpu, self.date)

    @property
    def groups(self) -> list[str]:
        return list(dict.fromkeys(row.case.group for row in self.rows))

    def select(self, *groups: str) -> list[Row]:
        """The rows of these groups; with none named, every row."""
        return [row for row in self.rows if not groups or row.case.group in groups]

    def summary(self, contender: str, *groups: str) -> Summary:
        return summarise(row.share(contender) for row in self.select(*groups))

    def losses(self, margin: float = 0.0) -> list[Row]:
        """The cases that a peer won by more than `margin` of copy, the widest gap first."""
        gaps = [(row.share(BEST_PEER) - row.share(OURS), row) for row in self.rows]
        lost = [pair for pair in gaps if pair[0] > margin]
        return [row for _, row in sorted(lost, key=lambda pair: -pair[0])]

    def save(self, path: Path) -> None:
        """Write it whole or not at all, a case to a line."""
        text = json.dumps({"format": FORMAT} | asdict(self)).replace('{"case"', '\n{"case"')
        with replacing(path) as scratch:
            scratch.write_text(text.replace(", \n", ",\n") + "\n", encoding="utf-8")


def summarise(shares: Iterable[float]) -> Summary:
    known = [share for share in shares if not math.isnan(share)]
    if not known:
        return Summary(math.nan, math.nan, 0)
    return Summary(statistics.geometric_mean(known), min(known), len(known))


def load(path: Path | str | None = None) -> Scoreboard:
    """Read a scoreboard's file. By default: that of the book's GPU, or else the H100's."""
    path = Path(path or _shipped())
    fields = recording.read_versioned(path, FORMAT)
    del fields["format"]
    try:
        fields |= {name: [_row(**row) for row in fields[name]] for name in ("rows", "sweep")}
        return Scoreboard(**fields)
    except (KeyError, TypeError) as error:
        raise RecordingError(f"{path} is damaged, or is not a scoreboard ({error!r}).") from error


def _shipped() -> Path:
    name = default = f"{recording.DEFAULT}.json"
    if choice := os.environ.get(CHOICE):
        name = recording.find(choice).name
    elif is_live():
        from cornerturn.gpu import device

        name = recording.file_name(device.name())
    return FOLDER / (name if (FOLDER / name).exists() else default)


def _row(case: dict[str, Any], seconds: dict[str, float], missing: dict[str, str]) -> Row:
    case["shape"], case["axes"] = tuple(case["shape"]), tuple(case["axes"])
    return Row(Case(**case), seconds, missing)
