"""Processors, as commands that run a program, each with the tier that it must choose."""

from pathlib import Path

BASELINE, AVX2, AVX512 = range(3)


def own_tier():
    flags = set(Path("/proc/cpuinfo").read_text().split())
    if {"avx512ifma", "avx512_vbmi2", "gfni", "vpclmulqdq"} <= flags:
        return AVX512
    return AVX2 if {"avx2", "adx", "pclmulqdq"} <= flags else BASELINE


def qemu(model):
    return ["qemu-x86_64", "-cpu", model]


# QEMU stops at an instruction that its processor lacks. It has no AVX-512.
ONE_OF_EACH = [(qemu("qemu64,-sse3"), BASELINE), (qemu("Broadwell"), AVX2), ([], own_tier())]
NEAR_MISSES = [
    (qemu(model), BASELINE)
    for model in ("Westmere", "Haswell", "Broadwell,-xsave", "Broadwell,-pclmulqdq", "EPYC,-bmi2")
]
