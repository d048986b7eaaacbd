"""A seeded sample of the mutants, model-labelled: no faulty one passes, and no other fails."""

import csv
from pathlib import Path

import pytest

from tests.mutation.mutants import Mutant

ROWS = list(csv.reader(Path(__file__).with_name("labelled.csv").read_text().splitlines()))[1:]
LABELS = {"correct": "harmless", "overflow": "overflows"}


@pytest.mark.parametrize(("kernel", "line", "column", "old", "new", "label"), ROWS)
def test_mutant(kernel, line, column, old, new, label):
    verdict = Mutant(kernel, int(line), int(column), old, new).verdict()
    assert LABELS.get(verdict, "faulty") == label
