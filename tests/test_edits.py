"""A chapter runs to its end after a reader edits the file of its kernel."""

from pathlib import Path

import nbformat
import pytest
from nbclient import NotebookClient

NOTEBOOKS = Path(__file__).parents[1] / "notebooks"
EDIT = """
import os
from cornerturn.source import book
os.environ.pop("CORNERTURN_STRICT", None)
os.environ["CORNERTURN_RECORDING"] = "h100"
read = book.read_source
book.read_source = lambda path: read(path).replace({!r}, {!r})
"""


@pytest.mark.parametrize(
    "chapter, old, new, words",
    [
        ("04_tiled", "__syncthreads();", "", "it has a RACE"),
        ("06_in_flight", "PAD = 1", "PAD = 2", "The text describes the book"),
    ],
)
def test_an_edited_chapter_runs_and_says_what_changed(chapter, old, new, words):
    notebook = nbformat.read(NOTEBOOKS / f"{chapter}.ipynb", 4)
    notebook.cells.insert(0, nbformat.v4.new_code_cell(EDIT.format(old, new)))
    shown = str([cell.get("outputs") for cell in NotebookClient(notebook).execute().cells])
    assert words in shown and "Not measured" in shown
