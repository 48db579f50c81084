"""Runs programs on edge inputs, checks their results, and counts the different traces."""

import argparse
import ctypes
import subprocess
from pathlib import Path
from random import Random
from tempfile import TemporaryDirectory

from execution.suites import BN254, P256, P25519
from support.edges import edge_value
from support.emulation import trace
from support.examples import EXAMPLES
from support.integers import remainder
from support.programs import SHARED_LIBRARY, pack
from support.toolchain import Configuration, Toolchain, add_arguments

INPUTS = Path(__file__).resolve().parent


def field(strategy, p):
    def reference(a, b):
        x, y = a % p, b % p
        for i in range(3):
            x, y = (x * y + x * x) % p, (x * y - x * x) % p
            if a >> i & 1:
                x, y = y, x
        return x, y

    rng = Random(p)
    pairs = [(edge_value(rng, 256, p), edge_value(rng, 256, p)) for _ in range(100)]
    rows = [(pack(pair, 32), pack(reference(*pair), 32)) for pair in pairs]
    flags = ("-DBITS=256", f"-DMODULUS={p}uwb")
    return INPUTS / "field.c", rows, flags, (f"-modfold-strategy={strategy}",)


def inversion(p):
    rng = Random(p)
    values = [0, 1, p - 1, p, *(edge_value(rng, 256, p) for _ in range(6))]
    rows = [(pack([x], 32), pack([pow(x, p - 2, p)], 32)) for x in values]
    return INPUTS / "inversion.c", rows, (f"-DMODULUS={p}uwb",), ()


def run_time(bits, parity):
    """The moduli share only their length and parity."""

    def reference(a, b, m):
        x, y = a * 3 % m, b * 5 % m
        for _ in range(8):
            x = (x * x + y) % m
            y = (x * y - x) % m
        return y, (a << bits | b) // m % 2**bits

    rng = Random(bits)
    moduli = [edge_value(rng, bits - 2, 3) & -2 | 2 ** (bits - 2) | parity for _ in range(12)]
    triples = [(edge_value(rng, bits, m), edge_value(rng, bits, m), m) for m in moduli]
    rows = [(pack(triple, 80), pack(reference(*triple), 80)) for triple in triples]
    return INPUTS / "run_time.c", rows, (f"-DBITS={bits}",), ()


def signs():
    def product(a, b, m):
        return -(-a * b % m) if a * b < 0 else a * b % m

    def reference(first, second, m, v):
        r, a = first, second
        for i in range(4):
            t = product(r, a, m)
            r = t if (first, second)[i & 1] % 2**128 < v else r
            a = product(a, t, m)
        return r % 2**128, *divmod(v, 10**20 + 39)

    rng = Random(3)
    rows = []
    for _ in range(16):
        r, a = (rng.randrange(-(2**63), 2**63) for _ in range(2))
        rest = (rng.getrandbits(61) | 2**61 | 1, edge_value(rng, 128, 10**20 + 39))
        rows.append((pack([r % 2**128, a % 2**128, *rest], 16), pack(reference(r, a, *rest), 16)))
    return INPUTS / "signs.c", rows, (), ()


def signed_sums():
    def reference(a, b, m):
        x, y = remainder(a, m), remainder(b, m)
        for _ in range(4):
            product, x = remainder(x * y, m), remainder(x * x + y, m)
            y = remainder(product - x, m)
        return x, y

    rng = Random(4)
    rows = []
    for _ in range(16):
        m = rng.getrandbits(120) | 2**120 | 1
        given = [*(edge_value(rng, 127, m) * rng.choice([1, -1]) for _ in range(2)), m]
        both = (given, reference(*given))
        rows.append(tuple(pack([v % 2**128 for v in row], 16) for row in both))
    return INPUTS / "signed_sums.c", rows, (), ()


def x25519():
    program = EXAMPLES["x25519"]
    rows = [(data, program.reference(data)) for data in program.edges(Random(1))[::4]]
    return INPUTS.parents[2] / "examples/x25519.c", rows, (), ()


def idioms():
    rng = Random(2)
    inputs = [pack([edge_value(rng, 256, P25519) for _ in range(8)], 32) for _ in range(24)]
    return like_stock(INPUTS / "idioms.c", inputs)


def words():
    rng = Random(4)
    inputs = [pack([edge_value(rng, 16, 3329) for _ in range(80)], 2) for _ in range(8)]
    return like_stock(INPUTS.parents[1] / "words/Inputs/secrets.c", [bytes(160), *inputs])


def short_words():
    edges = [0, 8, 9, 10, 15, 3328, 3329, 2**31, 0xFFFFFFEF, 0xFFFFFFF0, 0xFFFFFFFF]
    return like_stock(INPUTS / "short_words.c", [pack([edge] * 6, 4) for edge in edges])


def like_stock(source, inputs):
    """The results are those of the same source, built by stock Clang for this machine."""
    with TemporaryDirectory() as folder:
        library = Path(folder, "stock.so")
        subprocess.run(["clang", "-std=c23", *SHARED_LIBRARY, source, "-o", library], check=True)
        stock, rows = ctypes.CDLL(library), []
        for data in inputs:
            output = ctypes.create_string_buffer(ctypes.c_uint.in_dll(stock, "out_size").value)
            stock.run(output, data)
            rows.append((data, output.raw))
    return source, rows, (), ()


def leak(kind):
    return INPUTS / "leaks.c", [(bytes([byte]),) * 2 for byte in range(4)], (f"-D{kind}",), ()


PROGRAMS = {
    "crandall": lambda: field("crandall", P25519),
    "solinas": lambda: field("solinas", P256),
    "montgomery": lambda: field("montgomery", BN254),
    "barrett": lambda: field("barrett", 10**76),
    "inversion": lambda: inversion(BN254),
    "x25519": x25519,
}
ON_REQUEST = {
    "odd-64": lambda: run_time(64, 1),
    "odd-95": lambda: run_time(95, 1),
    "even-95": lambda: run_time(95, 0),
    "odd-600": lambda: run_time(600, 1),
    "idioms": idioms,
    "signs": signs,
    "signed-sums": signed_sums,
    "words": words,
    "short-words": short_words,
    "branch": lambda: leak("BRANCH"),
    "address": lambda: leak("ADDRESS"),
}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    add_arguments(parser)
    parser.add_argument("--target", required=True)
    parser.add_argument("-O", dest="level", default="2")
    parser.add_argument("--option", action="append", default=[], help="for the plugin")
    parser.add_argument("--programs", nargs="+", choices=PROGRAMS | ON_REQUEST, default=PROGRAMS)
    arguments = parser.parse_args()
    toolchain = Toolchain(arguments)
    with TemporaryDirectory() as folder:
        for name in arguments.programs:
            source, rows, flags, options = (PROGRAMS | ON_REQUEST)[name]()
            options += ("-modfold-strict", *arguments.option)
            configuration = Configuration(arguments.target, arguments.level, options, flags)
            traces = trace(toolchain, configuration, source, rows, Path(folder))
            code, data = {t.code for t in traces}, {t.data for t in traces}
            print(f"{name}: {len(code)} code traces, {len(data)} data traces")


if __name__ == "__main__":
    main()
