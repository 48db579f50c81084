"""Configures lit. scripts/test passes the parameters: plugin, llvm and build.

A few tests need two more: cuda, a toolkit, and other_clang, a Clang of another major version.
"""

import os
import shlex
import sys
from importlib import import_module
from pathlib import Path

import lit.formats


def path_parameter(name):
    if name not in lit_config.params:
        lit_config.fatal(f"missing --param {name}=PATH")
    path = Path(lit_config.params[name]).absolute()
    if not path.exists():
        lit_config.fatal(f"--param {name}: {path} does not exist")
    return path


plugin, llvm, build = map(path_parameter, ("plugin", "llvm", "build"))
tests = Path(__file__).resolve().parent
clang = llvm / "bin/clang"

config.name = "ModFold"
config.test_format = lit.formats.ShTest()
config.suffixes = [".ll", ".c", ".cpp", ".test"]
config.excludes = ["Inputs", "support", "unit"]
config.test_source_root = str(tests)
config.test_exec_root = str(build / "test")

config.environment["PATH"] = f"{llvm / 'bin'}{os.pathsep}{os.environ['PATH']}"
config.environment["PYTHONPATH"] = str(tests)
config.environment["PYTHONDONTWRITEBYTECODE"] = "1"

# A test of a fallback turns this off with %lenient, or -modfold-strict=false for opt.
strict = "-modfold-strict"
planning = [
    *("modfold-lift", "incomplete-reduction", "modfold-combine"),
    *("modfold-horner", "modfold-choose"),
    *(f"{method}-reduction" for method in ("crandall", "solinas", "montgomery", "barrett")),
    "carryless-reduction",
]
through_clang = ["-Xclang", "-mllvm", "-Xclang"]
for name, words in {
    "%lenient": [*through_clang, f"{strict}=false"],
    "%planning": [",".join(planning)],
    "%plugin": [plugin],
    "%opt": [llvm / "bin/opt", f"-load-pass-plugin={plugin}", strict],
    "%clang": [clang],
    "%modfold": [clang, f"-fplugin={plugin}", f"-fpass-plugin={plugin}", *through_clang, strict],
    "%driver": [build / "modfold-cc", strict],
    "%wide": ["-Xclang", "-fexperimental-max-bitint-width=4096"],
    "%python": [sys.executable],
    "%root": [tests.parent],
    "%build": [build],
}.items():
    config.substitutions.append((name, shlex.join(map(str, words))))

sys.dont_write_bytecode = True
sys.path.insert(0, str(tests))
hardware = import_module("support.hardware").hardware()
config.available_features.update(feature for feature, present in hardware.items() if present)
