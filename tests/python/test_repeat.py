"""samebits.repeat: what a function returns, classified by the program."""

import collections
import ctypes
import dataclasses
import itertools
import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import samebits

X = np.random.default_rng(0).standard_normal(4096, dtype=np.float32)


def in_turn(*values):
    turns = itertools.cycle(values)
    return lambda: next(turns)


class Foreign:
    """An array that offers only DLPack. It can claim to be bfloat16, which NumPy cannot export, or to be on a GPU."""

    def __init__(self, array, *, is_bfloat16=False, is_on_gpu=False):
        self.array, self.is_bfloat16, self.is_on_gpu = array, is_bfloat16, is_on_gpu

    def __dlpack_device__(self):
        return (2 if self.is_on_gpu else 1, 0)

    def __dlpack__(self, dl_device=None):
        assert dl_device == ((1, 0) if self.is_on_gpu else None)
        capsule = self.array.__dlpack__()
        if self.is_bfloat16:
            prototype = ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.py_object, ctypes.c_char_p)
            tensor = prototype(("PyCapsule_GetPointer", ctypes.pythonapi))(capsule, b"dltensor")
            offset_of_type_code, code_of_bfloat = 20, 4
            ctypes.c_uint8.from_address(tensor + offset_of_type_code).value = code_of_bfloat
        return capsule


def test_a_steady_function_is_reproducible_but_not_free_of_races():
    result = samebits.repeat(X.cumsum, runs=5, contract="bitwise")

    assert (result.passed, result.only.verdict, result.only.checks.races) == (True, "bitwise-reproducible", "off")
    assert (result.only.experiment, result.only.cells[0].runs) == ("cumsum", 5)
    assert "races were not checked" in result.text
    assert "races were not checked" in result.html


def test_a_sum_in_any_order_is_within_tolerance():
    shuffle = np.random.default_rng(1).permutation
    result = samebits.repeat(lambda: shuffle(X).cumsum()[-1], runs=20)

    assert (result.passed, result.only.verdict, result.only.causes) == (True, "within-tolerance", ("unexplained",))
    assert not result.only.contracts["run-to-run"]


def test_errors_are_measured_in_an_array_that_is_changed_in_place():
    state = np.ones(8, np.float32)

    def drift():
        state[5] += 0.25
        return state

    result = samebits.repeat(drift, runs=3, tolerance={"atol": 0.3})

    errors = result.only.cells[0].outputs[0].between_runs
    assert (result.passed, result.only.verdict) == (False, "racy")
    assert (errors.differing, errors.outside, errors.absolute.max, errors.worst.index) == (2, 1, 0.5, 5)


def test_a_sweep_names_the_param_and_the_step():
    def first_row(rows, unused):
        return X.cumsum()[-1] if rows < 64 else X.sum()

    result = samebits.repeat(first_row, runs=2, sweep={"rows": np.array([1, 8, 64]), "unused": [False, True]})

    (finding,) = result.only.findings
    assert (result.only.verdict, finding.cause) == ("within-tolerance", "sweep")
    assert (finding.param, finding.values) == ("rows", (8, 64))
    assert result.only.cells[1].sweep == {"rows": 1, "unused": 1}


def test_nested_results_are_named_by_their_place():
    Pair = collections.namedtuple("Pair", "values indices")
    Step = dataclasses.make_dataclass("Step", ["loss", "cache"])
    returned = {"top": Pair(X[:3], np.arange(3)), "rest": [True, 1j, X[:0]], "größe: <b>": Step(0.5, None)}

    outputs = samebits.repeat(in_turn(returned, dict(reversed(returned.items()))), runs=2).only.cells[0].outputs

    assert [(output.name, output.type, output.count, output.distinct) for output in outputs] == [
        ("top.values", "f32", 3, 1),
        ("top.indices", "i64", 3, 1),
        ("rest.0", "u8", 1, 1),
        ("rest.1", "f64", 2, 1),
        ("größe: <b>.loss", "f64", 1, 1),
    ]


def test_the_layout_in_memory_does_not_count():
    matrix = X[:12].reshape(3, 4).copy()
    spread = np.zeros((6, 4), np.float32)
    spread[::-2] = matrix
    forms = [matrix, np.asfortranarray(matrix), matrix.astype(">f4"), spread[::-2]]
    forms += [Foreign(matrix), Foreign(spread[::-2]), Foreign(np.asfortranarray(matrix), is_on_gpu=True)]

    assert samebits.repeat(in_turn(*forms), runs=len(forms)).only.verdict == "bitwise-reproducible"


def test_bfloat16_arrives_through_dlpack():
    one, next_up = (Foreign(np.array([bits, 0, bits], np.uint16)[::2], is_bfloat16=True) for bits in (0x3F80, 0x3F81))
    (output,) = samebits.repeat(in_turn(one, next_up), runs=2).only.cells[0].outputs
    assert (output.type, output.count, output.between_runs.absolute.max) == ("bf16", 2, 2**-7)


def test_integers_are_exact_whatever_the_tolerance():
    assert samebits.repeat(in_turn(1000, 1001), runs=2, tolerance={"atol": 5}).only.verdict == "racy"


@pytest.mark.parametrize(
    ("function", "options", "error", "message"),
    [
        (lambda: None, {}, samebits.JobError, "there is no output"),
        (lambda: np.zeros(1 << 20), {"runs": 1}, samebits.JobError, "runs is 1"),
        (lambda: 1, {"contract": "exact"}, samebits.JobError, "give bitwise"),
        (lambda mode: 1, {"sweep": {"mode": ["fast"]}}, samebits.JobError, "give a finite number"),
        (lambda rows: 1, {"sweep": {"rows": []}}, ValueError, "gives rows no value"),
        (lambda rows: X[:rows], {"sweep": {"rows": [1, 8]}}, ValueError, r"\(8,\) in run 0, rows=8.*the first row"),
        (in_turn({"a": 1}, {"a": 1, "b": 2}), {}, ValueError, "b is int64 .* but was missing"),
        (lambda: {"a.b": 1, "a": {"b": 2}}, {}, ValueError, "have the name a.b"),
        (lambda: ("text", 1), {}, TypeError, "result.0 is a str"),
        (lambda: np.array([None]), {}, TypeError, "elements of type object"),
        (lambda rows: 1 / rows, {"sweep": {"rows": [1, 0]}}, ZeroDivisionError, "division"),
    ],
)
def test_what_cannot_be_compared_is_an_exception(function, options, error, message):
    with pytest.raises(error, match=message):
        samebits.repeat(function, **{"runs": 2, **options})


def test_under_check_the_finding_names_the_kernel_that_changed(tmp_path, environment):
    script, stored = Path(__file__).with_name("programs") / "sweep.py", tmp_path / "result.json"
    subprocess.run(
        [samebits.find_program(), "check", "--", sys.executable, script, stored], env=environment, check=True
    )

    (finding,) = json.loads(stored.read_text())["kernels"][0]["findings"]
    assert "the kernel of launch 1 goes from small to large" in finding["message"]
    assert "the grid of large goes from 8 to 64" in finding["message"]
