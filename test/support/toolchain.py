"""Compiles cases, runs them and compares their results with the expected ones."""

import re
import shlex
import shutil
import subprocess
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

from support.cases import decode, encode, library_unit, requests, translation_unit
from support.targets import TARGETS

INPUTS = Path(__file__).parent / "Inputs"
LANGUAGE = ["-std=c23", "-w", "-fno-pic", "-Xclang", "-fexperimental-max-bitint-width=65536"]
STRICT = "-modfold-strict"
# What STRICT rejects, apart from a target on which constant time is not known to hold.
FALLBACK = re.compile(
    r"^.*(?:(?:warning|error): .*modfold: (?!constant time is not known to hold)"
    r"|remark: .*left to LLVM).*",
    re.MULTILINE,
)


class Failure(Exception):
    """`stage` is "compile", "link", "run" or "compare"."""

    def __init__(self, stage, detail):
        super().__init__(stage, detail)
        self.stage, self.detail = stage, detail

    def __str__(self):
        return f"{self.stage} failed: {self.detail}"


@dataclass(frozen=True)
class Configuration:
    """With `passes`, clang runs without the plugin and opt then runs those passes with it.

    `lto` is "thin", "full" or empty. With `in_linker`, the linker loads the plugin too.
    If `timed`, the inputs are secret: Valgrind must see no leak, and the code may not divide.
    """

    target: str = "portable"
    level: str = "2"
    options: tuple = (STRICT,)
    flags: tuple = ()
    passes: str = ""
    lto: str = ""
    in_linker: bool = False
    timed: bool = False

    @property
    def compiler_flags(self):
        return (*self.flags, f"-flto={self.lto}") if self.lto else self.flags

    def __str__(self):
        words = [self.target, f"-O{self.level}", *self.compiler_flags, *self.options, self.passes]
        return " ".join(words).strip() + ", with the plugin in the linker" * self.in_linker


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


def reject_fallbacks(result):
    if found := FALLBACK.findall(result.stderr.decode(errors="replace")):
        raise Failure("compile", "\n".join(found))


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

    def compile(self, configuration, folder, path="cases.c", output="cases.o"):
        """Turns the source at `path` into the object `output`."""
        target = TARGETS[configuration.target]
        options = [*configuration.options, *target.options]
        clang = [
            self.clang,
            f"--target={target.triple}",
            *target.flags,
            *LANGUAGE,
            f"-O{configuration.level}",
        ]
        source = [*configuration.compiler_flags, path]
        if configuration.passes or not self.plugin:
            source.append("-DMODFOLD_UNCHECKED")

        # STRICT would reject such a target, so its other checks are made on the diagnostics.
        watched = self.plugin and STRICT in options and not target.constant_time
        if watched:
            options = [option for option in options if option != STRICT]
            clang.remove("-w")
            clang += ["-Rpass-missed=modfold", "-fno-caret-diagnostics"]

        def run(*command):
            result = execute("compile", command, folder)
            if watched:
                reject_fallbacks(result)

        if self.plugin and configuration.passes:
            opt = [self.clang.with_name("opt"), f"-load-pass-plugin={self.plugin}", *options]
            if watched:
                opt.append("-pass-remarks-missed=modfold")
            run(*clang, *source, "-S", "-emit-llvm", "-o", "before.ll")
            run(*opt, f"-passes={configuration.passes}", "before.ll", "-S", "-o", "after.ll")
            source = ["-Xclang", "-disable-llvm-passes", "after.ll"]
        elif self.plugin:
            source += [f"-fplugin={self.plugin}", f"-fpass-plugin={self.plugin}"]
            source += [word for option in options for word in ("-mllvm", option)]
        run(*clang, *source, "-fno-crash-diagnostics", "-c", "-o", output)

    def lto_flags(self, configuration):
        """Leaves out -flto, which lld does not need, so that the driver stays machine code."""
        if not configuration.lto:
            return []
        level = configuration.level if configuration.level.isdigit() else "2"
        flags = [f"--lto-O{level}", "--thinlto-jobs=1"]
        if self.plugin and configuration.in_linker:
            options = [*configuration.options, *TARGETS[configuration.target].options]
            flags.append(f"--load-pass-plugin={self.plugin}")
            flags += [f"-mllvm={option}" for option in (f"-load={self.plugin}", *options)]
        return [word for flag in flags for word in ("-Xlinker", flag)]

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
        others = self.lto_flags(configuration)
        if any(case.library for case in cases):
            (folder / "library.c").write_text(library_unit(cases))
            self.compile(configuration, folder, "library.c", "library.o")
            others.append("library.o")
        self.link(target, folder, *others, *["-DSECRET"] * configuration.timed)
        emulator = target.emulator or self.unicorn(target, folder)
        if configuration.timed:
            emulator = ["valgrind", "-q", "--error-exitcode=1", "--exit-on-first-error=yes"]
            disassemble = [self.clang.with_name("llvm-objdump"), "-d", "cases"]
            listing = execute("link", disassemble, folder, stdout=subprocess.PIPE).stdout
            # Such a link keeps each function's source too, which never runs.
            has_source = (configuration.lto, configuration.level) == ("full", "1")
            has_source &= not configuration.in_linker
            if re.search(rb"\ti?div[bwlq]\t", listing) and not has_source:
                raise Failure("compile", "error: the code has a divide instruction")
        with (folder / "input").open("rb") as stdin, (folder / "output").open("w+b") as stdout:
            execute("run", [*emulator, "./cases"], folder, timeout=60, stdin=stdin, stdout=stdout)
            stdout.seek(0)
            compare(cases, stdout, target.byteorder)

    def check(self, cases, configuration):
        with TemporaryDirectory() as folder:
            self.check_in(Path(folder), cases, configuration)
