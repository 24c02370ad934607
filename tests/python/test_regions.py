"""samebits.region under `check` and `trace`, and Python's frames in their findings."""

import json
import sys
from pathlib import Path

import pytest
import samebits

IMPORTS = "import samebits\nfrom device import *\n"
AROUND = """
launch("racy")
for step in range(2):
    with samebits.region("step"), samebits.region("inner"):
        launch("{inside}")
    launch("racy")
"""
CALLERS = """def étape():
    launch('racy')
étape()
import threading
module.cache_clear()
threading.Thread(target=étape).start()
"""


@pytest.fixture
def examine(project, run_python):
    """Gives a function that runs a command of samebits on a script, and returns the stored result."""

    def run(status, command, script):
        project({"script.py": IMPORTS + script})
        options = [*command.split(), "--backend=sim", "--json=result.json"]
        run_python(status, "-m", "samebits", *options, "--", sys.executable, "script.py")
        return json.loads(Path("result.json").read_text(encoding="utf-8"))

    return run


def verdicts(result):
    return {kernel["variant"].partition("(")[0]: kernel["verdict"] for kernel in result["kernels"]}


def test_a_region_does_nothing_by_itself():
    @samebits.region("decorated")
    def divide(by):
        with samebits.region("inner"):
            return 6 // by

    assert (divide(2), divide(3)) == (3, 2)
    with pytest.raises(ZeroDivisionError):
        divide(0)


@pytest.mark.parametrize("command", ["check", "trace --runs 2"])
def test_launches_outside_the_regions_are_listed_and_not_judged(examine, command):
    result = examine(0, command, AROUND.format(inside="small"))
    assert verdicts(result) == {"small": "bitwise-reproducible"}
    assert [(left["variant"], left["launches"]) for left in result["unchecked"]] == [("racy", 3)]


def test_a_race_in_a_region_is_found_though_the_kernel_ran_before(examine):
    assert verdicts(examine(1, "check", AROUND.format(inside="racy"))) == {"racy": "racy"}


def test_trace_names_the_region(examine):
    (kernel,) = examine(1, "trace --runs 6 --contract bitwise", AROUND.format(inside="rounding"))["kernels"]
    assert "step > inner" in kernel["findings"][0]["message"]


@pytest.mark.parametrize("command", ["check", "trace"])
def test_regions_with_no_launch_do_not_pass(examine, command):
    result = examine(2, command, "launch('small')\nwith samebits.region('idle'):\n    zeros()\nlaunch('small')\n")
    assert "in a marked region" in result["problems"][0]


@pytest.mark.parametrize("order", [(0, 1), (1, 0)], ids=["inside later", "inside earlier"])
def test_a_race_across_the_edge_of_a_region_counts(examine, order):
    steps = [
        "launch('small', memory, stream=new_stream())\n",
        "with samebits.region('step'):\n    launch('large', memory, stream=new_stream())\n",
    ]
    result = examine(1, "check", "memory = zeros()\n" + "".join(steps[i] for i in order))
    assert [cause for kernel in result["kernels"] for cause in kernel["causes"]] == ["stream-race"]


def test_a_fault_outside_the_regions_counts(examine):
    result = examine(1, "check", "with samebits.region('step'):\n    launch('small')\nlaunch('stray')\n")
    assert verdicts(result) == {"small": "bitwise-reproducible", "stray": "error"}


@pytest.mark.skipif(sys.version_info < (3, 11), reason="Python 3.10 does not give its frames")
def test_a_finding_has_the_python_lines_that_launched_it(examine):
    (kernel,) = examine(1, "check", CALLERS)["kernels"]
    stacks = [finding["sites"][0]["stack"] for finding in kernel["findings"]]
    assert [[(frame["function"], Path(frame["file"]).name) for frame in stack] for stack in stacks] == [
        [("call", "device.py"), ("launch", "device.py"), ("étape", "script.py"), ("<module>", "script.py")],
        [("call", "device.py"), ("launch", "device.py"), ("étape", "script.py")],
    ]
    assert [frame["line"] for frame in stacks[0][2:]] == [4, 5]
    assert stacks[0][2]["source"].strip() == "launch('racy')"
