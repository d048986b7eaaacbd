"""`cornerturn record`, with a stand-in for the GPU: it adds, and it loses nothing."""

import os
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path

import nbformat
import psutil
import pytest

from cornerturn.measurements import recording

FORMAT_1 = Path(__file__).with_name("format_1.json")
STAND_IN = """
import sys, types, time, pathlib, cornerturn as ct, cornerturn.gpu
from cornerturn.gpu import driver
driver.cuda_version, driver.require_gpu = lambda: (13, 0), lambda: None
cornerturn.gpu.device = sys.modules["cornerturn.gpu.device"] = types.SimpleNamespace(
    name=lambda: "NVIDIA H100 80GB HBM3", versions=lambda: {"cupy": "0"}, release_memory=lambda: 0
)
"""
EXPERIMENT = "def stamp(n):\n    return time.time()\n"


@pytest.fixture
def output(tmp_path):
    return Path(shutil.copy(FORMAT_1, tmp_path / "mine.json"))


@pytest.fixture
def start(tmp_path, output):
    def start(code, *flags):
        cells = [nbformat.v4.new_code_cell(text) for text in (STAND_IN, EXPERIMENT, code)]
        nbformat.write(nbformat.v4.new_notebook(cells=cells), tmp_path / "n.ipynb")
        command = f"{STAND_IN}\nfrom cornerturn.cli import main\nsys.exit(main())"
        return subprocess.Popen(
            [sys.executable, "-c", command, "record", "n.ipynb", "--output", output, *flags],
            cwd=tmp_path,
            env=os.environ | {"XDG_CACHE_HOME": str(tmp_path / "cache")},
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            preexec_fn=lambda: signal.signal(signal.SIGINT, signal.default_int_handler),
        )

    return start


def values(path):
    return {key: entry["value"] for key, entry in recording.load(path).results.items()}


def test_it_adds_what_is_missing_and_drops_only_when_told(start, output):
    def record(*arguments):
        process = start(*arguments)
        shown = process.communicate()[0]
        assert process.returncode == 0, shown
        return values(output)

    original, first = values(output), record("ct.on_gpu(stamp, 1)")
    second = record("ct.on_gpu(stamp, 1); ct.on_gpu(stamp, 2)")
    assert len(first) == 2 and len(second) == 3
    assert all(second[key] == value for key, value in (original | first).items())
    (kept,) = (recording.load(output).results[key] for key in original)
    assert (kept["date"], kept["versions"]["cupy"], kept["format"]) == ("2027-01-02", "14.2.0", 1)
    ((key, value),) = record("ct.on_gpu(stamp, 1)", "--again", "--prune").items()
    assert value > first[key]


def test_work_done_survives_a_failure_and_nothing_is_pruned(start, output):
    process = start("ct.on_gpu(stamp, 1); 1 / 0", "--prune")
    assert "has 1 new results" in process.communicate()[0] and process.returncode == 2
    assert len(values(output)) == 2


def test_ctrl_c_stops_a_notebook_in_the_middle_of_a_cell(start, output):
    process = start("ct.on_gpu(stamp, 1); time.sleep(600)")
    while process.poll() is None and len(values(output)) < 2:
        time.sleep(0.1)
    kernels = psutil.Process(process.pid).children()
    process.send_signal(signal.SIGINT)
    process.communicate(timeout=60)
    assert process.returncode == 130 and len(values(output)) == 2
    assert not any(each.is_running() and each.status() != "zombie" for each in kernels)


@pytest.mark.parametrize(
    ("name", "text", "words"),
    [
        ("mine.ipynb", '{"cells": []}', "ends in .json"),
        ("settings.json", '{"theme": "dark"}', "is not a recording"),
        ("other.json", FORMAT_1.read_text().replace("H100", "T4"), "was recorded on NVIDIA T4"),
    ],
)
def test_the_output_is_checked_before_anything_runs(start, tmp_path, name, text, words):
    (tmp_path / name).write_text(text)
    process = start("pathlib.Path('ran').touch()", "--output", name)
    assert words in process.communicate()[0] and process.returncode == 2
    assert (tmp_path / name).read_text() == text and not (tmp_path / "ran").exists()
