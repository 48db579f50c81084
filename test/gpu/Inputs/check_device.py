"""usage: check_device.py interpreter|gpu SUITE COMPILER...

Compiles device code to PTX, runs it in ptx.py or on a GPU, and compares its results with Python's.
"""

import random
import re
import subprocess
import sys
from pathlib import Path

import ptx
from support import gpu
from support.edges import edge_value
from support.toolchain import FALLBACK

INPUTS = Path(__file__).parent
BN254 = 0x30644E72E131A029B85045B68181585D97816A916871CA8D3C208C16D87CFD47
BLS12_381 = (0xD201000000010000 + 1) ** 2 * (
    0xD201000000010000**4 - 0xD201000000010000**2 + 1
) // 3 - 0xD201000000010000
GOLDILOCKS, BABY_BEAR = 2**64 - 2**32 + 1, 15 * 2**27 + 1
P256 = 2**256 - 2**224 + 2**192 + 2**96 - 1
ROUNDS = 2

runner, suite, *compiler = sys.argv[1:]
Module = {"interpreter": ptx.Module, "gpu": gpu.Module}[runner]
rng = random.Random(1)


def build(source, *flags, banned=r"\.local|\bcall\b"):
    command = [*compiler, "-O2", "-S", "-o", "-", "-Rpass=modfold", *flags, source]
    result = subprocess.run(command, capture_output=True, text=True, check=False)
    assert result.returncode == 0, result.stderr
    assert not FALLBACK.search(result.stderr), result.stderr
    assert not re.search(banned, result.stdout), f"{flags} leaves the registers"
    return Module(result.stdout), result.stderr


def pack(values, size):
    return b"".join(x.to_bytes(size, "little") for x in values)


def unpack(device, address, count, size):
    return [int.from_bytes(device.read(address + i * size, size), "little") for i in range(count)]


def field(a, b, c, m, bits):
    x, y = a % m, b % m
    for _ in range(ROUNDS):
        x, y = (x * x * y + x * c) % m, (x + y) % m
    unreduced = b - a if a < b else a >> b % 2**32 % bits
    return [a * b % m, (a - b) % m, a * c // m % 2**bits, unreduced, x, y]


def check_field(bits, moduli, threads, remark, *flags):
    device, remarks = build(INPUTS / "field.cu", f"-DBITS={bits}", *flags)
    assert remark in remarks, remarks
    for space in ("global", "shared", "const"):
        assert f"ld.{space}" in device.text
    size = 4 if bits == 32 else (bits + 63) // 64 * 8
    for m in moduli:
        c, *values = (edge_value(rng, bits, m) for _ in range(1 + 2 * threads))
        values[:4] = [m - 1, m - 1, 2**bits - 1, rng.getrandbits(bits)]
        device.write(device.symbols["constants"], pack([c, m], size))
        out = device.allocate(b"")
        device.launch("field", [out, device.allocate(pack(values, size)), ROUNDS], threads)
        results = unpack(device, out, 6 * threads, size)
        for i in range(threads):
            a, b = values[2 * i : 2 * i + 2]
            for k, right in enumerate(field(a, b, c, m, bits)):
                assert results[6 * i + k] == right, f"out[{k}] with {flags}, {a=} {b=} {c=} {m=}"


def option(name):
    return ["-Xclang", "-mllvm", "-Xclang", f"-modfold-{name}"]


def check_constant(bits, m, strategy=None):
    flags = option(f"strategy={strategy}") if strategy else []
    remark = f"by {strategy}" if strategy else "reduced modulo"
    check_field(bits, [m], 8, remark, f"-DMODULUS={m}__uwb", *flags)


def check_inversion():
    p = 2**127 - 1
    device, remarks = build(INPUTS / "invert.cu", banned=r"\bcall\b")
    assert "uses a chain" in remarks, remarks
    values = [0, p - 1, p, 2**128 - 1, rng.randrange(p)]
    address = device.allocate(pack(values, 16))
    device.launch("invert", [address], len(values))
    assert unpack(device, address, len(values), 16) == [pow(x, p - 2, p) for x in values]


def strategies():
    check_constant(256, 2**255 - 19, "crandall")
    check_constant(256, P256, "solinas")
    check_constant(256, P256, "montgomery")
    check_constant(384, BLS12_381, "montgomery")
    check_constant(256, BN254, "barrett")
    check_inversion()


def words():
    check_constant(64, GOLDILOCKS)
    check_constant(32, BABY_BEAR)


def run_time():
    for bits, threads in [(32, 12), (64, 6), (96, 4), (288, 2)]:
        odd = rng.getrandbits(bits) | 2 ** (bits - 1) | 1
        moduli = [odd, 2**bits - 2, odd >> bits // 2 + 3 | 1, 2 ** (bits - 1) + 2]
        check_field(bits, moduli, threads, "a run-time modulus")
    check_field(128, [2**127 + 1, 10**12], 4, "a run-time modulus", *option("variable-time"))


def affine_sum(p, q):
    if not p or not q:
        return p or q
    if p[0] == q[0] and (p[1] + q[1]) % BN254 == 0:
        return None
    rise, run = (3 * p[0] ** 2, 2 * p[1]) if p == q else (q[1] - p[1], q[0] - p[0])
    slope = rise * pow(run, -1, BN254)
    x = (slope**2 - p[0] - q[0]) % BN254
    return x, (slope * (p[0] - x) - p[1]) % BN254


def example():
    def projective(point):
        z = rng.randrange(1, BN254)
        return [point[0] * z % BN254, point[1] * z % BN254, z] if point else [0, z, 0]

    g = (1, 2)
    h = affine_sum(g, affine_sum(g, g))
    pairs = [(g, h), (h, h), (h, (h[0], BN254 - h[1])), (None, h), (g, None), (None, None)]
    device, _ = build(INPUTS.parents[2] / "examples/cuda/add_points.cu")
    left, right = (
        device.allocate(pack([x for point in side for x in projective(point)], 32))
        for side in zip(*pairs, strict=True)
    )
    out = device.allocate(b"")
    [kernel] = re.findall(r"\.entry (\w+)", device.text)
    device.launch(kernel, [out, left, right, len(pairs)], len(pairs) + 1)
    for i, pair in enumerate(pairs):
        x, y, z = unpack(device, out + 96 * i, 3, 32)
        assert max(x, y, z) < BN254 and y
        found = tuple(c * pow(z, -1, BN254) % BN254 for c in (x, y)) if z else None
        assert found == affine_sum(*pair), pair


{"strategies": strategies, "words": words, "run-time": run_time, "example": example}[suite]()
