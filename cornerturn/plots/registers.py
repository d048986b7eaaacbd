"""A warp's registers: a row for each register and a column for each lane."""

import itertools

import numpy as np
from matplotlib import colormaps

from cornerturn.costs import WARP, Lanes
from cornerturn.plots.figure import (
    INK,
    LANES,
    SMALL,
    Picture,
    canvas,
    colour_key,
    finish,
    label,
    traced,
)
from cornerturn.plots.requests import requests_of
from cornerturn.tracing import MatrixTrace


def registers(
    owner: Lanes, title: str, key: str, source: str, partner: Lanes | None = None
) -> Picture:
    """Colour each register by a lane. Arcs above join each lane to its `partner`."""
    figure, axes = canvas(1.6 + 0.085 * max(len(owner), 12))
    axes.imshow(LANES(owner), interpolation="nearest", aspect="auto")
    headroom = len(owner) / 8
    turn = np.linspace(0, np.pi, 24)
    for lane, other in enumerate([] if partner is None else partner):
        middle, reach = (lane + other) / 2, abs(lane - other) / 2
        arc = middle + reach * np.cos(turn), -0.5 - 0.9 * headroom * np.sin(turn)
        axes.plot(*arc, color=INK, linewidth=0.4)
    axes.set(xticks=[0, 8, 16, 24, 31], yticks=sorted({0, len(owner) // 2, len(owner) - 1}))
    axes.set(xlim=(-0.5, WARP - 0.5), ylim=(len(owner) - 0.5, -0.5 - headroom))
    axes.spines[:].set_visible(False)
    label(axes, "lane", "register v[i]")
    colour_key(figure, axes, LANES, key, "right")
    alt = (
        f"{len(owner)} registers by 32 lanes, coloured by {key}. Lane 0 holds "
        f"{owner[:, 0].tolist()}"
    )
    return finish(figure, title, alt, source)


def shuffle_rounds(run: MatrixTrace) -> list[Picture]:
    """The first warp's registers after its loads, and after each round of exchanges."""
    loads = [
        request.elements(run.input.itemsize)[1][:, 0]
        for request in requests_of(run, "global", "load", 0)
    ]
    element = np.array(sorted(loads, key=min))
    held = run.input.view(np.uint32).ravel()[element]
    tile_row = dict(zip(held.ravel(), element.ravel() // run.shape[1]))

    def frame(title: str, partner: Lanes | None = None) -> Picture:
        owner = np.vectorize(tile_row.get)(held)
        return registers(owner, title, "tile row: the lane that needs it", traced(run), partner)

    frames = [frame("Loaded: each lane holds a column")]
    mine = [each for each in run.shuffles if each.warps[0] == 0]
    for partner, shuffles in itertools.groupby(mine, key=lambda each: tuple(each.sources[0])):
        for shuffle in shuffles:  # what a lane receives takes the place of what it sent
            held = np.where(held == shuffle.sent[0], shuffle.received[0], held)
        title = f"Round {len(frames)}: lanes {partner[0]} apart have traded"
        frames.append(frame(title, np.array(partner)))
    return frames


def _destinations(words: Lanes, title: str) -> Picture:
    """The registers twice: by the lane that each word is bound for, and by the register."""
    m = len(words)
    register, lane = np.divmod(words, WARP)
    figure, (above, below) = canvas(3.4, 2, 1, layout="constrained")
    greys = colormaps["Greys"].resampled(m)
    for axes, place, bound_for, colours in (
        (above, "lane", lane, LANES),
        (below, "register", register, greys),
    ):
        image = axes.imshow(bound_for, colours, interpolation="nearest", aspect="auto")
        image.set_clim(-0.5, colours.N - 0.5)
        key = figure.colorbar(image, ax=axes, aspect=10, pad=0.03, ticks=[0, colours.N - 1])
        key.ax.tick_params(labelsize=SMALL, length=2, pad=1)
        axes.set(xticks=[0, 8, 16, 24, 31], yticks=[0, m - 1])
        axes.spines[:].set_visible(True)
        label(axes, "lane", "register v[i]", f"the {place} that each word is bound for")
    alt = f"{m} registers by 32 lanes. Register 0 holds words bound for lanes {lane[0].tolist()}"
    return finish(figure, title, alt, "Computed in NumPy")


def struct_steps(steps: dict[str, Lanes]) -> list[Picture]:
    """A frame for each step of a warp's turn, given as an M x 32 array of word numbers."""
    frames, before = [], None
    for name, words in steps.items():
        idle = " (nothing to do)" if before is not None and (words == before).all() else ""
        frames.append(_destinations(words, f"M = {len(words)}: {name}{idle}"))
        before = words
    return frames
