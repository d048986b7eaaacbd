import re
from pathlib import Path

import nbformat
import pytest

import cornerturn as ct
from cornerturn.teaching import exercises

NOTEBOOKS = sorted((Path(__file__).parents[1] / "notebooks").glob("*.ipynb"))


def code_of(path):
    return "\n".join(c.source for c in nbformat.read(path, 4).cells if c.cell_type == "code")


@pytest.mark.parametrize("name", exercises.names())
def test_the_starter_fails_and_the_solution_passes(name):
    exercise = ct.exercise(name)
    starter, solution = exercise.check(exercise.starter), exercise.check(exercise.solution)
    assert starter.untouched and not starter.passed
    assert solution.passed and solution.goals and not solution.untouched


@pytest.mark.parametrize("name", exercises.names())
def test_one_chapter_has_the_very_starter(name):
    (code,) = (code for code in map(code_of, NOTEBOOKS) if f'exercise("{name}")' in code)
    assert ct.exercise(name).starter in code


@pytest.mark.parametrize("path", NOTEBOOKS, ids=lambda path: path.stem)
def test_a_chapter_has_both_kinds_of_exercise_and_no_outputs(path):
    assert re.search(r"ct\.predict\(\s*None", code_of(path)) and "ct.exercise(" in code_of(path)
    assert not any(cell.get("outputs") for cell in nbformat.read(path, 4).cells)


def test_a_reader_cannot_dodge_the_awkward_shapes():
    exercise = ct.exercise("any_shape")
    assert not exercise.check(f"// needs: rows == cols, rows % 32 == 0\n{exercise.starter}").passed


def test_predict_keeps_the_answer_to_itself(capsys):
    for guess in None, 3, 17:
        ct.predict(guess, 17)
    none, wrong, right = capsys.readouterr().out.splitlines()
    assert "17" not in none + wrong and wrong.startswith("Not 3") and right == "Right: 17."
