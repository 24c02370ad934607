"""samebits.run, samebits.load, and how the package finds and starts the program."""

import html
import json
import os
import subprocess
import sys

import pytest
import samebits
from samebits import program

KERNELS = """
extern "C" __global__ void careful(const float *x, float *total) { atomicAdd(total, x[threadIdx.x]); }
extern "C" __global__ void careless(const float *x, float *total) { *total += x[threadIdx.x]; } // "><script>
"""
EXPERIMENT = """
source: sum.cu
compiler: nvrtc
params: {n: 32}
buffers:
  x: {type: f32, count: n, init: normal}
  total: {type: f32, count: 1, init: 0, output: true}
variants:
  careful: {launch: {kernel: careful, grid: 1, args: [x, total]}}
  careless: {launch: {kernel: careless, grid: 1, args: [x, total]}}
"""


@pytest.fixture(scope="module")
def experiment(tmp_path_factory):
    folder = tmp_path_factory.mktemp("résumé with spaces")
    (folder / "sum.cu").write_text(KERNELS)
    (folder / "sum.yaml").write_text(EXPERIMENT)
    return folder / "sum.yaml"


@pytest.fixture(scope="module")
def result(experiment):
    return samebits.run(experiment, backend="sim", runs=8, blocks=[(64, 1)], archs="sm_80", params={"n": 64})


def test_a_broken_contract_is_a_result(result):
    assert not result
    assert [(variant.verdict, variant.passed) for variant in result] == [("within-tolerance", True), ("racy", False)]
    finding = result["sum/careless"].findings[0]
    assert (finding.cause, finding.sites[0].line) == ("data-race", 3)
    assert "1 of 2 variants passed" in repr(result)


def test_the_cells_hold_the_options_and_the_errors(result):
    (cell,) = result["careful"].cells
    assert (cell.block, cell.arch, cell.runs) == ((64, 1, 1), "sm_80", 8)
    assert 0 < cell.outputs[0].between_runs.absolute.max < result["careful"].tolerances[0].atol
    assert cell.outputs[0].against_reference is None


def test_an_unknown_variant_lists_the_others(result):
    with pytest.raises(KeyError, match="sum/careful, sum/careless"):
        result["carefree"]


def test_a_notebook_gets_the_report_in_a_sandbox(result):
    frame = result._repr_html_()
    attributes, page = frame.removesuffix('"></iframe>').split('srcdoc="')
    assert 'sandbox=""' in attributes
    assert not set(page) & set('<>"')
    assert html.unescape(page).replace('<base href="about:srcdoc">', "") == result.html


def test_a_stored_result_loads_as_it_was_written(result, tmp_path):
    stored = json.loads(json.dumps(result.data))
    stored["kernels"][0]["from a later release"] = 1
    stored["kernels"][0]["tolerances"][0]["atol"] = "inf"
    (tmp_path / "result.json").write_text(json.dumps(stored))

    loaded = samebits.load(tmp_path / "result.json")

    assert loaded["careless"] == result["careless"]
    assert loaded["careful"].tolerances[0].atol == float("inf")
    assert not loaded.passed


def test_a_bad_argument_raises_the_commands_message(experiment):
    with pytest.raises(samebits.JobError, match="runs is 1; it must be at least 2"):
        samebits.run(experiment, runs=1)
    with pytest.raises(samebits.JobError, match="-missing.json: cannot be read"):
        samebits.load("-missing.json")


def test_a_failed_job_raises_with_what_did_run(tmp_path):
    (tmp_path / "sum.cu").write_text(KERNELS.replace("atomicAdd", "misspelt"))
    (tmp_path / "sum.yaml").write_text(EXPERIMENT)
    with pytest.raises(samebits.JobError, match="misspelt") as raised:
        samebits.run(tmp_path / "sum.yaml", backend="sim", variants="careful")
    assert raised.value.result.only.causes == ("compile",)


def test_the_program_is_looked_for_in_order(tmp_path, monkeypatch):
    real = samebits.find_program()
    named, bundled, on_path = (tmp_path / folder / "samebits" for folder in ("named", "bundled", "path"))
    monkeypatch.setenv("SAMEBITS_PROGRAM", str(named))
    monkeypatch.setattr(program, "BUNDLED_PROGRAM", bundled)
    monkeypatch.setenv("PATH", str(on_path.parent))
    for link in (bundled, on_path):
        link.parent.mkdir()
        link.symlink_to(real)

    with pytest.raises(samebits.ProgramNotFoundError, match="SAMEBITS_PROGRAM is .*named"):
        samebits.load("result.json")
    monkeypatch.delenv("SAMEBITS_PROGRAM")
    for link in (bundled, on_path):
        assert samebits.find_program() == link
        link.unlink()
    with pytest.raises(samebits.ProgramNotFoundError, match="nor on PATH"):
        samebits.find_program()


def test_the_module_becomes_the_program():
    done = subprocess.run([sys.executable, "-m", "samebits", "no command"], check=False, capture_output=True, text=True)
    assert done.returncode == 2
    assert 'there is no command "no command"' in done.stderr


def test_a_console_script_does_not_start_itself(tmp_path):
    script = tmp_path / "samebits"
    script.write_text(f"#!{sys.executable}\nfrom samebits.__main__ import main\nmain()\n")
    script.chmod(0o755)
    environment = {**os.environ, "SAMEBITS_PROGRAM": str(script)}
    done = subprocess.run(
        [script, "--version"], env=environment, check=False, capture_output=True, text=True, timeout=60
    )
    assert done.stdout.startswith("samebits ") or "bin/samebits cannot be started" in done.stderr


def test_the_package_imports_neither_numpy_nor_triton():
    check = "import sys, samebits; sys.exit('numpy' in sys.modules or 'triton' in sys.modules)"
    subprocess.run([sys.executable, "-c", check], check=True)
