"""Finds the samebits program and runs it. Every verdict in this package comes from that program."""

from __future__ import annotations

import json
import os
import shutil
import subprocess
import tempfile
from collections.abc import Iterable, Mapping
from pathlib import Path

from .results import Result
from .standin import without_standin

StrPath = str | os.PathLike[str]
Bytes = bytes | memoryview

BUNDLED_PROGRAM = Path(__file__).parent / "bin" / "samebits"
EXIT_PASSED, EXIT_BROKEN = 0, 1


class Error(Exception):
    """The base of this package's exceptions. A broken contract is a result, and never one of these."""


class ProgramNotFoundError(Error):
    """The samebits program is missing or cannot be started."""


class JobError(Error):
    """Some of the job could not be done. The message is the command's own, and `result` holds what did run."""

    def __init__(self, message: str, result: Result | None = None) -> None:
        super().__init__(message)
        self.result = result


def find_program() -> Path:
    """Returns the program that SAMEBITS_PROGRAM names, else the package's own copy, else the one on PATH."""
    named = os.environ.get("SAMEBITS_PROGRAM")
    if named:
        found, missing = shutil.which(named), f"SAMEBITS_PROGRAM is {named}, which is not a program"
    else:
        found = shutil.which(BUNDLED_PROGRAM) or shutil.which("samebits")
        missing = "the samebits program is neither in this package nor on PATH; set SAMEBITS_PROGRAM to its path"
    if not found:
        raise ProgramNotFoundError(missing)
    return Path(found).absolute()


def call(arguments: Iterable[StrPath], feed: Iterable[Bytes] = ()) -> subprocess.CompletedProcess[str]:
    """Runs the program with `feed` as its standard input, and captures what it prints, whatever its exit status."""
    argv = [find_program(), *arguments]
    try:
        process = subprocess.Popen(
            argv, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.PIPE, env=without_standin(os.environ)
        )
    except OSError as error:
        raise ProgramNotFoundError(f"{argv[0]} cannot be started: {error.strerror}") from error
    with process:
        try:
            for chunk in feed:
                if not _send(process, chunk):
                    break
            printed = [text.decode("utf-8", "replace") for text in process.communicate()]
        except BaseException:
            process.kill()
            raise
    return subprocess.CompletedProcess(argv, process.returncode, *printed)


def _send(process: subprocess.Popen[bytes], chunk: Bytes) -> bool:
    """Returns False if the program has ended, in which case its message says why."""
    assert process.stdin
    left = memoryview(chunk)
    try:
        while left:
            left = left[os.write(process.stdin.fileno(), left) :]
    except BrokenPipeError:
        return False
    return True


def format_options(options: Mapping[str, object]) -> list[str]:
    """Spells options for the command line. True is a flag, a list repeats the option, and None and False omit it."""
    words = []
    for name, given in options.items():
        for value in given if isinstance(given, list) else [given]:
            if value is True:
                words.append(f"--{name}")
            elif value is not None and value is not False:
                words.append(f"--{name}={os.fspath(value) if isinstance(value, os.PathLike) else value}")
    return words


def call_for_result(
    command: str, options: Mapping[str, object], operands: Iterable[StrPath], feed: Iterable[Bytes] = ()
) -> Result:
    """Runs a command that writes a result. Raises JobError unless the whole job was done."""
    with tempfile.TemporaryDirectory(prefix="samebits-") as folder:
        stored, page = Path(folder, "result.json"), Path(folder, "result.html")
        words = format_options({**options, "json": stored, "html": page})
        done = call([command, *words, "--", *operands], feed)
        result = None
        if stored.exists() and page.exists():
            result = Result.from_json(
                json.loads(stored.read_bytes()),
                passed=done.returncode == EXIT_PASSED,
                text=done.stdout,
                html=page.read_text(encoding="utf-8", errors="replace"),
            )
    if result is not None and done.returncode in (EXIT_PASSED, EXIT_BROKEN):
        return result
    message = (done.stderr + done.stdout).strip()
    if done.returncode < 0:
        message = f"{message}\nsamebits {command} was ended by signal {-done.returncode}".strip()
    raise JobError(message or f"samebits {command} gave exit status {done.returncode} and no result", result)
