"""The `samebits` command of a wheel, and `python -m samebits`: this process becomes the program."""

import os
import signal
import sys
from typing import NoReturn

from .program import BUNDLED_PROGRAM, ProgramNotFoundError, find_program

EXIT_INCOMPLETE = 2


def main() -> NoReturn:
    try:
        program = find_program()
        # SAMEBITS_PROGRAM or PATH may lead back to this script, which would then start itself without end.
        if os.path.realpath(program) == os.path.realpath(sys.argv[0]):
            program = BUNDLED_PROGRAM
        # Python ignores these signals, and the program and its children would inherit that.
        for number in (signal.SIGPIPE, signal.SIGXFSZ):
            signal.signal(number, signal.SIG_DFL)
        os.execv(program, [str(program), *sys.argv[1:]])
    except ProgramNotFoundError as error:
        print(f"samebits: {error}", file=sys.stderr)
    except OSError as error:
        print(f"samebits: {program} cannot be started: {error.strerror}", file=sys.stderr)
    sys.exit(EXIT_INCOMPLETE)


if __name__ == "__main__":
    main()
