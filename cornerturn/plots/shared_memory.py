"""Shared memory: which bank holds each cell of a tile, and how a request queues at the banks."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import to_rgba

from cornerturn.costs import BANK_BYTES, BANKS, WARP, Lanes
from cornerturn.plots import figure as look
from cornerturn.plots.figure import Picture, canvas, colour_key, finish, label, plural, traced
from cornerturn.plots.matrices import show_matrix
from cornerturn.plots.requests import Request, requests_of
from cornerturn.tracing import MatrixTrace, Trace


def banks(run: Trace, op: str = "load", warp: int = 0, request: int = 0) -> Picture:
    """One shared-memory request: the cells that it touches, and the wavefronts that serve it."""
    if op == "atomic":
        raise ValueError("This figure is of a load or a store. An atomic's cost is in the trace.")
    chosen = requests_of(run, "shared", op, warp)[request]
    # Placed by hand: a slider draws dozens of these, and automatic layout is half the time.
    figure, (left, right) = canvas(3.0, 1, 2, layout="none")
    figure.subplots_adjust(0.105, 0.13, 0.98, 0.85, wspace=0.3)
    _tile(left, _homes(run, chosen) if isinstance(run, MatrixTrace) else _rows(chosen), chosen)
    _queue(right, chosen)
    colour_key(figure, left, look.BANKS, "bank (dots: this request)", pad=0.17)
    colour_key(figure, right, look.LANES, "lane", pad=0.17)
    used = len(np.unique(_words(chosen) % BANKS))
    title = f"This {op} meets {plural(used, 'bank')}: {plural(chosen.cost, 'wavefront')}"
    alt = "Left, the tile coloured by bank. Right, the request's lanes stacked on their banks"
    return finish(figure, title, alt, traced(run))


def _words(request: Request) -> Lanes:
    active = request.addresses[request.addresses >= 0]
    return (active[:, None] + np.arange(0, request.access.width, BANK_BYTES)) // BANK_BYTES


def _rows(chosen: Request) -> Lanes:
    """The addresses of the array's words, a row of banks at a time, as far as is needed."""
    array, row = chosen.access.array, BANKS * BANK_BYTES
    end = min(array.start + array.size, max(chosen.addresses.max() + 1, array.start + WARP * row))
    places = np.arange(array.start // row * row, -(-end // row) * row, BANK_BYTES)
    is_own = (array.start <= places) & (places < array.start + array.size)
    return np.where(is_own, places, -1).reshape(-1, BANKS)


def _homes(run: MatrixTrace, chosen: Request) -> Lanes:
    """Follow each input value to the shared address at which the block stored it."""
    size, per_block = run.input.itemsize, run.geometry.warps_per_block
    block = chosen.access.warps[chosen.row] // per_block
    home: dict[bytes, int] = {}
    for access in run.select("shared", "store"):
        mine = (access.addresses >= 0) & (access.warps // per_block == block)[:, None]
        if access.values is not None and access.width >= size:
            places = access.addresses[mine][:, None] + np.arange(0, access.width, size)
            home |= zip(map(bytes, access.values[mine].reshape(-1, size)), places.ravel())
    cells = run.input.view(np.uint8).reshape(-1, size)
    address = np.array([home.get(bytes(cell), -1) for cell in cells]).reshape(run.shape)
    return address[np.ix_((address >= 0).any(1), (address >= 0).any(0))]


def _tile(axes: Axes, address: Lanes, chosen: Request) -> None:
    image = np.where(
        address[..., None] < 0, to_rgba(look.PAPER), look.BANKS(address // BANK_BYTES % BANKS)
    )
    show_matrix(axes, image, "the tile")
    active = chosen.addresses[chosen.addresses >= 0]
    rows, cols = np.nonzero(np.isin(address, active[:, None] + np.arange(chosen.access.width)))
    axes.scatter(
        cols,
        rows,
        130 / max(*address.shape, 32),
        "white",
        edgecolors=look.INK,
        linewidths=0.3,
        clip_on=False,
        zorder=3,
    )


def _queue(axes: Axes, chosen: Request) -> None:
    """Runs of lanes are served one after another. Within a run, a bank gives a word at a time."""
    access = chosen.access
    image = np.tile(
        to_rgba(look.PAPER),
        (WARP if chosen.cost > 8 or access.width <= BANK_BYTES else 8, BANKS, 1),
    )
    lanes = np.flatnonzero(chosen.addresses >= 0)
    turns = access.turns(chosen.row)[lanes]
    image[turns[::-1, None], _words(chosen)[::-1] % BANKS] = look.LANES(lanes[::-1])[:, None]
    axes.imshow(
        image,
        origin="lower",
        extent=(-0.5, BANKS - 0.5, 0.5, len(image) + 0.5),
        aspect=BANKS / len(image),
        interpolation="nearest",
    )
    axes.set(
        xticks=[0, 8, 16, 24, 31],
        yticks=[1, *range(len(image) // 4, len(image) + 1, len(image) // 4)],
    )
    axes.spines[:].set_visible(False)
    label(axes, "bank", "wavefront", "the queue")
