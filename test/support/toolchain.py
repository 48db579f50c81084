"""Compiles cases, runs them and compares their results with the expected ones."""

import shlex
import shutil
import subprocess
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

from support.cases import decode, encode, requests, translation_unit
from support.targets import TARGETS

INPUTS = Path(__file__).parent / "Inputs"
LANGUAGE = ["-std=c23", "-w", "-fno-pic", "-Xclang", "-fexperimental-max-bitint-width=65536"]


class Failure(Exception):
    """`stage` is "compile", "link", "run" or "compare"."""

    def __init__(self, stage, detail):
        super().__init__(stage, detail)
        self.stage, self.detail = stage, detail

    def __str__(self):
        return f"{self.stage} failed: {self.detail}"


@dataclass(frozen=True)
class Configuration:
    """With `passes`, clang runs without the plugin and opt then runs those passes with it."""

    target: str = "portable"
    level: str = "2"
    options: tuple = ("-modfold-strict",)
    flags: tuple = ()
    passes: str = ""

    def __str__(self):
        return " ".join(
            [self.target, f"-O{self.level}", *self.flags, *self.options, self.passes]
        ).strip()


def add_arguments(parser):
    parser.add_argument("--clang", default="clang-22", help="the compiler (default: %(default)s)")
    compiler = parser.add_mutually_exclusive_group()
    compiler.add_argument(
        "--plugin", default="build/libModFold.so", help="the plugin (default: %(default)s)"
    )
    compiler.add_argument(
        "--stock",
        dest="plugin",
        action="store_const",
        const=None,
        help="leave it out, to check the oracle",
    )


def execute(stage, command, folder, timeout=300, **streams):
    with (folder / "commands").open("a") as log:
        print(shlex.join(map(str, command)), file=log)
    try:
        result = subprocess.run(
            command, cwd=folder, stderr=subprocess.PIPE, timeout=timeout, check=False, **streams
        )
    except subprocess.TimeoutExpired:
        raise Failure(stage, f"no result after {timeout} s") from None
    if result.returncode:
        raise Failure(
            stage, f"status {result.returncode}\n{result.stderr.decode(errors='replace')}"
        )
    return result


def compare(cases, stream, byteorder):
    def show(values):
        return ", ".join(f"{name} = {value:#x}" for name, value in values.items())

    for case in cases:
        for inputs, expected in case.rows:
            actual = decode(case.outputs, stream, byteorder)
            for name in expected:
                bits = case.outputs[name]
                if encode({name: bits}, actual, byteorder) != encode(
                    {name: bits}, expected, byteorder
                ):
                    detail = (
                        f"{name} is {actual[name]:#x}, not {expected[name]:#x}, for {show(inputs)}"
                    )
                    raise Failure("compare", f"{case.name}: {detail}")


class Toolchain:
    def __init__(self, arguments):
        clang = shutil.which(arguments.clang)
        if not clang:
            raise SystemExit(f"error: no compiler named {arguments.clang}")
        self.clang = Path(clang).resolve()
        self.plugin = arguments.plugin and Path(arguments.plugin).resolve()
        if self.plugin and not self.plugin.is_file():
            raise SystemExit(f"error: no plugin at {self.plugin}")

    def compile(self, configuration, folder, path="cases.c"):
        """Turns the source at `path` into cases.o."""
        target = TARGETS[configuration.target]
        options = [*configuration.options, *target.options]
        clang = [
            self.clang,
            f"--target={target.triple}",
            *target.flags,
            *LANGUAGE,
            f"-O{configuration.level}",
        ]
        source = [*configuration.flags, path]
        if self.plugin and configuration.passes:
            opt = [self.clang.with_name("opt"), f"-load-pass-plugin={self.plugin}", *options]
            execute("compile", [*clang, *source, "-S", "-emit-llvm", "-o", "before.ll"], folder)
            execute(
                "compile",
                [*opt, f"-passes={configuration.passes}", "before.ll", "-S", "-o", "after.ll"],
                folder,
            )
            source = ["-Xclang", "-disable-llvm-passes", "after.ll"]
        elif self.plugin:
            source += [f"-fplugin={self.plugin}", f"-fpass-plugin={self.plugin}"]
            source += [word for option in options for word in ("-mllvm", option)]
        execute(
            "compile", [*clang, *source, "-fno-crash-diagnostics", "-c", "-o", "cases.o"], folder
        )

    def link(self, target, folder, *others):
        """Turns cases.o into the program `cases`."""
        link = [self.clang, f"--target={target.triple}", *target.flags, "-fuse-ld=lld", "-static"]
        driver = ["-std=c23", "-O1", "-ffreestanding", "-fomit-frame-pointer", INPUTS / "driver.c"]
        execute(
            "link", [*link, *driver, "cases.o", *others, *target.runtime, "-o", "cases"], folder
        )

    def unicorn(self, target, folder):
        """The command that runs a program on Inputs/emulator.c, if the target has a machine."""
        if not target.machine:
            return []
        if not (folder / "emulator").exists():
            source = ["-std=c23", "-O2", INPUTS / "emulator.c", "-lunicorn"]
            execute("link", [self.clang, *source, "-o", "emulator"], folder)
        return ["./emulator", target.machine]

    def check_in(self, folder, cases, configuration):
        """Raises Failure unless every row is right. Leaves all files in `folder`."""
        target = TARGETS[configuration.target]
        (folder / "cases.c").write_text(translation_unit(cases))
        (folder / "input").write_bytes(requests(cases, target.byteorder))
        self.compile(configuration, folder)
        self.link(target, folder)
        emulator = target.emulator or self.unicorn(target, folder)
        with (folder / "input").open("rb") as stdin, (folder / "output").open("w+b") as stdout:
            execute("run", [*emulator, "./cases"], folder, timeout=60, stdin=stdin, stdout=stdout)
            stdout.seek(0)
            compare(cases, stdout, target.byteorder)

    def check(self, cases, configuration):
        with TemporaryDirectory() as folder:
            self.check_in(Path(folder), cases, configuration)
