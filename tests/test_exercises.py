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
    for guess in 3, 17:
        ct.predict(guess, 17)
    wrong, right = capsys.readouterr().out.splitlines()
    assert "17" not in wrong and wrong.startswith("Not 3") and right == "Right: 17."


def test_a_broken_claim_stops_only_the_books_own_build(monkeypatch, capsys):
    monkeypatch.delenv("CORNERTURN_STRICT", raising=False)
    with ct.as_the_text_says():
        assert ct.wavefronts(range(0, 256, 8), 4) == 1
    assert "book's own kernel" in capsys.readouterr().out
    monkeypatch.setenv("CORNERTURN_STRICT", "1")
    with pytest.raises(AssertionError), ct.as_the_text_says():
        assert ct.wavefronts(range(0, 256, 8), 4) == 1


def direct(block, store="out[col * rows + row] = in[row * cols + col];"):
    """The naive transpose, with any block and any way to store."""
    x, y = block
    return f"""// launch: block {x},{y} grid ceil_div(cols,{x}),ceil_div(rows,{y})
__global__ void mine(const float* in, float* out, int rows, int cols) {{
    int row = blockIdx.y * blockDim.y + threadIdx.y, col = blockIdx.x * blockDim.x + threadIdx.x;
    if (row < rows && col < cols) {store}
}}"""


ATOMIC = "atomicExch(&out[col * rows + row], in[row * cols + col]);"
OTHER_JOBS = {"any_shape", "copy_two", "swap_pairs"}  # the first asks nothing of the store


@pytest.mark.parametrize("name", sorted(set(exercises.names()) - OTHER_JOBS))
@pytest.mark.parametrize(
    "source, words",
    [(direct((1, 1)), "lanes are idle"), (direct((8, 1)), ""), (direct((32, 8), ATOMIC), "atomic")],
    ids=["one lane", "eight lanes", "atomic"],
)
def test_a_goal_is_not_met_by_idle_lanes_or_by_atomics(name, source, words):
    attempt = ct.exercise(name).check(source)
    assert attempt.report.ok and not attempt.passed and words in attempt._repr_html_()


@pytest.mark.parametrize("block", [(4, 8), (8, 4), (4, 64)])
def test_other_patches_pass(block):
    assert ct.exercise("patch").check(direct(block)).passed


def test_a_conflict_cannot_be_moved_from_the_load_to_the_store():
    exercise = ct.exercise("four_warps")
    turned = exercise.solution.replace("[33]", "[32]").replace("tile[y][x] =", "tile[x][y] =")
    attempt = exercise.check(turned.replace("= tile[x][y]", "= tile[y][x]"))
    assert [goal.name for goal in attempt.goals if not goal.met] == ["shared_store"]
