"""Compiles suites of IR functions for one target and checks every result."""

import argparse
import dataclasses
import re
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from support.targets import TARGETS
from support.toolchain import (
    LANGUAGE,
    Configuration,
    Failure,
    Toolchain,
    add_arguments,
    execute,
    reject_fallbacks,
)

from dynamic.cases import SUITES

IFMA = ",+avx512f,+avx512ifma"


def without_ifma(module):
    module, count = re.subn(r"declare .*@llvm\.x86\.avx512\.vpmadd52.*", "", module)
    if not count:
        raise Failure("compile", "the code has no IFMA")
    multiplier = (Path(__file__).parent / "Inputs/multiplier.ll").read_text()
    return module.replace("@llvm.x86.avx512.", "@").replace(IFMA, "") + multiplier


def module(cases):
    text = "".join(case.source.replace("$", f"c{index}_") for index, case in enumerate(cases))
    callees = dict.fromkeys(re.findall(r'call (i\d+) \(\.\.\.\) (@"[^"]+"|@[\w.]+)', text))
    return text + "".join(
        f"declare {result} {name}(...) memory(none)\n" for result, name in callees
    )


class IRToolchain(Toolchain):
    """Links the table of cases, which is in C, with functions that are in IR."""

    def __init__(self, arguments):
        super().__init__(arguments)
        self.emulates = arguments.emulate_ifma

    def check_in(self, folder, cases, configuration):
        (folder / "functions.ll").write_text(module(cases))
        source = "void $run($out *, const $in *);\n"
        super().check_in(
            folder, [dataclasses.replace(case, source=source) for case in cases], configuration
        )

    def compile(self, configuration, folder):
        target = TARGETS[configuration.target]
        clang = [
            self.clang,
            f"--target={target.triple}",
            *target.flags,
            *LANGUAGE,
            f"-O{configuration.level}",
        ]
        execute("compile", [*clang, "cases.c", "-S", "-emit-llvm", "-o", "table.ll"], folder)
        features = re.search(r'"target-features"="([^"]*)"', (folder / "table.ll").read_text())
        link = [
            self.clang.with_name("llvm-link"),
            "--suppress-warnings",
            "table.ll",
            "functions.ll",
        ]
        execute("compile", [*link, "-o", "before.bc"], folder)
        opt = [self.clang.with_name("opt"), f"-load-pass-plugin={self.plugin}", *target.options]
        opt += [
            *["-modfold-strict"] * target.constant_time,
            f"-mattr={features[1] if features else ''}{IFMA * self.emulates}",
        ]
        lower = [*opt, "-passes=modfold-lower", "before.bc", "-S", "-o", "after.ll"]
        reject_fallbacks(execute("compile", lower, folder))
        if self.emulates:
            (folder / "after.ll").write_text(without_ifma((folder / "after.ll").read_text()))
        execute("compile", [*clang, "after.ll", "-c", "-o", "cases.o"], folder)


def main():
    parser = argparse.ArgumentParser(prog="python3 -m dynamic", description=__doc__)
    add_arguments(parser)
    parser.add_argument("suites", nargs="+", choices=SUITES)
    parser.add_argument("--target", choices=TARGETS, default="portable")
    parser.add_argument("-O", dest="level", choices=list("0123sz"), default="1")
    parser.add_argument("--emulate-ifma", action="store_true", help="on the portable target")
    parser.add_argument("--keep", type=Path, help="a folder for the files that are made")
    arguments = parser.parse_args()

    # The widest constants have thousands of digits.
    sys.set_int_max_str_digits(0)
    configuration = Configuration(arguments.target, arguments.level)
    cases = [case for suite in arguments.suites for case in SUITES[suite]()]
    with TemporaryDirectory() as scratch:
        folder = arguments.keep or Path(scratch)
        folder.mkdir(parents=True, exist_ok=True)
        try:
            IRToolchain(arguments).check_in(folder, cases, configuration)
        except Failure as failure:
            sys.exit(f"{configuration}: {failure}")


if __name__ == "__main__":
    main()
