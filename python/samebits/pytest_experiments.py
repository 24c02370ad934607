"""Collects the experiments that `samebits_experiments` names, each file as one test."""

from __future__ import annotations

import os
from collections.abc import Iterator
from pathlib import Path

import pytest

from .commands import run
from .program import Error

PROPERTY = "samebits_experiment"
SUFFIXES = (".yaml", ".yml")


class ExperimentItem(pytest.Item):
    """Passes if `samebits run` does."""

    def runtest(self) -> None:
        self.user_properties.append((PROPERTY, str(self.path)))
        try:
            result = run(self.path)
        except Error as error:
            raise pytest.fail.Exception(str(error), pytrace=False) from None
        if not result.passed:
            pytest.fail(result.text.rstrip(), pytrace=False)
        self.add_report_section("call", "samebits", result.text)

    def reportinfo(self) -> tuple[Path, int, str]:
        return self.path, 0, f"experiment {self.path.name}"


class ExperimentFile(pytest.File):
    def collect(self) -> Iterator[ExperimentItem]:
        yield ExperimentItem.from_parent(self, name="run")


class Experiments:
    """The hooks that find them."""

    def __init__(self, config: pytest.Config) -> None:
        self.roots = [Path(os.path.abspath(path)) for path in config.getini("samebits_experiments")]
        for root in self.roots:
            if not any(path.suffix.lower() in SUFFIXES and path.is_file() for path in [root, *root.rglob("*")]):
                raise pytest.UsageError(f"samebits_experiments names {root}, which is no experiment and holds none")
        # Like `testpaths`, they are added only where pytest runs in the root with no paths.
        if config.args_source != pytest.Config.ArgsSource.ARGS and config.invocation_params.dir == config.rootpath:
            searched = [Path(os.path.abspath(path)) for path in config.args]
            config.args = [
                *config.args,
                *(str(root) for root in self.roots if not any(root.is_relative_to(path) for path in searched)),
            ]

    def pytest_collect_file(self, file_path: Path, parent: pytest.Collector) -> ExperimentFile | None:
        if file_path.suffix.lower() in SUFFIXES and any(file_path.is_relative_to(root) for root in self.roots):
            return ExperimentFile.from_parent(parent, path=file_path)
        return None
