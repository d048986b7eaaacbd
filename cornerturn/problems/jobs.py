"""What a kernel is meant to compute. A file names its job with `// computes:`.

A job maps the input matrix to the right output by indexing alone, on NumPy and CuPy alike.
"""

from collections.abc import Callable
from typing import Any

import numpy as np

Job = Callable[[Any], Any]


def _scattered_rows(a: Any) -> Any:
    """The rows that gather.cu's `scattered` picks, transposed."""
    index = (np.arange(len(a), dtype=np.uint32, like=a) * np.uint32(2654435761)).astype(np.int64)
    index *= len(a)
    index >>= 32
    return a[index].T


JOBS: dict[str, Job] = {
    "transpose": lambda a: a.T,
    "copy": lambda a: a,
    "first column": lambda a: a[:, :1],
    "gather": _scattered_rows,
}
