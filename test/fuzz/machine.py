"""What a program may use on each target."""

from functools import cache
from pathlib import Path

from support.targets import TARGETS

from fuzz.foreign import HALVES, LONG_DOUBLE, PORTABLE

X86_FEATURES = ["adx,bmi2", "adx,bmi2", "bmi2", "avx2", "adx,bmi2,avx2", "no-adx", "no-bmi2"]
IFMA_FEATURES = ["adx,bmi2,avx512ifma,avx512vl", "no-avx512ifma", "no-avx512f"]


@cache
def host_features():
    return set(Path("/proc/cpuinfo").read_text().split())


def host_runs(features):
    return all(each.startswith("no-") or each in host_features() for each in features.split(","))


class Machine:
    def __init__(self, name):
        target = TARGETS[name]
        architecture = target.triple.split("-")[0]
        self.is_x86_64 = architecture == "x86_64"
        self.has_runtime = bool({"-lgcc", "-rtlib=compiler-rt"} & set(target.runtime))
        # Every program may divide 64-bit values, which takes an instruction or a library.
        self.links = self.has_runtime or "64" in architecture or architecture == "wasm32"

        # The arguments of a target attribute.
        self.features = list(filter(host_runs, X86_FEATURES)) if self.is_x86_64 else []
        if "-mavx512ifma" in target.flags:
            self.features += IFMA_FEATURES * 3

        self.foreign_types = list(PORTABLE)
        if self.has_runtime:
            self.foreign_types += [LONG_DOUBLE] * 2
        if architecture in ("x86_64", "aarch64", "armv7", "riscv64"):
            self.foreign_types += HALVES
