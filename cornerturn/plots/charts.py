"""Plain line charts, for counts and for results that are not a share of copy."""

import itertools
import math
from collections.abc import Mapping, Sequence

from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from cornerturn.plots.figure import (
    GREY,
    SERIES,
    SMALL,
    Picture,
    canvas,
    finish,
    label,
    legend_above,
    sentence,
)

Series = Mapping[str, Sequence[float]]
_MOST_TICKS = 10


def lines(axes: Axes, x: Sequence[float], series: Series, log: bool) -> str:
    """Draw the series, each with its own marker as well as colour. Returns them in words."""
    for (name, y), colour, marker in zip(
        series.items(), itertools.cycle(SERIES), itertools.cycle("os^Dv")
    ):
        axes.plot(x, y, color=colour, marker=marker, markersize=3, linewidth=1.2, label=name)
    if log:
        ticks = [2**k for k in range(round(math.log2(min(x))), int(math.log2(max(x))) + 1)]
        ticks = ticks[:: -(-len(ticks) // _MOST_TICKS)]
        axes.set_xscale("log", base=2)
        axes.set_xticks(ticks, [f"{tick:g}" for tick in ticks])
    else:
        axes.xaxis.set_major_locator(MaxNLocator(_MOST_TICKS, steps=[1, 2, 4, 8, 10], integer=True))
    if len(series) > 1:
        legend_above(axes)
    axes.grid(axis="y", linewidth=0.3)
    return "; ".join(
        f"{name}: " + ", ".join(f"{b:.0f} at {a:g}" for a, b in zip(x, y) if not math.isnan(b))
        for name, y in series.items()
    )


def chart(
    x: Sequence[float],
    series: Series,
    title: str,
    x_label: str,
    y_label: str,
    source: object,
    *,
    levels: Mapping[str, float] | None = None,
    log: bool = False,
) -> Picture:
    """Any numbers against a parameter. `source` says where they came from; `levels` are rules."""
    figure, axes = canvas(3.0)
    alt = lines(axes, x, series, log)
    for name, level in (levels or {}).items():
        axes.axhline(level, color=GREY, linestyle="--", linewidth=1)
        axes.annotate(
            name,
            (1, level),
            xycoords=("axes fraction", "data"),
            ha="right",
            va="bottom",
            fontsize=SMALL,
        )
    label(axes, x_label, y_label)
    axes.set_ylim(0, 1.08 * axes.get_ylim()[1])
    if all(math.isnan(value) for y in series.values() for value in y):
        title = "Not measured"
    return finish(figure, title, f"{y_label} against {x_label}. {alt}", sentence(source))
