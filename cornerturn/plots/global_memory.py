"""Global memory: where a warp's requests fall, and the sectors that they cost."""

import numpy as np
from matplotlib.colors import to_rgba

from cornerturn.costs import SECTOR
from cornerturn.plots.figure import (
    LANES,
    PALE,
    SMALL,
    Picture,
    canvas,
    colour_key,
    finish,
    label,
    plural,
    traced,
)
from cornerturn.plots.requests import requests_of
from cornerturn.tracing import Trace

_SECTORS_ACROSS = 4


def sectors(run: Trace, op: str = "load", warp: int = 0, request: int = 0) -> Picture:
    """The sectors that one request moves, with the bytes that it wants coloured by lane."""
    chosen = requests_of(run, "global", op, warp)[request]
    lanes = np.flatnonzero(chosen.addresses >= 0)
    wanted = chosen.addresses[lanes, None] + np.arange(chosen.access.width)
    numbers, place = np.unique(wanted // SECTOR, return_inverse=True)
    images = np.tile(to_rgba(PALE), (len(numbers), SECTOR, 1))
    images[place.reshape(wanted.shape), wanted % SECTOR] = LANES(lanes)[:, None]

    down = -(-len(numbers) // _SECTORS_ACROSS)
    figure, axes = canvas(1.3 + 0.22 * down)
    first = chosen.access.array.start // SECTOR
    for index, (number, image) in enumerate(zip(numbers, images)):
        y, x = divmod(index, _SECTORS_ACROSS)
        axes.imshow(
            image[None],
            extent=(x + 0.26, x + 1, y + 0.85, y + 0.15),
            aspect="auto",
            interpolation="nearest",
        )
        axes.text(
            x + 0.24, y + 0.5, str(number - first), ha="right", va="center", fontsize=SMALL - 1
        )
    axes.set(xlim=(0, _SECTORS_ACROSS), ylim=(down, 0))
    axes.axis("off")
    label(axes, title="each bar is one numbered 32-byte sector")
    colour_key(figure, axes, LANES, "lane (grey: moved, but not wanted)", pad=0.2 / down)
    used = len(np.unique(wanted))
    title = (
        f"One {op}: {plural(len(numbers), 'sector')}, {used / (SECTOR * len(numbers)):.0%} wanted"
    )
    return finish(
        figure, title, f"{used} bytes are wanted of {SECTOR * len(numbers)} moved", traced(run)
    )
