"""The machines that tests compile for, and how to run their programs."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Target:
    triple: str
    emulator: tuple = ()
    flags: tuple = ()
    options: tuple = ()
    runtime: tuple = ("-nostdlib", "-lgcc")
    byteorder: str = "little"


def riscv64(radix):
    return Target("riscv64-linux-gnu", ("qemu-riscv64",), options=(f"-modfold-radix={radix}",))


TARGETS = {
    "portable": Target("x86_64-linux-gnu"),
    "adx": Target("x86_64-linux-gnu", flags=("-madx", "-mbmi2")),
    "ifma": Target("x86_64-linux-gnu", flags=("-madx", "-mbmi2", "-mavx512ifma", "-mavx512vl")),
    "aarch64": Target("aarch64-linux-gnu", ("qemu-aarch64",)),
    "armv7": Target("armv7-linux-gnueabihf", ("qemu-arm",)),
    "thumbv7": Target("armv7-linux-gnueabihf", ("qemu-arm",), flags=("-mthumb",)),
    "riscv64-full": riscv64("full"),
    "riscv64-reduced": riscv64("reduced"),
    "i686": Target("i686-linux-gnu", ("qemu-i386",), runtime=("-nostartfiles", "-nolibc", "-rtlib=compiler-rt", "-unwindlib=none")),
    "ppc64": Target(
        "powerpc64-linux-gnu", ("qemu-ppc64",), flags=("-mabi=elfv2",), runtime=("-nostdlib",), byteorder="big"
    ),
}
