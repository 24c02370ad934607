"""Follows the guides in docs/ with their own code and commands, but for the steps that need a GPU."""

import importlib.util
import os
import re
import runpy
import subprocess
from pathlib import Path

import numpy as np
import pytest
import samebits

ROOT = Path(__file__).parents[2]


def blocks(page, language):
    return re.findall(rf"(?ms)^```{language}\n(.*?)^```", (ROOT / "docs" / page).read_text(encoding="utf-8"))


def needs(package):
    return pytest.mark.skipif(not importlib.util.find_spec(package), reason=f"{package} is not installed")


def with_last_line(text, line):
    return "".join(text.splitlines(keepends=True)[:-1]) + line


def test_a_cmake_project_is_checked_with_no_gpu(project):
    (lists,), (build, check, waive) = blocks("ci.md", "cmake"), blocks("ci.md", "sh")
    project({"CMakeLists.txt": lists, "prefetch.cu": (ROOT / "programs" / "prefetch.cu").read_text()})
    variables = {
        **os.environ,
        "PATH": f"{samebits.find_program().parent}:{os.environ['PATH']}",
        "CUDACXX": os.environ.get("SAMEBITS_NVCC", "nvcc"),
    }

    def shell(status, script):
        done = subprocess.run(["bash", "-ec", script], env=variables, capture_output=True, text=True, check=False)
        assert done.returncode == status, done.stdout + done.stderr
        return done.stdout

    shell(0, build)
    output = shell(1, check)
    for part in ("100% tests passed", "stream-race (bug)", "prefetch.cu:14: read", "prefetch.cu:39: write"):
        assert part in output
    assert "<failure" in Path("races.xml").read_text(encoding="utf-8")
    assert "the loader is being rewritten" in shell(0, waive)


@needs("torch")
def test_the_sweep_of_torch_mm_runs_on_the_host(capsys):
    (example,) = (block for block in blocks("python.md", "python") if "torch.mm" in block)
    exec(example.replace('"cuda"', '"cpu"').replace("4096", "64"), {})  # noqa: S102
    assert "first_row" in capsys.readouterr().out


@needs("triton")
def test_the_kernel_of_the_pytorch_guide_is_racy_and_then_only_rounds(project, tmp_path, monkeypatch):
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))
    kernel, _, repair, _ = blocks("pytorch.md", "python")
    project({"flaky.py": kernel, "repaired.py": with_last_line(kernel, repair)})
    x, total = np.random.default_rng(0).standard_normal(1024, dtype=np.float32), np.zeros(1, np.float32)
    for name, cause in [("flaky.py", "data-race"), ("repaired.py", "float-atomic-order")]:
        check = samebits.triton(runpy.run_path(os.path.abspath(name))["add_up"])
        assert check[(8,)](x, total, BLOCK=128).only.causes[0] == cause


@needs("torch")
@needs("triton")
def test_a_flaky_pytorch_test_is_repaired(project, run_pytest):
    kernel, test, repair, marker = blocks("pytorch.md", "python")

    def check(status, files):
        project(files)
        return run_pytest(status, "--samebits", "test_ops.py", TRITON_CACHE_DIR=os.path.abspath("cache"))

    output = check(1, {"ops.py": kernel, "test_ops.py": test})
    for part in ("data-race (bug)", "ops.py:8: write", "launched by test_add_up at test_ops.py:8"):
        assert part in output
    check(0, {"ops.py": with_last_line(kernel, repair)})
    output = check(1, {"test_ops.py": test.replace("def test", f"import pytest\n{marker}def test")})
    assert "breaks contract run-to-run" in output
    assert "ops.py:8: atomic" in output
