import pytest

from cornerturn.permute.packing import ELEMENT
from cornerturn.source.book import library_constant, library_unit
from cornerturn.source.constants import values


def test_the_planner_has_the_compilers_constants():
    names = ["FEW", "ALL", "LOADS"]
    assert {n: library_constant("permute/slide.cu", n) for n in names} == values(
        library_unit("permute/slide.cu"), names
    )


@pytest.mark.parametrize("side", ["DOWN", "ACROSS"])
def test_the_planner_has_the_compilers_tiles(side):
    read = {
        f"Tile<{name}>::{side}": library_constant("permute/tiles.cu", side, size)
        for size, name in ELEMENT.items()
    }
    assert read == values(library_unit("permute/tiles.cu"), list(read))


@pytest.mark.parametrize("size, name", ELEMENT.items())
def test_the_swap_has_the_compilers_word(size, name):
    term = f"Tile<{name}>::V"
    assert {term: library_constant("swap_wide.cu", "V", size)} == values(
        library_unit("swap_wide.cu"), [term]
    )
