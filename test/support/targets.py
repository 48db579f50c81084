"""The machines that tests compile for, and how to run their programs."""

from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Target:
    """`machine` is the target's name in Inputs/emulator.c, which runs it if `emulator` is empty."""

    triple: str
    emulator: tuple = ()
    machine: str = ""
    flags: tuple = ()
    options: tuple = ()
    runtime: tuple = ("-nostdlib", "-lgcc")
    byteorder: str = "little"
    constant_time: bool = True


def armv7(*flags):
    return Target("armv7-linux-gnueabihf", ("qemu-arm",), "armv7", flags)


def cortex_m(core, architecture):
    flags = (f"-mcpu=cortex-{core}", "-ffreestanding")
    machine = f"cortex-{core}"
    return Target(f"{architecture}-none-eabi", machine=machine, flags=flags, runtime=("-nostdlib",))


def riscv64(radix):
    options = (f"-modfold-radix={radix}",)
    return Target("riscv64-linux-gnu", ("qemu-riscv64",), "riscv64", options=options)


def riscv64_with(mac):
    options = (f"-modfold-riscv-mac={mac}",)
    return Target("riscv64-linux-gnu", machine=f"riscv64-mac-{mac}", options=options)


TARGETS = {
    "portable": Target("x86_64-linux-gnu"),
    "adx": Target("x86_64-linux-gnu", flags=("-madx", "-mbmi2")),
    "ifma": Target("x86_64-linux-gnu", flags=("-madx", "-mbmi2", "-mavx512ifma", "-mavx512vl")),
    "avx2": Target("x86_64-linux-gnu", flags=("-march=x86-64-v3",)),
    "avx512": Target("x86_64-linux-gnu", flags=("-march=x86-64-v4",)),
    "avx512-ifma": Target("x86_64-linux-gnu", flags=("-march=x86-64-v4", "-madx", "-mavx512ifma")),
    "aarch64": Target("aarch64-linux-gnu", ("qemu-aarch64",), "aarch64"),
    "armv7": armv7(),
    "thumbv7": armv7("-mthumb"),
    "cortex-m0": cortex_m("m0", "thumbv6m"),
    "cortex-m23": cortex_m("m23", "thumbv8m.base"),
    "cortex-m4": cortex_m("m4", "thumbv7em"),
    "riscv64-full": riscv64("full"),
    "riscv64-reduced": riscv64("reduced"),
    "riscv64-mac-full": riscv64_with("full"),
    "riscv64-mac-reduced": riscv64_with("reduced"),
    "riscv64-zve64x": Target(
        "riscv64-linux-gnu",
        ("qemu-riscv64", "-cpu", "rv64,v=true,vext_spec=v1.0"),
        flags=("-march=rv64gc_zve64x",),
    ),
    "riscv32": Target(
        "riscv32-none-elf",
        ("qemu-riscv32",),
        "riscv32",
        flags=("-march=rv32im", "-mabi=ilp32", "-ffreestanding"),
        runtime=("-nostdlib",),
    ),
    "i686": Target(
        "i686-linux-gnu",
        ("qemu-i386",),
        runtime=("-nostartfiles", "-nolibc", "-rtlib=compiler-rt", "-unwindlib=none"),
        constant_time=False,
    ),
    "ppc64": Target(
        "powerpc64-linux-gnu",
        ("qemu-ppc64",),
        flags=("-mabi=elfv2",),
        runtime=("-nostdlib",),
        byteorder="big",
        constant_time=False,
    ),
    "wasm32": Target(
        "wasm32",
        ("node", Path(__file__).parent / "Inputs" / "wasm.js"),
        runtime=("-nostdlib", "-Wl,-z,stack-size=1048576"),
        constant_time=False,
    ),
}
