"""What this machine can run, and how a report describes it."""

import platform
import re
from pathlib import Path

from bench.harness import execute

CPU_INFO = Path("/proc/cpuinfo").read_text()

PORTABLE = ("-march=x86-64",)
ADX = ("-march=x86-64-v3", "-madx", "-mpclmul")
NATIVE = ("-march=native",)

# The tiers that this CPU can run, by name.
TIERS = {
    name: flags
    for name, flags, features in [
        ("portable", PORTABLE, {"sse2"}),
        ("ADX", ADX, {"adx", "avx2", "bmi2", "pclmulqdq"}),
        ("native", NATIVE, set()),
    ]
    if features <= set(CPU_INFO.split())
}

PACKAGES = {
    "libsodium": "libsodium-dev",
    "OpenSSL": "libssl-dev",
    "libsecp256k1": "libsecp256k1-dev",
    "GMP": "libgmp-dev",
    "NTL": "libntl-dev",
    "FLINT": "libflint-dev",
    "ISA-L": "libisal-dev",
    "Eigen": "libeigen3-dev",
    "Google Benchmark": "libbenchmark-dev",
}


def cpu_and_compiler(clang: Path) -> str:
    model = re.search(r"model name\s*: (.*)", CPU_INFO)
    # Virtual machines often give only the brand, so add LLVM's name for the core.
    core = re.findall(r"Host CPU: (.*)", execute([clang.with_name("llc"), "--version"]))[0]
    version = execute([clang, "-dumpversion"]).strip()
    return f"{model[1] if model else platform.machine()} ({core}), Clang {version}"


def library_version(name: str) -> str:
    version = execute(["dpkg-query", "-W", "-f", "${source:Upstream-Version}", PACKAGES[name]])
    return f"{name} {version.partition('+')[0]}"
