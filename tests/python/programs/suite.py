"""A suite for `pytest --samebits`. test_plugin.py says what becomes of each test."""

import subprocess
import sys

import pytest
import samebits
from device import empty, first, launch, new_stream, zeros

# The second turn finds the same at the same lines, and must not be taken for a repeat of the first.
twice = pytest.mark.parametrize("turn", [1, 2])


@pytest.fixture
def racy_setup():
    launch("racy")


@pytest.fixture
def racy_teardown():
    yield
    launch("racy")


@twice
def test_racy(turn):
    launch("racy")


def test_clean():
    assert first(launch("small")) == 1


def test_no_launch():
    pass


def test_own_failure():
    assert first(launch("small")) == 2


def test_own_failure_and_race():
    assert first(launch("racy")) < 0


@twice
def test_fault(turn):
    first(launch("stray"))


def test_after_fault():
    assert first(launch("large")) == 2


@twice
def test_stream_race(turn):
    memory = zeros()
    launch("small", memory, stream=new_stream())
    launch("large", memory, stream=new_stream())


@twice
def test_uninitialized(turn):
    first(launch("rounding", empty()))


def test_child_process():
    code = "import device; device.launch('racy')"
    subprocess.run([sys.executable, "-c", code], check=True)


def test_rounding():
    launch("rounding")


@pytest.mark.samebits(contract="run-to-run")
@twice
def test_rounding_under_contract(turn):
    launch("rounding")


@pytest.mark.samebits(allow="data-race,^racy$,known, and harmless")
def test_waived():
    launch("racy")


@pytest.mark.samebits(allow="data-race,^small$,another kernel")
def test_waiver_of_another_kernel():
    launch("racy")


@pytest.mark.samebits(contract="exact")
def test_unknown_contract():
    launch("small")


@pytest.mark.samebits("bitwise")
def test_malformed_marker():
    launch("small")


@pytest.mark.xfail
def test_expected_to_fail():
    assert first(launch("racy")) < 0


def test_in_setup(racy_setup):
    pass


def test_in_teardown(racy_teardown):
    pass


def test_region(racy_setup):
    with samebits.region("step"):
        launch("small")
    launch("racy")


def test_racy_after_a_test_with_a_region():
    launch("racy")
