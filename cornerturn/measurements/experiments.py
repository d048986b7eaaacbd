"""`ct.on_gpu`: any experiment written in plain CuPy, run now or replayed."""

import functools
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from cornerturn.display import Displayed
from cornerturn.errors import RecordingError
from cornerturn.measurements import format_1, keys
from cornerturn.measurements.results import Origin, Request, obtain

NOT_RECORDED = "No result: there is no GPU here, and this code is not in the recording."


@dataclass(frozen=True)
class Result(Displayed):
    """What an experiment returned, and where it ran. Indexing it indexes its value."""

    found: Any  # None if there is no GPU and this very code was not recorded
    origin: Origin

    @property
    def value(self) -> Any:
        if self.found is None:
            raise RecordingError(NOT_RECORDED)
        return self.found

    def __getitem__(self, index: Any) -> Any:
        return self.value[index]


def on_gpu(function: Callable[..., Any], *arguments: Any) -> Result:
    """Call `function(*arguments)` if there is a GPU; otherwise return what it was recorded to give.

    The function imports CuPy itself, and returns numbers, text, lists or dicts. Its result is
    filed under its code, its arguments and the notebook variables that it uses.
    """
    parts = "experiment", function, arguments
    former = functools.partial(format_1.experiment_key, parts)
    request = Request(keys.key(*parts), f"{function.__name__}()", former)
    (value,), origin = obtain([request], lambda _: [function(*arguments)])
    return Result(value, origin)
