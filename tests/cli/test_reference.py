import shutil

import numpy as np
import pytest

import warplens


@pytest.mark.parametrize(
    ("kernel", "status", "exit_status"), [("scale", "correct", 0), ("reversed", "wrong", 1)]
)
@pytest.mark.parametrize("kind", ["kernel", "array", "function"])
def test_each_kind_of_reference(cli, kernels, tmp_path, kind, kernel, status, exit_status):
    np.save(tmp_path / "right.npy", np.arange(300) * 3.0)
    (tmp_path / "mine.py").write_text("def scaled(given):\n    return given.gain * given.src\n")
    reference = {
        "kernel": "serial",
        "array": tmp_path / "right.npy",
        "function": f"{tmp_path}/mine.py:scaled",
    }
    arguments = ["--arg=n=300", "--arg=gain=3", "--arg=src=arange[n]", "--reference", reference[kind]]
    traced = cli("trace", kernels, "--kernel", kernel, *arguments, "--json")
    assert (traced.json["check"]["status"], traced.status) == (status, exit_status)
    assert traced.json["check"]["wrong_elements"] == 300 * exit_status


def test_a_variant_as_the_reference(cli):
    check = cli("trace", "vector-add:grid-stride", "--reference", "guarded", "--json").json["check"]
    assert check["status"] == "correct"
    assert "guarded" in check["summary"]


def test_someone_elses_python_runs_only_when_trusted(cli, tmp_path):
    folder = shutil.copytree(warplens.load("vector-add").lesson.folder, tmp_path / "theirs")
    with (folder / "reference.py").open("a") as code:
        code.write(f"\nopen({str(tmp_path / 'ran')!r}, 'w').close()\n")
    assert cli("trace", folder, "--json").json["check"]["status"] == "unchecked"
    assert not (tmp_path / "ran").exists()
    assert cli("trace", folder, "--json", "--trust").json["check"]["status"] == "correct"
    assert (tmp_path / "ran").exists()
