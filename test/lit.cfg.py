"""Configures lit. scripts/test passes the parameters: plugin, llvm and build."""

import os
import platform
import shlex
import shutil
import sys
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
]
through_clang = ["-Xclang", "-mllvm", "-Xclang"]
for name, words in {
    "%lenient": [*through_clang, f"{strict}=false"],
    "%planning": [",".join(planning)],
    "%plugin": [plugin],
    "%opt": [llvm / "bin/opt", f"-load-pass-plugin={plugin}", strict],
    "%clang": [clang],
    "%modfold": [clang, f"-fplugin={plugin}", f"-fpass-plugin={plugin}", *through_clang, strict],
    "%python": [sys.executable],
    "%root": [tests.parent],
    "%build": [build],
}.items():
    config.substitutions.append((name, shlex.join(map(str, words))))

cpu_flags = set(Path("/proc/cpuinfo").read_text().split())
for feature, present in {
    "x86_64": platform.machine() == "x86_64",
    "adx": {"adx", "bmi2"} <= cpu_flags,
    "avx512ifma": "avx512ifma" in cpu_flags,
    "valgrind": shutil.which("valgrind"),
    "qemu": shutil.which("qemu-aarch64"),
    "unicorn": Path("/usr/include/unicorn").exists(),
    "node": shutil.which("node"),
}.items():
    if present:
        config.available_features.add(feature)
