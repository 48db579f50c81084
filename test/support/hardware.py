"""The only reasons for which a test may be skipped."""

import platform
import shutil
import subprocess
from pathlib import Path


def has_nvidia_gpu():
    if not shutil.which("nvidia-smi"):
        return False
    listing = subprocess.run(["nvidia-smi", "-L"], capture_output=True, text=True, check=False)
    return listing.stdout.startswith("GPU")


def hardware():
    """Says of each of lit's features whether this machine has it."""
    flags = set(Path("/proc/cpuinfo").read_text().split())
    return {
        "x86_64": platform.machine() == "x86_64",
        "adx": {"adx", "bmi2"} <= flags,
        "avx2": {"avx2", "bmi2", "fma"} <= flags,
        "avx512": {"avx512bw", "avx512dq", "avx512vl"} <= flags,
        "avx512ifma": "avx512ifma" in flags,
        "nvidia-gpu": has_nvidia_gpu(),
    }
