"""Launch a `Call` on a GPU."""

from collections.abc import Callable, Mapping
from typing import Any

import cupy
import numpy as np

from cornerturn.errors import LaunchError
from cornerturn.gpu import device
from cornerturn.source.arguments import require_contiguous
from cornerturn.source.kernel import Call


def bind(call: Call, addresses: Mapping[str, int] | None = None) -> Callable[[], None]:
    """A function that launches the call. Its arrays are CuPy's, or else are at `addresses`."""
    launch, function = call.launch, device.load(call.kernel)
    device.admit(function, launch)
    places = addresses or {name: array.data.ptr for name, array in call.arrays.items()}
    values = tuple(map(device.by_value, call.packed(places)))

    def run(keeping: object = call.arrays) -> None:
        function(launch.grid, launch.block, values, launch.shared)

    return run


def upload(call: Call) -> Call:
    """The call, on copies in the GPU's memory of its NumPy arrays' bytes."""
    device.require_memory(sum(array.nbytes for array in call.arrays.values()), repr(call))
    flat = {name: array.reshape(-1).view(np.uint8) for name, array in call.arrays.items()}
    return call.on({name: cupy.asarray(array) for name, array in flat.items()})


def download(uploaded: Call, call: Call) -> dict[str, Any]:
    """The arrays of `uploaded`, in the types and shapes that they have in `call`."""
    return {
        name: uploaded.arrays[name].get().view(array.dtype).reshape(array.shape)
        for name, array in call.arrays.items()
    }


def require_matrix(a: Any) -> None:
    if not isinstance(a, cupy.ndarray):
        raise LaunchError(
            f"A GPU kernel takes a CuPy array, not {type(a).__name__}: cupy.asarray(a)."
        )
    if a.device != cupy.cuda.Device():
        raise LaunchError(f"The array is on GPU {a.device.id}, which is not the current one.")
    require_contiguous(a.flags.c_contiguous, "cupy")
