"""The launches of the two kernels that need no tile: gather.cu and splice.cu."""

from cornerturn.permute.layout import WIDEST, Layout, count
from cornerturn.permute.packing import (
    ELEMENT,
    all_axes,
    call,
    divisor,
    index_type,
    longs,
)
from cornerturn.source.expressions import ceil_div
from cornerturn.source.kernel import Call

THREADS = 256


def gather(layout: Layout) -> Call:
    elements = count(layout.axes)
    template = f"{ELEMENT[layout.width]}, {index_type(elements)}"
    parameters = longs(elements) + all_axes(layout.axes)
    return call("gather", template, ceil_div(elements, THREADS), THREADS, 0, parameters)


def splice(layout: Layout) -> Call:
    row, *rest = layout.axes
    blocks = ceil_div(layout.out_skew % WIDEST + layout.nbytes, THREADS * WIDEST)
    parameters = (
        longs(layout.nbytes, *layout.extent) + divisor(row.size * layout.width) + all_axes(rest)
    )
    return call("splice", index_type(layout.nbytes), blocks, THREADS, 0, parameters)
