"""Races test/gpu/Inputs/chain.cu against stock Clang and sppark on an NVIDIA GPU.

`build` needs Clang, ptxas and nvcc, but no GPU. `race` needs only the GPU and its driver.
"""

import argparse
import subprocess
import time
from pathlib import Path
from random import Random
from typing import NamedTuple

from support.examples import BLS_P
from support.gpu import Module
from support.transforms import BN254_R

from bench.tables import table

ROOT = Path(__file__).parents[1]
INPUTS = ROOT / "test/gpu/Inputs"
THREADS, BLOCKS, CHECKED, TURNS = 256, 4224, 64, 5
COMPILERS = ("ModFold", "sppark", "stock")


class Field(NamedTuple):
    """Without `is_constant`, the kernel reads its modulus from before the first value."""

    name: str
    bits: int
    modulus: int
    sppark_header: str = ""
    sppark_type: str = ""
    is_constant: bool = True


FIELDS = [
    Field("bn254", 256, BN254_R, "alt_bn128", "alt_bn128::fr_t"),
    Field("bls12-381", 384, BLS_P, "bls12-381", "bls12_381::fp_t"),
    Field("25519", 256, 2**255 - 19),
    Field("run-time-256", 256, BN254_R, is_constant=False),
    Field("goldilocks", 64, 2**64 - 2**32 + 1, "goldilocks", "goldilocks::fr_t"),
    Field("babybear", 32, 15 * 2**27 + 1, "baby_bear", "baby_bear::fr_t"),
    Field("run-time-32", 32, 15 * 2**27 + 1, is_constant=False),
]


def build(field: Field, options: argparse.Namespace) -> None:
    modulus = f"{field.modulus}__uwb" if field.is_constant else "values[-1]|1"
    clang = [options.clang, "-x", "cuda", "-O2", "--cuda-device-only", "-nocudainc", "-nocudalib"]
    clang += [f"--cuda-gpu-arch={options.arch}", "--cuda-feature=+ptx80", "-w", f"-I{INPUTS}"]
    clang += ["-Xclang", "-fexperimental-max-bitint-width=4096", "-S", INPUTS / "chain.cu"]
    clang += [f"-DBITS={field.bits}", f"-DMODULUS={modulus}"]
    for compiler, flags in {"ModFold": [f"-fpass-plugin={options.plugin}"], "stock": []}.items():
        stem = options.folder / f"{field.name}.{compiler}"
        subprocess.check_call([*clang, *flags, "-o", f"{stem}.ptx"])
        subprocess.check_call(["ptxas", f"-arch={options.arch}", f"{stem}.ptx", f"-o={stem}.cubin"])
    if field.sppark_header:
        nvcc = ["nvcc", f"-arch={options.arch}", "-cubin", f"-I{options.sppark}"]
        nvcc += [f"-DHEADER=<ff/{field.sppark_header}.hpp>", f"-DFIELD={field.sppark_type}"]
        cubin = options.folder / f"{field.name}.sppark.cubin"
        subprocess.check_call([*nvcc, ROOT / "bench/peers/sppark_chain.cu", "-o", cubin])


def products_per_second(field: Field, cubin: Path, rounds: int) -> float:
    def pack(pairs: list[tuple[int, int]]) -> bytes:
        words = (value.to_bytes(field.bits // 8, "little") for pair in pairs for value in pair)
        return b"".join(words)

    m, rng = field.modulus, Random(1)
    pairs = [(0, 1), (m - 1, m - 1), (1, m - 1)]
    pairs += [(rng.randrange(m), rng.randrange(m)) for _ in range(CHECKED - len(pairs))]
    copies = THREADS * BLOCKS // CHECKED
    before, data = pack([(m, m)]), pack(pairs) * copies
    for _ in range(rounds):
        pairs = [(x * y % m, (x + y) % m) for x, y in pairs]

    module = Module(cubin.read_bytes())
    values = module.allocate(before + data) + len(before)
    times = []
    for _ in range(TURNS):
        module.write(values, data)
        start = time.perf_counter()
        module.launch("chain", [values, rounds], THREADS, BLOCKS)
        times.append(time.perf_counter() - start)
    if module.read(values, len(data)) != pack(pairs) * copies:
        raise SystemExit(f"{cubin} gave a wrong result")
    return THREADS * BLOCKS * rounds / min(times)


def race(field: Field, folder: Path) -> list[str | float]:
    cells: list[str | float] = [field.name]
    for compiler in COMPILERS:
        cubin = folder / f"{field.name}.{compiler}.cubin"
        # Enough to hide the launch, and few enough for stock Clang's division.
        rounds = 2**19 // field.bits // (32 if compiler == "stock" else 1)
        cells.append(products_per_second(field, cubin, rounds) / 1e9 if cubin.exists() else "")
    return cells


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    steps = parser.add_subparsers(dest="step", required=True)
    building = steps.add_parser("build")
    building.add_argument("--sppark", required=True, help="the folder that holds sppark's ff/")
    building.add_argument("--arch", default="sm_90")
    building.add_argument("--clang", default="clang++-22")
    building.add_argument("--plugin", default=ROOT / "build/libModFold.so")
    for step in building, steps.add_parser("race"):
        step.add_argument("folder", type=Path, help="where the compiled kernels are kept")
    options = parser.parse_args()
    if options.step == "build":
        options.folder.mkdir(parents=True, exist_ok=True)
        for field in FIELDS:
            build(field, options)
        return
    if not any(options.folder.glob("*.cubin")):
        parser.error(f"{options.folder} holds no kernels: run the step 'build' first")
    rows = [race(field, options.folder) for field in FIELDS]
    print(table(["10^9 products a second", *COMPILERS], rows))


if __name__ == "__main__":
    main()
