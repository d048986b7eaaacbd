import pytest

from cornerturn.permute.packing import ELEMENT, constant
from cornerturn.source.book import library_unit
from cornerturn.source.constants import values


def test_the_planner_has_the_compilers_constants():
    names = ["FEW", "ALL", "LOADS"]
    assert {n: constant("slide", n) for n in names} == values(
        library_unit("permute/slide.cu"), names
    )


@pytest.mark.parametrize("side", ["DOWN", "ACROSS"])
def test_the_planner_has_the_compilers_tiles(side):
    read = {
        f"Tile<{name}>::{side}": constant("tiles", side, size) for size, name in ELEMENT.items()
    }
    assert read == values(library_unit("permute/tiles.cu"), list(read))
