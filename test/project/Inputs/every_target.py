"""Compiles programs for every target that LLVM registers, with its verifiers on.

usage: every_target.py PLUGIN

What fails with the plugin must also fail without it. Prints the targets that warn of constant
time, and those that do not.
"""

import re
import subprocess
import sys
from pathlib import Path

SOURCE = Path(__file__).with_name("programs.c")
# Targets whose name is no triple, or that come in variants.
VARIANTS = {
    "amdgcn": [
        "amdgcn-amd-amdhsa -mcpu=gfx900 -nogpulib",
        "amdgcn-amd-amdhsa -mcpu=gfx1100 -nogpulib",
    ],
    "arm": ["armv5te-none-eabi", "armv7a-none-eabi"],
    "arm64_32": ["arm64_32-apple-watchos"],
    "aarch64_32": [],
    "avr": ["avr -mmcu=atmega328"],
    "nvptx": ["nvptx-nvidia-cuda -march=sm_75 --cuda-feature=+ptx80"],
    "nvptx64": ["nvptx64-nvidia-cuda -march=sm_75 --cuda-feature=+ptx80"],
    "ppc32": ["powerpc"],
    "ppc32le": ["powerpcle"],
    "riscv32": ["riscv32 -march=rv32i", "riscv32 -march=rv32im"],
    "riscv64": ["riscv64 -march=rv64i", "riscv64 -march=rv64gc"],
    "thumb": [f"thumbv{core}-none-eabi" for core in ("6m", "7m", "7em", "8m.base", "8m.main")],
    "x86": ["i686-linux-gnu"],
    "x86-64": ["x86_64-linux-gnux32 -madx -mbmi2", "x86_64-windows-msvc -madx -mbmi2"],
}


def targets():
    listing = subprocess.check_output(["llc", "--version"], text=True)
    for name in re.findall(r"^ +(\S+) +- ", listing.split("Registered Targets")[1], re.MULTILINE):
        yield from VARIANTS.get(name, [name])


def compile_for(target, program, *flags):
    command = ["clang", *f"--target={target}".split(), "-std=c23", "-O2", "-S", "-o-", SOURCE]
    command += ["-Xclang", "-fexperimental-max-bitint-width=4096", f"-DPROGRAM={program}"]
    command += ["-fno-crash-diagnostics", "-fverify-intermediate-code", *flags]
    return subprocess.run(command, capture_output=True, text=True, check=False)


def check(target, plugin):
    """Returns how many programs compile, and how many of those warn."""
    compiled = warned = 0
    for program in range(3):
        # Some back ends fail their own verifier.
        for verify in (["-mllvm", "-verify-machineinstrs"], []):
            ours = compile_for(target, program, *verify, f"-fpass-plugin={plugin}")
            if not ours.returncode:
                warnings = ours.stderr.count("constant time is not known to hold")
                assert warnings <= 1, ours.stderr
                compiled, warned = compiled + 1, warned + warnings
                break
            if not compile_for(target, program, *verify).returncode:
                sys.exit(f"{target}: program {program} fails only with the plugin\n{ours.stderr}")
    return compiled, warned


for each in targets():
    compiled, warned = check(each, sys.argv[1])
    assert warned in (0, compiled), each
    print(f"{each}: {'not compiled' if not compiled else 'warns' if warned else 'constant time'}")
