"""samebits.triton: kernels that are compiled without a GPU and run on the simulator."""

import inspect
import tempfile
from pathlib import Path

import numpy as np
import pytest
import samebits

triton = pytest.importorskip("triton")
tl = pytest.importorskip("triton.language")


@pytest.fixture(autouse=True)
def keep_experiments_out_of_tmp(tmp_path, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))


@triton.jit
def double(x, block, stride, n, SIZE: tl.constexpr):
    i = tl.program_id(0) * SIZE + tl.arange(0, SIZE)
    tl.store(block + i * stride, 2 * tl.load(x + i * stride, mask=i < n), mask=i < n)


@triton.jit
def add_up(x, total, scale, ATOMIC: tl.constexpr):
    part = scale * tl.sum(tl.load(x + tl.program_id(0) * 32 + tl.arange(0, 32)))
    if ATOMIC:
        tl.atomic_add(total, part)
    else:
        before = tl.load(total)
        tl.store(total, before + part)


def normal(count):
    return np.random.default_rng(0).standard_normal(count, dtype=np.float32)


def covering(count):
    return lambda meta: (triton.cdiv(count, meta["SIZE"]),)


def test_a_correct_kernel_passes_and_leaves_nothing_behind(tmp_path):
    x, y = normal(100), np.zeros(100, np.float32)
    check = samebits.triton(double, uninitialized="block", reference={"block": 2 * x})

    result = check[covering(100)](x, y, 1, 100, SIZE=64, num_warps=2)

    assert (result.only.verdict, result.only.checks.races) == ("bitwise-reproducible", "done")
    assert result.only.cells[0].block == (64, 1, 1)
    assert not y.any()
    assert not list(tmp_path.iterdir())


def test_a_grid_that_is_too_small_leaves_an_output_unwritten():
    x = normal(100)
    result = samebits.triton(double, uninitialized="block")[(1,)](x, np.empty_like(x), 1, 100, SIZE=64, num_warps=2)
    assert result.only.causes == ("unwritten-output",)


def test_arguments_that_overlap_share_their_memory():
    x = normal(104)
    result = samebits.triton(double)[(2,)](x[:100], x[4:], 1, 100, SIZE=64, num_warps=2)
    assert result.only.causes[0] == "data-race"


@pytest.mark.parametrize(("factor", "verdict"), [(2, "bitwise-reproducible"), (3, "mismatch")])
def test_strided_arguments_keep_their_layout(factor, verdict):
    x, y = normal(200)[::-2], np.zeros(200, np.float32)[::-2]
    result = samebits.triton(double, reference={"block": factor * x})[(2,)](x, y, -2, 100, SIZE=64)
    assert result.only.verdict == verdict


def test_a_race_is_reported_at_its_python_lines():
    result = samebits.triton(add_up)[(4,)](normal(128), np.zeros(1, np.float32), 0.5, ATOMIC=False)

    assert not result
    sites = [site for finding in result.only.findings for site in finding.sites]
    assert {Path(site.file).resolve() for site in sites} == {Path(inspect.getfile(normal)).resolve()}
    assert {site.source for site in sites} == {"before = tl.load(total)", "tl.store(total, before + part)"}


def test_the_atomic_twin_is_within_tolerance():
    x = normal(512)
    check = samebits.triton(add_up, reference={"total": 0.5 * x.sum(keepdims=True)})

    result = check[(16,)](x, np.zeros(1, np.float32), 0.5, ATOMIC=True)

    assert (result.passed, result.only.causes) == (True, ("float-atomic-order",))


def test_each_configuration_of_an_autotuner_is_a_variant():
    sized = triton.heuristics({"SIZE": lambda arguments: 32 * arguments["num_warps"]})(double)
    tuned = triton.autotune([triton.Config({}, num_warps=2), triton.Config({}, num_warps=4)], key=["n"])(sized)
    x = normal(100)

    result = samebits.triton(tuned, reference={"block": 2 * x})[covering(100)](x, np.zeros_like(x), 1, 100)

    assert result.passed
    assert [(variant.variant, variant.cells[0].block[0]) for variant in result] == [
        ("num_warps=2,num_stages=3", 64),
        ("num_warps=4,num_stages=3", 128),
    ]


@pytest.mark.parametrize(
    ("options", "error", "message"),
    [
        ({"outputs": "y"}, ValueError, "outputs names y, but the array arguments are x, block"),
        ({"arch": "hopper"}, ValueError, "give one such as sm_90"),
        ({"reference": {"block": np.zeros(100)}}, ValueError, "is float64"),
        ({"contract": "exact"}, samebits.JobError, "exact"),
        ({"outputs": []}, samebits.JobError, "output"),
    ],
)
def test_a_mistake_is_named(options, error, message):
    with pytest.raises(error, match=message):
        samebits.triton(double, **options)[(2,)](normal(100), normal(100), 1, 100, SIZE=64, num_warps=2)
