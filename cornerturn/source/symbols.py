"""Values for a source's `__constant__` and `__device__` variables, as a host would set them."""

from collections.abc import Collection, Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from cornerturn.errors import LaunchError
from cornerturn.source import ptx
from cornerturn.source.arguments import require_elements
from cornerturn.source.code import Code
from cornerturn.source.compiler import AS_WRITTEN, OPTIMISED
from cornerturn.source.debug_info import debug_info


def bind_symbols(
    code: Code, values: Mapping[str, Any], taken: Collection[str]
) -> tuple[dict[str, ptx.Variable], dict[str, NDArray[Any]]]:
    """The variables, and their contents. `taken` are the names of the call's other arrays."""
    if not values:
        return {}, {}
    declared = ptx.parse(code.binary(OPTIMISED).ptx, code.visible_files).variables
    known = {ptx.source_name(v.name): v for v in declared if v.space in ("global", "const")}
    described = debug_info(code.binary(AS_WRITTEN).ptx).frames
    contents = {}
    for name, value in values.items():
        if name not in known or name in taken:
            others = ", ".join(sorted(each for each in known.keys() - taken if each[0] != "$"))
            raise LaunchError(f"`symbols` names `{name}`. The kernel's are: {others or 'none'}.")
        if not isinstance(value, np.ndarray | np.generic):
            raise LaunchError(
                f"`{name}` needs a NumPy array or scalar; got {type(value).__name__}."
            )
        contents[name] = array = np.ascontiguousarray(value)
        for variable in described.get(known[name].name, []):
            require_elements(name, array, variable.type)
        if array.nbytes != known[name].size:
            raise LaunchError(f"`{name}` is {known[name].size} bytes; its value is {array.nbytes}.")
    return {name: known[name] for name in values}, contents
