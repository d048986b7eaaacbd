from pathlib import Path

from PIL import Image

import cornerturn as ct
from cornerturn import plots
from cornerturn.measurements import scoreboard
from cornerturn.measurements.recording import DEFAULT
from cornerturn.plots.scoreboard import headline

ROOT = Path(__file__).parents[1]


def test_the_ladder_figure_is_drawn_from_the_current_recording():
    drawn = Image.open(ROOT / "book" / "ladder.png").info["Description"]
    assert drawn == plots.ladder(ct.ladder(recording=DEFAULT)).alt, "Run `make figure`."


def test_the_headline_is_the_scoreboards():
    board = scoreboard.load(scoreboard.FOLDER / f"{DEFAULT}.json")
    assert headline(board) in " ".join((ROOT / "README.md").read_text().split())


def test_the_checker_pages_example_runs():
    names = {}
    exec((ROOT / "book" / "checker.md").read_text().split("```python")[1].split("```")[0], names)
    assert names["report"].ok and abs(names["product"] - names["a"] @ names["b"]).max() < 1e-4
