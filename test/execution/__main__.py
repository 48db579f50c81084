"""Compiles suites of cases in one configuration and checks every result."""

import argparse
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from support.targets import TARGETS
from support.toolchain import Configuration, Failure, Toolchain, add_arguments

from execution.suites import SUITES


def main():
    parser = argparse.ArgumentParser(prog="python3 -m execution", description=__doc__)
    add_arguments(parser)
    parser.add_argument("suites", nargs="+", choices=SUITES)
    parser.add_argument("--target", choices=TARGETS, default="portable")
    parser.add_argument("-O", dest="level", choices=list("0123sz"), default="2")
    parser.add_argument("--option", action="append", default=[], help="as --option=-modfold-...")
    parser.add_argument("--flag", action="append", default=[], help="a flag for clang")
    parser.add_argument("--passes", default="", help="run these under opt, on stock clang's output")
    parser.add_argument("--lenient", action="store_true", help="leave out -modfold-strict")
    parser.add_argument("--keep", type=Path, help="a folder for the files that are made")
    arguments = parser.parse_args()

    options = arguments.option + ["-modfold-strict"] * (not arguments.lenient)
    configuration = Configuration(
        arguments.target, arguments.level, tuple(options), tuple(arguments.flag), arguments.passes
    )
    cases = [case for suite in arguments.suites for case in SUITES[suite]()]
    with TemporaryDirectory() as scratch:
        folder = arguments.keep or Path(scratch)
        folder.mkdir(parents=True, exist_ok=True)
        try:
            Toolchain(arguments).check_in(folder, cases, configuration)
        except Failure as failure:
            sys.exit(f"{configuration}: {failure}")


if __name__ == "__main__":
    main()
